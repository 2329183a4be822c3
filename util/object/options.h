/* SPDX-License-Identifier: GPL-2.0-only */
/* Where to look for the files of objects, and how to show their names. */
#ifndef PERFSF_OBJECT_OPTIONS_H
#define PERFSF_OBJECT_OPTIONS_H

#include "util/base/diag.h"

/* Zeroed gives the defaults. */
struct object_options {
	struct diag *diag;
	/* Use files that belong to another user. */
	bool force;
	const char *symfs;
	const char *kallsyms;
	/* The build-id cache; NULL for $PERF_BUILDID_DIR, else ~/.debug. */
	const char *buildid_dir;
	bool no_demangle;
	bool short_names;
};

#endif
