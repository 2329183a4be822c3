/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_SFRAME_TOOLS_GENERATE_H
#define PERFSF_SFRAME_TOOLS_GENERATE_H

#include "util/sframe-tools/findings.h"

/*
 * Writes a copy of the file with a new SFrame table of @version, made from the reference rows. It
 * replaces any existing table. Rows that are left out go to @findings. The caller checks @out for
 * write errors.
 */
bool inspected_file__generate(const struct inspected_file *input, u8 version, FILE *out,
			      struct findings *findings, GError **err);

#endif
