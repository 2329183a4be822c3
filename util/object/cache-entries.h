/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The entries of the build-id cache, which is laid out like perf's. An entry is a directory
 * CACHE/PATH/BUILD-ID, reached through the link CACHE/.build-id/BU/ILD-ID.
 *
 * An entry that only rotating recorders have needed holds an empty file for each of them, its
 * claim. The last to give up its claim removes the entry. Anyone else who needs the entry removes
 * the claims, and it then stays until the user removes it.
 */
#ifndef PERFSF_OBJECT_CACHE_ENTRIES_H
#define PERFSF_OBJECT_CACHE_ENTRIES_H

#include "util/base/error.h"
#include "util/base/vec.h"
#include "util/object/build-id.h"
#include "util/object/options.h"

struct cache;

/* Nothing is made until an entry is claimed. With @rotating, claims can be given up again. */
struct cache *cache__new(const struct object_options *options, bool rotating);
void cache__free(struct cache *cache);
DEFINE_AUTO(cache)

const char *cache__directory(const struct cache *cache);
/* Returns the path of an entry's file of @kind, such as "elf". The caller frees it. */
char *cache__path(const struct cache *cache, const struct build_id *id, const char *kind);
/* Makes the entry, under the path @origin, unless there is one. Notes that it is needed now. */
bool cache__claim(struct cache *cache, const char *origin, const struct build_id *id, GError **err);

/* Later claims are for the next file of the rotation. */
void cache__next_file(struct cache *cache);
/*
 * Gives up the claims that only the oldest file still had. Unless that file was @deleted, it may
 * still be read somewhere, and so its entries stay for good.
 */
void cache__drop_file(struct cache *cache, bool deleted);

struct cache_listing {
	struct cache_item {
		struct build_id id;
		/* The entry's directory, and the path of the file that it is named for. */
		char *directory;
		char *origin;
		/* The size of its files. Those that are links to installed files count too. */
		u64 size;
		/* When it was last added or needed by a recorder, in ns since 1970. */
		u64 used;
	} * at;
	u32 nr, capacity;
};

/* Lists every entry, least recently used first. An id may have one under each of several paths. */
bool cache__list(const struct cache *cache, struct cache_listing *listing, GError **err);
void cache_listing__release(struct cache_listing *listing);
#define AUTO_CACHE_LISTING __attribute__((cleanup(cache_listing__release))) struct cache_listing

bool cache__remove_item(struct cache *cache, const struct cache_item *item, GError **err);
/* Removes the entry that the link of @id leads to, if there is one. */
bool cache__remove(struct cache *cache, const struct build_id *id, GError **err);
/* Undoes a claim for which nothing could be stored. */
void cache__remove_if_empty(struct cache *cache, const struct build_id *id);

#endif
