/* SPDX-License-Identifier: GPL-2.0-only */
/* Lines of source files, each file indexed once. Zeroed is empty. */
#ifndef PERFSF_SCRIPT_SOURCE_FILES_H
#define PERFSF_SCRIPT_SOURCE_FILES_H

#include "util/base/types.h"

struct source_files {
	GHashTable *by_path;
};

/* Lines count from 1, and come without their end. Data is NULL where there is no such line. */
struct bytes source_files__line(struct source_files *files, const char *path, u32 line);
void source_files__release(struct source_files *files);

#endif
