// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/cuts.h"

void cuts__add(struct cuts *cuts, const struct resolved *resolved, enum walk_stop stop)
{
	const struct sample *sample = &resolved->record.sample;
	struct code_origin origin, *leader = &cuts->origins[stop];
	const struct mapping *last;

	cuts->counts[stop]++;
	if (!walk_stop__is_cut(stop) || !sample->nr_callchain)
		return;
	last = address_space__find(resolved->user, sample->callchain[sample->nr_callchain - 1]);
	origin = object__origin(last ? last->object : NULL);
	if (!cuts->leads[stop])
		*leader = origin;
	cuts->leads[stop] +=
		origin.is_generated == leader->is_generated && origin.runtime == leader->runtime ?
			1 :
			-1;
}
