/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Leads from a profile back to the files that hold its code. A profile of a recording keeps the
 * objects that named its frames. Any other profile, such as a callgrind file or a pickle, looks for
 * each object once, when it is first needed. Only one thread at a time may call these functions.
 */
#ifndef PERFSF_PROFILE_OBJECTS_H
#define PERFSF_PROFILE_OBJECTS_H

#include "util/object/object.h"
#include "util/profile/profile.h"

/*
 * Returns the object of @dso, or NULL if the profile names no file for it. The object lives as
 * long as the profile. @options say where to look for it, and where its warnings go from now on.
 */
struct object *profile__object(const struct profile *profile, u32 dso,
			       const struct object_options *options);
/* Returns the set that holds the objects looked for after the profile was made. */
struct object_set *profile__later_objects(const struct profile *profile,
					  const struct object_options *options);
/* Calls object_set__trim() on each set that the profile keeps. */
void profile__trim_objects(struct profile *profile);

#endif
