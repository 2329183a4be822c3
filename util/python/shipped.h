/* SPDX-License-Identifier: GPL-2.0-only */
/* The Python scripts that come with perf-sf. */
#ifndef PERFSF_PYTHON_SHIPPED_H
#define PERFSF_PYTHON_SHIPPED_H

#include <stdio.h>

#include "util/base/error.h"

struct shipped_script {
	char *path;
	/* The first line of its docstring. */
	char *summary;
	/* A program uses `import perfsf` and has no handlers. */
	bool is_program;
};

struct shipped_script *shipped_script__find(const char *name, GError **err);
void shipped_script__free(struct shipped_script *script);
DEFINE_AUTO(shipped_script)

/* Prints the name and the summary of each script, sorted by name. */
bool shipped_scripts__print(FILE *out, GError **err);

#endif
