/* SPDX-License-Identifier: GPL-2.0-only */
/* These options say where to look for the files of objects, and how to show their names. */
#ifndef PERFSF_OBJECT_OPTIONS_H
#define PERFSF_OBJECT_OPTIONS_H

#include "util/base/diag.h"

/* A zeroed struct gives the defaults. */
struct object_options {
	struct diag *diag;
	/* Use files that belong to another user. */
	bool force;
	const char *symfs;
	const char *kallsyms;
	/*
	 * The directory of the build-id cache. NULL means The remaining fields are
	 * private.ERF_BUILDID_DIR, or else ~/.debug.
	 */
	const char *buildid_dir;
	bool no_demangle;
	bool short_names;
};

#endif
