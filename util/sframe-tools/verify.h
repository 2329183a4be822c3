/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_SFRAME_TOOLS_VERIFY_H
#define PERFSF_SFRAME_TOOLS_VERIFY_H

#include "util/sframe-tools/findings.h"

/* Compares .sframe with the reference rows over all code. Fails only if it cannot compare them. */
bool inspected_file__verify(struct inspected_file *input, struct findings *findings, GError **err);

#endif
