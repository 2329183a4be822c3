/* SPDX-License-Identifier: GPL-2.0-only */
/* A result file that appears under its name whole, or not at all. */
#ifndef PERFSF_BASE_OUTPUT_H
#define PERFSF_BASE_OUTPUT_H

#include <stdio.h>
#include <sys/types.h>

#include "util/base/error.h"

struct output {
	FILE *file;
	char *path;
	/* NULL where the bytes go straight to their place: standard output, a pipe, a device. */
	char *temporary;
	/* @temporary exists. Where the file system allows, it does so only once it is whole. */
	bool linked;
};

/*
 * "-" is standard output. Refuses a @path that is the same file as one of @inputs, a
 * NULL-terminated list that may be NULL. The umask applies to @mode.
 */
struct output *output__open(const char *path, mode_t mode, const char *const *inputs, GError **err);
/* Reports any write error so far, and puts the file in place. */
bool output__commit(struct output *output, GError **err);
/* Removes a file that was not committed. */
void output__free(struct output *output);
DEFINE_AUTO(output)

#endif
