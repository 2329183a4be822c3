/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The executable mappings of a process at one moment. An address space never changes: adding a
 * mapping gives a new one that shares most of the old one. So any thread that holds a reference may
 * use it. NULL is the empty address space.
 */
#ifndef PERFSF_PROCESS_ADDRESS_SPACE_H
#define PERFSF_PROCESS_ADDRESS_SPACE_H

#include "util/base/types.h"

struct object;
struct address_space;

struct mapping {
	u64 start;
	u64 end;
	/* The file offset of @start. For the kernel and anonymous memory, it equals @start. */
	u64 offset;
	struct object *object;
	/* Unless it is NULL, this counts the copies of the mapping that address spaces hold. */
	u32 *holders;
};

static inline u64 mapping__offset_of(const struct mapping *mapping, u64 address)
{
	return address - mapping->start + mapping->offset;
}

/* Returns NULL if nothing is mapped at @address. The result is valid while @space is held. */
const struct mapping *address_space__find(const struct address_space *space, u64 address);
/* Returns the first mapping that starts above @address, or NULL. */
const struct mapping *address_space__next(const struct address_space *space, u64 address);

/*
 * Replaces *@space by one in which @mapping hides all that it overlaps. Returns false when memory
 * runs out.
 */
bool address_space__map(struct address_space **space, const struct mapping *mapping);
/* Removes the mappings that start from @start up to @end. Returns false when memory runs out. */
bool address_space__unmap(struct address_space **space, u64 start, u64 end);
struct address_space *address_space__get(struct address_space *space);
void address_space__put(struct address_space *space);

/* Visits the mappings in order of address. */
void address_space__for_each(const struct address_space *space,
			     void (*visit)(const struct mapping *mapping, void *context),
			     void *context);

#endif
