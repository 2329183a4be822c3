/* SPDX-License-Identifier: GPL-2.0-only */
/* Ranges of code about which there is something to say, in ascending order. */
#ifndef PERFSF_SFRAME_TOOLS_FINDINGS_H
#define PERFSF_SFRAME_TOOLS_FINDINGS_H

#include "util/sframe-tools/dump.h"
#include "util/sframe-tools/inspected-file.h"

enum finding_kind {
	/* SFrame and .eh_frame disagree. */
	FINDING_WRONG,
	/* Only .eh_frame has a row. */
	FINDING_MISSING,
	/* A signal frame that the table's version has no mark for. */
	FINDING_UNMARKED,
	/* SFrame has a row, and .eh_frame none that it can be compared with. */
	FINDING_UNCHECKED,
	/* SFrame cannot express the row. */
	FINDING_OMITTED,
	NR_FINDING_KINDS
};

struct finding {
	enum finding_kind kind;
	u64 start, end, function;
	/* Empty where the kind has no use for it. */
	struct row_text sframe, reference;
};

/* Zeroed is empty. */
struct findings {
	VEC(struct finding) list;
	/* The bytes of each kind, and those about which there is nothing to say. */
	u64 bytes[NR_FINDING_KINDS], good_bytes;
};

/* Joins it to the one before if they touch and say the same. False when memory runs out. */
bool findings__add(struct findings *findings, const struct finding *finding);
const char *finding_kind__name(enum finding_kind kind);

#endif
