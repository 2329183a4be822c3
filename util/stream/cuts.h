/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts how the walks of samples ended, for consumers that build no profile. Zeroed is empty. */
#ifndef PERFSF_STREAM_CUTS_H
#define PERFSF_STREAM_CUTS_H

#include "util/runtime/advice.h"
#include "util/stream/resolver.h"

struct cuts {
	u64 counts[NR_WALK_STOPS];
	/* For each cause, the origin of the code that leads a running vote, and by how much. */
	struct code_origin origins[NR_WALK_STOPS];
	u64 leads[NR_WALK_STOPS];
};

void cuts__add(struct cuts *cuts, const struct resolved *resolved, enum walk_stop stop);

static inline const char *cuts__remedy(const struct cuts *cuts, enum walk_stop stop,
				       struct walk_setup setup)
{
	return advice__for_cut(stop, setup, cuts->origins[stop]);
}

#endif
