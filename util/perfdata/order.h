/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts records from several rings in time order. In a round, every ring is drained once. When a
 * round ends, no record can still arrive that is older than the newest one of the round before. A
 * zeroed order is empty.
 */
#ifndef PERFSF_PERFDATA_ORDER_H
#define PERFSF_PERFDATA_ORDER_H

#include "util/base/vec.h"

/* Items are numbered from 1, and 0 ends a list. */
struct ordered_item {
	u64 time;
	/* NULL once it has been popped. */
	void *item;
	/* The next item of its run, or the next free one. */
	u32 next;
};

/* Items that arrived one after another and in time order, as those of one ring do. */
struct ordered_run {
	/* The time of its first item. */
	u64 time;
	/* The order of arrival, which decides between equal times. */
	u64 sequence;
	u32 first;
};

struct order {
	VEC(struct ordered_item) items;
	VEC(struct ordered_run) heap;
	u32 first_free;
	/* The item that arrived last, unless it has been popped. */
	u32 last;
	u64 arrivals;
	u64 newest;
	u64 newest_at_last_round;
	/* Items up to this time may be popped. */
	u64 safe_time;
};

/* An item with time 0 can be popped at once. False when memory runs out. */
bool order__push(struct order *order, u64 time, void *item);
/* Returns the oldest item, or NULL if an older one may still arrive. */
void *order__pop(struct order *order);

static inline u64 order__oldest(const struct order *order)
{
	return order->heap.nr ? order->heap.at[0].time : UINT64_MAX;
}

void order__end_round(struct order *order);
/* Says that no item older than @time will arrive. */
void order__advance(struct order *order, u64 time);
/* Says that nothing more will arrive, so that every item can be popped. */
void order__finish(struct order *order);
void order__release(struct order *order);

#endif
