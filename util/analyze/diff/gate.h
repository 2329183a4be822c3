/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks a diff against limits on how much a cost may grow. */
#ifndef PERFSF_ANALYZE_DIFF_GATE_H
#define PERFSF_ANALYZE_DIFF_GATE_H

#include "util/analyze/diff/diff.h"

enum verdict {
	VERDICT_WITHIN_LIMIT,
	/* The cost grew by more than the limit, but not by more than noise. */
	VERDICT_WITHIN_NOISE,
	VERDICT_FAILED,
};

struct condition {
	/* As the user wrote it. */
	const char *text;
	/* This is NULL for the total. */
	char *function;
	bool self;
	double limit_percent;

	/* gate__check() sets these. */
	struct diff_cost cost;
	/* The growth as a share of the former value. It is infinite for a cost that is new. */
	double growth_percent;
	enum verdict verdict;
};

/* All zeros give a gate that passes everything. */
struct gate {
	VEC(struct condition) conditions;
	bool failed;
};

/* Adds "total>N%", "FUNCTION>N%" or "self:FUNCTION>N%". @text must outlive the gate. */
bool gate__add(struct gate *gate, const char *text, GError **err);
/* It is an error if a condition does not name exactly one function. */
bool gate__check(struct gate *gate, const struct diff *diff, GError **err);
void gate__release(struct gate *gate);

#endif
