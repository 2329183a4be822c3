/* SPDX-License-Identifier: GPL-2.0-only */
/* Sorts the sums of a memprof file into its tables, in time that is linear in their size. */
#ifndef PERFSF_IMPORT_LUAJIT_TABLES_H
#define PERFSF_IMPORT_LUAJIT_TABLES_H

#include "util/profile/memprof.h"

struct location_totals {
	struct memprof_counts counts[NR_MEMPROF_KINDS];
	u64 live;
	u64 allocs;
	u64 frees;
	/*
	 * The bytes held at the peak that @peak_event reached. At any later peak, @live were held.
	 */
	u64 at_peak;
	u64 peak_event;
};

/* @totals has an item for each location of @result. Returns false when memory runs out. */
bool memprof__make_tables(struct memprof *result, const struct location_totals *totals,
			  const struct memprof_override *overrides, u32 nr_overrides);

#endif
