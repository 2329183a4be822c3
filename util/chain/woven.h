/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a sample has beside its native call chain: one word for each frame that the recorder named.
 * The numbers are stored in recordings, so add new ones at the end and never renumber.
 */
#ifndef PERFSF_CHAIN_WOVEN_H
#define PERFSF_CHAIN_WOVEN_H

#include "util/base/types.h"

/* This is the object of the frames that stand for a stack which a wait does not have. */
#define WALL_TIME_OBJECT "[wall time]"

enum woven_kind {
	/* The frame is the name of the native one, as for a Java method. */
	WOVEN_NAME = 0,
	/* The native frame is an interpreter that runs this one, which goes just outside it. */
	WOVEN_SCRIPT = 1,
};

/* Why a sample in an interpreter has no script frames. */
enum script_gap {
	SCRIPT_GAP_NONE,
	SCRIPT_GAP_VERSION,
	SCRIPT_GAP_NOT_READ,
	SCRIPT_GAP_NO_ACCESS,
	SCRIPT_GAP_NEEDS_BPF,
	SCRIPT_GAP_CHANGING,
	SCRIPT_GAP_TOO_MANY,
	SCRIPT_GAP_NO_HOST,
	SCRIPT_GAP_UPROBES,
	NR_SCRIPT_GAPS
};

/* A sample's frames are in order from the innermost. */
struct woven_frame {
	/* The number of a script frame. */
	u32 number;
	/* The index of the native frame in the sample's call chain, with the markers counted. */
	u16 index;
	u8 kind;
};

static inline u64 woven_frame__encode(struct woven_frame frame)
{
	return frame.number | (u64)frame.index << 32 | (u64)frame.kind << 48;
}

static inline struct woven_frame woven_frame__decode(u64 word)
{
	return (struct woven_frame){ (u32)word, (u16)(word >> 32), (u8)(word >> 48) };
}

#endif
