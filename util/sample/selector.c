// SPDX-License-Identifier: GPL-2.0-only
#include "util/sample/selector.h"

#include "util/sample/filter.h"
#include "util/sample/reader.h"

struct selector {
	const struct read_options *options;
	/* This profile holds only names, and no costs. */
	struct profile *profile;
	struct sample_namer *namer;
	struct filter *filter;
	bool has_selected;
};

/* Fills @row, and has the filter cover it. */
static bool name_sample(struct selector *selector, struct sample_namer *namer,
			const struct resolved *resolved, struct row *row, GError **err)
{
	row->context =
		sample_namer__context(namer, resolved, (struct context){ .cpu = CONTEXT_UNKNOWN });
	row->stack = filter__looks_at_code(selector->filter) ?
			     sample_namer__stack(namer, sample_namer__intern(namer, resolved)) :
			     EMPTY_STACK;
	return profile__check(selector->profile, err) &&
	       filter__update(selector->filter, &selector->options->selection, err);
}

/*
 * Finds the closest match of each name in --symbols. Mostly an exact one comes within a few
 * samples. A fault of the input is left for the real reading to report.
 */
static bool read_ahead(struct selector *selector, struct source *source, GError **err)
{
	struct read_options quiet = *selector->options;
	AUTO(sample_reader) *reader = NULL;
	AUTO(sample_namer) *namer = NULL;
	const struct resolved *resolved;
	struct row row;

	quiet.diag = NULL;
	reader = sample_reader__open(source, &quiet, 0, err);
	if (!reader)
		return false;
	namer = sample_namer__new(selector->profile, sample_reader__stream(reader), &quiet, false);
	while (!filter__is_settled(selector->filter) &&
	       (resolved = sample_reader__next(reader, NULL)))
		if (!name_sample(selector, namer, resolved, &row, err))
			return false;
	return true;
}

struct selector *selector__new(struct source *source, struct stream *stream,
			       const struct read_options *options, GError **err)
{
	AUTO(selector) *selector = g_new0(struct selector, 1);

	selector->options = options;
	selector->profile = profile__new();
	if (!selector->profile) {
		fail_memory(err);
		return NULL;
	}
	selector->namer = sample_namer__new(selector->profile, stream, options, false);
	selector->filter = filter__new(selector->profile, &options->selection, err);
	if (!selector->filter || (source->all.size && !filter__is_settled(selector->filter) &&
				  !read_ahead(selector, source, err)))
		return NULL;
	return g_steal_pointer(&selector);
}

void selector__free(struct selector *selector)
{
	g_clear_pointer(&selector->filter, filter__free);
	g_clear_pointer(&selector->namer, sample_namer__free);
	profile__free(selector->profile);
	g_free(selector);
}

bool selector__test(struct selector *selector, const struct resolved *resolved, bool *selected,
		    GError **err)
{
	u32 nr_changes = filter__nr_changes(selector->filter);
	struct row row;

	if (!name_sample(selector, selector->namer, resolved, &row, err))
		return false;
	if (selector->has_selected && filter__nr_changes(selector->filter) != nr_changes)
		diag__warn(
			selector->options->diag,
			"a name in --symbols fits a later function more closely, so earlier samples of the pipe may be of another; give the whole name");
	*selected = filter__has_sample(selector->filter, row.context, row.stack);
	selector->has_selected |= *selected;
	return true;
}

struct symbolizer *selector__symbolizer(const struct selector *selector)
{
	return sample_namer__symbolizer(selector->namer);
}
