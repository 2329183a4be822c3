/* SPDX-License-Identifier: GPL-2.0-only */
/* Predicts a command's files, so that work on them can begin before it runs. */
#ifndef PERFSF_OBJECT_NEEDED_H
#define PERFSF_OBJECT_NEEDED_H

#include "util/base/types.h"

/*
 * The files that @program will probably map as it starts: itself or a script's interpreter, the
 * dynamic loader and the libraries. Nothing is run to find out. A wrong guess costs only time.
 */
GPtrArray *program__needed_files(const char *program);

#endif
