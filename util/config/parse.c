// SPDX-License-Identifier: GPL-2.0-only
/* The syntax is that of git's configuration, as in perf. */
#include "util/config/config.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define END (-1)

struct config_parser {
	struct bytes text;
	size_t at;
	u32 line;
	/* It ends with its dot. */
	GString *section;
	/* What was expected where parsing stopped. */
	const char *expected;
};

/* A carriage return before a newline is part of the newline. */
static int peek(const struct config_parser *parser)
{
	const u8 *at = parser->text.data + parser->at;
	size_t left = parser->text.size - parser->at;

	return !left ? END : left > 1 && at[0] == '\r' && at[1] == '\n' ? '\n' : at[0];
}

static int take(struct config_parser *parser)
{
	int c = peek(parser);

	if (c != END)
		parser->at += 1 + (c != parser->text.data[parser->at]);
	parser->line += c == '\n';
	return c;
}

static bool is_line_end(int c)
{
	return c == '\n' || c == END;
}

static bool is_comment(int c)
{
	return c == '#' || c == ';';
}

static bool is_blank(int c)
{
	return !is_line_end(c) && g_ascii_isspace(c);
}

static void skip_blanks(struct config_parser *parser)
{
	while (is_blank(peek(parser)))
		take(parser);
}

static bool expect(struct config_parser *parser, const char *what)
{
	parser->expected = what;
	return false;
}

static bool take_name(struct config_parser *parser, GString *name, const char *punctuation)
{
	size_t start = parser->at;

	for (int c; (c = peek(parser)) > 0 && (g_ascii_isalnum(c) || strchr(punctuation, c));)
		g_string_append_c(name, g_ascii_tolower((char)take(parser)));
	return parser->at > start;
}

static bool parse_subsection(struct config_parser *parser)
{
	take(parser);
	g_string_append_c(parser->section, '.');
	while (peek(parser) != '"') {
		if (peek(parser) == '\\')
			take(parser);
		if (!peek(parser) || is_line_end(peek(parser)))
			return expect(parser, "a closing quote");
		g_string_append_c(parser->section, (char)take(parser));
	}
	return take(parser);
}

static bool parse_section(struct config_parser *parser)
{
	take(parser);
	skip_blanks(parser);
	if (!take_name(parser, g_string_truncate(parser->section, 0), "-_."))
		return expect(parser, "the name of a section");
	skip_blanks(parser);
	if (peek(parser) == '"' && !parse_subsection(parser))
		return false;
	g_string_append_c(parser->section, '.');
	return peek(parser) == ']' ? take(parser) : expect(parser, "']'");
}

static bool parse_escape(struct config_parser *parser, GString *value)
{
	static const char letters[] = "tbn\\\"", meanings[] = "\t\b\n\\\"";
	int c = take(parser);
	const char *letter = c > 0 ? strchr(letters, c) : NULL;

	if (letter)
		g_string_append_c(value, meanings[letter - letters]);
	return letter || is_line_end(c) || expect(parser, "one of t, b, n, \\ and \" after \\");
}

/* Outside quotes, a run of blanks is one space, and none at either end. */
static bool parse_value(struct config_parser *parser, GString *value, size_t *end)
{
	bool quoted = false, spaced = false;

	for (int c; !is_line_end(c = peek(parser)) && (quoted || !is_comment(c));) {
		take(parser);
		if (!quoted && is_blank(c)) {
			spaced = value->len;
			continue;
		}
		if (spaced)
			g_string_append_c(value, ' ');
		spaced = false;
		if (!c)
			return expect(parser, "text, and not a zero byte");
		if (c == '"')
			quoted = !quoted;
		else if (c != '\\')
			g_string_append_c(value, (char)c);
		else if (!parse_escape(parser, value))
			return false;
		*end = parser->at;
	}
	return !quoted || expect(parser, "a closing quote");
}

static bool parse_entry(struct config_parser *parser, struct config *config, const char *name)
{
	g_autoptr(GString) key = g_string_new(parser->section->str);
	g_autoptr(GString) value = g_string_new(NULL);
	struct config_entry entry = { .start = parser->at };
	u32 line = parser->line;

	if (!key->len || !g_ascii_isalpha(peek(parser)))
		return expect(parser, key->len ? "a name" : "a [section], in UTF-8");
	take_name(parser, key, "-_");
	entry.end = parser->at;
	skip_blanks(parser);
	if (peek(parser) == '=') {
		entry.end = ++parser->at;
		if (!parse_value(parser, value, &entry.end))
			return false;
	} else if (is_line_end(peek(parser)) || is_comment(peek(parser))) {
		g_string_assign(value, "true");
	} else {
		return expect(parser, "'='");
	}
	if (!vec__reserve(&config->entries, config->entries.nr + 1))
		return expect(parser, "fewer settings: out of memory");
	entry.key = g_strdup(key->str);
	entry.value = g_strdup(value->str);
	entry.place = g_strdup_printf("%s:%u", name, line);
	config->entries.at[config->entries.nr++] = entry;
	return true;
}

bool config__parse(struct config *config, const char *name, struct bytes text, GError **err)
{
	g_autoptr(GString) section = g_string_new(NULL);
	struct config_parser parser = { text, .line = 1, .section = section };
	size_t mark = strlen(BYTE_ORDER_MARK);

	if (text.size >= mark && !memcmp(text.data, BYTE_ORDER_MARK, mark))
		parser.at = mark;
	for (int c; (c = peek(&parser)) != END;) {
		if (is_comment(c))
			while (!is_line_end(peek(&parser)))
				take(&parser);
		else if (g_ascii_isspace(c))
			take(&parser);
		else if (!(c == '[' ? parse_section(&parser) : parse_entry(&parser, config, name)))
			return fail(err, "%s:%u: expected %s", name, parser.line, parser.expected);
	}
	return true;
}
