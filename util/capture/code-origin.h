/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds out what a mapping of code really holds, by looking at it while its process runs. Anonymous
 * memory may be a file's text that was moved to huge pages, and a file may hold generated code.
 */
#ifndef PERFSF_CAPTURE_CODE_ORIGIN_H
#define PERFSF_CAPTURE_CODE_ORIGIN_H

#include "util/object/object.h"
#include "util/process/address-space.h"

/* Tells whether the memory from @start on holds what @known, a mapping of a file, had there. */
bool code_origin__is_copy_of(pid_t pid, u64 start, u64 size, const struct mapping *known);
/* Turns @anonymous into a mapping of the file that lies next to it, if it is that file's text. */
bool code_origin__find_text(struct object_set *objects, struct object_description *anonymous,
			    const struct object_description *neighbour);
/* Tells whether the file that a process knows as @path can be read, and is not an ELF file. */
bool code_origin__is_plain_file(pid_t pid, const char *path);

#endif
