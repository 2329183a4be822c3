/* SPDX-License-Identifier: GPL-2.0-only */
/* The figures that follow a count, such as instructions per cycle. */
#ifndef PERFSF_STAT_DERIVED_H
#define PERFSF_STAT_DERIVED_H

#include "util/stat/counts.h"

#define MAX_DERIVED 2

struct derived_figure {
	double value;
	int decimals;
	/* What stands between the value and its unit in text, such as a percent sign. */
	const char *suffix;
	const char *unit;
};

/* Returns the number of figures that it has put into @figures. */
u32 counts__derive(const struct counts *counts, u32 row, u32 event,
		   struct derived_figure figures[MAX_DERIVED]);

#endif
