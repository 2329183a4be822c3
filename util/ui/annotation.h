/* SPDX-License-Identifier: GPL-2.0-only */
/* An annotation as text or JSON. The caller checks the stream for write errors. */
#ifndef PERFSF_UI_ANNOTATION_H
#define PERFSF_UI_ANNOTATION_H

#include "util/analyze/annotate/annotate.h"
#include "util/base/json.h"

struct annotation_view {
	const struct profile *profile;
	const struct metric *metric;
	bool no_source;
	bool no_instructions;
	/* Costs in the metric's unit, not in percent. */
	bool absolute;
	bool colour;
};

void annotation__print(const struct annotation *annotation, const struct annotation_view *view,
		       FILE *out);
/* NULL when memory runs out. */
json_t *annotation__as_json(const struct annotation *annotation,
			    const struct annotation_view *view);

#endif
