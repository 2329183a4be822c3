/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gives samples their names, as the contexts and stacks of a profile. Views, scripts and Python
 * all see a sample through this. A stack is first interned without names, which is cheap and can
 * be done by the stream's workers. It is named when it is asked for, and only once.
 *
 * When memory runs out, the results are valid but wrong, and profile__check() fails.
 */
#ifndef PERFSF_SAMPLE_NAMER_H
#define PERFSF_SAMPLE_NAMER_H

#include "util/profile/profile.h"
#include "util/sample/options.h"
#include "util/sample/raw-stacks.h"
#include "util/stream/stream.h"

struct named_stack {
	/* In the profile. The root of a stack that is cut is [truncated]. */
	u32 stack;
	/* For a stack that is cut, the object in which the walk ended. */
	u32 last_dso;
};

struct sample_namer;

/*
 * With @lines, frames have source files and lines. @profile and @stream must outlive the namer.
 * One thread calls the functions below.
 */
struct sample_namer *sample_namer__new(struct profile *profile, struct stream *stream,
				       const struct read_options *options, bool lines);
void sample_namer__free(struct sample_namer *namer);
DEFINE_AUTO(sample_namer)

/* For a caller that wants every stack: from now on the stream's workers intern them. */
void sample_namer__use_workers(struct sample_namer *namer);

/* The result stays valid as long as the namer. */
struct raw_stack sample_namer__intern(struct sample_namer *namer, const struct resolved *resolved);
/* Many stacks at once are quicker than one at a time, since threads share their addresses. */
void sample_namer__name(struct sample_namer *namer, const struct raw_stack *raw,
			struct named_stack *named, u32 nr);
/* Names one stack. */
u32 sample_namer__stack(struct sample_namer *namer, struct raw_stack raw);
/* Names at least the frames that decide the self cost, which mostly spares naming the callers. */
u32 sample_namer__leaf(struct sample_namer *namer, struct raw_stack raw);
/* Returns @parent with the function at @location on top, and any inlined into it there. */
u32 sample_namer__push(struct sample_namer *namer, u32 parent, const struct location *location,
		       u64 time);
/* The innermost frame of @location. */
u32 sample_namer__frame(struct sample_namer *namer, const struct location *location, u64 time);

/* The context of the sample's thread. The other fields are those of @detail. */
u32 sample_namer__context(struct sample_namer *namer, const struct resolved *resolved,
			  struct context detail);

struct symbolizer *sample_namer__symbolizer(const struct sample_namer *namer);

#endif
