// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/order.h"

static inline bool precedes(const struct ordered_run *a, const struct ordered_run *b)
{
	return a->time < b->time || (a->time == b->time && a->sequence < b->sequence);
}

static inline struct ordered_item *item_at(const struct order *order, u32 number)
{
	return &order->items.at[number - 1];
}

static void start_run(struct order *order, struct ordered_run run)
{
	u32 hole = order->heap.nr++;

	for (; hole && precedes(&run, &order->heap.at[(hole - 1) / 2]); hole = (hole - 1) / 2)
		order->heap.at[hole] = order->heap.at[(hole - 1) / 2];
	order->heap.at[hole] = run;
}

bool order__push(struct order *order, u64 time, void *item)
{
	u32 number = order->first_free;

	if (!vec__reserve(&order->heap, (u64)order->heap.nr + 1) ||
	    !vec__reserve(&order->items, (u64)order->items.nr + 1))
		return false;
	if (number)
		order->first_free = item_at(order, number)->next;
	else
		number = ++order->items.nr;
	*item_at(order, number) = (struct ordered_item){ time, item };
	if (order->last && item_at(order, order->last)->time <= time)
		item_at(order, order->last)->next = number;
	else
		start_run(order, (struct ordered_run){ time, order->arrivals, number });
	order->last = number;
	order->arrivals++;
	order->newest = MAX(order->newest, time);
	return true;
}

static void replace_oldest_run(struct order *order, struct ordered_run run)
{
	struct ordered_run *heap = order->heap.at;
	u32 hole = 0;

	for (u32 child; (child = hole * 2 + 1) < order->heap.nr; hole = child) {
		child += child + 1 < order->heap.nr && precedes(&heap[child + 1], &heap[child]);
		if (!precedes(&heap[child], &run))
			break;
		heap[hole] = heap[child];
	}
	heap[hole] = run;
}

void *order__pop(struct order *order)
{
	struct ordered_run *run = order->heap.at;
	struct ordered_item *oldest;
	u32 number;

	if (!order->heap.nr || run->time > order->safe_time)
		return NULL;
	number = run->first;
	oldest = item_at(order, number);
	if (oldest->next)
		replace_oldest_run(order, (struct ordered_run){ item_at(order, oldest->next)->time,
								run->sequence, oldest->next });
	else
		replace_oldest_run(order, order->heap.at[--order->heap.nr]);
	if (order->last == number)
		order->last = 0;
	oldest->next = order->first_free;
	order->first_free = number;
	return g_steal_pointer(&oldest->item);
}

void order__end_round(struct order *order)
{
	order->safe_time = order->newest_at_last_round;
	order->newest_at_last_round = order->newest;
}

void order__advance(struct order *order, u64 time)
{
	order->safe_time = time;
}

void order__finish(struct order *order)
{
	order__advance(order, UINT64_MAX);
}

void order__release(struct order *order)
{
	vec__release(&order->items);
	vec__release(&order->heap);
}
