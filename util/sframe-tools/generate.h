/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_SFRAME_TOOLS_GENERATE_H
#define PERFSF_SFRAME_TOOLS_GENERATE_H

#include "util/sframe-tools/findings.h"

/*
 * Writes a copy of the input with an SFrame table of @version made from its true rows, in place
 * of any that it has. What is left out goes to @findings. Write errors are left in @out.
 */
bool inspected_file__generate(const struct inspected_file *input, u8 version, FILE *out,
			      struct findings *findings, GError **err);

#endif
