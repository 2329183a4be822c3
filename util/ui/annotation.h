/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints annotations as text or JSON. The caller checks the stream for write errors. */
#ifndef PERFSF_UI_ANNOTATION_H
#define PERFSF_UI_ANNOTATION_H

#include <stdio.h>

#include "util/analyze/annotate/annotate.h"
#include "util/sample/spelling.h"

struct annotation_view {
	const struct profile *profile;
	const struct metric *metric;
	bool no_source;
	bool no_instructions;
	/* The hottest lines are ranked first, and hot instructions name their line. */
	bool hot_lines;
	/* Costs are shown in the metric's unit, and not in percent. */
	bool absolute;
	bool colour;
	bool json;
};

/* Annotates and prints each of @functions in turn. @metric is the index of view->metric. */
bool annotations__print(struct annotator *annotator, const id_list *functions, u32 metric,
			const struct annotation_view *view, FILE *out, GError **err);

#endif
