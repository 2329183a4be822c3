// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/timeline.h"

/* Each entry gets its share of the samples that its row has left after the earlier entries. */
static bool share_samples(column *counts, const struct profile *profile, u32 metric)
{
	g_autofree struct cost *left = g_try_new0(struct cost, profile->rows.nr);

	if (!left)
		return false;
	for (u32 row = 0; row < profile->rows.nr; row++)
		left[row] = metric__cost(&profile->metrics.at[metric], row);
	for (u32 i = 0; i < profile->timeline.nr; i++) {
		const struct timed_sample *entry = &profile->timeline.at[i];
		struct cost *rest = &left[entry->row];
		u64 share = rest->samples;

		if (entry->metric != metric)
			continue;
		if (entry->value < rest->value)
			share = (u64)((double)share * (double)entry->value / (double)rest->value);
		rest->value -= entry->value;
		rest->samples -= share;
		if (!column__add(counts, i, share + 1))
			return false;
	}
	return true;
}

bool timeline_samples__count(struct timeline_samples *samples, const struct profile *profile)
{
	for (u32 id = 0; profile->timeline.nr && id < profile->metrics.nr; id++)
		if (metric__of_heap(&profile->metrics.at[id], NULL) != NR_HEAP_METRICS &&
		    !share_samples(&samples->counts, profile, id))
			return false;
	return true;
}

void timeline_samples__release(struct timeline_samples *samples)
{
	column__release(&samples->counts);
}
