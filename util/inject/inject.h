/* SPDX-License-Identifier: GPL-2.0-only */
/* Copies a recording, and adds what other tools need to name its code. */
#ifndef PERFSF_INJECT_INJECT_H
#define PERFSF_INJECT_INJECT_H

#include "util/base/output.h"
#include "util/base/source.h"
#include "util/sample/options.h"

struct inject_options {
	const struct read_options *read;
	/* Identify the files that samples touch, or all files, and keep them in the cache. */
	bool build_ids, all_build_ids;
	/*
	 * Write an ELF file to this folder for each generated function in a sample. It may be NULL.
	 */
	const char *jit_folder;
};

/* The caller commits @output. */
bool inject__run(struct source *source, const struct inject_options *options, struct output *output,
		 GError **err);

#endif
