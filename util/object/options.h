/* SPDX-License-Identifier: GPL-2.0-only */
/* These options say where to look for the files of objects, and how to show their names. */
#ifndef PERFSF_OBJECT_OPTIONS_H
#define PERFSF_OBJECT_OPTIONS_H

#include "util/base/diag.h"

/* A zeroed struct gives the defaults. */
struct object_options {
	struct diag *diag;
	/* Use files that belong to another user, and JIT files that seem another process's. */
	bool force;
	const char *symfs;
	const char *kallsyms;
	/* The directory of the build-id cache. NULL means $PERF_BUILDID_DIR, or else ~/.debug. */
	const char *buildid_dir;
	/* Keep the compilations of a function in generated code apart. */
	bool tiers;
	bool no_demangle;
	bool short_names;
	/* Name generated code from files that still grow. One thread at a time may then do so. */
	bool follows_jit_files;
};

/* Returns the directory of the build-id cache. The caller frees it. */
char *object_options__cache_directory(const struct object_options *options);

#endif
