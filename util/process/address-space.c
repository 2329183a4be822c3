// SPDX-License-Identifier: GPL-2.0-only
/*
 * An address space is a persistent treap. A change copies only one path of the tree, so a fork or a
 * snapshot needs only a reference.
 */
#include "util/process/address-space.h"

#include <stdlib.h>

#include "util/base/intern.h"

struct address_space {
	struct mapping mapping;
	struct address_space *below, *above;
	u32 references;
	u32 priority;
};

const struct mapping *address_space__find(const struct address_space *space, u64 address)
{
	while (space) {
		if (address < space->mapping.start)
			space = space->below;
		else if (address >= space->mapping.end)
			space = space->above;
		else
			return &space->mapping;
	}
	return NULL;
}

const struct mapping *address_space__next(const struct address_space *space, u64 address)
{
	const struct mapping *next = NULL;

	for (; space; space = address < space->mapping.start ? space->below : space->above)
		if (address < space->mapping.start)
			next = &space->mapping;
	return next;
}

struct address_space *address_space__get(struct address_space *space)
{
	if (space)
		__atomic_add_fetch(&space->references, 1, __ATOMIC_RELAXED);
	return space;
}

void address_space__put(struct address_space *space)
{
	if (!space || __atomic_sub_fetch(&space->references, 1, __ATOMIC_ACQ_REL))
		return;
	if (space->mapping.holders)
		__atomic_sub_fetch(space->mapping.holders, 1, __ATOMIC_RELAXED);
	address_space__put(space->below);
	address_space__put(space->above);
	free(space);
}

/* Takes over the references to @below and @above. */
static struct address_space *make(struct mapping mapping, u32 priority, struct address_space *below,
				  struct address_space *above, bool *failed)
{
	struct address_space *node = malloc(sizeof(*node));

	if (node) {
		*node = (struct address_space){ mapping, below, above, 1, priority };
		if (mapping.holders)
			__atomic_add_fetch(mapping.holders, 1, __ATOMIC_RELAXED);
		return node;
	}
	*failed = true;
	address_space__put(below);
	address_space__put(above);
	return NULL;
}

/* Returns what @space maps below @limit. */
static struct address_space *part_below(struct address_space *space, u64 limit, bool *failed)
{
	struct mapping mapping;

	while (space && space->mapping.start >= limit)
		space = space->below;
	if (!space)
		return NULL;
	mapping = space->mapping;
	mapping.end = MIN(mapping.end, limit);
	return make(mapping, space->priority, address_space__get(space->below),
		    part_below(space->above, limit, failed), failed);
}

/* Returns the mappings of @space that start at or above @limit. */
static struct address_space *part_above(struct address_space *space, u64 limit, bool *failed)
{
	while (space && space->mapping.start < limit)
		space = space->above;
	if (!space)
		return NULL;
	return make(space->mapping, space->priority, part_above(space->below, limit, failed),
		    address_space__get(space->above), failed);
}

/* All of @low must lie below all of @high. Takes over both references. */
static struct address_space *join(struct address_space *low, struct address_space *high,
				  bool *failed)
{
	struct address_space *root, *below, *above, *joined;

	if (!low || !high)
		return low ?: high;
	root = low->priority > high->priority ? low : high;
	below = address_space__get(root->below);
	above = address_space__get(root->above);
	if (root == low)
		above = join(above, high, failed);
	else
		below = join(low, below, failed);
	joined = make(root->mapping, root->priority, below, above, failed);
	address_space__put(root);
	return joined;
}

/* The salt is a randomised address, so that crafted input cannot unbalance the tree. */
static u32 priority_for(const void *salt, u64 address)
{
	return hash__mix(hash__mix((uintptr_t)salt, address), address);
}

static struct address_space *add_top(struct address_space *low, struct mapping mapping,
				     const void *salt, bool *failed)
{
	return join(low, make(mapping, priority_for(salt, mapping.start), NULL, NULL, failed),
		    failed);
}

/* Puts @low in place of the mappings that start below @limit, unless making it has @failed. */
static bool replace_below(struct address_space **space, u64 limit, struct address_space *low,
			  bool failed)
{
	struct address_space *changed = join(low, part_above(*space, limit, &failed), &failed);

	address_space__put(failed ? changed : *space);
	if (!failed)
		*space = changed;
	return !failed;
}

bool address_space__map(struct address_space **space, const struct mapping *mapping)
{
	const struct mapping *overlapped = address_space__find(*space, mapping->end);
	bool failed = false;
	struct address_space *changed;
	u64 end = mapping->end;

	if (mapping->start >= end)
		return true;
	changed = add_top(part_below(*space, mapping->start, &failed), *mapping, space, &failed);
	if (overlapped && overlapped->start < end) {
		struct mapping rest = *overlapped;

		rest.start = end;
		rest.offset = mapping__offset_of(overlapped, end);
		changed = add_top(changed, rest, space, &failed);
	}
	return replace_below(space, end, changed, failed);
}

bool address_space__unmap(struct address_space **space, u64 start, u64 end)
{
	bool failed = false;
	struct address_space *low = part_below(*space, start, &failed);

	return replace_below(space, end, low, failed);
}

void address_space__for_each(const struct address_space *space,
			     void (*visit)(const struct mapping *mapping, void *context),
			     void *context)
{
	if (!space)
		return;
	address_space__for_each(space->below, visit, context);
	visit(&space->mapping, context);
	address_space__for_each(space->above, visit, context);
}
