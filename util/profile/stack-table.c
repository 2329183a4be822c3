// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/stack-table.h"

#define FIRST_SLOTS 256

static struct hashed_stack *slot_for(const struct stack_table *table, struct stack stack)
{
	for (u32 i = hash__mix(0, (u64)stack.frame << 32 | stack.parent);; i++) {
		struct hashed_stack *slot = &table->slots[i & table->mask];

		if (!slot->id ||
		    (slot->stack.parent == stack.parent && slot->stack.frame == stack.frame))
			return slot;
	}
}

static bool grow_slots(struct stack_table *table, u64 size)
{
	struct hashed_stack *old = table->slots;
	struct hashed_stack *slots = size <= UINT32_MAX ? calloc(size, sizeof(*slots)) : NULL;
	u64 old_size = old ? (u64)table->mask + 1 : 0;

	if (!slots)
		return false;
	table->slots = slots;
	table->mask = size - 1;
	for (u64 i = 0; i < old_size; i++)
		if (old[i].id)
			*slot_for(table, old[i].stack) = old[i];
	free(old);
	return true;
}

bool stack_table__init(struct stack_table *table)
{
	*table = (struct stack_table){};
	return vec__push(table, (struct stack){}) && grow_slots(table, FIRST_SLOTS);
}

void stack_table__release(struct stack_table *table)
{
	vec__release(table);
	vec__release(&table->roots);
	g_clear_pointer(&table->slots, free);
}

static u32 find_or_append_root(struct stack_table *table, struct stack stack)
{
	if (!vec__pad(&table->roots, (u64)stack.frame + 1))
		return NO_ID;
	if (!table->roots.at[stack.frame]) {
		if (!vec__push(table, stack))
			return NO_ID;
		table->roots.at[stack.frame] = table->nr - 1;
	}
	return table->roots.at[stack.frame];
}

/* Most of a new stack is a run of new entries. Those are found again by position, with no hash. */
u32 stack_table__find_or_append(struct stack_table *table, struct stack stack)
{
	struct hashed_stack *slot = NULL;

	if (stack.parent == EMPTY_STACK && stack.frame != NO_ID)
		return find_or_append_root(table, stack);
	if (stack.parent + 1 != table->nr) {
		if (table->nr_hashed > table->mask / 2 &&
		    !grow_slots(table, ((u64)table->mask + 1) * 2))
			return NO_ID;
		slot = slot_for(table, stack);
		if (slot->id)
			return slot->id;
	}
	if (!vec__push(table, stack))
		return NO_ID;
	if (slot) {
		*slot = (struct hashed_stack){ stack, table->nr - 1 };
		table->nr_hashed++;
	}
	return table->nr - 1;
}
