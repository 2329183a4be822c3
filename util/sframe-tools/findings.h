/* SPDX-License-Identifier: GPL-2.0-only */
/* Collects the ranges of code that verifying or generating reports, in ascending order. */
#ifndef PERFSF_SFRAME_TOOLS_FINDINGS_H
#define PERFSF_SFRAME_TOOLS_FINDINGS_H

#include "util/sframe-tools/dump.h"
#include "util/sframe-tools/inspected-file.h"

enum finding_kind {
	/* SFrame and .eh_frame disagree. */
	FINDING_WRONG,
	/* Only .eh_frame has a row. */
	FINDING_MISSING,
	/* The code is a signal frame, but the table's version cannot mark those. */
	FINDING_UNMARKED,
	/* SFrame has a row, but .eh_frame has none that it can be compared with. */
	FINDING_UNCHECKED,
	/* SFrame cannot express the row. */
	FINDING_OMITTED,
	NR_FINDING_KINDS
};

struct finding {
	enum finding_kind kind;
	u64 start, end, function;
	/* These are empty for kinds that do not use them. */
	struct row_text sframe, reference;
};

/* A zeroed struct is empty. */
struct findings {
	VEC(struct finding) list;
	/* The bytes of code with each kind of finding, and the bytes without any. */
	u64 bytes[NR_FINDING_KINDS], good_bytes;
};

/*
 * Joins @finding to the previous one if they touch and are alike. Returns false when memory runs
 * out.
 */
bool findings__add(struct findings *findings, const struct finding *finding);
const char *finding_kind__name(enum finding_kind kind);

#endif
