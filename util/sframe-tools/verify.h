/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_SFRAME_TOOLS_VERIFY_H
#define PERFSF_SFRAME_TOOLS_VERIFY_H

#include "util/sframe-tools/findings.h"

/* Compares .sframe with the true rows over all code. Fails only where it cannot compare. */
bool subject__verify(struct subject *subject, struct findings *findings, GError **err);

#endif
