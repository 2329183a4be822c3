/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decides when two frames are the same, and which comes first. A frame's key depends on that frame
 * alone and is compared field by field, so every order here is total. No order depends on ids.
 */
#ifndef PERFSF_PROFILE_KEYS_H
#define PERFSF_PROFILE_KEYS_H

#include "util/profile/profile.h"

enum key_kind {
	/* The key is the object and the function. Its number is the function's id. */
	KEY_FUNCTION,
	/* The key is the object, the address and the depth of inlining. */
	KEY_ADDRESS,
	/* The key is the object, file and line. Without a line, it is the object and function. */
	KEY_SRCLINE,
	/* The key is the object, function, file and line. */
	KEY_FUNCTION_LINE,
};

/* Compares two strings of the same profile. */
static inline int pooled__compare(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a, b);
}

/* These take ids, and give 0 only for equal ids. */
int dso__compare(const struct profile *profile, u32 a, u32 b);
int function__compare(const struct profile *profile, u32 a, u32 b);
int frame__compare(const struct profile *profile, u32 a, u32 b);
int context__compare(const struct profile *profile, u32 a, u32 b);
/* Returns 0 if the two frames have the same key. */
int frame__compare_keys(const struct profile *profile, enum key_kind kind, u32 a, u32 b);

/* The distinct keys of a profile's frames, numbered from 0 in no meaningful order. */
struct keys {
	const struct profile *profile;
	enum key_kind kind;
	u32 nr;
	/* The key of each frame. */
	u32 *of_frame;
	/* For each key, its first frame in sorted order, or 0 for a function without frames. */
	u32 *frames;
};

struct keys *keys__new(const struct profile *profile, enum key_kind kind, GError **err);
void keys__free(struct keys *keys);
DEFINE_AUTO(keys)

int keys__compare(const struct keys *keys, u32 a, u32 b);

static inline u32 keys__function(const struct keys *keys, u32 key)
{
	return keys->kind == KEY_FUNCTION ? key :
					    keys->profile->frames.at[keys->frames[key]].function;
}

#endif
