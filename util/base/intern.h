/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Interning gives equal values the same small id, or the same pointer. A zeroed table is empty.
 *
 *	INTERN(struct point) points = {};
 *	u32 id = intern(&points, &(struct point){ 1, 2 });
 *	... points.at[id] ...
 */
#ifndef PERFSF_BASE_INTERN_H
#define PERFSF_BASE_INTERN_H

#include <string.h>

#include "util/base/arena.h"
#include "util/base/vec.h"

#define NO_ID UINT32_MAX
#define INTERN_GROUP_SIZE 32

/* A hash table of ids, with open addressing. The items themselves are stored elsewhere. */
struct id_index {
	struct id_slot {
		u32 hash;
		/* The id plus one, or 0 in a free slot. */
		u32 occupant;
	} * slots;
	u32 mask;
};

bool id_index__grow(struct id_index *index);

static inline u64 hash__mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ (hash >> 32);
}

static inline u64 hash__bytes(const void *data, size_t size)
{
	const u8 *bytes = data;
	u64 hash = size, word;

	for (; size >= 8; size -= 8, bytes += 8) {
		memcpy(&word, bytes, 8);
		hash = hash__mix(hash, word);
	}
	word = 0;
	memcpy(&word, bytes, size);
	return hash__mix(hash, word);
}

/* A VEC with a hash index. Ids count from 0 in the order in which items were added. */
#define INTERN(type)                                                                               \
	struct {                                                                                   \
		type *at;                                                                          \
		u32 nr;                                                                            \
		u32 capacity;                                                                      \
		struct id_index index;                                                             \
	}

typedef INTERN(u8) intern_table;

static inline struct id_slot *intern__slot(const intern_table *table, const void *key,
					   size_t key_size, size_t item_size, u32 hash)
{
	for (u32 i = hash;; i++) {
		struct id_slot *slot = &table->index.slots[i & table->index.mask];

		if (!slot->occupant ||
		    (slot->hash == hash &&
		     !memcmp(table->at + (slot->occupant - 1) * item_size, key, key_size)))
			return slot;
	}
}

static inline __attribute__((always_inline)) u32 intern__add_hashed(intern_table *table,
								    const void *item,
								    size_t key_size,
								    size_t item_size, u32 hash)
{
	struct id_slot *slot;

	if (unlikely(table->nr >= table->index.mask / 2) && !id_index__grow(&table->index))
		return NO_ID;
	slot = intern__slot(table, item, key_size, item_size, hash);
	if (slot->occupant)
		return slot->occupant - 1;
	if (table->nr == table->capacity &&
	    !vec__grow((void **)&table->at, &table->capacity, (u64)table->nr + 1, item_size))
		return NO_ID;
	memcpy(table->at + table->nr * item_size, item, item_size);
	*slot = (struct id_slot){ .hash = hash, .occupant = ++table->nr };
	return table->nr - 1;
}

static inline __attribute__((always_inline)) u32 intern__add(intern_table *table, const void *item,
							     size_t key_size, size_t item_size)
{
	return intern__add_hashed(table, item, key_size, item_size, hash__bytes(item, key_size));
}

/* A lookup waits for a slot and then for an item. Here the waits of several lookups overlap. */
static inline __attribute__((always_inline)) void
intern__add_group(intern_table *table, const u8 *items, size_t key_size, size_t item_size, u32 nr,
		  u32 *ids)
{
	const struct id_slot *slots = table->index.slots;

	for (u32 i = 0; i < nr; i++) {
		ids[i] = hash__bytes(items + i * item_size, key_size);
		if (slots)
			prefetch(&slots[ids[i] & table->index.mask]);
	}
	for (u32 i = 0; slots && i < nr; i++)
		prefetch(table->at +
			 (MAX(slots[ids[i] & table->index.mask].occupant, 1) - 1) * item_size);
	for (u32 i = 0; i < nr; i++)
		ids[i] = intern__add_hashed(table, items + i * item_size, key_size, item_size,
					    ids[i]);
}

static inline __attribute__((always_inline)) void intern__add_many(intern_table *table,
								   const u8 *items, size_t key_size,
								   size_t item_size, u32 nr,
								   u32 *ids)
{
	for (u32 done = 0; done < nr; done += INTERN_GROUP_SIZE)
		intern__add_group(table, items + done * item_size, key_size, item_size,
				  MIN(nr - done, INTERN_GROUP_SIZE), ids + done);
}

static inline u32 intern__lookup(const intern_table *table, const void *key, size_t key_size,
				 size_t item_size)
{
	if (!table->nr)
		return NO_ID;
	return intern__slot(table, key, key_size, item_size, hash__bytes(key, key_size))->occupant -
	       1;
}

/*
 * Returns the id of *@item, and copies the item in if it is new. Returns NO_ID when memory runs
 * out. Items are compared as bytes, so the key must have no padding. The _by forms make a map: they
 * compare only the fields before @first_value.
 */
#define intern(table, ...)                                                                         \
	intern__add((intern_table *)(table), 1 ? (__VA_ARGS__) : (table)->at,                      \
		    sizeof(*(table)->at), sizeof(*(table)->at))
#define intern_by(table, first_value, ...)                                                         \
	intern__add((intern_table *)(table), 1 ? (__VA_ARGS__) : (table)->at,                      \
		    offsetof(typeof(*(table)->at), first_value), sizeof(*(table)->at))
/* These return NO_ID if the item is absent. */
#define intern__find(table, ...)                                                                   \
	intern__lookup((const intern_table *)(table), 1 ? (__VA_ARGS__) : (table)->at,             \
		       sizeof(*(table)->at), sizeof(*(table)->at))
#define intern__find_by(table, first_value, ...)                                                   \
	intern__lookup((const intern_table *)(table), 1 ? (__VA_ARGS__) : (table)->at,             \
		       offsetof(typeof(*(table)->at), first_value), sizeof(*(table)->at))
/* These set @ids for @nr @items. In a large table they are quicker than single calls. */
#define intern_many(table, items, nr, ids)                                                         \
	intern__add_many((intern_table *)(table), (const u8 *)(1 ? (items) : (table)->at),         \
			 sizeof(*(table)->at), sizeof(*(table)->at), nr, ids)
#define intern_many_by(table, first_value, items, nr, ids)                                         \
	intern__add_many((intern_table *)(table), (const u8 *)(1 ? (items) : (table)->at),         \
			 offsetof(typeof(*(table)->at), first_value), sizeof(*(table)->at), nr,    \
			 ids)

#define intern__release(table)                                                                     \
	(vec__release(table), free((table)->index.slots), (table)->index = (struct id_index){})

/* Keeps one copy of each string, so that equal strings can be compared by pointer. */
struct string_pool {
	struct arena arena;
	VEC(const char *) strings;
	struct id_index index;
};

/*
 * @text need not be terminated, but it ends at a NUL if it holds one. Returns NULL when memory runs
 * out.
 */
const char *string_pool__add(struct string_pool *pool, const char *text, size_t length);
void string_pool__release(struct string_pool *pool);

#endif
