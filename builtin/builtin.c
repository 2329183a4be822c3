// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/builtin.h"

#include <errno.h>
#include <stdlib.h>

#include "builtin/settings.h"
#include "util/base/text.h"

/* The setting whose option is being parsed, so that an error can name it. */
static const struct config_entry *current_setting;

static FILE *real_stderr;

FILE *command__stderr(void)
{
	return real_stderr ?: stderr;
}

static void print_error(const char *message)
{
	g_autofree char *line = text__printable(message);

	fflush(stdout);
	fprintf(command__stderr(), "perf-sf: %s\n", line);
}

/* A user who named no file may not know what the default ones are. */
static const char *advice_for_default_input(const GError *err)
{
	if (!g_error_matches(err, SYSTEM_ERROR, ENOENT))
		return NULL;
	if (g_str_has_prefix(err->message, "perf.data: "))
		return "make a recording with perf-sf record, or name one with -i";
	if (g_str_has_prefix(err->message, "perf.data.old: "))
		return "record a second time, or name two profiles";
	return NULL;
}

int command__fail(const GError *err)
{
	g_autofree char *message =
		g_strjoin("; ", err->message, advice_for_default_input(err), NULL);

	print_error(message);
	return EXIT_FAILURE;
}

void command__usage_error(const char *format, ...)
{
	va_list args;
	char *message;

	va_start(args, format);
	message = g_strdup_vprintf(format, args);
	va_end(args);
	if (current_setting)
		message = g_strdup_printf("%s: %s: %s", current_setting->place,
					  current_setting->key, message);
	print_error(message);
	_Exit(EXIT_USAGE);
}

u64 command__number(const char *option, const char *text, u64 min, u64 max)
{
	u64 number;

	/* A script may pass '-F 99' as one word, and perf takes -z=3. */
	if (!g_ascii_string_to_unsigned(text + strspn(text, " ="), 10, min, max, &number, NULL))
		command__usage_error("%s takes a whole number from %" PRIu64 " to %" PRIu64
				     ", not '%s'",
				     option, min, max, text);
	return number;
}

char *command__prefix_map(char *text)
{
	if (!strchr(text, '='))
		command__usage_error("--prefix-map: '%s' is not OLD=NEW", text);
	return text;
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
	if (key == 'h')
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
	if (key != ARGP_KEY_INIT)
		return ARGP_ERR_UNKNOWN;
	state->err_stream = NULL;
	state->child_inputs[0] = state->input;
	return 0;
}

static void parse_words(const struct argp *argp, int argc, char **argv, void *input)
{
	const struct argp_child children[] = { { argp }, {} };
	static const struct argp_option help[] = { { NULL, 'h', .flags = OPTION_HIDDEN }, {} };
	const struct argp wrapper = { help, .parser = parse_quietly, .children = children };
	g_autofree char *complaint = NULL;
	int unparsed = argc, failed;
	size_t size;

	/* getopt prints its own complaint, which is caught so that advice can go on its line. */
	real_stderr = stderr;
	stderr = open_memstream(&complaint, &size) ?: real_stderr;
	failed = argp_parse(&wrapper, argc, argv, ARGP_IN_ORDER, &unparsed, input);
	if (stderr != real_stderr)
		fclose(stderr);
	stderr = real_stderr;
	if (failed && complaint)
		fprintf(stderr, "%s; --help shows what the command takes\n", g_strchomp(complaint));
	if (failed)
		_Exit(EXIT_USAGE);
	if (unparsed < argc)
		command__usage_error(
			"unexpected argument '%s'; --help shows what the command takes",
			argv[unparsed]);
}

struct settings_parser {
	const struct argp *argp;
	char *title;
	void *input;
};

static void parse_setting(const struct config_entry *entry, char *option, void *context)
{
	const struct settings_parser *parser = context;

	current_setting = entry;
	parse_words(parser->argp, 2, (char *[]){ parser->title, option, NULL }, parser->input);
	current_setting = NULL;
}

void command__parse(const struct argp *argp, int argc, char **argv, void *input)
{
	settings__apply(strchr(argv[0], ' ') + 1, parse_setting,
			&(struct settings_parser){ argp, argv[0], input });
	parse_words(argp, argc, argv, input);
}

bool command__parses_setting(void)
{
	return current_setting;
}

const char *command__option_word(const struct argp_state *state, const char *arg)
{
	int last = state->next - 1;

	return state->argv[MAX(last - (state->argv[last] == arg), 1)];
}

bool *command__switch_for(const struct option_switch *switches, int key)
{
	while (switches->setting && switches->key != key)
		switches++;
	return switches->setting;
}
