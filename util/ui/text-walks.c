// SPDX-License-Identifier: GPL-2.0-only
/* Prints how the unwinding of a recording went. */
#include "util/analyze/select/notes.h"
#include "util/base/json.h"
#include "util/base/text.h"
#include "util/ui/text.h"

static int compare_ends(const void *a, const void *b, void *profile)
{
	const struct walk_end *x = a, *y = b;

	return FIRST_DIFFERENCE(COMPARE(x->stop, y->stop), COMPARE(y->samples, x->samples),
				dso__compare(profile, x->dso, y->dso));
}

typedef VEC(struct walk_end) walk_end_list;

/* Lists the ends of cut stacks by cause, and within a cause the most frequent first. */
static bool list_cut_ends(const struct profile *profile, walk_end_list *ends)
{
	vec__for_each(end, &profile->walk_ends)
		if (walk_stop__is_cut(end->stop) && !vec__push(ends, *end))
			return false;
	vec__sort(ends, compare_ends, (void *)profile);
	return true;
}

static void print_share(FILE *out, const char *indent, u64 count, u64 whole, const char *what)
{
	g_autofree char *text = text__printable(what);

	fprintf(out, "%12" PRIu64 "  %7.2f%%  %s%s\n", count, percent_of(count, whole), indent,
		text);
}

/* The last source is listed only for programs that have such a runtime. */
static enum walk_source nr_sources(const struct profile *profile)
{
	return profile->walk_steps[WALK_RUNTIME] ? NR_WALK_SOURCES : WALK_RUNTIME;
}

static void print_sources(FILE *out, const struct profile *profile)
{
	u64 steps = 0;

	for (enum walk_source source = 0; source < NR_WALK_SOURCES; source++)
		steps += profile->walk_steps[source];
	fprintf(out, "\nFrames by source:\n");
	for (enum walk_source source = 0; source < nr_sources(profile); source++)
		print_share(out, "", profile->walk_steps[source], steps, walk_source__name(source));
}

static void print_cause(FILE *out, const struct walk_summary *walks, enum walk_stop stop,
			const char *remedy)
{
	g_autofree char *cause =
		g_strdup_printf("%s: %s", walk_stop__name(stop), walk_stop__cause(stop));

	print_share(out, "", walks->by_stop[stop], walks->walked, cause);
	if (remedy)
		fprintf(out, "%26sRemedy: %s\n", "", remedy);
}

static void print_text(FILE *out, const struct profile *profile, const walk_end_list *ends)
{
	struct walk_summary walks = profile__walk_summary(profile);

	fprintf(out, "Stacks unwound: %" PRIu64 " of %" PRIu64 " samples\n", walks.walked,
		profile__nr_samples(profile));
	print_share(out, "", walks.walked - walks.cut, walks.walked, "whole");
	print_share(out, "", walks.cut, walks.walked, "cut");
	print_sources(out, profile);
	if (ends->nr)
		fprintf(out, "\nCut stacks by cause and object:\n");
	vec__for_each(end, ends) {
		if (end == ends->at || end[-1].stop != end->stop)
			print_cause(out, &walks, end->stop,
				    profile__remedy(profile, end->stop, end->dso));
		print_share(out, "  in ", end->samples, walks.walked,
			    profile->dsos.at[end->dso].path);
	}
}

static void write_cut(struct json_writer *json, const struct profile *profile,
		      const struct walk_end *end)
{
	json__begin_object(json, NULL);
	json__text(json, "cause", walk_stop__name(end->stop));
	json__text(json, "description", walk_stop__cause(end->stop));
	json__text(json, "remedy", profile__remedy(profile, end->stop, end->dso));
	json__text(json, "object", profile->dsos.at[end->dso].path);
	json__count(json, "stacks", end->samples);
	json__end_object(json);
}

static void print_json(FILE *out, const struct profile *profile, const walk_end_list *ends)
{
	struct walk_summary walks = profile__walk_summary(profile);
	struct json_writer json = { out, .indent = 1 };

	json__begin_object(&json, NULL);
	json__count(&json, "samples", profile__nr_samples(profile));
	json__count(&json, "unwound", walks.walked);
	json__count(&json, "whole", walks.walked - walks.cut);
	json__count(&json, "cut", walks.cut);
	json__begin_object(&json, "frames");
	for (enum walk_source source = 0; source < nr_sources(profile); source++)
		json__count(&json, walk_source__name(source), profile->walk_steps[source]);
	json__end_object(&json);
	json__begin_array(&json, "cuts");
	vec__for_each(end, ends)
		write_cut(&json, profile, end);
	json__end_array(&json);
	json__end_object(&json);
}

bool text__print_walks(FILE *out, const struct profile *profile, bool as_json, GError **err)
{
	walk_end_list ends = {};
	bool ok = list_cut_ends(profile, &ends);

	if (ok)
		(as_json ? print_json : print_text)(out, profile, &ends);
	vec__release(&ends);
	return ok || fail_memory(err);
}
