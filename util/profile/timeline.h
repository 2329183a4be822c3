/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells how many samples each entry of a timeline stands for. That is one, except for a heap, whose
 * samples are added up by stack and slice of time.
 */
#ifndef PERFSF_PROFILE_TIMELINE_H
#define PERFSF_PROFILE_TIMELINE_H

#include "util/profile/profile.h"

struct timeline_samples {
	/* This has 0 for an entry that is no heap's, and otherwise its samples plus one. */
	column counts;
};

/* Start with zeros. Returns false when memory runs out. */
bool timeline_samples__count(struct timeline_samples *samples, const struct profile *profile);
void timeline_samples__release(struct timeline_samples *samples);

static inline u64 timeline_samples__at(const struct timeline_samples *samples, u32 index)
{
	u64 count = column__get(&samples->counts, index);

	return count ? count - 1 : 1;
}

#endif
