// SPDX-License-Identifier: GPL-2.0-only
#include "util/export/export.h"

#include <fnmatch.h>

#include "util/base/text.h"

static const struct exporter *const exporters[] = {
	&callgrind_exporter, &firefox_exporter, &folded_exporter,
	&html_exporter,	     &pprof_exporter,	&speedscope_exporter,
};

const char *exporter__name_at(size_t index)
{
	return index < ARRAY_SIZE(exporters) ? exporters[index]->name : NULL;
}

static char *list_formats(void)
{
	GString *list = g_string_new(NULL);

	for (size_t i = 0; i < ARRAY_SIZE(exporters); i++)
		g_string_append_printf(list, "%s%s", i ? ", " : "", exporters[i]->name);
	return g_string_free(list, FALSE);
}

const struct exporter *exporter__by_name(const char *name, GError **err)
{
	g_autofree char *formats = list_formats();

	for (size_t i = 0; i < ARRAY_SIZE(exporters); i++)
		if (!strcmp(exporters[i]->name, name))
			return exporters[i];
	fail(err, "'%s' is not a format; choose from %s", name, formats);
	return NULL;
}

/* With @by_ending, only a pattern for the end of a name counts. */
static bool implies(const char *name, const struct exporter *exporter, bool by_ending)
{
	for (size_t i = 0; i < ARRAY_SIZE(exporter->file_names); i++) {
		const char *pattern = exporter->file_names[i];

		if (pattern && by_ending != g_str_has_suffix(pattern, "*") &&
		    !fnmatch(pattern, name, FNM_CASEFOLD))
			return true;
	}
	return false;
}

const struct exporter *exporter__by_path(const char *path, GError **err)
{
	g_autofree char *formats = list_formats();

	/* A name's ending is tried first, so that callgrind.out.html is a page. */
	for (int by_ending = 1; by_ending >= 0; by_ending--)
		for (size_t i = 0; i < ARRAY_SIZE(exporters); i++)
			if (implies(text__base_name(path), exporters[i], by_ending))
				return exporters[i];
	fail(err, "the name '%s' implies no format; choose from %s", path, formats);
	return NULL;
}

bool export__parse_weight(const char *text, enum export_weight *weight, GError **err)
{
	if (!strcmp(text, "samples"))
		*weight = EXPORT_WEIGHT_SAMPLES;
	else if (!strcmp(text, "period"))
		*weight = EXPORT_WEIGHT_PERIOD;
	else
		return fail(err, "the weight is 'samples' or 'period', not '%s'", text);
	return true;
}

const char *export_job__title(const struct export_job *job)
{
	const char *command = profile__property(job->profile, "cmdline");
	const char *record = command ? strstr(command, " record ") : NULL;
	const char *dashes = record ? strstr(record, " -- ") : NULL;

	return dashes ? dashes + strlen(" -- ") : command ?: job->options.title ?: "profile";
}

struct stack_set *export_job__stacks(const struct export_job *job, struct stack_set_options options,
				     GError **err)
{
	struct stack_set *stacks;

	options.all_metrics &= !job->options.event;
	stacks = stack_set__new(job->profile, job->metric, job->options.selection, &options, err);
	for (guint i = 0; stacks && i < stacks->notes->len; i++)
		diag__warn(job->options.diag, "%s", (char *)stacks->notes->pdata[i]);
	return stacks;
}

bool export__write(const struct exporter *exporter, struct profile *profile,
		   const struct export_options *options, FILE *out, GError **err)
{
	struct export_job job = {
		.profile = profile,
		.options = *options,
		.metric = profile__find_metric(profile, options->event, err),
		.out = out,
	};

	if (job.metric == NO_ID)
		return false;
	if (exporter != &callgrind_exporter &&
	    (options->no_compress || options->separate_threads || options->separate_callers))
		return fail(
			err,
			"only callgrind files, not %s, can be left uncompressed or have threads and callers separated",
			exporter->name);
	if (exporter != &html_exporter && options->with_source)
		return fail(err, "only the HTML page, not %s, can hold sources", exporter->name);
	if (options->weight == EXPORT_WEIGHT_DEFAULT)
		job.options.weight =
			metric__is_wall_time(&profile->metrics.at[job.metric]) ||
					metric__of_heap(&profile->metrics.at[job.metric], NULL) !=
						NR_HEAP_METRICS ?
				EXPORT_WEIGHT_PERIOD :
				exporter->default_weight;
	return exporter->write(&job, err);
}
