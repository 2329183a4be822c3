/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_SFRAME_TOOLS_GENERATE_H
#define PERFSF_SFRAME_TOOLS_GENERATE_H

#include "util/sframe-tools/findings.h"

/*
 * Writes a copy of the subject with an SFrame table of @version made from its true rows, in place
 * of any that it has. What is left out goes to @findings. Write errors are left in @out.
 */
bool subject__generate(const struct subject *subject, u8 version, FILE *out,
		       struct findings *findings, GError **err);

#endif
