// SPDX-License-Identifier: GPL-2.0-only
/* Lists the values of an option for the shells' completion, from the tables that parse them. */
#include <stdlib.h>

#include "builtin/input.h"
#include "util/analyze/table/sort-keys.h"
#include "util/base/text.h"
#include "util/event/list.h"
#include "util/export/export.h"
#include "util/script/columns.h"
#include "util/script/script.h"

#define SAMPLING_COMMANDS "record stat top"

static void print_names(const char *(*name_at)(size_t index))
{
	for (size_t i = 0; name_at(i); i++)
		puts(name_at(i));
}

static void print_events(const char *input)
{
	struct event_list list = { stdout, .names_only = true };
	g_autoptr(GError) err = NULL;

	event_list__print(&list, NULL, &err);
}

/* Reading a pipe would wait, or take data that is meant for the command. */
static void print_recorded_events(const char *input)
{
	AUTO(diag) *diag = diag__new(false);
	const struct read_options read = { .diag = diag, .threads = 1 };
	const struct script_options options = { input, &read };
	g_autoptr(GError) err = NULL;
	AUTO(script) *script =
		g_file_test(input, G_FILE_TEST_IS_REGULAR) ? script__open(&options, &err) : NULL;

	if (!script)
		return;
	vec__for_each(event, &stream__recording(script__stream(script))->events) {
		g_autofree char *name = text__printable(script__event_name(script, *event));

		puts(name);
	}
}

/* Visits the entries of @folder that are numbers. */
static void print_tasks(const char *folder, void (*visit)(const char *folder, const char *id))
{
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	const char *id;

	while (entries && (id = g_dir_read_name(entries)))
		if (g_ascii_isdigit(*id))
			visit(folder, id);
}

static void print_task(const char *folder, const char *id)
{
	g_autofree char *path = g_build_filename(folder, id, "comm", NULL);
	g_autofree char *comm = NULL;
	g_autofree char *name = NULL;

	if (!g_file_get_contents(path, &comm, NULL, NULL))
		return;
	name = text__printable(g_strchomp(comm));
	printf("%s\t%s\n", id, name);
}

static void print_threads_of(const char *folder, const char *id)
{
	g_autofree char *tasks = g_build_filename(folder, id, "task", NULL);

	print_tasks(tasks, print_task);
}

static void print_processes(const char *input)
{
	print_tasks("/proc", print_task);
}

static void print_threads(const char *input)
{
	print_tasks("/proc", print_threads_of);
}

/* The first entry that fits is used. Its values come from each of the last three fields. */
static const struct completion {
	/* These are lists of words. Without commands, the entry is for all of them. */
	const char *commands, *options;
	const char *values;
	const char *(*name_at)(size_t index);
	void (*print)(const char *input);
} completions[] = {
	{ SAMPLING_COMMANDS, "-e --event", .print = print_events },
	{ NULL, "-e --event --switch-on --switch-off", .print = print_recorded_events },
	{ SAMPLING_COMMANDS, "-p --pid --tree", .print = print_processes },
	{ SAMPLING_COMMANDS, "-t --tid", .print = print_threads },
	{ "buildid-cache", "--target-ns", .print = print_processes },
	{ "report top", "-s --sort", .name_at = sort_key__name_at },
	{ "export", "--to", "perf", .name_at = exporter__name_at },
	{ "script", "-F --fields", .name_at = column__name_at },
	{ "export", "--weight", "period samples" },
	{ "record top", "--call-graph", "sframe dwarf fp lbr no" },
	{ "record top", "--unwinder", "auto bpf user" },
	{ "report", "-g --call-graph", "graph fractal flat folded none caller callee" },
	{ "annotate", "-M --disassembler-style", "att intel" },
	{ "report", "--percentage", "absolute relative" },
	{ NULL, "--frames", "mixed all script native" },
};

static bool lists(const char *words, const char *word)
{
	g_auto(GStrv) list = g_strsplit(words, " ", -1);

	return g_strv_contains((const char *const *)list, word);
}

static void print_values(const struct completion *entry, const char *input)
{
	g_autofree char *lines = g_strdup(entry->values);

	if (entry->name_at)
		print_names(entry->name_at);
	if (lines)
		puts(g_strdelimit(lines, " ", '\n'));
	if (entry->print)
		entry->print(input);
}

static const struct argp complete_argp = {
	.args_doc = "COMMAND OPTION [RECORDING]",
	.doc = "List the values that an option of a command takes, for a shell's completion.",
};

static int complete(int argc, char **argv)
{
	/* The second argument looks like an option, so only --help goes through the parser. */
	if (argc != 3 && argc != 4) {
		command__parse(&complete_argp, argc, argv, NULL);
		command__usage_error(
			"complete takes a command and one of its options, as in: complete report --sort");
	}
	for (size_t i = 0; i < ARRAY_SIZE(completions); i++) {
		const struct completion *entry = &completions[i];

		if ((!entry->commands || lists(entry->commands, argv[1])) &&
		    lists(entry->options, argv[2])) {
			print_values(entry, argv[3] ?: "perf.data");
			break;
		}
	}
	return EXIT_SUCCESS;
}
DEFINE_COMMAND(complete, "complete", "List the values of an option, for a shell");
