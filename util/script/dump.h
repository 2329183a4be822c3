/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_SCRIPT_DUMP_H
#define PERFSF_SCRIPT_DUMP_H

#include <stdio.h>

#include "util/script/script.h"

/* Prints each record of the recording at @path as it is stored, in bytes and decoded, for -D. */
bool script__dump_records(const char *path, const struct read_options *read, FILE *out,
			  GError **err);

#endif
