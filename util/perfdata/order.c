// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/order.h"

static inline bool precedes(const struct ordered *a, const struct ordered *b)
{
	return a->time < b->time || (a->time == b->time && a->sequence < b->sequence);
}

bool order__push(struct order *order, u64 time, void *item)
{
	struct ordered entry = { time, order->arrivals++, item };
	u32 hole = order->heap.nr;

	if (!vec__push(&order->heap, entry))
		return false;
	for (; hole && precedes(&entry, &order->heap.at[(hole - 1) / 2]); hole = (hole - 1) / 2)
		order->heap.at[hole] = order->heap.at[(hole - 1) / 2];
	order->heap.at[hole] = entry;
	order->newest = MAX(order->newest, time);
	return true;
}

void *order__pop(struct order *order)
{
	struct ordered *heap = order->heap.at, last;
	u32 hole = 0;
	void *item;

	if (!order->heap.nr || heap->time > order->safe_time)
		return NULL;
	item = heap->item;
	last = heap[--order->heap.nr];
	for (u32 child; (child = hole * 2 + 1) < order->heap.nr; hole = child) {
		child += child + 1 < order->heap.nr && precedes(&heap[child + 1], &heap[child]);
		if (!precedes(&heap[child], &last))
			break;
		heap[hole] = heap[child];
	}
	heap[hole] = last;
	return item;
}

void order__end_round(struct order *order)
{
	order->safe_time = order->newest_at_last_round;
	order->newest_at_last_round = order->newest;
}

void order__finish(struct order *order)
{
	order->safe_time = UINT64_MAX;
}

void order__release(struct order *order)
{
	vec__release(&order->heap);
}
