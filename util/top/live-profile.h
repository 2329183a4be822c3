/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The recent samples of a live stream, as a series of snapshots. Each snapshot holds a part of the
 * one before and all samples since, so neither memory nor the cost of a view grows with time.
 */
#ifndef PERFSF_TOP_LIVE_PROFILE_H
#define PERFSF_TOP_LIVE_PROFILE_H

#include "util/import/import.h"
#include "util/stream/stream.h"

/* As in perf, seven eighths of a snapshot go into the next. */
#define DECAY_WHOLE 8
#define DECAY_KEPT 7

struct live_profile;

/*
 * @stream needs STREAM_TICKS and STREAM_FORGETS. It and @options must outlive the result. A
 * snapshot is made every @interval nanoseconds, and the first one sooner.
 */
struct live_profile *live_profile__new(struct stream *stream, const struct import_options *options,
				       u64 interval, GError **err);
void live_profile__free(struct live_profile *live);
DEFINE_AUTO(live_profile)

/* Sets how many parts of DECAY_WHOLE each snapshot keeps of the one before. */
void live_profile__keep(struct live_profile *live, u32 parts);
/* Reads the stream up to its next tick, or to its end. */
bool live_profile__follow(struct live_profile *live, GError **err);
bool live_profile__has_ended(const struct live_profile *live);
/* Tells whether there is a snapshot that has not been taken. */
bool live_profile__has_news(const struct live_profile *live);
/* Returns the samples a second in the last interval. */
double live_profile__rate(const struct live_profile *live);

/*
 * Returns the new snapshot, which stays valid until the second next call. This may free objects, so
 * nothing but the snapshots may hold one.
 */
struct profile *live_profile__take(struct live_profile *live, GError **err);

#endif
