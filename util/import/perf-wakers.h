/* SPDX-License-Identifier: GPL-2.0-only */
/* Pairs each wait with the sample of its waker, which comes just before it. */
#ifndef PERFSF_IMPORT_PERF_WAKERS_H
#define PERFSF_IMPORT_PERF_WAKERS_H

#include "util/sample/namer.h"

struct waker {
	/* This names the thread and its function. It is one of the profile's strings, or NULL. */
	const char *text;
	/* These are its stack, and a frame that names its thread. Either may be 0. */
	u32 stack, label;
};

/* Start with zeros and the public fields. */
struct waker_reader {
	struct profile *profile;
	struct sample_namer *namer;

	/* Private. */
	struct waker last;
	s32 woken;
	u64 time;
	INTERN(struct joined_stack {
		u32 wait;
		u32 label;
		u32 waker;
		u32 joined;
	})
	joined;
};

void waker_reader__release(struct waker_reader *reader);
/* Takes every sample. The result is zeroed unless that is of a blocked thread. */
struct waker waker_reader__follow(struct waker_reader *reader, const struct resolved *resolved);
/* Returns the stack of a wait with that of @waker on top. Its self cost stays where it was. */
u32 waker_reader__join(struct waker_reader *reader, u32 wait, const struct waker *waker);

#endif
