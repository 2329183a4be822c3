// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/diff-output.h"

#include <math.h>

#include "util/base/json.h"
#include "util/base/text.h"
#include "util/ui/amount.h"

#define MAX_OBJECT_WIDTH 32
/* These keep a comment readable, and within the 65,536 characters that GitHub allows. */
#define MAX_MARKDOWN_ROWS 30
#define MAX_MARKDOWN_NOTES 10
#define MAX_MARKDOWN_NAME 200

static const char *const verdict_names[] = {
	[VERDICT_WITHIN_LIMIT] = "ok",
	[VERDICT_WITHIN_NOISE] = "within noise",
	[VERDICT_FAILED] = "failed",
};

static const struct diff_cost *shown_cost(const struct diff_output *output,
					  const struct diff_entry *entry)
{
	return output->inclusive ? &entry->inclusive : &entry->self;
}

static double share_of(const struct diff *diff, const struct diff_cost *cost, enum diff_side side)
{
	return diff->total.means[side] ? 100 * cost->means[side] / diff->total.means[side] : 0;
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
	double before = cost->means[DIFF_BEFORE] * before_scale;
	double after = cost->means[DIFF_AFTER];
	struct amount amount;

	if (before && after)
		g_snprintf(amount.text, sizeof(amount.text), "%.2fx", after / before);
	else
		g_strlcpy(amount.text, before ? "gone" : after ? "new" : "-", sizeof(amount.text));
	return amount;
}

static bool is_marked(const struct diff *diff, const struct diff_cost *cost)
{
	return cost->noise && (diff->noise_sigmas || diff->spread.sigmas);
}

static struct amount side_of(const struct diff *diff, const struct diff_cost *cost,
			     enum diff_side side, bool shares)
{
	struct amount amount;

	if (!shares)
		return amount_of(cost->sides[side].value, diff->metric->unit);
	g_snprintf(amount.text, sizeof(amount.text), "%.2f%%", share_of(diff, cost, side));
	return amount;
}

static const char *noise_legend(const struct diff *diff)
{
	if (diff->spread.paired)
		return ", as the mean of the runs. ~ marks a change within the noise of their pairs.";
	if (diff->spread.sigmas)
		return ", as the mean of the runs. ~ marks a change that is within their noise.";
	return diff->noise_sigmas ? ". ~ marks a change that is within sampling noise." : ".";
}

/* A condition's figures, of which the last two are shares of the former value. */
struct condition_figures {
	struct amount before, after, growth, margin;
};

static struct condition_figures figures_of(const struct condition *condition,
					   const struct diff *diff)
{
	const struct diff_cost *cost = &condition->cost;
	bool shares = diff->shares && condition->function;
	double former = shares ? share_of(diff, cost, DIFF_BEFORE) : cost->means[DIFF_BEFORE];
	struct condition_figures figures = { side_of(diff, cost, DIFF_BEFORE, shares),
					     side_of(diff, cost, DIFF_AFTER, shares),
					     { "new" },
					     { "-" } };

	if (isfinite(condition->growth_percent))
		g_snprintf(figures.growth.text, sizeof(figures.growth.text), "%+.1f%%",
			   condition->growth_percent);
	if (former)
		g_snprintf(figures.margin.text, sizeof(figures.margin.text), "%.1f%%",
			   100 * cost->margin / former);
	return figures;
}

char *condition__describe(const struct condition *condition, const struct diff *diff)
{
	struct condition_figures figures = figures_of(condition, diff);
	g_autofree char *text = text__printable(condition->text);

	return g_strdup_printf("%s: %s: %s -> %s (%s, noise %s)", text,
			       verdict_names[condition->verdict], figures.before.text,
			       figures.after.text, figures.growth.text, figures.margin.text);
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
	vec__for_each(condition, &output->gate->conditions) {
		g_autofree char *line = condition__describe(condition, diff);

		fprintf(out, "# Gate:   %s\n", line);
	}
	fprintf(out, "#\n# %s %s by function%s\n#\n", output->inclusive ? "Inclusive" : "Self",
		diff->shares ? "share" : "cost", noise_legend(diff));
}

static void print_entry(const struct diff *diff, const struct diff_output *output,
			const struct diff_entry *entry, int object_width)
{
	const struct diff_cost *cost = shown_cost(output, entry);
	g_autofree char *object = text__printable(entry->object);
	g_autofree char *name = text__printable(entry->name);

	for (enum diff_side side = 0; side < NR_DIFF_SIDES; side++)
		fprintf(output->out, "%11s ", side_of(diff, cost, side, diff->shares).text);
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

/* In a code span nothing is markup, a link or a mention. Only a table's bar needs an escape. */
static void print_code(FILE *out, const char *text, bool in_table)
{
	g_autofree char *whole = text__printable(text);
	g_autofree char *start =
		g_utf8_substring(whole, 0, MIN(g_utf8_strlen(whole, -1), MAX_MARKDOWN_NAME));
	g_autoptr(GString) code = g_string_new(start);
	g_autoptr(GString) fence = g_string_new("`");
	const char *pad;

	if (code->len < strlen(whole))
		g_string_append(code, "…");
	if (in_table)
		g_string_replace(code, "|", "\\|", 0);
	while (strstr(code->str, fence->str))
		g_string_append_c(fence, '`');
	pad = fence->len > 1 || !code->len ? " " : "";
	fprintf(out, "%s%s%s%s%s", fence->str, pad, code->str, pad, fence->str);
}

static void print_markdown_gate(const struct diff *diff, const struct gate *gate, FILE *out)
{
	fprintf(out, "**The performance gate %s.**\n\n", gate->failed ? "failed" : "passed");
	fputs("| Fail if | Result | Before | After | Growth | Noise |\n|---|---|--:|--:|--:|--:|\n",
	      out);
	vec__for_each(condition, &gate->conditions) {
		struct condition_figures figures = figures_of(condition, diff);
		const char *bold = condition->verdict == VERDICT_FAILED ? "**" : "";

		fputs("| ", out);
		print_code(out, condition->text, true);
		fprintf(out, " | %s%s%s | %s | %s | %s | %s |\n", bold,
			verdict_names[condition->verdict], bold, figures.before.text,
			figures.after.text, figures.growth.text, figures.margin.text);
	}
	fputc('\n', out);
}

/* @entry is NULL for the total. */
static void print_markdown_row(const struct diff *diff, const struct diff_output *output,
			       const struct diff_entry *entry)
{
	const struct diff_cost *cost = entry ? shown_cost(output, entry) : &diff->total;
	bool shares = entry && diff->shares;
	FILE *out = output->out;

	fputs(entry ? "| " : "| **Total** |", out);
	if (entry) {
		print_code(out, entry->name, true);
		fputs(" | ", out);
		print_code(out, entry->object, true);
	}
	fprintf(out, " | %s | %s | %s%s | %s |\n", side_of(diff, cost, DIFF_BEFORE, shares).text,
		side_of(diff, cost, DIFF_AFTER, shares).text, change_of(diff, cost, shares).text,
		is_marked(diff, cost) ? " ~" : "",
		ratio_of(cost, shares ? diff->before_scale : 1).text);
}

static void print_markdown_notes(const GPtrArray *notes, FILE *out)
{
	for (guint i = 0; i < MIN(notes->len, MAX_MARKDOWN_NOTES); i++) {
		fputs(i ? "- " : "\n- ", out);
		print_code(out, notes->pdata[i], false);
		fputc('\n', out);
	}
	if (notes->len > MAX_MARKDOWN_NOTES)
		fprintf(out, "- and %u more notes\n", notes->len - MAX_MARKDOWN_NOTES);
}

void diff__print_markdown(const struct diff *diff, const struct diff_output *output)
{
	FILE *out = output->out;
	u32 listed = 0;

	if (output->gate->conditions.nr)
		print_markdown_gate(diff, output->gate, out);
	print_code(out, diff->metric->name, false);
	fputs(" from ", out);
	print_code(out, output->names[DIFF_BEFORE], false);
	fputs(" to ", out);
	print_code(out, output->names[DIFF_AFTER], false);
	fprintf(out, ". %s %s by function%s\n\n", output->inclusive ? "Inclusive" : "Self",
		diff->shares ? "share" : "cost", noise_legend(diff));
	fputs("| Function | Object | Before | After | Change | Ratio |\n|---|---|--:|--:|--:|--:|\n",
	      out);
	print_markdown_row(diff, output, NULL);
	vec__for_each(entry, &diff->entries)
		if (is_listed(diff, output, entry) && listed++ < MAX_MARKDOWN_ROWS)
			print_markdown_row(diff, output, entry);
	if (listed > MAX_MARKDOWN_ROWS)
		fprintf(out, "\nFunctions left out: %u.\n", listed - MAX_MARKDOWN_ROWS);
	print_markdown_notes(diff->notes, out);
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
	if (!shares && !diff->spread.sigmas && MAX(before, after) <= INT64_MAX)
		json__integer(json, "change", (s64)after - (s64)before);
	else
		json__real(json, "change", cost->change);
	json__real(json, "margin", cost->margin);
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

static void write_runs(struct json_writer *json, const char *name, const char *const *runs)
{
	json__begin_array(json, name);
	for (; *runs; runs++)
		json__text(json, NULL, *runs);
	json__end_array(json);
}

static void write_gate(struct json_writer *json, const struct diff *diff, const struct gate *gate)
{
	json__begin_array(json, "gate");
	vec__for_each(condition, &gate->conditions) {
		json__begin_object(json, NULL);
		json__text(json, "condition", condition->text);
		json__text(json, "result", verdict_names[condition->verdict]);
		if (isfinite(condition->growth_percent))
			json__real(json, "growth", condition->growth_percent);
		write_cost(json, "cost", diff, &condition->cost,
			   diff->shares && condition->function);
		json__end_object(json);
	}
	json__end_array(json);
}

void diff__print_json(const struct diff *diff, const struct diff_output *output)
{
	struct json_writer json = { output->out, .indent = 2, .digits = 15 };

	json__begin_object(&json, NULL);
	json__text(&json, "before", output->names[DIFF_BEFORE]);
	json__text(&json, "after", output->names[DIFF_AFTER]);
	write_runs(&json, "before_runs", output->runs[DIFF_BEFORE]);
	write_runs(&json, "after_runs", output->runs[DIFF_AFTER]);
	json__text(&json, "event", diff->metric->name);
	json__text(&json, "unit", diff->metric->unit);
	json__bool(&json, "shares", diff->shares);
	json__bool(&json, "paired", diff->spread.paired);
	json__begin_array(&json, "notes");
	for (guint i = 0; i < diff->notes->len; i++)
		json__text(&json, NULL, diff->notes->pdata[i]);
	json__end_array(&json);
	write_gate(&json, diff, output->gate);
	write_cost(&json, "total", diff, &diff->total, false);
	json__begin_array(&json, "functions");
	vec__for_each(entry, &diff->entries)
		if (greater_share(diff, shown_cost(output, entry)) >= output->least_percent)
			write_entry(&json, diff, entry);
	json__end_array(&json);
	json__end_object(&json);
}
