/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A thread that starts while we attach can inherit an event and also get its own. The event that
 * reports first on a CPU is kept, and the records of the other are dropped.
 */
#ifndef PERFSF_CAPTURE_DUPLICATES_H
#define PERFSF_CAPTURE_DUPLICATES_H

#include "util/process/pid-map.h"
#include "util/perfdata/record.h"

/* Zeroed is empty. */
struct duplicate_filter {
	struct pid_map threads;
};

/* Takes every record in time order, and sets *@is_duplicate. False when memory runs out. */
bool duplicate_filter__check(struct duplicate_filter *filter, const struct record *record,
			     bool *is_duplicate);
void duplicate_filter__release(struct duplicate_filter *filter);

#endif
