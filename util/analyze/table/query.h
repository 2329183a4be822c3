/* SPDX-License-Identifier: GPL-2.0-only */
/* Questions about a profile, each answered by a table. */
#ifndef PERFSF_ANALYZE_TABLE_QUERY_H
#define PERFSF_ANALYZE_TABLE_QUERY_H

#include <stdio.h>

#include "util/analyze/select/slice.h"
#include "util/base/diag.h"
#include "util/base/json.h"

enum query_verb {
	QUERY_LIST,
	QUERY_COST,
	QUERY_CALLS,
	QUERY_LINES,
	QUERY_JUMPS
};
enum query_subject {
	QUERY_OBJECT,
	QUERY_FILE,
	QUERY_FUNCTION,
	QUERY_ANY
};

struct query {
	enum query_verb verb;
	/* What is listed, or what @name is. Only cost takes QUERY_ANY. */
	enum query_subject subject;
	/* For all but list. */
	const char *name;
	/* NULL is every event for cost, and otherwise the first that has a cost. */
	const char *event;
	const struct selection *selection;
	struct diag *diag;
};

struct answer {
	/* NULL-terminated. */
	const char *const *columns;
	/* An array of objects. A value is null where the profile cannot tell. */
	json_t *rows;
};

/* Load @profile with lines, and for QUERY_JUMPS with jumps. */
struct answer *query__answer(const struct query *query, struct profile *profile, GError **err);
void answer__free(struct answer *answer);
DEFINE_AUTO(answer)

enum answer_format {
	ANSWER_TEXT,
	ANSWER_CSV,
	ANSWER_JSON
};

bool answer__print(const struct answer *answer, enum answer_format format, FILE *out, GError **err);

#endif
