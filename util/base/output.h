/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes a file that appears under its name only when it is complete. */
#ifndef PERFSF_BASE_OUTPUT_H
#define PERFSF_BASE_OUTPUT_H

#include <stdio.h>
#include <sys/types.h>

#include "util/base/error.h"

struct output {
	FILE *file;
	char *path;
	/* This is NULL for standard output, a pipe or a device, which are written directly. */
	char *temporary;
	/* The name @temporary exists. Where possible, it is made only once the file is complete. */
	bool linked;
};

/*
 * A @path of "-" means standard output. Fails if @path is the same file as one of @inputs, a
 * NULL-terminated list that may be NULL. The umask applies to @mode.
 */
struct output *output__open(const char *path, mode_t mode, const char *const *inputs, GError **err);
/* Reports any write error so far, and puts the file in place. */
bool output__commit(struct output *output, GError **err);
/* Removes a file that was not committed. */
void output__free(struct output *output);
DEFINE_AUTO(output)

#endif
