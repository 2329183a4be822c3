/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of CPython's struct interpreter_ops. */
#ifndef PERFSF_RUNTIME_CPYTHON_CPYTHON_H
#define PERFSF_RUNTIME_CPYTHON_CPYTHON_H

#include "util/runtime/interpreter.h"

bool cpython__find(const struct image *image, struct interpreter *found);
u32 cpython__line(const struct script_code *code, u32 position);
/* Returns the name with the classes and functions around it in the source, to be freed. */
char *cpython__qualify(const struct script_code *code, struct source_memo *memo);

#endif
