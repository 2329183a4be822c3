/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints coverage as text or as an lcov file. The caller checks the stream for write errors. */
#ifndef PERFSF_UI_COVERAGE_OUTPUT_H
#define PERFSF_UI_COVERAGE_OUTPUT_H

#include <stdio.h>

#include "util/analyze/coverage/coverage.h"

/* Prints the summary and then, unless @summary_only, everything that was missed with its source. */
void coverage__print(const struct coverage *coverage, bool summary_only, FILE *out);
bool coverage__print_lcov(const struct coverage *coverage, FILE *out, GError **err);

#endif
