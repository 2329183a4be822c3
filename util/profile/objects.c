// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/objects.h"

struct object_set *profile__later_objects(const struct profile *profile,
					  const struct object_options *options)
{
	/* The set is only a cache, so making it does not change what the profile says. */
	struct object_set **set = (struct object_set **)&profile->later_objects;
	struct object_facts facts = {
		.kernel_release = profile__property(profile, "os release"),
		.arch = profile__property(profile, "arch"),
		.end_time = profile->written_at,
	};

	if (!*set)
		*set = object_set__new(options, &facts);
	return *set;
}

static bool was_overwritten(struct object *object)
{
	const struct image *image = object->kind == OBJECT_FILE ? object__image(object) : NULL;

	return image && !image__is_intact(image);
}

struct object *profile__object(const struct profile *profile, u32 id,
			       const struct object_options *options)
{
	struct dso *dso = &profile->dsos.at[id];

	if (id == UNKNOWN_ID || !*dso->path)
		return NULL;
	if (!dso->object || was_overwritten(dso->object))
		dso->object = object_set__add_by_identity(profile__later_objects(profile, options),
							  dso->path, dso->identity, dso->kernel);
	if (dso->object)
		object_set__warn_to(object__set(dso->object), options->diag);
	return dso->object;
}

void profile__trim_objects(struct profile *profile)
{
	vec__for_each(set, &profile->object_sets)
		object_set__trim(*set);
}
