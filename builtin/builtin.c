// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/builtin.h"

#include <stdlib.h>

#include "util/base/text.h"

static void print_error(const char *message)
{
	g_autofree char *line = text__printable(message);

	fflush(stdout);
	fprintf(stderr, "perf-sf: %s\n", line);
}

int command__fail(const GError *err)
{
	print_error(err->message);
	return EXIT_FAILURE;
}

void command__usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_error(g_strdup_vprintf(format, args));
	va_end(args);
	_Exit(EXIT_USAGE);
}

u64 command__number(const char *option, const char *text, u64 min, u64 max)
{
	u64 number;

	if (!g_ascii_string_to_unsigned(text, 10, min, max, &number, NULL))
		command__usage_error("%s takes a whole number from %" PRIu64 " to %" PRIu64
				     ", not '%s'",
				     option, min, max, text);
	return number;
}

double command__percent(const char *option, const char *text)
{
	char *end;
	double percent = g_ascii_strtod(text, &end);

	if (end == text || end[*end == '%'] || !(percent >= 0 && percent <= 100))
		command__usage_error("%s takes a percentage from 0 to 100, not '%s'", option, text);
	return percent;
}

/* getopt reports a bad option in one line. Without an error stream, argp does not add a second. */
static error_t parse_quietly(int key, char *arg, struct argp_state *state)
{
	if (key != ARGP_KEY_INIT)
		return ARGP_ERR_UNKNOWN;
	state->err_stream = NULL;
	state->child_inputs[0] = state->input;
	return 0;
}

void command__parse(const struct argp *argp, int argc, char **argv, void *input)
{
	const struct argp_child children[] = { { argp }, {} };
	const struct argp wrapper = { .parser = parse_quietly, .children = children };
	int unparsed = argc;

	if (argp_parse(&wrapper, argc, argv, ARGP_IN_ORDER, &unparsed, input))
		_Exit(EXIT_USAGE);
	if (unparsed < argc)
		command__usage_error("unexpected argument '%s'", argv[unparsed]);
}
