/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The cost of each source line within each function. As in `report --sort sym,srcline`, the self
 * cost of inlined code is at its own line, under the function that holds the machine code.
 */
#ifndef PERFSF_ANALYZE_TABLE_LINE_COSTS_H
#define PERFSF_ANALYZE_TABLE_LINE_COSTS_H

#include "util/analyze/select/slice.h"

struct function_line {
	const char *file;
	u32 line;
	u32 function;

	struct cost self;
	struct cost inclusive;
	/* A frame of @function has this line. Otherwise only code that is inlined into it has. */
	bool in_own_frame;
};

struct line_costs {
	/* The lines are sorted by inclusive cost, then by self cost, and cannot be looked up. */
	INTERN(struct function_line) lines;
};

struct line_costs *line_costs__new(const struct slice *slice, GError **err);
void line_costs__free(struct line_costs *costs);
DEFINE_AUTO(line_costs)

#endif
