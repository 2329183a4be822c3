/* SPDX-License-Identifier: GPL-2.0-only */
/* Python support is in separate files, which the program finds and loads only when needed. */
#ifndef PERFSF_PYTHON_LOADER_H
#define PERFSF_PYTHON_LOADER_H

#include "util/script/script.h"

/*
 * These are relative to the support folder, and match perf's layout, because scripts use
 * PERF_EXEC_PATH to find their modules.
 */
#define SCRIPTS_FOLDER "scripts/python"
#define HELPERS_FOLDER SCRIPTS_FOLDER "/Perf-Trace-Util/lib/Perf/Trace"

struct python_job {
	const char *path;
	/* A program gets each of these recordings as -i PATH, before its other arguments. */
	char *const *inputs;
	u32 nr_inputs;
	/* This list ends with NULL. */
	char *const *arguments;
	/* The recording whose samples go to the handlers. It is NULL for a program. */
	const struct script_options *recording;
	/* python__run() sets this. */
	const char *support_folder;
};

/* The host exports such a function as perfsf_host_run, and its version as perfsf_host_version. */
typedef int python_host_entry(const struct python_job *job, GError **err);

/* Returns the exit status. Python prints its own errors, and any other error sets @err. */
int python__run(struct python_job job, GError **err);

/* Finds the folder beside the program in a build tree, or where `make install` puts it. */
char *python__support_folder(GError **err);

#endif
