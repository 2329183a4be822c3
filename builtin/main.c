// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "builtin/builtin.h"
#include "util/base/file.h"

extern const struct command *const __start_commands[];
extern const struct command *const __stop_commands[];

static const struct command *find_command(const char *name)
{
	for (const struct command *const *entry = __start_commands; entry < __stop_commands;
	     entry++)
		if (!strcmp((*entry)->name, name))
			return *entry;
	command__usage_error("'%s' is not a command; see perf-sf --help", name);
}

static int run_command(const struct command *command, int argc, char **argv)
{
	g_autofree char *title = g_strconcat("perf-sf ", command->name, NULL);

	argv[0] = title;
	return command->run(argc, argv);
}

static int help(int argc, char **argv)
{
	if (argc > 1 && strcmp(argv[1], "--help"))
		return run_command(find_command(argv[1]), 2, (char *[]){ NULL, "--help", NULL });

	printf("Usage: perf-sf COMMAND [OPTION...]\n\n");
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

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : NULL;

	if (!name) {
		help(0, NULL);
		return EXIT_USAGE;
	}
	if (!strcmp(name, "--help") || !strcmp(name, "-h"))
		name = "help";
	else if (!strcmp(name, "--version") || !strcmp(name, "-v"))
		name = "version";
	file__survive_shrinking();
	return check_output(run_command(find_command(name), argc - 1, argv + 1));
}
