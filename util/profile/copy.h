/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Copies chosen costs from one profile to another, with only the stacks and names that they need.
 */
#ifndef PERFSF_PROFILE_COPY_H
#define PERFSF_PROFILE_COPY_H

#include "util/profile/profile.h"

struct profile_copy;

/*
 * @into gets the metrics and the properties that it lacks. Any metrics that it has must be the
 * first of @from. The result is NULL when memory runs out; later on, profile__check() fails for
 * @into.
 */
struct profile_copy *profile_copy__new(struct profile *into, const struct profile *from);
void profile_copy__free(struct profile_copy *copy);
DEFINE_AUTO(profile_copy)

/* These take the ids of @from. */
void profile_copy__add_cost(struct profile_copy *copy, u32 metric, struct row row,
			    struct cost cost);
void profile_copy__add_walk_end(struct profile_copy *copy, struct walk_end end);

/* Each of these adds an entry of @from to @into, and returns its id there. */
u32 profile__copy_function(struct profile *into, const struct profile *from, u32 function, u32 dso);
u32 profile__copy_frame(struct profile *into, const struct profile *from, u32 frame, u32 function);
u32 profile__copy_context(struct profile *into, const struct profile *from, u32 context,
			  u32 command_line);

#endif
