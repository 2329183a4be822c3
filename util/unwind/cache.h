/* SPDX-License-Identifier: GPL-2.0-only */
/* An unwinder's direct-mapped caches, keyed by object and offset. Only the walk uses them. */
#ifndef PERFSF_UNWIND_CACHE_H
#define PERFSF_UNWIND_CACHE_H

#include "util/unwind/lookup.h"
#include "util/unwind/step.h"

#define RULE_CACHE_BITS 15
#define ROW_CACHE_BITS 9
#define SHAPE_CACHE_BITS 12
#define TABLES_CACHE_SIZE 64
#define NR_HISTORIES 31
#define HISTORY_LENGTH 64

struct cache_key {
	struct object *object;
	u64 offset;
};

struct cached_rule {
	struct cache_key key;
	struct unwind_rule rule;
};

/* The row is valid only if the rule's kind is RULE_FROM_SP, RULE_FROM_FP or RULE_FULL. */
struct cached_row {
	struct cache_key key;
	struct unwind_rule rule;
	const struct cfi_sections *sections;
	struct cfi_row row;
};

struct cached_shape {
	struct cache_key key;
	struct code_shape code;
};

/*
 * Remembers where a walk found its return addresses, so that the next can prefetch them. A thread's
 * next stack usually has the same outer frames.
 */
struct slot_history {
	u32 nr;
	/* Only the low half of each address is kept. */
	u32 places[HISTORY_LENGTH];
};

struct unwinder {
	struct cached_rule rules[1 << RULE_CACHE_BITS];
	/* The first index is an enum table_order. */
	struct cached_row rows[2][1 << ROW_CACHE_BITS];
	/* The first index is 1 if the offset is a return address. */
	struct cached_shape shapes[2][1 << SHAPE_CACHE_BITS];
	struct object_tables *recent_tables[TABLES_CACHE_SIZE];
	struct slot_history histories[NR_HISTORIES];
	struct unwind_tables *tables;
	/* The CPU that the entries are for. */
	const struct arch *arch;
	struct lookup lookup;
};

static inline u32 cache_key__slot(struct cache_key key, unsigned int bits)
{
	return (key.offset + (uintptr_t)key.object) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static inline bool cache_key__equal(struct cache_key a, struct cache_key b)
{
	return a.offset == b.offset && a.object == b.object;
}

/* Forgets what was cached for another CPU. */
void unwinder__use_arch(struct unwinder *unwinder, const struct arch *arch);
struct object_tables *unwinder__tables(struct unwinder *unwinder, struct object *object);
void unwinder__load_rule(struct unwinder *unwinder, struct cache_key key, struct cached_rule *slot);

/* The result of each of these is valid until the next call of the same function. */
static inline const struct unwind_rule *unwinder__rule(struct unwinder *unwinder,
						       struct cache_key key)
{
	struct cached_rule *slot = &unwinder->rules[cache_key__slot(key, RULE_CACHE_BITS)];

	if (unlikely(!cache_key__equal(slot->key, key)))
		unwinder__load_rule(unwinder, key, slot);
	return &slot->rule;
}

const struct cached_row *unwinder__row(struct unwinder *unwinder, struct cache_key key,
				       enum table_order order);
const struct code_shape *unwinder__shape(struct unwinder *unwinder, struct cache_key key,
					 bool after_call);
/* Works out the shape at an offset in a file, without a cache. */
void code_shape__find(struct code_shape *shape, struct lookup *lookup, struct object_tables *tables,
		      u64 offset, bool after_call);
/* Decodes @code at @address, and adds the result to @shape. */
void code_shape__read(struct code_shape *shape, const struct arch *arch,
		      const struct machine_code *code, u64 address, bool after_call);
/* Decodes the code at the exact @pc of a running process. It may change, so it is not cached. */
struct code_shape unwinder__live_shape(struct unwinder *unwinder, pid_t pid,
				       const struct mapping *map, u64 pc);
/* Returns arch->frame_pointer_distance() for the function around @key. It is not cached. */
s32 unwinder__frame_pointer_distance(struct unwinder *unwinder, struct cache_key key);
/* Tells whether a thread at this pc may be in execve. The answer is not cached. */
bool unwinder__may_be_in_exec(struct unwinder *unwinder, struct cache_key key);

#endif
