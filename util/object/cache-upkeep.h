/* SPDX-License-Identifier: GPL-2.0-only */
/* What a user does to the build-id cache. See Documentation/perf-sf-buildid-cache.md. */
#ifndef PERFSF_OBJECT_CACHE_UPKEEP_H
#define PERFSF_OBJECT_CACHE_UPKEEP_H

#include <stdio.h>

#include "util/object/cache.h"

struct cache_upkeep {
	struct object_options options;
	struct cache *cache;
	FILE *out;
	/* Pruning goes down to these bytes and nanoseconds. */
	u64 max_size, max_age;
	/* Unless this is 0, paths are taken as this process sees them. */
	pid_t target;
	bool verbose, dry_run;
};

enum cache_change {
	CACHE_ADD,
	CACHE_UPDATE,
	/* Removes the build that a file is now. */
	CACHE_REMOVE,
	/* Removes every build that had a path. */
	CACHE_PURGE,
};

bool cache_upkeep__change(const struct cache_upkeep *upkeep, enum cache_change change,
			  const char *name, GError **err);
bool cache_upkeep__add_kcore(const struct cache_upkeep *upkeep, const char *path, GError **err);
bool cache_upkeep__purge_all(const struct cache_upkeep *upkeep, GError **err);
bool cache_upkeep__prune(const struct cache_upkeep *upkeep, GError **err);
bool cache_upkeep__list(const struct cache_upkeep *upkeep, GError **err);
/* This is an object_visitor, whose @context is a struct cache_upkeep. */
void cache_upkeep__print_if_missing(struct object *object, void *context);

#endif
