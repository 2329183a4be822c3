// SPDX-License-Identifier: GPL-2.0-only
/* Writes one HTML page that holds the files of page/ and the profile. */
#include "util/base/base64.h"
#include "util/base/embed.h"
#include "util/base/gzip.h"
#include "util/export/html-page.h"

#define PAGE_FILE(name) EMBEDDED_FILE("util/export/page/" name)
#define MODULE(name) PAGE_FILE(name ".js")

EMBED(page_style, PAGE_FILE("style.css"));
EMBED(page_body, PAGE_FILE("body.html"));
/* Each module comes after those that it imports. */
/* clang-format off */
EMBED(page_script,
      MODULE("dom") MODULE("memo") MODULE("format") MODULE("tree")
      MODULE("frames") MODULE("sums") MODULE("comparison") MODULE("model")
      MODULE("boxes") MODULE("inverted") MODULE("search") MODULE("view") MODULE("palette")
      MODULE("wording") MODULE("graph") MODULE("svg") MODULE("timeline")
      MODULE("thread-times") MODULE("tracks") MODULE("table") MODULE("source")
      MODULE("panel") MODULE("controls") MODULE("keys") MODULE("page")
      MODULE("main"));
/* clang-format on */

/* The modules become one, and so their imports, which take a line each, are left out. */
static void write_script(FILE *out)
{
	for (const char *line = page_script, *end; (end = strchr(line, '\n')); line = end + 1)
		if (strncmp(line, "import ", strlen("import ")))
			fwrite(line, 1, end + 1 - line, out);
}

/* Whoever gets the page has not seen the command that wrote it. */
static void write_selection(struct html_page *page)
{
	static const char *const kept[NR_CRITERIA] = {
		[SELECT_COMMS] = "only threads named",
		[SELECT_DSOS] = "only samples in the objects",
		[SELECT_SYMBOLS] = "only samples in the functions",
		[SELECT_PIDS] = "only the processes",
		[SELECT_TIDS] = "only the threads",
		[SELECT_CPUS] = "only the CPUs",
		[SELECT_TIMES] = "only the times",
		[SELECT_FOCUS] = "only stacks with a function that matches",
		[SELECT_IGNORE] = "no stack with a function that matches",
	};
	const struct export_options *options = &page->job->options;
	const struct metric_series *chosen = &page->stacks->series.at[page->stacks->chosen];
	/* A comparison has been selected already. */
	const struct selection *selection =
		page->comparison && options->read ? &options->read->selection : options->selection;
	g_autoptr(GString) note = g_string_new(NULL);

	for (enum criterion criterion = 0; criterion < NR_CRITERIA; criterion++)
		if (selection__uses(selection, criterion))
			g_string_append_printf(note, "; %s %s", kept[criterion],
					       selection->text[criterion]);
	if (options->read && options->read->max_stack)
		g_string_append_printf(note, "; only the innermost %u frames of each stack",
				       options->read->max_stack);
	if (options->read && options->read->frames > FRAMES_MIXED)
		g_string_append_printf(note, "; only %s frames",
				       frame_choice__name(options->read->frames));
	if (!note->len)
		return;
	g_string_prepend(g_string_erase(note, 0, 1), "This is a part of the profile:");
	/* Other times and CPUs were never loaded, so their cost is not known. */
	if (chosen->total.value < chosen->metric->total_value &&
	    !selection__uses(selection, SELECT_TIMES) && !selection__uses(selection, SELECT_CPUS))
		g_string_append_printf(
			note, ". That leaves out %.2f%% of %s",
			100 - percent_of(chosen->total.value, chosen->metric->total_value),
			chosen->metric->name);
	json__text(&page->json, NULL, note->str);
}

static void write_notes(struct html_page *page)
{
	const GPtrArray *notes = page->stacks->notes;
	const struct html_comparison *comparison = page->comparison;
	struct json_writer *json = &page->json;

	json__begin_array(json, "notes");
	write_selection(page);
	for (guint i = 0; comparison && i < comparison->diff->notes->len; i++)
		json__text(json, NULL, comparison->diff->notes->pdata[i]);
	for (guint i = 0; i < notes->len; i++)
		json__text(json, NULL, notes->pdata[i]);
	json__end_array(json);
}

static void write_comparison(struct json_writer *json, const struct html_comparison *comparison)
{
	const struct diff *diff = comparison->diff;

	json__begin_object(json, "comparison");
	json__begin_array(json, "runs");
	for (enum diff_side side = 0; side < NR_DIFF_SIDES; side++)
		json__count(json, NULL, diff->nr_runs[side]);
	json__end_array(json);
	json__bool(json, "shares", diff->shares);
	json__bool(json, "children", comparison->inclusive);
	json__real(json, "leastPercent", comparison->least_percent);
	json__real(json, "noiseSigmas", diff->noise_sigmas);
	json__real(json, "maxPeriod", diff->max_period);
	json__real(json, "sigmas", diff->spread.sigmas);
	json__real(json, "trimmedSigmas", diff->spread.trimmed_sigmas);
	json__begin_array(json, "pairs");
	for (u32 i = 0; diff->spread.paired && i < 2 * diff->nr_runs[DIFF_BEFORE]; i++)
		json__count(json, NULL, diff->run_order[i]);
	json__end_array(json);
	json__end_object(json);
}

static bool write_data(struct html_page *page)
{
	const struct export_options *options = &page->job->options;
	struct json_writer *json = &page->json;

	json__begin_object(json, NULL);
	json__text(json, "title", export_job__title(page->job));
	json__text(json, "weight", options->weight == EXPORT_WEIGHT_SAMPLES ? "samples" : "period");
	json__bool(json, "inverted", options->inverted);
	write_notes(page);
	if (page->comparison)
		write_comparison(json, page->comparison);
	if (!html_page__write_code(page) || !html_page__write_costs(page))
		return false;
	json__end_object(json);
	return true;
}

/* The data is gzipped JSON in base64, which is small and has nothing that looks like markup. */
static bool write_encoded_data(struct html_page *page)
{
	FILE *base64 = base64__open(page->job->out);
	FILE *gzip = page->json.out = base64 ? gzip__open(base64) : NULL;
	bool ok = gzip && write_data(page);

	if (gzip)
		fclose(gzip);
	if (base64)
		fclose(base64);
	return ok;
}

static bool write_page(const struct export_job *job, const struct html_comparison *comparison,
		       GError **err)
{
	const struct stack_set_options wanted = { job->options.with_source ? STEP_LINE :
									     STEP_FUNCTION,
						  .all_metrics = true, .restated = true,
						  .timed = true };
	AUTO(stack_set) *stacks = export_job__stacks(job, wanted, err);
	struct html_page page = { job, stacks, comparison };

	if (!stacks)
		return false;
	fprintf(job->out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		"<link rel=\"icon\" href=\"data:,\">\n<title>perf-sf</title>\n"
		"<style>\n%s</style>\n</head>\n<body>\n%s"
		"<script id=\"profile\" type=\"application/gzip\">",
		page_style, page_body);
	if (!write_encoded_data(&page))
		return fail_memory(err);
	fputs("</script>\n<script type=\"module\">\n", job->out);
	write_script(job->out);
	fputs("</script>\n</body>\n</html>\n", job->out);
	return true;
}

bool html__write_diff(const struct html_comparison *comparison, FILE *out, GError **err)
{
	g_autofree char *title = g_strdup_printf("%s → %s", comparison->names[DIFF_BEFORE],
						 comparison->names[DIFF_AFTER]);
	const struct export_job job = {
		.profile = comparison->diff->profile,
		.options = { .title = title,
			     .weight = EXPORT_WEIGHT_PERIOD,
			     .read = comparison->read },
		.metric = DIFF_AFTER,
		.out = out,
	};

	return write_page(&job, comparison, err);
}

/* A recording of wall time opens with all of it, unless an event was named. */
static bool write_html(const struct export_job *job, GError **err)
{
	u32 wall = profile__find_metric(job->profile, METRIC_WALL, NULL);
	struct export_job opened = *job;

	if (!job->options.event && wall != NO_ID && job->profile->metrics.at[wall].total_value)
		opened.metric = wall;
	return write_page(&opened, NULL, err);
}

const struct exporter html_exporter = {
	.name = "html",
	.file_names = { "*.html", "*.htm" },
	.default_weight = EXPORT_WEIGHT_PERIOD,
	.wants = { .lines = true, .timeline = true, .wakers = true },
	.write = write_html,
};
