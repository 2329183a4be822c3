// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/weave.h"

#include "util/runtime/runtime.h"

bool weave__is_needed(const struct resolved *resolved)
{
	const struct runtime *runtime = runtimes__first(resolved->runtimes);

	return runtime && runtime->walker;
}

u32 weave(struct resolved *resolved, const u64 *chain, const struct unwound_frame *frames,
	  u64 *woven)
{
	u32 nr = resolved->record.sample.nr_callchain, first = 0, count = 0;

	while (first < nr && chain[first++] != PERF_CONTEXT_USER)
		;
	for (u32 i = first; i < nr; i++)
		if (frames[i - first].name != NO_ID)
			woven[count++] = woven_frame__encode(
				(struct woven_frame){ frames[i - first].name, i, WOVEN_NAME });
	return count;
}
