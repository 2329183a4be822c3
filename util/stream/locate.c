// SPDX-License-Identifier: GPL-2.0-only
/* Finds the mappings that hold the addresses of a resolved sample. */
#include "util/object/script-frames.h"
#include "util/stream/resolver.h"

static const struct address_space *space_of(const struct resolved *resolved, u8 cpumode)
{
	if (cpumode == PERF_RECORD_MISC_USER)
		return resolved->user;
	return cpumode == PERF_RECORD_MISC_KERNEL ? resolved->kernel : NULL;
}

struct location resolved__locate(const struct resolved *resolved, u64 address, u8 cpumode)
{
	return (struct location){
		.ip = address,
		.lookup = address,
		.map = address_space__find(space_of(resolved, cpumode), address),
		.kernel = cpumode == PERF_RECORD_MISC_KERNEL,
	};
}

struct location resolved__locate_any(const struct resolved *resolved, u64 address)
{
	struct location user = resolved__locate(resolved, address, PERF_RECORD_MISC_USER);
	struct location kernel;

	if (user.map)
		return user;
	kernel = resolved__locate(resolved, address, PERF_RECORD_MISC_KERNEL);
	return kernel.map ? kernel : user;
}

static u8 cpumode_of(u64 marker)
{
	switch (marker) {
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	default:
		return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	}
}

/* Each entry is a call that has not returned. The newest one's target is the running function. */
static u32 append_lbr_calls(const struct resolved *resolved, struct location *chain, u32 nr,
			    u32 max)
{
	const struct sample *sample = &resolved->record.sample;

	chain[nr++] = resolved__locate(resolved, sample->branches[0].to, PERF_RECORD_MISC_USER);
	for (u32 i = 0; i < sample->nr_branches && nr < max; i++)
		chain[nr++] =
			resolved__locate(resolved, sample->branches[i].from, PERF_RECORD_MISC_USER);
	return nr;
}

static bool has_lbr_calls(const struct sample *sample)
{
	return sample->nr_branches &&
	       (sample->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

/* Returns false if the recording has not defined the frame. */
static bool locate_woven(const struct resolved *resolved, struct woven_frame woven,
			 struct location *location)
{
	const struct script_frame *frame = object_set__frame(resolved->objects, woven.number);

	if (!frame || woven.kind > WOVEN_SCRIPT)
		return false;
	*location = (struct location){ woven.kind == WOVEN_NAME ? location->ip : frame->address,
				       woven.number, frame->function->map,
				       .is_script = woven.kind == WOVEN_SCRIPT };
	return true;
}

struct location resolved__leaf(const struct resolved *resolved)
{
	const struct sample *sample = &resolved->record.sample;
	struct location leaf = resolved__locate(resolved, sample->ip, sample->cpumode);
	struct woven_frame first = woven_frame__decode(sample->nr_woven ? *sample->woven : 0);

	if (sample->nr_woven && first.kind == WOVEN_NAME && first.index < sample->nr_callchain &&
	    sample->callchain[first.index] == sample->ip)
		locate_woven(resolved, first, &leaf);
	return leaf;
}

/* Works like locate_run(), for the user frames of a chain that perf-sf has unwound. */
static u32 weave_run(const struct resolved *resolved, u32 index, struct location *chain, u32 max)
{
	const struct sample *sample = &resolved->record.sample;
	const u64 *woven = sample->woven, *end = woven + sample->nr_woven;
	u32 nr = 0;

	for (; index < sample->nr_callchain && nr < max; index++) {
		struct location *native = &chain[nr++];

		*native =
			resolved__locate(resolved, sample->callchain[index], PERF_RECORD_MISC_USER);
		for (; woven < end && woven_frame__decode(*woven).index <= index; woven++) {
			struct woven_frame frame = woven_frame__decode(*woven);

			if (frame.kind == WOVEN_NAME)
				locate_woven(resolved, frame, native);
			else if (nr < max)
				nr += locate_woven(resolved, frame, &chain[nr]);
		}
	}
	return nr;
}

/* Locates the addresses from *@next up to the next marker. Most share their neighbour's mapping. */
static u32 locate_run(const struct resolved *resolved, const u64 **next, u8 cpumode,
		      struct location *chain, u32 max)
{
	const struct sample *sample = &resolved->record.sample;
	const struct address_space *space = space_of(resolved, cpumode);
	u64 back = cpumode != PERF_RECORD_MISC_USER || sample->walk.stop == WALK_UNKNOWN;
	const u64 *ips = *next;
	const struct mapping *map = NULL;
	u32 nr;

	max = MIN(max, sample->callchain + sample->nr_callchain - ips);
	for (nr = 0; nr < max && ips[nr] < PERF_CONTEXT_MAX; nr++) {
		u64 lookup = ips[nr] - (nr && ips[nr] ? back : 0);

		if (!map || lookup < map->start || lookup >= map->end)
			map = address_space__find(space, lookup);
		chain[nr] = (struct location){ ips[nr], lookup, map,
					       cpumode == PERF_RECORD_MISC_KERNEL };
	}
	*next += nr;
	return nr;
}

u32 resolved__chain(const struct resolved *resolved, struct location *chain, u32 max)
{
	const struct sample *sample = &resolved->record.sample;
	const u64 *next = sample->callchain;
	u8 cpumode = PERF_RECORD_MISC_USER;
	u32 nr = 0;

	while (next && next < sample->callchain + sample->nr_callchain && nr < max) {
		if (*next < PERF_CONTEXT_MAX) {
			nr += locate_run(resolved, &next, cpumode, chain + nr, max - nr);
			continue;
		}
		/* The word after this marker is a cookie, and not an address. */
		if (*next == CONTEXT_USER_DEFERRED)
			break;
		if (*next == PERF_CONTEXT_USER && has_lbr_calls(sample))
			return append_lbr_calls(resolved, chain, nr, max);
		if (*next == PERF_CONTEXT_USER && sample->nr_woven)
			return nr + weave_run(resolved, next + 1 - sample->callchain, chain + nr,
					      max - nr);
		cpumode = cpumode_of(*next++);
	}
	return nr;
}
