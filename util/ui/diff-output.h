/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints a diff as a table, as Markdown or as JSON. */
#ifndef PERFSF_UI_DIFF_OUTPUT_H
#define PERFSF_UI_DIFF_OUTPUT_H

#include <stdio.h>

#include "util/analyze/diff/gate.h"

struct diff_output {
	FILE *out;
	/* What each side is called, and the NULL-terminated list of its files. */
	const char *names[NR_DIFF_SIDES];
	const char *const *runs[NR_DIFF_SIDES];
	/* The gate has been checked against the diff. */
	const struct gate *gate;
	/* The table has inclusive costs, and not self costs. */
	bool inclusive;
	/* Leave out functions whose cost is under this percentage on both sides. */
	double least_percent;
};

void diff__print_table(const struct diff *diff, const struct diff_output *output);
/* Says what became of a condition's cost, in one line of printable text. Use g_free(). */
char *condition__describe(const struct condition *condition, const struct diff *diff);
void diff__print_markdown(const struct diff *diff, const struct diff_output *output);
void diff__print_json(const struct diff *diff, const struct diff_output *output);

#endif
