/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the object, file or function that a query names. */
#ifndef PERFSF_ANALYZE_TABLE_QUERY_NAMES_H
#define PERFSF_ANALYZE_TABLE_QUERY_NAMES_H

#include "util/analyze/table/query.h"

struct query_target {
	enum query_subject kind;
	/* For an object or a file, this is its path, as one of the profile's strings. */
	const char *path;
	u32 function;
};

/* A path may be given whole, or by its last components. An error lists any candidates. */
bool query_target__find(struct query_target *subject, const struct profile *profile,
			enum query_subject kind, const char *name, GError **err);

/* Returns the path of the object or the file that holds @frame. */
static inline const char *frame__path(const struct profile *profile, u32 frame,
				      enum query_subject kind)
{
	return kind == QUERY_OBJECT ? profile__dso_of(profile, frame)->path :
				      profile->frames.at[frame].file;
}

#endif
