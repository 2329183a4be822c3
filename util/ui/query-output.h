/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints the answer to a query. The caller checks the stream for write errors. */
#ifndef PERFSF_UI_QUERY_OUTPUT_H
#define PERFSF_UI_QUERY_OUTPUT_H

#include <stdio.h>

#include "util/analyze/table/query.h"

enum answer_format {
	ANSWER_TEXT,
	ANSWER_CSV,
	ANSWER_JSON
};

void query_answer__print(const struct query_answer *answer, enum answer_format format, FILE *out);

#endif
