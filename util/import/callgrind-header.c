// SPDX-License-Identifier: GPL-2.0-only
/* Parses the headers of a callgrind file, which describe parts, positions and events. */
#include "util/base/text.h"
#include "util/import/callgrind-parser.h"

#define BLANKS " \t"

static u32 find_metric(const struct callgrind_parser *parser, const char *name)
{
	return intern__find(&parser->metric_names, &name);
}

static u32 add_metric(struct callgrind_parser *parser, const char *name, const char *formula,
		      GError **err)
{
	struct profile *profile = parser->profile;
	struct metric metric = { .name = name, .formula = formula };
	u32 id;

	if (profile->metrics.nr == MAX_METRICS) {
		fail(err, "more than %d events", MAX_METRICS);
		return NO_ID;
	}
	id = profile__add_metric(profile, &metric);
	if (id == NO_ID || intern(&parser->metric_names, &name) != id) {
		fail_memory(err);
		return NO_ID;
	}
	return callgrind_parser__check_size(parser, err) ? id : NO_ID;
}

static bool events_line(struct callgrind_parser *parser, char *text, GError **err)
{
	bool listed[MAX_METRICS] = {};
	char *rest = NULL;

	parser->columns.nr = 0;
	for (char *word = strtok_r(text, BLANKS, &rest); word;
	     word = strtok_r(NULL, BLANKS, &rest)) {
		const char *name = profile__string(parser->profile, word);
		u32 metric = find_metric(parser, name);

		if (metric == NO_ID && (metric = add_metric(parser, name, NULL, err)) == NO_ID)
			return false;
		if (listed[metric])
			return fail(err, "an event is listed twice");
		listed[metric] = true;
		if (!vec__push(&parser->columns, (struct event_column){ .metric = metric }))
			return fail_memory(err);
	}
	return parser->columns.nr || fail(err, "no event is listed");
}

/* Ends @text at its first @separator, and returns what follows that. */
static const char *split_off(struct callgrind_parser *parser, char *text, char separator)
{
	char *rest = strchr(text, separator);

	if (!rest)
		return NULL;
	*rest++ = '\0';
	return profile__string(parser->profile, g_strstrip(rest));
}

/* Parses NAME [= FORMULA] [: DESCRIPTION]. */
static bool event_line(struct callgrind_parser *parser, char *text, GError **err)
{
	struct event_definition event = { .description = split_off(parser, text, ':') };

	event.formula = split_off(parser, text, '=');
	event.name = profile__string(parser->profile, g_strstrip(text));
	if (!*event.name)
		return fail(err, "the event has no name");
	if (parser->definitions.nr == MAX_METRICS)
		return fail(err, "more than %d events", MAX_METRICS);
	return intern_by(&parser->definitions, formula, &event) != NO_ID || fail_memory(err);
}

static bool positions_line(struct callgrind_parser *parser, char *text, GError **err)
{
	static const char *const names[NR_SUBPOSITIONS] = { "instr", "bb", "line" };
	char *rest = NULL, *word = strtok_r(text, BLANKS, &rest);

	parser->nr_subpositions = 0;
	for (u32 i = 0; word && i < NR_SUBPOSITIONS; i++) {
		if (strcmp(word, names[i]) && (i != POSITION_INSTR || strcmp(word, "addr")))
			continue;
		parser->subpositions[parser->nr_subpositions++] = i;
		word = strtok_r(NULL, BLANKS, &rest);
	}
	if (word || !parser->nr_subpositions)
		return fail(err, "positions must be some of instr, bb and line, in that order");
	return true;
}

/* Formats the part's sums as in a totals: line, without trailing zeros. */
static char *format_sums(const struct callgrind_parser *parser)
{
	GString *text = g_string_new(NULL);
	u32 nr = parser->columns.nr;

	while (nr > 1 && !parser->columns.at[nr - 1].sum)
		nr--;
	for (u32 i = 0; i < nr; i++)
		g_string_append_printf(text, "%s%" PRIu64, i ? " " : "", parser->columns.at[i].sum);
	return g_string_free(text, FALSE);
}

static void check_totals(struct callgrind_parser *parser, const char *text)
{
	parser->has_totals = true;
	vec__for_each(event, &parser->columns) {
		u64 total = 0;

		if (*text && !(text = parse_number(skip_blanks(text), &total)))
			return;
		if (total != event->sum && !parser->warned_totals) {
			parser->warned_totals = true;
			diag__warn(parser->diag,
				   "%s: line %" PRIu64 " gives a total of %" PRIu64
				   ", but the costs add up to %" PRIu64,
				   parser->source_name, parser->lines->number, total, event->sum);
		}
	}
}

static void add_part_property(struct callgrind_parser *parser, const char *suffix,
			      const char *value)
{
	g_autofree char *key = g_strconcat(parser->context.label, suffix, NULL);

	profile__add_property(parser->profile, key, value);
}

void callgrind_parser__end_part(struct callgrind_parser *parser)
{
	callgrind_parser__finish_jump(parser);
	if (!parser->in_body)
		return;

	g_autofree char *sums = format_sums(parser);

	add_part_property(parser, "", parser->part_header->str);
	add_part_property(parser, " totals", sums);
	if (parser->summary)
		add_part_property(parser, " summary", parser->summary);
	vec__for_each(event, &parser->columns)
		event->sum = 0;
	g_string_truncate(parser->part_header, 0);
	parser->summary = NULL;
	parser->in_body = false;
}

bool callgrind_parser__begin_body(struct callgrind_parser *parser, GError **err)
{
	char label[32];

	if (!parser->columns.nr)
		return fail(err, "no events: line comes before this one");
	if (parser->nr_parts == CALLGRIND_MAX_PARTS)
		return fail(err, "more than %d parts", CALLGRIND_MAX_PARTS);
	g_snprintf(label, sizeof(label), "part %u", ++parser->nr_parts);
	parser->context.label = profile__string(parser->profile, label);
	parser->context_id = profile__add_context(parser->profile, &parser->context);
	parser->function_row = NO_ID;
	parser->position = (struct callgrind_position){};
	parser->in_body = true;
	parser->has_totals = false;
	return true;
}

static void set_command(struct callgrind_parser *parser, const char *command)
{
	g_autofree char *program = g_strndup(command, strcspn(command, BLANKS));

	parser->context.comm = profile__string(parser->profile, text__base_name(program));
	if (!profile__property(parser->profile, "cmdline"))
		profile__add_property(parser->profile, "cmdline", command);
}

static void set_creator(struct callgrind_parser *parser, const char *creator)
{
	parser->expects_totals =
		g_str_has_prefix(creator, "callgrind-") || g_str_has_prefix(creator, "perf-sf");
	if (!profile__property(parser->profile, "creator"))
		profile__add_property(parser->profile, "creator", creator);
}

static s32 parse_id(const char *text)
{
	u64 id;

	return parse_number(text, &id) && id <= INT32_MAX ? (s32)id : CONTEXT_UNKNOWN;
}

/* Any other line describes the run, and is kept for the writer. */
static bool describe_part(struct callgrind_parser *parser, const char *key, const char *value,
			  GError **err)
{
	if (!strcmp(key, "cmd"))
		set_command(parser, value);
	else if (!strcmp(key, "pid"))
		parser->context.pid = parse_id(value);
	else if (!strcmp(key, "thread"))
		parser->context.tid = parse_id(value);
	/* Cachegrind writes no creator: line, but its first line describes a cache. */
	else if (parser->lines->number == 1 && g_str_has_prefix(value, "I1 cache"))
		parser->expects_totals = true;
	g_string_append_printf(parser->part_header, "%s: %s\n", key, value);
	return parser->part_header->len <= CALLGRIND_MAX_HEADER_SIZE ||
	       fail(err, "the header is longer than %d bytes", CALLGRIND_MAX_HEADER_SIZE);
}

bool callgrind_parser__header_line(struct callgrind_parser *parser, char *line, GError **err)
{
	char *colon = strchr(line, ':');
	char *value = colon + 1 + strspn(colon + 1, BLANKS);

	*colon = '\0';
	if (!strcmp(line, "summary")) {
		parser->summary = profile__string(parser->profile, value);
		parser->has_totals = parser->in_body;
		return true;
	}
	if (!strcmp(line, "totals")) {
		if (!parser->in_body && !callgrind_parser__begin_body(parser, err))
			return false;
		check_totals(parser, value);
		return true;
	}
	if (!strcmp(line, "event"))
		return event_line(parser, value, err);
	callgrind_parser__end_part(parser);
	parser->has_totals = false;
	if (!strcmp(line, "events"))
		return events_line(parser, value, err);
	if (!strcmp(line, "positions"))
		return positions_line(parser, value, err);
	if (!strcmp(line, "version"))
		return parse_id(value) <= 1 || fail(err, "only version 1 of the format is known");
	if (strcmp(line, "creator"))
		return describe_part(parser, line, value, err);
	set_creator(parser, value);
	return true;
}

struct event_formula {
	struct formula_term {
		u64 factor;
		u32 metric;
	} terms[CALLGRIND_MAX_FORMULA_TERMS];
	u32 nr;
};

/* Parses terms of the form [FACTOR [*]] NAME, joined by +. Fails if a name is not known yet. */
static bool parse_formula(const struct callgrind_parser *parser, const char *text,
			  struct event_formula *formula)
{
	for (formula->nr = 0; formula->nr < ARRAY_SIZE(formula->terms); text++) {
		struct formula_term *term = &formula->terms[formula->nr++];
		const char *name = parse_number(text = skip_blanks(text), &term->factor);
		size_t length;

		if (!name)
			term->factor = 1;
		name = name ? name + strspn(name, BLANKS "*") : text;
		length = strcspn(name, BLANKS "+");
		term->metric =
			find_metric(parser, profile__string_n(parser->profile, name, length));
		text = skip_blanks(name + length);
		if (term->metric == NO_ID || *text != '+')
			return term->metric != NO_ID && !*text;
	}
	return false;
}

static bool add_term(struct profile *profile, u32 derived, const struct formula_term *term)
{
	const struct metric *base = &profile->metrics.at[term->metric];
	u64 value;

	if (__builtin_mul_overflow(base->total_value, term->factor, &value) ||
	    value > ~profile->metrics.at[derived].total_value)
		return false;
	for (u32 row = 0; row < base->values.nr; row++)
		profile__add_cost(
			profile, derived, row,
			(struct cost){ column__get(&base->values, row) * term->factor, 0 });
	for (u32 edge = 0; edge < base->edge_values.nr; edge++) {
		if (__builtin_mul_overflow(column__get(&base->edge_values, edge), term->factor,
					   &value))
			return false;
		if (value)
			profile__add_edge_cost(profile, derived, edge, value);
	}
	return true;
}

static bool derive(struct callgrind_parser *parser, const struct event_definition *event,
		   GError **err)
{
	struct event_formula formula;
	u32 metric;

	if (!event->formula || find_metric(parser, event->name) != NO_ID ||
	    !parse_formula(parser, event->formula, &formula))
		return true;
	metric = add_metric(parser, event->name, event->formula, err);
	if (metric == NO_ID)
		return false;
	for (u32 i = 0; i < formula.nr; i++)
		if (!add_term(parser->profile, metric, &formula.terms[i]))
			return fail(err, "a derived event does not fit in 64 bits");
	return true;
}

bool callgrind_parser__derive_events(struct callgrind_parser *parser, GError **err)
{
	struct profile *profile = parser->profile;

	/* A formula may use one that is defined after it. */
	for (u32 pass = 0, known = 0; pass < CALLGRIND_MAX_FORMULA_DEPTH; pass++) {
		if (known == profile->metrics.nr)
			break;
		known = profile->metrics.nr;
		vec__for_each(event, &parser->definitions)
			if (!derive(parser, event, err))
				return false;
	}
	vec__for_each(event, &parser->definitions) {
		u32 metric = find_metric(parser, event->name);
		g_autofree char *name = text__printable(event->name);

		if (metric != NO_ID && event->description)
			profile->metrics.at[metric].description = event->description;
		if (metric == NO_ID && event->formula)
			diag__warn(parser->diag,
				   "%s: the event %s is left out: it is no sum of known events",
				   parser->source_name, name);
	}
	return true;
}
