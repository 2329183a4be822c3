// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/diff/gate.h"

#include <math.h>

#include "util/sample/spelling.h"

#define SELF_PREFIX "self:"

static bool parse_limit(const char *text, double *percent)
{
	g_autofree char *number = g_strstrip(g_strdup(text));
	char *end;

	*percent = g_ascii_strtod(number, &end);
	return end > number && !strcmp(g_strchug(end), "%") && *percent >= 0 && isfinite(*percent);
}

bool gate__add(struct gate *gate, const char *text, GError **err)
{
	/* A C++ name may hold this character too. */
	const char *sign = strrchr(text, '>');
	g_autofree char *subject = sign ? g_strstrip(g_strndup(text, sign - text)) : NULL;
	struct condition condition = { text };

	if (!sign || !*subject || !parse_limit(sign + 1, &condition.limit_percent))
		return fail(err, "'%s' is not of the form 'total>5%%' or 'FUNCTION>10%%'%s", text,
			    sign ? "" : "; without quotes, the shell takes > for itself");
	if (!vec__reserve(&gate->conditions, gate->conditions.nr + 1))
		return fail_memory(err);
	condition.self =
		g_str_has_prefix(subject, SELF_PREFIX) && subject[strlen(SELF_PREFIX)] != ':';
	if (strcmp(subject, "total"))
		condition.function = g_strdup(subject + (condition.self ? strlen(SELF_PREFIX) : 0));
	return vec__push(&gate->conditions, condition);
}

static bool find_cost(struct condition *condition, const struct diff *diff, GError **err)
{
	u32 function;

	condition->cost = diff->total;
	if (!condition->function)
		return true;
	function = functions__find(diff->profile, condition->function, err);
	if (function == NO_ID)
		return false;
	vec__for_each(entry, &diff->entries) {
		if (entry->function != function)
			continue;
		condition->cost = condition->self ? entry->self : entry->inclusive;
		return true;
	}
	return fail(err,
		    "'%s' has no cost on either side: name a function that the runs spend time in",
		    condition->function);
}

static void judge(struct condition *condition, double before_scale)
{
	double before = condition->cost.means[DIFF_BEFORE] * before_scale;
	double after = condition->cost.means[DIFF_AFTER];

	if (before)
		condition->growth_percent = 100 * (after - before) / before;
	else
		condition->growth_percent = after ? INFINITY : 0;
	if (condition->growth_percent <= condition->limit_percent)
		condition->verdict = VERDICT_WITHIN_LIMIT;
	else
		condition->verdict = condition->cost.noise ? VERDICT_WITHIN_NOISE : VERDICT_FAILED;
}

bool gate__check(struct gate *gate, const struct diff *diff, GError **err)
{
	/* A recording of a program that failed to start must not pass as a fast one. */
	if (gate->conditions.nr && diff->failed_run)
		return fail(err, "%s, so its cost cannot be judged: mend it and record it again",
			    diff->failed_run);
	if (gate->conditions.nr && diff->empty_run)
		return fail(
			err,
			"%s has no cost to compare: record a longer run, or select less narrowly",
			diff->empty_run);
	if (gate->conditions.nr && diff->cut_run)
		return fail(err, "%s is cut short, so its cost cannot be judged: record it again",
			    diff->cut_run);
	vec__for_each(condition, &gate->conditions) {
		if (!find_cost(condition, diff, err)) {
			g_prefix_error(err, "%s: ", condition->text);
			return false;
		}
		judge(condition, condition->function ? diff->before_scale : 1);
		gate->failed |= condition->verdict == VERDICT_FAILED;
	}
	return true;
}

void gate__release(struct gate *gate)
{
	vec__for_each(condition, &gate->conditions)
		g_free(condition->function);
	vec__release(&gate->conditions);
}
