/* SPDX-License-Identifier: GPL-2.0-only */
/* Chooses between the frames of scripts and native ones. */
#ifndef PERFSF_SAMPLE_FRAME_CHOICE_H
#define PERFSF_SAMPLE_FRAME_CHOICE_H

#include "util/stream/resolver.h"

/* Under FRAMES_SCRIPT, a sample without script frames has one at this address, with this name. */
#define NATIVE_CODE_ADDRESS UINT64_MAX
#define NATIVE_CODE_NAME "[native code]"

enum frame_choice {
	/* It is the same as FRAMES_ALL, unless a view has a default of its own. */
	FRAMES_DEFAULT,
	FRAMES_ALL,
	FRAMES_MIXED,
	FRAMES_SCRIPT,
	FRAMES_NATIVE,
	NR_FRAME_CHOICES
};

/* This tells a view that chooses frames itself what those of one object are. */
struct frame_role {
	/* The recorder named them. Unlike Java's, those of a script lie between the native ones. */
	bool is_named, is_script;
	bool is_interpreter;
};

/* @object may be NULL. */
struct frame_role object__frame_role(const struct object *object);

const char *frame_choice__name(enum frame_choice choice);
bool frame_choice__parse(enum frame_choice *choice, const char *name, GError **err);
/* Removes from a chain the frames that are not chosen. Returns how many are left, at least one. */
u32 frame_choice__apply(enum frame_choice choice, struct location *chain, u32 nr);

static inline bool frame_choice__may_remove(enum frame_choice choice, const struct sample *sample)
{
	return choice == FRAMES_SCRIPT || (choice > FRAMES_ALL && sample->nr_woven);
}

#endif
