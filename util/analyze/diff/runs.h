/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds in which order the runs of a diff were made, and how they ended. */
#ifndef PERFSF_ANALYZE_DIFF_RUNS_H
#define PERFSF_ANALYZE_DIFF_RUNS_H

#include "util/analyze/diff/diff.h"

/* Fills in @order as diff.run_order. Tells whether the runs were taken in turn, as pairs. */
bool diff_runs__pair(const struct diff_runs sides[NR_DIFF_SIDES], u32 *order);
/*
 * Describes a run whose command failed while another's ended otherwise, or returns NULL. Only a
 * profile that was loaded with its processes can tell. Free the text with g_free().
 */
char *diff_runs__failure(const struct diff_runs sides[NR_DIFF_SIDES]);

#endif
