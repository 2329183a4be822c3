// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/frame-table.h"

#define FIRST_SLOTS 4

static u32 hash_of(const struct frame *frame)
{
	u64 position = (uintptr_t)frame->file ^ (u64)frame->line << 32 ^ frame->branch;

	return hash__mix(hash__mix(frame->inline_depth, position), frame->address);
}

static u32 *slot_for(const struct frame_table *table, const struct function_frames *index,
		     const struct frame *frame)
{
	for (u32 i = hash_of(frame);; i++) {
		u32 *slot = &index->slots[i & (index->nr_slots - 1)];

		if (!*slot || !memcmp(&table->at[*slot - 1], frame, sizeof(*frame)))
			return slot;
	}
}

static bool grow_index(const struct frame_table *table, struct function_frames *index)
{
	u32 nr_slots = index->nr_slots ? index->nr_slots * 2 : FIRST_SLOTS;
	struct function_frames grown = { .nr_slots = nr_slots, .nr = index->nr };

	grown.slots = nr_slots ? calloc(nr_slots, sizeof(u32)) : NULL;
	if (!grown.slots)
		return false;
	for (u32 i = 0; i < index->nr_slots; i++)
		if (index->slots[i])
			*slot_for(table, &grown, &table->at[index->slots[i] - 1]) = index->slots[i];
	free(index->slots);
	*index = grown;
	return true;
}

u32 frame_table__add(struct frame_table *table, const struct frame *frame)
{
	struct function_frames *index;
	u32 *slot;

	if (!vec__pad(&table->of_function, (u64)frame->function + 1))
		return NO_ID;
	index = &table->of_function.at[frame->function];
	if (unlikely(index->nr >= index->nr_slots / 4 * 3) && !grow_index(table, index))
		return NO_ID;
	slot = slot_for(table, index, frame);
	if (*slot)
		return *slot - 1;
	if (!vec__push(table, *frame))
		return NO_ID;
	index->nr++;
	*slot = table->nr;
	return table->nr - 1;
}

void frame_table__release(struct frame_table *table)
{
	vec__for_each(index, &table->of_function)
		free(index->slots);
	vec__release(&table->of_function);
	vec__release(table);
}
