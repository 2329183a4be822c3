// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/diff-output.h"

#include "util/base/json.h"
#include "util/base/text.h"
#include "util/ui/amount.h"

#define MAX_OBJECT_WIDTH 32

static const struct diff_cost *shown_cost(const struct diff_output *output,
					  const struct diff_entry *entry)
{
	return output->inclusive ? &entry->inclusive : &entry->self;
}

static double share_of(const struct diff *diff, const struct diff_cost *cost, enum diff_side side)
{
	return percent_of(cost->sides[side].value, diff->total.sides[side].value);
}

static double greater_share(const struct diff *diff, const struct diff_cost *cost)
{
	return MAX(share_of(diff, cost, DIFF_BEFORE), share_of(diff, cost, DIFF_AFTER));
}

static bool is_listed(const struct diff *diff, const struct diff_output *output,
		      const struct diff_entry *entry)
{
	double share = greater_share(diff, shown_cost(output, entry));

	return share > 0 && share >= output->least_percent;
}

static struct amount change_of(const struct diff *diff, const struct diff_cost *cost, bool shares)
{
	struct amount amount;

	if (shares)
		g_snprintf(amount.text, sizeof(amount.text), "%+.2f%%", cost->change);
	else
		g_snprintf(amount.text, sizeof(amount.text), "%s%s", cost->change > 0 ? "+" : "",
			   amount_of(cost->change, diff->metric->unit).text);
	return amount;
}

static struct amount ratio_of(const struct diff_cost *cost, double before_scale)
{
	double before = (double)cost->sides[DIFF_BEFORE].value * before_scale;
	double after = (double)cost->sides[DIFF_AFTER].value;
	struct amount amount;

	if (before && after)
		g_snprintf(amount.text, sizeof(amount.text), "%.2fx", after / before);
	else
		g_strlcpy(amount.text, before ? "gone" : after ? "new" : "-", sizeof(amount.text));
	return amount;
}

static bool is_marked(const struct diff *diff, const struct diff_cost *cost)
{
	return cost->noise && diff->noise_sigmas;
}

static void print_comment(FILE *out, const char *start, const char *text)
{
	g_autofree char *printable = text__printable(text);

	fprintf(out, "# %s%s\n", start, printable);
}

static void print_summary(const struct diff *diff, const struct diff_output *output)
{
	const struct diff_cost *total = &diff->total;
	FILE *out = output->out;

	print_comment(out, "Before: ", output->names[DIFF_BEFORE]);
	print_comment(out, "After:  ", output->names[DIFF_AFTER]);
	print_comment(out, "Event:  ", diff->metric->name);
	fprintf(out, "# Total:  %s -> %s (%s, %s%s)\n",
		amount_of(total->sides[DIFF_BEFORE].value, diff->metric->unit).text,
		amount_of(total->sides[DIFF_AFTER].value, diff->metric->unit).text,
		change_of(diff, total, false).text, ratio_of(total, 1).text,
		is_marked(diff, total) ? ", within noise" : "");
	for (guint i = 0; i < diff->notes->len; i++)
		print_comment(out, "Note:   ", diff->notes->pdata[i]);
	fprintf(out, "#\n# %s %s by function.%s\n#\n", output->inclusive ? "Inclusive" : "Self",
		diff->shares ? "share" : "cost",
		diff->noise_sigmas ? " ~ marks a change that is within sampling noise." : "");
}

static void print_entry(const struct diff *diff, const struct diff_output *output,
			const struct diff_entry *entry, int object_width)
{
	const struct diff_cost *cost = shown_cost(output, entry);
	g_autofree char *object = text__printable(entry->object);
	g_autofree char *name = text__printable(entry->name);

	for (enum diff_side side = 0; side < NR_DIFF_SIDES; side++)
		if (diff->shares)
			fprintf(output->out, "%10.2f%% ", share_of(diff, cost, side));
		else
			fprintf(output->out, "%11s ",
				amount_of(cost->sides[side].value, diff->metric->unit).text);
	fprintf(output->out, "%11s %c %8s  %-*s  %s\n", change_of(diff, cost, diff->shares).text,
		is_marked(diff, cost) ? '~' : ' ', ratio_of(cost, diff->before_scale).text,
		object_width, object, name);
}

void diff__print_table(const struct diff *diff, const struct diff_output *output)
{
	int object_width = strlen("Object");

	vec__for_each(entry, &diff->entries)
		if (is_listed(diff, output, entry))
			object_width =
				MAX(object_width, (int)strnlen(entry->object, MAX_OBJECT_WIDTH));
	print_summary(diff, output);
	fprintf(output->out, "# %9s %11s %11s   %8s  %-*s  %s\n", "Before", "After", "Change",
		"Ratio", object_width, "Object", "Function");
	vec__for_each(entry, &diff->entries)
		if (is_listed(diff, output, entry))
			print_entry(diff, output, entry, object_width);
}

static void write_side(struct json_writer *json, const struct diff *diff,
		       const struct diff_cost *cost, enum diff_side side)
{
	json__begin_object(json, side == DIFF_BEFORE ? "before" : "after");
	json__count(json, "value", cost->sides[side].value);
	if (diff->profile->metrics.at[side].sampled)
		json__count(json, "samples", cost->sides[side].samples);
	json__real(json, "percent", share_of(diff, cost, side));
	json__end_object(json);
}

static void write_cost(struct json_writer *json, const char *name, const struct diff *diff,
		       const struct diff_cost *cost, bool shares)
{
	u64 before = cost->sides[DIFF_BEFORE].value, after = cost->sides[DIFF_AFTER].value;

	json__begin_object(json, name);
	write_side(json, diff, cost, DIFF_BEFORE);
	write_side(json, diff, cost, DIFF_AFTER);
	if (!shares && MAX(before, after) <= INT64_MAX)
		json__integer(json, "change", (s64)after - (s64)before);
	else
		json__real(json, "change", cost->change);
	json__bool(json, "noise", cost->noise);
	json__end_object(json);
}

static void write_entry(struct json_writer *json, const struct diff *diff,
			const struct diff_entry *entry)
{
	json__begin_object(json, NULL);
	json__text(json, "name", entry->name);
	json__text(json, "object", entry->object);
	write_cost(json, "self", diff, &entry->self, diff->shares);
	write_cost(json, "inclusive", diff, &entry->inclusive, diff->shares);
	json__end_object(json);
}

void diff__print_json(const struct diff *diff, const struct diff_output *output)
{
	struct json_writer json = { output->out, .indent = 2, .digits = 15 };

	json__begin_object(&json, NULL);
	json__text(&json, "before", output->names[DIFF_BEFORE]);
	json__text(&json, "after", output->names[DIFF_AFTER]);
	json__text(&json, "event", diff->metric->name);
	json__text(&json, "unit", diff->metric->unit);
	json__bool(&json, "shares", diff->shares);
	json__begin_array(&json, "notes");
	for (guint i = 0; i < diff->notes->len; i++)
		json__text(&json, NULL, diff->notes->pdata[i]);
	json__end_array(&json);
	write_cost(&json, "total", diff, &diff->total, false);
	json__begin_array(&json, "functions");
	vec__for_each(entry, &diff->entries)
		if (greater_share(diff, shown_cost(output, entry)) >= output->least_percent)
			write_entry(&json, diff, entry);
	json__end_array(&json);
	json__end_object(&json);
}
