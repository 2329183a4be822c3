/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the list of a running process's mappings, as /proc/PID/maps gives it. */
#ifndef PERFSF_PROCESS_MAPS_H
#define PERFSF_PROCESS_MAPS_H

#include <sys/mman.h>
#include <sys/types.h>

#include "util/base/types.h"

struct listed_mapping {
	u64 start, end, offset, inode;
	u32 major, minor;
	/* These are PROT_* bits, and MAP_SHARED or MAP_PRIVATE. */
	u32 protection, flags;
	/* It points into the list, and is empty for anonymous memory without a name. */
	const char *path;
};

/*
 * Takes the next line of the list at *@rest, which is changed and may be NULL. At the end it zeroes
 * @mapping and returns false.
 */
bool maps__next(char **rest, struct listed_mapping *mapping);
/* Returns the link in /proc to the file that is mapped from @start to @end. Free it. */
char *maps__link(pid_t pid, u64 start, u64 end);

#endif
