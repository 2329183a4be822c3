/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When two frames are the same, and which comes first. A frame's key depends on that frame alone
 * and is compared field by field, so every order here is total; none depends on ids.
 */
#ifndef PERFSF_PROFILE_KEYS_H
#define PERFSF_PROFILE_KEYS_H

#include "util/profile/profile.h"

enum key_kind {
	/* Object and function. A key is then the function's id. */
	KEY_FUNCTION,
	/* Object, address and inline depth. */
	KEY_ADDRESS,
	/* Object, file and line; object and function for a frame that has no line. */
	KEY_SRCLINE,
	/* Object, function, file and line. */
	KEY_FUNCTION_LINE,
};

/* For strings of one profile. */
static inline int pooled__compare(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a, b);
}

/* These take ids, and give 0 only for equal ids. */
int dso__compare(const struct profile *profile, u32 a, u32 b);
int function__compare(const struct profile *profile, u32 a, u32 b);
int frame__compare(const struct profile *profile, u32 a, u32 b);
int context__compare(const struct profile *profile, u32 a, u32 b);
/* 0 when the frames match. */
int frame__compare_keys(const struct profile *profile, enum key_kind kind, u32 a, u32 b);

/* The distinct keys of a profile's frames, numbered from 0 in no meaningful order. */
struct keys {
	const struct profile *profile;
	enum key_kind kind;
	u32 nr;
	/* The key of each frame. */
	u32 *of_frame;
	/* For each key, the least of its frames, to show it by. 0 for a function that has none. */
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
