/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_ANALYZE_SELECT_ESTIMATE_H
#define PERFSF_ANALYZE_SELECT_ESTIMATE_H

#include "util/analyze/select/slice.h"

/* Replaces the edges of @slice by stacks, which are added to its @profile. */
bool slice__estimate_stacks(struct slice *slice, struct profile *profile, GError **err);

#endif
