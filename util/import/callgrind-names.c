// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps the names of a callgrind file and their ids. Some producers, such as yappi, use an id
 * before they define it, or never define it. Such a use gets a placeholder, which is replaced at
 * the end.
 */
#include "util/import/callgrind-parser.h"
#include "util/symbol/names.h"

/* A placeholder is this character, which no line can hold, and then the id. */
#define PLACEHOLDER_MARK '\n'

static const char *intern_name(struct callgrind_parser *parser, enum name_kind kind,
			       const char *text)
{
	g_autoptr(GString) folded = NULL;

	if (kind != NAME_FUNCTION)
		return profile__string(parser->profile, strcmp(text, "???") ? text : "");
	if (!parser->options->read->short_names)
		return profile__string(parser->profile, text);
	folded = g_string_new(text);
	names__fold_templates(folded);
	return profile__string(parser->profile, folded->str);
}

static const char *placeholder(struct callgrind_parser *parser, u64 id)
{
	g_autofree char *text = g_strdup_printf("%c%" PRIu64, PLACEHOLDER_MARK, id);

	parser->has_placeholders = true;
	return profile__string(parser->profile, text);
}

bool callgrind_parser__name(struct callgrind_parser *parser, enum name_kind kind, const char *text,
			    const char **name, GError **err)
{
	struct compressed_name key = {}, *entry;
	const char *rest;
	u32 index;

	text = skip_blanks(text);
	rest = *text == '(' ? parse_number(text + 1, &key.id) : NULL;
	if (!rest || *rest != ')') {
		*name = intern_name(parser, kind, text);
		return true;
	}
	rest = skip_blanks(rest + 1);
	index = intern_by(&parser->names[kind], name, &key);
	if (index == NO_ID)
		return fail_memory(err);
	entry = &parser->names[kind].at[index];
	if (*rest) {
		entry->name = intern_name(parser, kind, rest);
		entry->first_name = entry->first_name ?: entry->name;
	}
	*name = entry->name ?: placeholder(parser, key.id);
	return true;
}

/* Returns NULL for an id that has no definition. */
static const char *real_name(struct callgrind_parser *parser, enum name_kind kind, const char *name)
{
	struct compressed_name key = {};

	if (*name != PLACEHOLDER_MARK || !parse_number(name + 1, &key.id))
		return name;
	return parser->names[kind].at[intern__find_by(&parser->names[kind], name, &key)].first_name;
}

/*
 * A function that is only called, and never even named, would take its cost out of the total. What
 * the calls to it cost becomes its own cost.
 */
static bool charge_absent_functions(struct callgrind_parser *parser, GError **err)
{
	struct profile *profile = parser->profile;
	g_autofree bool *present = g_try_new0(bool, profile->functions.nr);

	if (!present)
		return fail_memory(err);
	vec__for_each(row, &profile->rows)
		present[profile->frames.at[profile->stacks.at[row->stack].frame].function] = true;
	vec__for_each(edge, &profile->edges)
		present[profile->frames.at[edge->site].function] = true;
	for (u32 id = 0; id < profile->edges.nr; id++) {
		const struct edge *edge = &profile->edges.at[id];
		u32 callee = profile->frames.at[edge->target].function, row;

		if (present[callee] ||
		    real_name(parser, NAME_FUNCTION, profile->functions.at[callee].name))
			continue;
		row = profile__add_row(profile,
				       profile__add_stack(profile, EMPTY_STACK, edge->target),
				       edge->context);
		for (u32 metric = 0; metric < profile->metrics.nr; metric++) {
			u64 cost = column__get(&profile->metrics.at[metric].edge_values, id);

			if (cost > ~profile->metrics.at[metric].total_value)
				return fail(err, "the total cost does not fit in 64 bits");
			profile__add_cost(profile, metric, row, (struct cost){ cost, 0 });
		}
	}
	return true;
}

/* Each keeps its id in its name, so that two of them stay apart. */
static void name_undefined_ids(struct callgrind_parser *parser)
{
	static const char *const kinds[NR_NAME_KINDS] = { "object", "file", "function" };
	const char *example = NULL;
	u32 count = 0;

	for (enum name_kind kind = 0; kind < NR_NAME_KINDS; kind++) {
		vec__for_each(entry, &parser->names[kind]) {
			char name[48];

			if (entry->first_name)
				continue;
			g_snprintf(name, sizeof(name), "[%s %" PRIu64 "]", kinds[kind], entry->id);
			example = entry->first_name = profile__string(parser->profile, name);
			count++;
		}
	}
	if (count)
		diag__warn(parser->diag,
			   "%s never defines %u of its names; they are shown as in %s",
			   parser->source_name, count, example);
}

/* This changes the keys of the profile's tables, so afterwards the profile can only be copied. */
static void rename_entries(struct callgrind_parser *parser)
{
	struct profile *profile = parser->profile;

	vec__for_each(dso, &profile->dsos) {
		const char *path = real_name(parser, NAME_OBJECT, dso->path);

		if (path != dso->path)
			*dso = (struct dso){ .path = *path ? path : UNKNOWN_NAME };
	}
	vec__for_each(function, &profile->functions) {
		function->name = real_name(parser, NAME_FUNCTION, function->name);
		function->file = real_name(parser, NAME_FILE, function->file);
	}
	vec__for_each(frame, &profile->frames)
		frame->file = real_name(parser, NAME_FILE, frame->file);
}

bool callgrind_parser__replace_placeholders(struct callgrind_parser *parser, GError **err)
{
	AUTO(profile) *copy = NULL;
	struct profile old;

	if (!parser->has_placeholders)
		return true;
	copy = profile__new();
	if (!copy)
		return fail_memory(err);
	if (!charge_absent_functions(parser, err))
		return false;
	name_undefined_ids(parser);
	rename_entries(parser);
	/* The copy joins the entries that have become equal. */
	if (!profile__check(parser->profile, err) || !profile__merge(copy, parser->profile, err))
		return false;
	copy->merged = false;
	old = *parser->profile;
	*parser->profile = *copy;
	*copy = old;
	return true;
}
