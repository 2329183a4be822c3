/* SPDX-License-Identifier: GPL-2.0-only */
/* Stores the files that a recording needs in the build-id cache, or in an archive. */
#ifndef PERFSF_OBJECT_CACHE_H
#define PERFSF_OBJECT_CACHE_H

#include "util/base/intern.h"
#include "util/object/cache-entries.h"
#include "util/object/object.h"

/*
 * Stores the file or vDSO of an object, or the symbols of the kernel or a module. Little is done if
 * the entry exists already. Storing the kernel reads kallsyms, which is slow, so leave it out if no
 * sample hit it. An object with nothing to store succeeds.
 */
bool cache__store(struct cache *cache, struct object *object, GError **err);
/* Does the same, but in place of a file of that build which has been stripped of more. */
bool cache__improve(struct cache *cache, struct object *object, GError **err);
/* Does the same, but in place of any file of that build which the cache has. */
bool cache__replace(struct cache *cache, struct object *object, GError **err);
/* Adds the ELF file at @path to @set, so that it can be stored under the path @origin. */
struct object *cache__open_file(struct object_set *set, const char *path, const char *origin,
				GError **err);
/* Returns the id that the object's file has in the cache. It is empty if there is none. */
struct build_id cache__id_of(struct object *object);
/* Tells whether the cache holds the right file for an object. */
bool cache__has(const struct cache *cache, struct object *object);

/*
 * Stores what has been added to the files of a live JIT object since the last call, and warns of
 * any that are another process's. With a NULL @cache, it only checks them.
 */
bool cache__follow_jit(struct cache *cache, struct object *object, GError **err);

struct jit_list_request {
	struct cache *cache;
	/* The file that is being written has no record of this time or an earlier one. */
	u64 since;
	void (*list)(const char *path, struct build_id id, void *context);
	void *context;
};

/* Gives the entries of the build-id header that tell a reader what cache__follow_jit() found. */
void cache__list_jit(struct object *object, const struct jit_list_request *request);

/*
 * Writes the files that name the code of @object to an archive. Skips entries whose names are in
 * @written, and adds the other names to it. Returns false if no file was found.
 */
bool cache__write_to_archive(struct object *object, FILE *archive, struct string_pool *written);

#endif
