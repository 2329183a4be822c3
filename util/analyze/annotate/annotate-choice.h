/* SPDX-License-Identifier: GPL-2.0-only */
/* Chooses the functions that `annotate` shows. */
#ifndef PERFSF_ANALYZE_ANNOTATE_ANNOTATE_CHOICE_H
#define PERFSF_ANALYZE_ANNOTATE_ANNOTATE_CHOICE_H

#include "util/sample/selection.h"
#include "util/sample/spelling.h"

struct annotate_choice {
	const struct selection *selection;
	/* If this is NULL, the functions whose self cost reaches @percent_limit are chosen. */
	const char *symbol;
	double percent_limit;
};

/* Fills @functions, the greatest self cost first. It fails if there is none. */
bool annotate_choice__list(const struct annotate_choice *choice, struct profile *profile,
			   u32 metric, id_list *functions, GError **err);

#endif
