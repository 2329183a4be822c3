/* SPDX-License-Identifier: GPL-2.0-only */
/* Python support lies outside the program, which finds and loads it only when it is asked for. */
#ifndef PERFSF_PYTHON_LOADER_H
#define PERFSF_PYTHON_LOADER_H

#include "util/script/script.h"

/* Within the support folder, as in perf's: scripts find their modules there by PERF_EXEC_PATH. */
#define SCRIPTS_FOLDER "scripts/python"
#define HELPERS_FOLDER SCRIPTS_FOLDER "/Perf-Trace-Util/lib/Perf/Trace"

struct python_job {
	/* The script's path and its arguments, NULL-terminated. */
	char *const *argv;
	/* What to feed its handlers; NULL for a plain program. */
	const struct script_options *recording;
	/* Set by the loader. */
	const char *support_folder;
};

/* The host exports one as perfsf_host_run, and its PERFSF_VERSION as perfsf_host_version. */
typedef int python_host_entry(const struct python_job *job, GError **err);

/* The exit status. Python reports its own errors; for any other, @err is set too. */
int python__run(struct python_job job, GError **err);

struct shipped_script {
	char *name, *path;
	/* The first line of its docstring. */
	char *summary;
	/* It uses `import perfsf` and has no handlers. */
	bool is_program;
};

/* Of struct shipped_script, by name. */
GPtrArray *python__shipped_scripts(GError **err);

#endif
