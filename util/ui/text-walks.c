// SPDX-License-Identifier: GPL-2.0-only
/* How the unwinding of a recording went. */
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

/* By cause, and then the most frequent first. */
static GArray *cut_ends(const struct profile *profile)
{
	GArray *ends = g_array_new(FALSE, FALSE, sizeof(struct walk_end));

	for (u32 i = 0; i < profile->walk_ends.nr; i++)
		if (walk_stop__is_cut(profile->walk_ends.at[i].stop))
			g_array_append_val(ends, profile->walk_ends.at[i]);
	g_array_sort_with_data(ends, (GCompareDataFunc)compare_ends, (void *)profile);
	return ends;
}

static void print_share(FILE *out, const char *indent, u64 count, u64 whole, const char *what)
{
	g_autofree char *text = text__printable(what);

	fprintf(out, "%12" PRIu64 "  %7.2f%%  %s%s\n", count, percent_of(count, whole), indent,
		text);
}

static void print_sources(FILE *out, const struct profile *profile)
{
	u64 steps = 0;

	for (enum walk_source source = 0; source < NR_WALK_SOURCES; source++)
		steps += profile->walk_steps[source];
	fprintf(out, "\nFrames by source:\n");
	for (enum walk_source source = 0; source < NR_WALK_SOURCES; source++)
		print_share(out, "", profile->walk_steps[source], steps, walk_source__name(source));
}

static void print_cause(FILE *out, const struct walk_summary *walks, enum walk_stop stop)
{
	g_autofree char *cause =
		g_strdup_printf("%s: %s", walk_stop__name(stop), walk_stop__cause(stop));

	print_share(out, "", walks->by_stop[stop], walks->walked, cause);
	if (walk_stop__remedy(stop))
		fprintf(out, "%26sRemedy: %s\n", "", walk_stop__remedy(stop));
}

void text__print_walks(FILE *out, const struct profile *profile)
{
	struct walk_summary walks = profile__walk_summary(profile);
	g_autoptr(GArray) ends = cut_ends(profile);

	fprintf(out, "Stacks unwound: %" PRIu64 " of %" PRIu64 " samples\n", walks.walked,
		profile__nr_samples(profile));
	print_share(out, "", walks.walked - walks.cut, walks.walked, "whole");
	print_share(out, "", walks.cut, walks.walked, "cut");
	print_sources(out, profile);
	if (ends->len)
		fprintf(out, "\nCut stacks by cause and object:\n");
	for (guint i = 0; i < ends->len; i++) {
		const struct walk_end *end = &g_array_index(ends, struct walk_end, i);

		if (!i || end[-1].stop != end->stop)
			print_cause(out, &walks, end->stop);
		print_share(out, "  in ", end->samples, walks.walked,
			    profile->dsos.at[end->dso].path);
	}
}

static json_t *cut_json(const struct profile *profile, const struct walk_end *end)
{
	return json_pack("{ss ss ss? so so}", "cause", walk_stop__name(end->stop), "description",
			 walk_stop__cause(end->stop), "remedy", walk_stop__remedy(end->stop),
			 "object", json__text(profile->dsos.at[end->dso].path), "stacks",
			 json__count(end->samples));
}

json_t *text__walks_as_json(const struct profile *profile)
{
	struct walk_summary walks = profile__walk_summary(profile);
	g_autoptr(GArray) ends = cut_ends(profile);
	json_t *frames = json_object(), *cuts = json_array();

	for (enum walk_source source = 0; source < NR_WALK_SOURCES; source++)
		json_object_set_new(frames, walk_source__name(source),
				    json__count(profile->walk_steps[source]));
	for (guint i = 0; i < ends->len; i++)
		json__append(&cuts, cut_json(profile, &g_array_index(ends, struct walk_end, i)));
	return json_pack("{so so so so so so}", "samples",
			 json__count(profile__nr_samples(profile)), "unwound",
			 json__count(walks.walked), "whole", json__count(walks.walked - walks.cut),
			 "cut", json__count(walks.cut), "frames", frames, "cuts", cuts);
}
