// SPDX-License-Identifier: GPL-2.0-only
#include "util/top/live-profile.h"

#include "util/import/builder.h"
#include "util/profile/copy.h"

#define FIRST_INTERVAL (300 * NSEC_PER_MSEC)
/* A new builder reads symbols again, so these two bounds trade memory for time. */
#define MAX_NAMED_STACKS (1 << 16)
#define FORGET_INTERVAL (10 * NSEC_PER_SEC)

struct live_profile {
	struct stream *stream;
	struct import_options options;
	u64 interval;
	u32 kept;

	/* The builder's profile has the costs since the last snapshot, and older stacks too. */
	struct profile_builder *builder;
	struct profile *recent;
	/* The newest snapshot, the one that was taken last, and the one that was taken before. */
	struct profile *newest, *taken, *retired;

	/* It is NULL before the first, and once the stream has ended. */
	const struct resolved *tick;
	bool has_ended;
	/* These times are by CLOCK_MONOTONIC. */
	u64 made_at, due_at, forget_at;
	u64 nr_samples, nr_lost;
	double rate;
	GRand *random;
};

static void drop_builder(struct live_profile *live)
{
	g_clear_pointer(&live->builder, profile_builder__free);
	g_clear_pointer(&live->recent, profile__free);
}

static bool make_builder(struct live_profile *live, GError **err)
{
	live->recent = profile__new();
	if (!live->recent)
		return fail_memory(err);
	live->builder = profile_builder__new(live->recent, live->stream, &live->options, err);
	return live->builder;
}

struct live_profile *live_profile__new(struct stream *stream, const struct import_options *options,
				       u64 interval, GError **err)
{
	AUTO(live_profile) *live = g_new(struct live_profile, 1);

	*live = (struct live_profile){ stream, *options, interval, DECAY_KEPT,
				       .random = g_rand_new_with_seed(0) };
	live->options.without_workers = true;
	live->made_at = clock__now(CLOCK_MONOTONIC);
	live->due_at = live->made_at + MIN(interval, FIRST_INTERVAL);
	live->forget_at = live->made_at + FORGET_INTERVAL;
	return make_builder(live, err) ? g_steal_pointer(&live) : NULL;
}

static void drop_newest(struct live_profile *live)
{
	if (live->newest && live->newest != live->taken)
		profile__free(live->newest);
}

void live_profile__free(struct live_profile *live)
{
	drop_builder(live);
	drop_newest(live);
	g_clear_pointer(&live->taken, profile__free);
	g_clear_pointer(&live->retired, profile__free);
	g_rand_free(live->random);
	g_free(live);
}

void live_profile__keep(struct live_profile *live, u32 parts)
{
	live->kept = parts;
}

/*
 * Rounding is by chance. Rounding down would wipe out stacks with one sample, and with them the
 * functions that are reached in many ways.
 */
static u64 decay(struct live_profile *live, u64 count, u32 kept)
{
	u64 parts = count * kept;

	return parts / DECAY_WHOLE + (parts % DECAY_WHOLE &&
				      g_rand_int(live->random) % DECAY_WHOLE < parts % DECAY_WHOLE);
}

static void add_costs(struct live_profile *live, struct profile_copy *copy,
		      const struct profile *from, u32 index, u32 kept)
{
	const struct metric *metric = &from->metrics.at[index];

	for (u32 row = 0; row < metric->samples.nr; row++) {
		struct cost cost = metric__cost(metric, row);
		u64 samples = decay(live, cost.samples, kept);

		if (!samples)
			continue;
		if (samples != cost.samples)
			cost = (struct cost){ cost.value / cost.samples * samples, samples };
		profile_copy__add_cost(copy, index, from->rows.at[row], cost);
	}
}

static bool add_part(struct live_profile *live, struct profile *into, const struct profile *from,
		     u32 kept, GError **err)
{
	AUTO(profile_copy) *copy = profile_copy__new(into, from);

	if (!copy)
		return fail_memory(err);
	for (u32 i = 0; i < from->metrics.nr; i++)
		add_costs(live, copy, from, i, kept);
	vec__for_each(end, &from->walk_ends) {
		struct walk_end left = { end->stop, end->dso, decay(live, end->samples, kept) };

		if (left.samples)
			profile_copy__add_walk_end(copy, left);
	}
	into->lost_samples += decay(live, from->lost_samples, kept);
	return profile__check(into, err);
}

static void clear_costs(struct profile *profile)
{
	vec__for_each(metric, &profile->metrics) {
		column__release(&metric->values);
		column__release(&metric->samples);
		metric->values = metric->samples = (column){};
		metric->total_value = metric->total_samples = 0;
	}
	vec__for_each(end, &profile->walk_ends)
		end->samples = 0;
}

static bool fill_snapshot(struct live_profile *live, struct profile *snapshot, GError **err)
{
	if (!profile_builder__update(live->builder, err))
		return false;
	live->recent->lost_samples -= live->nr_lost;
	live->nr_lost += live->recent->lost_samples;
	profile_builder__describe(live->builder, snapshot);
	/* The last interval is cut short, and must not push out a whole one. */
	return add_part(live, snapshot, live->recent, DECAY_WHOLE, err) &&
	       (!live->newest || add_part(live, snapshot, live->newest,
					  live->has_ended ? DECAY_WHOLE : live->kept, err));
}

static bool make_snapshot(struct live_profile *live, u64 now, GError **err)
{
	AUTO(profile) *snapshot = profile__new();

	if (!snapshot)
		return fail_memory(err);
	if (!fill_snapshot(live, snapshot, err))
		return false;
	drop_newest(live);
	live->newest = g_steal_pointer(&snapshot);
	live->rate = (double)live->nr_samples * NSEC_PER_SEC / (double)MAX(now - live->made_at, 1);
	live->nr_samples = 0;
	live->made_at = now;
	live->due_at = now + live->interval;
	clear_costs(live->recent);
	if (MAX(live->recent->stacks.nr, live->recent->rows.nr) < MAX_NAMED_STACKS)
		return true;
	drop_builder(live);
	return make_builder(live, err);
}

bool live_profile__follow(struct live_profile *live, GError **err)
{
	const struct resolved *next;
	u64 now;

	while ((next = stream__next(live->stream, err)) && !resolved__is_tick(next)) {
		live->nr_samples += next->record.raw->header.type == PERF_RECORD_SAMPLE;
		if (!profile_builder__add(live->builder, next, err))
			return false;
	}
	live->tick = next;
	live->has_ended = !next;
	if (!next && stream__failed(live->stream))
		return false;
	now = clock__now(CLOCK_MONOTONIC);
	return (next && now < live->due_at) || make_snapshot(live, now, err);
}

bool live_profile__has_ended(const struct live_profile *live)
{
	return live->has_ended;
}

bool live_profile__has_news(const struct live_profile *live)
{
	return live->newest != live->taken;
}

double live_profile__rate(const struct live_profile *live)
{
	return live->rate;
}

static void forget_in(struct profile *profile, const struct object *object)
{
	for (u32 i = 0; profile && i < profile->dsos.nr; i++)
		if (profile->dsos.at[i].object == object)
			profile->dsos.at[i].object = NULL;
}

/* The builder knows objects by their indexes, which are about to change. */
static void forget_object(struct object *object, void *context)
{
	struct live_profile *live = context;

	drop_builder(live);
	forget_in(live->taken, object);
	forget_in(live->retired, object);
}

struct profile *live_profile__take(struct live_profile *live, GError **err)
{
	g_clear_pointer(&live->retired, profile__free);
	live->retired = live->taken;
	live->taken = live->newest;
	/* The builder can only be dropped while it holds no sample. */
	if (live->tick && !live->nr_samples && live->made_at >= live->forget_at) {
		stream__forget(live->stream, live->tick, forget_object, live);
		live->forget_at = live->made_at + FORGET_INTERVAL;
	}
	return live->builder || make_builder(live, err) ? live->taken : NULL;
}
