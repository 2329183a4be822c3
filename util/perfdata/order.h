/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts records from several rings in time order. After a round, in which every ring was drained
 * once, nothing older than the newest record of the round before can still arrive. Zeroed is empty.
 */
#ifndef PERFSF_PERFDATA_ORDER_H
#define PERFSF_PERFDATA_ORDER_H

#include "util/base/vec.h"

struct ordered {
	u64 time;
	/* Of arrival, which breaks ties. */
	u64 sequence;
	void *item;
};

struct order {
	VEC(struct ordered) heap;
	u64 arrivals;
	u64 newest;
	u64 newest_at_last_round;
	/* Items up to this time may leave. */
	u64 safe_time;
};

/* An item of time 0 leaves at once. False when memory runs out. */
bool order__push(struct order *order, u64 time, void *item);
/* The oldest item if it may leave, else NULL. */
void *order__pop(struct order *order);
void order__end_round(struct order *order);
/* Lets everything leave. */
void order__finish(struct order *order);
void order__release(struct order *order);

#endif
