/* SPDX-License-Identifier: GPL-2.0-only */
/* Subcommands use these to register themselves, to parse options and to report failure. */
#ifndef PERFSF_BUILTIN_BUILTIN_H
#define PERFSF_BUILTIN_BUILTIN_H

#include <argp.h>

#include "util/base/error.h"

#define EXIT_USAGE 2

struct command {
	const char *name;
	const char *summary;
	/* argv[0] is "perf-sf NAME". Returns the exit status. */
	int (*run)(int argc, char **argv);
};

/* The linker gathers the commands into one table. */
#define DEFINE_COMMAND(function, command_name, command_summary)                                    \
	static const struct command function##_command = { command_name, command_summary,          \
							   function };                             \
	static const struct command *const function##_entry                                        \
		__attribute__((used, retain, section("commands"))) = &function##_command

/* Runs the command that the first of @words names. The list ends with NULL, and is changed. */
int command__run(char **words);

/*
 * Parses options in order, and exits after --help or with one line for a bad option. An option
 * must be spelled in full or be an unambiguous prefix, as in perf. The options that the user's
 * settings give are parsed first, each on its own.
 */
void command__parse(const struct argp *argp, int argc, char **argv, void *input);
/* Tells a parser whether its option comes from the settings. */
bool command__parses_setting(void);
/* A parser of options must use this, because stderr then catches what getopt says. */
FILE *command__stderr(void);
/* Returns the word that named the option which a parser was just given with @arg. */
const char *command__option_word(const struct argp_state *state, const char *arg);

/* An option without a value, and what it turns on. A table of these ends with a NULL setting. */
struct option_switch {
	int key;
	bool *setting;
};

/* Returns NULL if @key is not in the table. */
bool *command__switch_for(const struct option_switch *switches, int key);

/* Prints one line and exits with EXIT_USAGE. */
void command__usage_error(const char *format, ...) __printf(1, 2) G_GNUC_NORETURN;
/* Parses the value of @option as a number from @min to @max, or exits with a usage error. */
u64 command__number(const char *option, const char *text, u64 min, u64 max);
/* Does the same for a percentage from 0 to 100. */
double command__percent(const char *option, const char *text);
/* Returns @text, the value of --prefix-map, or exits if it is not OLD=NEW. */
char *command__prefix_map(char *text);

/* Prints @err as one line, and returns EXIT_FAILURE. */
int command__fail(const GError *err);

#endif
