/* SPDX-License-Identifier: GPL-2.0-only */
/* Answers questions about a profile. Each answer is a table. */
#ifndef PERFSF_ANALYZE_TABLE_QUERY_H
#define PERFSF_ANALYZE_TABLE_QUERY_H

#include "util/analyze/select/slice.h"
#include "util/base/diag.h"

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
	/*
	 * This tells what to list, or what kind of thing @name is. Only QUERY_COST takes QUERY_ANY.
	 */
	enum query_subject subject;
	/* Every verb except QUERY_LIST needs a name. */
	const char *name;
	/*
	 * With NULL, QUERY_COST answers for every event, and the other verbs for the first that has
	 * a cost.
	 */
	const char *event;
	const struct selection *selection;
	struct diag *diag;
};

enum query_cell_kind {
	/* The profile does not have this value. */
	CELL_UNKNOWN,
	CELL_COUNT,
	CELL_ADDRESS,
	CELL_TEXT,
	CELL_FUNCTION,
};

struct query_cell {
	enum query_cell_kind kind;
	union {
		/* This is a count, an address or the id of a function. */
		u64 number;
		const char *text;
	};
};

struct query_answer {
	/* The cells refer to this profile's strings and functions. */
	const struct profile *profile;
	/* The list of column names ends with NULL. */
	const char *const *columns;
	/* The cells are stored row by row. */
	VEC(struct query_cell) cells;
};

/* @profile must have been loaded with lines, and for QUERY_JUMPS with jumps. */
struct query_answer *query__answer(const struct query *query, struct profile *profile,
				   GError **err);
void query_answer__free(struct query_answer *answer);
DEFINE_AUTO(query_answer)

#endif
