/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_ANALYZE_DIFF_DIFF_MATCH_H
#define PERFSF_ANALYZE_DIFF_DIFF_MATCH_H

#include "util/analyze/diff/diff.h"

/*
 * Returns one profile that holds all @slices, with their functions matched as diff.h describes. The
 * earlier side's slices come first. Each side's enum diff_side is the index of its metric, and each
 * slice's index is the tid of its rows.
 */
struct profile *diff__match(struct slice *const *slices, const u32 nr_runs[NR_DIFF_SIDES],
			    GError **err);

#endif
