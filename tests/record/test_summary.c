// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>

#include "util/record/summary.h"

Test(summary, the_shares_of_stacks_add_up)
{
	struct record_summary summary = { .name = "perf.data", .samples = 10000 };
	g_autofree char *one_cause = NULL, *three_causes = NULL;

	summary.cuts.counts[WALK_WHOLE] = 9699;
	summary.cuts.counts[WALK_WHOLE + 1] = 241;
	one_cause = record_summary__text(&summary);
	cr_expect_null(strstr(one_cause, "other causes"));
	summary.cuts.counts[WALK_WHOLE + 2] = 40;
	summary.cuts.counts[WALK_WHOLE + 3] = 20;
	three_causes = record_summary__text(&summary);
	cr_expect(g_regex_match_simple("96.99% whole.*\n  2.41% cut: .*\n"
				       "  0.60% cut for other causes: .* --unwind-stats\n$",
				       three_causes, 0, 0),
		  "%s", three_causes);
}
