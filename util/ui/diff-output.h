/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints a diff as a table or as JSON. */
#ifndef PERFSF_UI_DIFF_OUTPUT_H
#define PERFSF_UI_DIFF_OUTPUT_H

#include <stdio.h>

#include "util/analyze/diff/diff.h"

struct diff_output {
	FILE *out;
	const char *names[NR_DIFF_SIDES];
	/* The table has inclusive costs, and not self costs. */
	bool inclusive;
	/* Leave out functions whose cost is under this percentage on both sides. */
	double least_percent;
};

void diff__print_table(const struct diff *diff, const struct diff_output *output);
void diff__print_json(const struct diff *diff, const struct diff_output *output);

#endif
