// SPDX-License-Identifier: GPL-2.0-only
/*
 * Imports callgrind and cachegrind files. Positions are kept only if lines or jumps are asked for.
 *
 * The Nth part has the context label "part N". The properties "part N", "part N summary" and "part
 * N totals" keep its header lines, its summary and its sums, so that they can be exported.
 */
#include "util/import/callgrind-parser.h"

#define BOM "\xef\xbb\xbf"
/* Xdebug puts this between the runs that it appends to one file. */
#define NEW_RUN "==== NEW PROFILING FILE"

static bool starts_file(const char *line)
{
	static const char *const starts[] = {
		"# callgrind format",
		"version:",
		"creator:",
		"pid:",
		"cmd:",
		"part:",
		"thread:",
		"positions:",
		"desc:",
		"event:",
		"events:",
		"summary:",
		NEW_RUN,
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (g_str_has_prefix(line, starts[i]))
			return true;
	return false;
}

static bool is_callgrind_text(struct bytes head)
{
	g_autofree char *text =
		g_strndup((const char *)head.data, MIN(head.size, SOURCE_HEAD_SIZE));
	const char *line = text + (g_str_has_prefix(text, BOM) ? strlen(BOM) : 0);

	for (;; line += strcspn(line, "\n")) {
		line += strspn(line, " \t\r\n");
		if (starts_file(line))
			return true;
		if (*line != '#')
			return false;
	}
}

static bool recognise(struct bytes head)
{
	return is_gzip(head) || is_callgrind_text(head);
}

bool callgrind_parser__check_size(const struct callgrind_parser *parser, GError **err)
{
	const struct profile *profile = parser->profile;
	u64 costs = ((u64)profile->rows.nr + profile->edges.nr) * profile->metrics.nr;

	if (costs >
	    CALLGRIND_COST_ALLOWANCE + parser->lines->text_size * CALLGRIND_MAX_COSTS_PER_BYTE)
		return fail(err, "too many events and positions for a file of this size");
	return profile__check(profile, err);
}

static bool is_header_line(const char *line)
{
	const char *end = line;

	while (g_ascii_isalpha(*end))
		end++;
	return end > line && *end == ':';
}

static bool parse_line(struct callgrind_parser *parser, char *line, GError **err)
{
	if (unlikely(*line == *BOM) && g_str_has_prefix(line, BOM))
		line += strlen(BOM);
	line += skip_blanks(line) - line;
	if (!*line || *line == '#' || (*line == '=' && g_str_has_prefix(line, NEW_RUN)))
		return true;
	if (unlikely(is_header_line(line))) {
		if (parser->pending == PENDING_CALL)
			return fail(err, "a cost line must follow calls=");
		return callgrind_parser__header_line(parser, line, err);
	}
	if (unlikely(!parser->in_body) && !callgrind_parser__begin_body(parser, err))
		return false;
	parser->has_totals = false;
	return callgrind_parser__body_line(parser, line, err) &&
	       (parser->lines->number % 256 || callgrind_parser__check_size(parser, err));
}

/* A last line with no line end may have lost digits. Returns whether the file may be cut. */
static bool parse_unterminated_line(struct callgrind_parser *parser, char *line)
{
	bool closing = g_str_has_prefix(line, "totals:") || g_str_has_prefix(line, "summary:");

	if (!closing && (parser->expects_totals || parser->lines->cut))
		return true;
	return !parse_line(parser, line, NULL) || !closing;
}

static bool parse_lines(struct callgrind_parser *parser, GError **err)
{
	struct line_reader *lines = parser->lines;
	bool doubtful = false;
	char *line;

	do {
		if (!line_reader__next(lines, &line, err))
			return false;
		if (line && lines->unterminated) {
			if (strchr(line, '\r'))
				return fail(err, "line %" PRIu64 ": a CR with no LF is no line end",
					    lines->number);
			doubtful = *line && parse_unterminated_line(parser, line);
		} else if (line && !parse_line(parser, line, err)) {
			g_prefix_error(err, "line %" PRIu64 ": ", lines->number);
			return false;
		}
	} while (line);
	if (!parser->profile->metrics.nr)
		return fail(err, "the file ends before its events: line");
	if (lines->cut || parser->pending == PENDING_CALL ||
	    (parser->expects_totals && !parser->has_totals)) {
		diag__warn(parser->diag, "%s is cut short at line %" PRIu64 "; costs are missing",
			   parser->source_name, lines->number);
		profile__add_property(parser->profile, PROPERTY_CUT_SHORT, "cut short");
	} else if (doubtful) {
		diag__warn(parser->diag, "%s may be cut short: line %" PRIu64 " has no line end",
			   parser->source_name, lines->number);
	}
	return true;
}

static bool parse(struct callgrind_parser *parser, GError **err)
{
	if (!is_callgrind_text(line_reader__head(parser->lines)))
		return fail(err, "it is compressed, and holds no callgrind data");
	if (!parse_lines(parser, err))
		return false;
	callgrind_parser__end_part(parser);
	if (!callgrind_parser__place_calls(parser))
		return fail_memory(err);
	return callgrind_parser__derive_events(parser, err) &&
	       callgrind_parser__check_size(parser, err) &&
	       callgrind_parser__replace_placeholders(parser, err);
}

static void callgrind_parser__release(struct callgrind_parser *parser)
{
	for (u32 kind = 0; kind < NR_NAME_KINDS; kind++)
		intern__release(&parser->names[kind]);
	intern__release(&parser->metric_names);
	intern__release(&parser->definitions);
	vec__release(&parser->columns);
	vec__release(&parser->unplaced_calls);
	vec__release(&parser->unplaced_costs);
	g_string_free(parser->part_header, TRUE);
}

static bool load(struct profile *profile, struct source *source,
		 const struct import_options *options, GError **err)
{
	struct diag *diag = options->read->diag;
	AUTO(line_reader) *lines = line_reader__new(source, diag, err);
	struct callgrind_parser parser = {
		.profile = profile,
		.options = options,
		.source_name = source->name,
		.diag = diag,
		.lines = lines,
		.subpositions = { POSITION_LINE },
		.nr_subpositions = 1,
		.context = { .pid = CONTEXT_UNKNOWN,
			     .tid = CONTEXT_UNKNOWN,
			     .cpu = CONTEXT_UNKNOWN },
		.part_header = g_string_new(NULL),
		.dso = NO_ID,
		.function = NO_ID,
		.last_callee = NO_ID,
	};
	bool ok = lines && parse(&parser, err);

	callgrind_parser__release(&parser);
	if (!ok)
		g_prefix_error(err, "%s: ", source->name);
	return ok;
}

const struct importer callgrind_importer = { recognise, load };
