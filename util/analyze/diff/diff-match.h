/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_ANALYZE_DIFF_DIFF_MATCH_H
#define PERFSF_ANALYZE_DIFF_DIFF_MATCH_H

#include "util/analyze/diff/diff.h"

/*
 * One profile of both slices, with one frame for each function as diff.h defines it. Each side has
 * the metric, and the tid, of its enum diff_side.
 */
struct profile *diff__match(const struct slice *before, const struct slice *after, GError **err);

#endif
