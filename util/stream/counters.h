/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * With leader sampling, one sample holds a group's counters. This makes a sample for each of them.
 */
#ifndef PERFSF_STREAM_COUNTERS_H
#define PERFSF_STREAM_COUNTERS_H

#include "util/stream/resolver.h"

/* Zeroed is ready for use. */
struct counters {
	INTERN(struct last_count {
		u64 id;
		s64 tid;
		u64 last_value;
	})
	seen;
	const struct resolved *leader;
	u32 next_value;
	struct resolved member;
	bool out_of_memory;
};

bool counters__apply_to(const struct sample *sample);
/* @leader must stay valid until counters__next() gives NULL. */
void counters__start(struct counters *counters, const struct resolved *leader);
/* The sample of the next counter that moved, with the movement as its period. */
const struct resolved *counters__next(struct counters *counters, const struct recording *recording);
void counters__release(struct counters *counters);

#endif
