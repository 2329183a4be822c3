/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_EXPORT_HTML_H
#define PERFSF_EXPORT_HTML_H

#include "util/analyze/diff/diff.h"
#include "util/export/export.h"

struct html_comparison {
	const struct diff *diff;
	/* This has the name of the input of each side. */
	const char *const *names;
	/* This tells how the inputs were read, and may be NULL. */
	const struct read_options *read;
	/* The page opens with inclusive costs, and not self costs. */
	bool inclusive;
	/* It leaves out what is under this percentage on both sides. */
	double least_percent;
};

/* Writes a differential flame graph. */
bool html__write_diff(const struct html_comparison *comparison, FILE *out, GError **err);

#endif
