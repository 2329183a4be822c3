/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_ANALYZE_DIFF_DIFF_MATCH_H
#define PERFSF_ANALYZE_DIFF_DIFF_MATCH_H

#include "util/analyze/diff/diff.h"

/*
 * Returns one profile that holds both slices, with their functions matched as diff.h describes.
 * Each side's enum diff_side is the index of its metric, and the tid of its rows.
 */
struct profile *diff__match(const struct slice *before, const struct slice *after, GError **err);

#endif
