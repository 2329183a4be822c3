// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "builtin/builtin.h"
#include "builtin/stock-perf.h"
#include "util/base/file.h"

extern const struct command *const __start_commands[];
extern const struct command *const __stop_commands[];

/* Does not return for a command that only stock perf has. */
static const struct command *find_command(const char *name, char *const *arguments)
{
	for (const struct command *const *entry = __start_commands; entry < __stop_commands;
	     entry++)
		if (!strcmp((*entry)->name, name))
			return *entry;
	if (stock_perf__has_command(name))
		stock_perf__run(name, NULL, arguments);
	command__usage_error("'%s' is not a command; see perf-sf --help", name);
}

int command__run(char **words)
{
	const struct command *command = find_command(words[0], words + 1);
	g_autofree char *title = g_strconcat("perf-sf ", command->name, NULL);

	words[0] = title;
	return command->run((int)g_strv_length(words), words);
}

static int help(int argc, char **argv)
{
	if (argc > 1 && strcmp(argv[1], "--help"))
		return command__run((char *[]){ argv[1], "--help", NULL });

	printf("Usage: perf-sf [--no-pager] [--buildid-dir DIR] COMMAND [OPTION...]\n\n");
	for (const struct command *const *entry = __start_commands; entry < __stop_commands;
	     entry++)
		printf("  %-14s %s\n", (*entry)->name, (*entry)->summary);
	printf("\nperf-sf COMMAND --help lists a command's options.\n");
	return EXIT_SUCCESS;
}
DEFINE_COMMAND(help, "help", "Show this list, or the options of a command");

/* A command has failed if its output could not be written, even if it returned success. */
static int check_output(int status)
{
	g_autoptr(GError) err = NULL;

	if (status || !(fflush(stdout) || ferror(stdout)))
		return status;
	fail_errno(&err, "cannot write standard output");
	return command__fail(err);
}

/* Returns the number of words that an option before the command takes, or 0 if there is none. */
static int take_global_option(char **words)
{
	if (!strcmp(*words, "--no-pager"))
		return !setenv("PERF_PAGER", "", true);
	if (!strcmp(*words, "--buildid-dir") && words[1])
		return 2 * !setenv("PERF_BUILDID_DIR", words[1], true);
	if (g_str_has_prefix(*words, "--buildid-dir="))
		return !setenv("PERF_BUILDID_DIR", strchr(*words, '=') + 1, true);
	return 0;
}

int main(int argc, char **argv)
{
	char **words = argv + 1;
	const char *name;

	for (int taken; *words && (taken = take_global_option(words));)
		words += taken;
	name = *words;
	if (!name) {
		help(0, NULL);
		return EXIT_USAGE;
	}
	if (!strcmp(name, "--help") || !strcmp(name, "-h"))
		*words = "help";
	else if (!strcmp(name, "--version") || !strcmp(name, "-v") || !strcmp(name, "-vv"))
		*words = "version";
	file__survive_shrinking();
	return check_output(command__run(words));
}
