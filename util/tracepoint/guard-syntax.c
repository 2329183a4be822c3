// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks syntax, and builds nothing. Each function consumes one construct, and returns whether it
 * was there.
 */
#include <string.h>

#include "util/tracepoint/guard.h"

#define MAX_TOKEN_LENGTH 4000

struct format_scanner {
	const struct tracepoint *tracepoint;
	const char *at;
	unsigned int tokens, depth, operators;
	/* The scanner is in the key of a label, which the library evaluates while parsing. */
	bool in_key;
	/* After a colon, and in a function's arguments, the library cannot take an index. */
	bool no_index;
};

static bool advance(struct format_scanner *scan, size_t length)
{
	scan->at += length;
	scan->at += strspn(scan->at, " \t");
	return length && length <= MAX_TOKEN_LENGTH && ++scan->tokens <= MAX_FORMAT_TOKENS;
}

static size_t word_length(const char *text)
{
	return strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
}

/* Like the library, take the longest operator, so that "<<=" is one token. */
static size_t token_length(const char *text)
{
	if (word_length(text) || !*text)
		return word_length(text);
	if (g_str_has_prefix(text, "->"))
		return 2;
	if (strchr("-+|&<>", *text) && text[1] == *text)
		return 2 + (strchr("<>", *text) && text[2] == '=');
	return 1 + (strchr("-+|&<>!=", *text) && text[1] == '=');
}

static bool sees(const struct format_scanner *scan, const char *token)
{
	return g_str_has_prefix(scan->at, token) && token_length(scan->at) == strlen(token);
}

static bool take(struct format_scanner *scan, const char *token)
{
	return sees(scan, token) && advance(scan, strlen(token));
}

static bool take_any(struct format_scanner *scan, const char *const *tokens)
{
	for (; *tokens; tokens++)
		if (take(scan, *tokens))
			return true;
	return false;
}
#define TAKE_ANY(scan, ...) take_any(scan, (const char *const[]){ __VA_ARGS__, NULL })

static bool quoted(struct format_scanner *scan, char quote)
{
	const char *end = scan->at + 1;

	if (*scan->at != quote)
		return false;
	for (; *end != quote; end++) {
		end += *end == '\\';
		if (!g_ascii_isprint(*end) && *end != '\t' && *end != '\n')
			return false;
	}
	return advance(scan, end + 1 - scan->at);
}

static bool string(struct format_scanner *scan)
{
	do {
		if (!quoted(scan, '"'))
			return false;
	} while (*scan->at == '"');
	return true;
}

/* Accepts a number, an enumerator or a word of a type, but no macro that the library expands. */
static bool word(struct format_scanner *scan)
{
	size_t length = word_length(scan->at);

	return length && !sees(scan, "REC") && !g_strstr_len(scan->at, length, "_PR_FMT") &&
	       advance(scan, length);
}

static const struct trace_field *field(struct format_scanner *scan)
{
	g_autofree char *name = g_strndup(scan->at, word_length(scan->at));
	const struct trace_field *found = tracepoint__field(scan->tracepoint, name);

	return !scan->in_key && word(scan) ? found : NULL;
}

static bool expression(struct format_scanner *scan);
static bool operand(struct format_scanner *scan);

static bool argument(struct format_scanner *scan)
{
	scan->no_index = true;
	return operand(scan);
}

/* A list of labels may end with a null one. */
static bool label_text(struct format_scanner *scan)
{
	static const char null[] = "((void *)0)";

	if (g_str_has_prefix(scan->at, null))
		return advance(scan, strlen(null));
	return *scan->at == '"' ? string(scan) : word(scan);
}

static bool label(struct format_scanner *scan)
{
	bool good;

	scan->in_key = true;
	scan->operators = 0;
	good = take(scan, "{") && expression(scan) && take(scan, ",") && label_text(scan) &&
	       take(scan, "}");
	scan->in_key = false;
	return good;
}

static bool labels(struct format_scanner *scan)
{
	unsigned int operators = scan->operators;

	do {
		if (!take(scan, ",") || !label(scan))
			return false;
	} while (sees(scan, ","));
	scan->operators = operators;
	return true;
}

static bool type_name(struct format_scanner *scan)
{
	if (!word(scan))
		return false;
	while (word(scan))
		;
	take(scan, "*");
	return true;
}

static bool call(struct format_scanner *scan)
{
	const struct trace_field *array;

	if (TAKE_ANY(scan, "__get_str", "__get_rel_str", "__get_bitmask", "__get_rel_bitmask",
		     "__get_cpumask", "__get_rel_cpumask", "__get_dynamic_array",
		     "__get_rel_dynamic_array"))
		return take(scan, "(") && (array = field(scan)) && array->is_dynamic;
	/* The library crashes on the length of a relative array. */
	if (take(scan, "__get_dynamic_array_len"))
		return take(scan, "(") && (array = field(scan)) && array->is_dynamic &&
		       !array->is_relative;
	if (take(scan, "__print_flags"))
		return take(scan, "(") && expression(scan) && take(scan, ",") && string(scan) &&
		       labels(scan);
	if (take(scan, "__print_symbolic"))
		return take(scan, "(") && expression(scan) && labels(scan);
	if (TAKE_ANY(scan, "__print_hex", "__print_hex_str"))
		return take(scan, "(") && argument(scan) && take(scan, ",") && argument(scan);
	if (take(scan, "__print_array"))
		return take(scan, "(") && argument(scan) && take(scan, ",") && argument(scan) &&
		       take(scan, ",") && argument(scan);
	return take(scan, "__builtin_expect") && take(scan, "(") && argument(scan) &&
	       take(scan, ",") && word(scan);
}

/* Accepts what follows an opening parenthesis: a cast with its operand, or an expression. */
static bool parenthesis(struct format_scanner *scan)
{
	struct format_scanner cast = *scan;

	if (type_name(&cast) && take(&cast, ")") &&
	    (word_length(cast.at) || *cast.at == '(' || !g_ascii_isdigit(*scan->at))) {
		*scan = cast;
		return !word_length(scan->at) && *scan->at != '(' ? true : operand(scan);
	}
	return expression(scan) && take(scan, ")");
}

static bool primary(struct format_scanner *scan)
{
	const char *after = scan->at + word_length(scan->at);

	if (take(scan, "REC"))
		return take(scan, "->") && field(scan) &&
		       (!take(scan, "[") || (!scan->no_index && word(scan) && take(scan, "]")));
	if (take(scan, "("))
		return parenthesis(scan);
	if (TAKE_ANY(scan, "~", "-", "+") || (!scan->in_key && take(scan, "!")))
		return operand(scan);
	if (*scan->at == '"')
		return string(scan);
	if (*scan->at == '\'')
		return quoted(scan, '\'');
	if (after[strspn(after, " \t")] == '(')
		return !scan->in_key && call(scan) && take(scan, ")");
	return word(scan);
}

static bool operand(struct format_scanner *scan)
{
	bool good = ++scan->depth <= MAX_FORMAT_DEPTH &&
		    ++scan->operators <= MAX_FORMAT_OPERATORS && primary(scan);

	scan->depth--;
	return good;
}

/* The library divides constants while parsing, and reads a / b * c as a / (b * c). */
static bool sees_divisor(const struct format_scanner *scan)
{
	struct format_scanner after = *scan;
	u64 value = g_ascii_strtoull(scan->at, NULL, 0);

	return value && value <= INT32_MAX && word(&after) && !TAKE_ANY(&after, "*", "/", "%", "(");
}

static bool binary_operator(struct format_scanner *scan)
{
	if (scan->in_key)
		return TAKE_ANY(scan, "|", "&", "<<", ">>", "+", "-");
	if (TAKE_ANY(scan, "/", "%"))
		return sees_divisor(scan);
	return TAKE_ANY(scan, "|", "&", "<<", ">>", "+", "-", "||", "&&", "==", "!=", "<", ">",
			"<=", ">=", "*");
}

static bool expression(struct format_scanner *scan)
{
	unsigned int open_conditions = 0;

	scan->no_index = false;
	while (operand(scan)) {
		scan->no_index = open_conditions && sees(scan, ":");
		if (!scan->in_key && take(scan, "?"))
			open_conditions++;
		else if (open_conditions && take(scan, ":"))
			open_conditions--;
		else if (!binary_operator(scan))
			return !open_conditions;
	}
	return false;
}

bool guard__syntax(const struct tracepoint *tracepoint, const char *text)
{
	struct format_scanner scan = { .tracepoint = tracepoint, .at = text };

	if (!string(&scan))
		return false;
	while (take(&scan, ",")) {
		scan.operators = 0;
		if (!expression(&scan))
			return false;
	}
	return !*scan.at && scan.tokens <= MAX_FORMAT_TOKENS;
}
