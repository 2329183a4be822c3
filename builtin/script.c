// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <unistd.h>

#include "builtin/input.h"
#include "builtin/stock-perf.h"
#include "util/python/loader.h"
#include "util/python/shipped.h"
#include "util/script/dump.h"
#include "util/script/event-dump.h"
#include "util/script/starter.h"
#include "util/ui/pager.h"
#include "util/ui/recording-info.h"

#define STARTER_FILE "perf-script.py"
#define RECORD(type) (UINT64_C(1) << PERF_RECORD_##type)

enum {
	OPT_NS = 0x100,
	OPT_RELTIME,
	OPT_DELTATIME,
	OPT_FULL_SOURCE_PATH,
	OPT_NAME_STRIPPED,
	OPT_STOP_BT,
	OPT_PER_EVENT_DUMP,
	OPT_HEADER,
	OPT_HEADER_ONLY,
	OPT_SWITCH_ON,
	OPT_SWITCH_OFF,
	OPT_SHOW_ON_OFF,
	OPT_HYBRID_MERGE,
	OPT_NO_HYBRID_MERGE,
	/* An index into shown_records is added to this. */
	OPT_SHOW_RECORDS = 0x200,
};

struct script_request {
	struct input *input;
	struct script_options script;
	struct print_options print;
	bool list, generate, dump, per_event_dump, header, header_only;
	/* The file that -s names. */
	char *handlers;
	/* The words after the options. Without -s, the first is the name of a shipped script. */
	char **arguments;
	/* The command line after the command's name. */
	char **words;
};

static const u64 shown_records[] = {
	RECORD(COMM) | RECORD(FORK) | RECORD(EXIT),
	RECORD(MMAP) | RECORD(MMAP2),
	RECORD(SWITCH) | RECORD(SWITCH_CPU_WIDE),
	RECORD(NAMESPACES),
	RECORD(CGROUP),
	RECORD(LOST),
	RECORD(KSYMBOL) | RECORD(BPF_EVENT),
	RECORD(TEXT_POKE),
};

static const struct argp_option options[] = {
	{ .doc = "Text:" },
	{ "fields", 'F', "[TYPE:]LIST", 0,
	  "Print these fields; +FIELD adds one, -FIELD removes one" },
	{ "hide-call-graph", 'G', NULL, 0, "Print each sample's address, and not its call chain" },
	{ "Latency", 'L', NULL, 0, "Narrow the thread's name and the CPU" },
	{ "ns", OPT_NS, NULL, 0, "Print times to the nanosecond" },
	{ "reltime", OPT_RELTIME, NULL, 0, "Count times from the first sample" },
	{ "deltatime", OPT_DELTATIME, NULL, 0, "Count times from the previous sample" },
	{ "full-source-path", OPT_FULL_SOURCE_PATH, NULL, 0,
	  "Print source files with their folder" },
	{ "name-stripped", OPT_NAME_STRIPPED, NULL, 0,
	  "Name functions that lack a symbol by their offset" },
	{ "stop-bt", OPT_STOP_BT, "LIST", 0, "End each call chain at one of these functions" },
	{ "per-event-dump", OPT_PER_EVENT_DUMP, NULL, 0, "Write each event to INPUT.EVENT.dump" },
	{ "dump-raw-trace", 'D', NULL, 0, "Print every record as it is stored" },
	{ "header", OPT_HEADER, NULL, 0, "Print the recording's header first" },
	{ "header-only", OPT_HEADER_ONLY, NULL, 0, "Print only the recording's header" },
	{ "switch-on", OPT_SWITCH_ON, "EVENT", 0, "Skip samples until one of EVENT" },
	{ "switch-off", OPT_SWITCH_OFF, "EVENT", 0, "Skip samples after one of EVENT" },
	{ "show-on-off-events", OPT_SHOW_ON_OFF, NULL, 0, "Keep the samples that switch" },
	{ "hybrid-merge", OPT_HYBRID_MERGE, NULL, 0,
	  "Call cpu_core/cycles/ and cpu_atom/cycles/ both cycles" },
	{ "no-hybrid-merge", OPT_NO_HYBRID_MERGE, NULL, 0, "Keep each PMU's name, as perf does" },
	{ .doc = "Other records:" },
	{ "show-task-events", OPT_SHOW_RECORDS, NULL, 0, "Forks, exits and new names" },
	{ "show-mmap-events", OPT_SHOW_RECORDS + 1, NULL, 0, "Mappings" },
	{ "show-switch-events", OPT_SHOW_RECORDS + 2, NULL, 0, "Context switches" },
	{ "show-namespace-events", OPT_SHOW_RECORDS + 3, NULL, 0, "Namespaces" },
	{ "show-cgroup-events", OPT_SHOW_RECORDS + 4, NULL, 0, "Control groups" },
	{ "show-lost-events", OPT_SHOW_RECORDS + 5, NULL, 0, "Lost records" },
	{ "show-bpf-events", OPT_SHOW_RECORDS + 6, NULL, 0, "BPF programs and kernel symbols" },
	{ "show-text-poke-events", OPT_SHOW_RECORDS + 7, NULL, 0, "Changes to the kernel's code" },
	{ .doc = "Python:" },
	{ "script", 's', "FILE", 0, "Give the samples to the handlers in FILE" },
	{ "gen-script", 'g', "python", 0, "Write " STARTER_FILE ", with a handler for each event" },
	{ "list", 'l', NULL, 0, "List the shipped scripts" },
	{ .doc = "Input:" },
	{},
};

static void set_time_base(struct print_options *print, enum time_base base)
{
	if (print->time_base != TIME_ABSOLUTE && print->time_base != base)
		command__usage_error("--reltime and --deltatime exclude each other");
	print->time_base = base;
}

static error_t parse_text_option(struct script_request *request, int key, char *arg)
{
	struct print_options *print = &request->print;
	GError *err = NULL;

	switch (key) {
	case 'F':
		if (!column_choice__add(&print->columns, arg, &err))
			command__usage_error("-F %s: %s", arg, err->message);
		break;
	case 'D':
		request->dump = true;
		break;
	case 'L':
		print->latency = true;
		break;
	case OPT_NS:
		print->nanoseconds = true;
		break;
	case OPT_RELTIME:
	case OPT_DELTATIME:
		set_time_base(print, key == OPT_RELTIME ? TIME_SINCE_FIRST : TIME_SINCE_PREVIOUS);
		break;
	case OPT_STOP_BT:
		g_strfreev(print->stop_at);
		print->stop_at = g_strsplit(arg, ",", -1);
		break;
	case OPT_PER_EVENT_DUMP:
		request->per_event_dump = true;
		break;
	case OPT_HEADER:
	case OPT_HEADER_ONLY:
		request->header = true;
		request->header_only |= key == OPT_HEADER_ONLY;
		break;
	case OPT_SHOW_RECORDS ... OPT_SHOW_RECORDS + ARRAY_SIZE(shown_records) - 1:
		print->record_types |= shown_records[key - OPT_SHOW_RECORDS];
		request->script.all_records = true;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static bool is_python(const char *language, size_t length)
{
	return (length == 2 || length == 6) && !g_ascii_strncasecmp(language, "python", length);
}

/* As in perf, the file may be given as python:FILE. */
static char *handlers_file(char *arg)
{
	char *colon = strchr(arg, ':');

	if (g_str_has_suffix(arg, ".pl") || g_str_has_prefix(arg, "perl:"))
		command__usage_error(
			"-s %s: Perl scripts are not supported; write the handlers in Python, starting from -g python",
			arg);
	return colon && is_python(arg, colon - arg) ? colon + 1 : arg;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct script_request *request = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = state->child_inputs[1] = request->input;
		break;
	case ARGP_KEY_ARG:
		request->arguments = state->argv + state->next - 1;
		state->next = state->argc;
		break;
	case 's':
		request->handlers = handlers_file(arg);
		break;
	case 'g':
		if (!is_python(arg, strlen(arg)))
			command__usage_error("-g %s: the only language is python", arg);
		request->generate = true;
		break;
	case 'l':
		request->list = true;
		break;
	case 'G':
		request->script.hide_call_graph = true;
		break;
	case OPT_FULL_SOURCE_PATH:
		request->script.full_source_path = true;
		break;
	case OPT_NAME_STRIPPED:
		request->script.name_stripped = true;
		break;
	case OPT_SWITCH_ON:
		request->script.switch_on = arg;
		break;
	case OPT_SWITCH_OFF:
		request->script.switch_off = arg;
		break;
	case OPT_HYBRID_MERGE:
	case OPT_NO_HYBRID_MERGE:
		request->script.hybrid_names =
			key == OPT_HYBRID_MERGE ? HYBRID_MERGED : HYBRID_SPLIT;
		break;
	case OPT_SHOW_ON_OFF:
		request->script.show_switching_events = true;
		break;
	default:
		return parse_text_option(request, key, arg);
	}
	return 0;
}

static void choose_input(struct script_request *request)
{
	const char *const *paths = input__paths(request->input);

	if (paths[1])
		command__usage_error("script reads one recording at a time");
	request->script.path = paths[0];
	request->script.read = &request->input->read;
}

static bool write_starter(struct script *script, GError **err)
{
	if (!script__write_starter(script, STARTER_FILE, err))
		return false;
	fprintf(stderr, "generated Python script: " STARTER_FILE "\n");
	return true;
}

static bool dump_records(struct script_request *request, GError **err)
{
	AUTO(pager) *pager = pager__start();

	choose_input(request);
	return script__dump_records(request->script.path, request->script.read, stdout, err);
}

static bool print_text(struct script_request *request, GError **err)
{
	static char buffer[1 << 16];
	AUTO(script) *script = NULL;
	AUTO(pager) *pager = NULL;

	choose_input(request);
	script = script__open(&request->script, err);
	if (!script)
		return false;
	if (request->generate)
		return write_starter(script, err);
	pager = request->per_event_dump ? NULL : pager__start();
	if (!isatty(STDOUT_FILENO))
		setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	if (request->header)
		recording_info__print_header(stdout, script__stream(script), false);
	if (request->header_only)
		return true;
	if (request->per_event_dump)
		return script__dump_events(script, &request->print, stdout, err);
	return script__print(script, &request->print, stdout, err);
}

/* A shipped program has options of its own, so only -i may come before its name. */
static void refuse_all_but_input(const struct script_request *request, const char *name)
{
	for (char **word = request->words; word < request->arguments && **word == '-'; word++) {
		if (!strcmp(*word, "-i") || !strcmp(*word, "--input"))
			word++;
		else if (!g_str_has_prefix(*word, "-i") && !g_str_has_prefix(*word, "--input="))
			command__usage_error(
				"%s does not apply to %s, whose options follow its name", *word,
				name);
	}
}

static void refuse_text_options(const struct script_request *request)
{
	if (request->dump || request->header || request->per_event_dump || request->generate ||
	    (request->print.record_types & ~(RECORD(SWITCH) | RECORD(SWITCH_CPU_WIDE))))
		command__usage_error(
			"-D, --header, --per-event-dump, --show-*-events and -g do not apply to handlers");
}

static int run_handlers(struct script_request *request, const char *path, GError **err)
{
	struct python_job job = { path, .arguments = request->arguments,
				  .recording = &request->script };

	refuse_text_options(request);
	choose_input(request);
	/* Most of the time is spent in Python, so more threads would mainly add overhead. */
	request->input->read.threads = request->input->read.threads ?: 1;
	return python__run(job, err);
}

static int run_program(struct script_request *request, const char *path, GError **err)
{
	const GPtrArray *inputs = request->input->paths;
	struct python_job job = { path, (char **)inputs->pdata, inputs->len, request->arguments };

	return python__run(job, err);
}

/* Shipped handlers accept -i after their name, as shipped programs do. */
static void take_input_arguments(struct script_request *request)
{
	char **kept = request->arguments;

	for (char **argument = request->arguments; *argument; argument++) {
		if ((!strcmp(*argument, "-i") || !strcmp(*argument, "--input")) && argument[1])
			input__add_path(request->input, *++argument);
		else
			*kept++ = *argument;
	}
	*kept = NULL;
}

static const char *take_script_name(struct script_request *request)
{
	const char *name = *request->arguments++;

	if (!strcmp(name, "report") && *request->arguments)
		name = *request->arguments++;
	return name;
}

/* Two of perf's scripts are formats of export. Returns NULL for other names. */
static const char *const *export_options_for(const char *name)
{
	static const char *const page[] = { "--to=html", "--output=flamegraph.html", NULL };
	static const char *const folded[] = { "--to=folded", NULL };

	return !strcmp(name, "flamegraph") ? page : !strcmp(name, "stackcollapse") ? folded : NULL;
}

static int run_export(const struct script_request *request, const char *name)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(0, NULL, TRUE);
	const GPtrArray *inputs = request->input->paths;

	refuse_all_but_input(request, name);
	g_ptr_array_add(words, "export");
	for (const char *const *option = export_options_for(name); *option; option++)
		g_ptr_array_add(words, (char *)*option);
	for (guint i = 0; i < inputs->len; i++) {
		g_ptr_array_add(words, "--input");
		g_ptr_array_add(words, inputs->pdata[i]);
	}
	for (char **argument = request->arguments; *argument; argument++)
		if (strcmp(*argument, "--") != 0)
			g_ptr_array_add(words, *argument);
	return command__run((char **)words->pdata);
}

static int run_shipped(struct script_request *request, GError **err)
{
	const char *first = *request->arguments, *name = take_script_name(request);
	AUTO(shipped_script) *script = NULL;

	if (export_options_for(name))
		return run_export(request, name);
	script = shipped_script__find(name, err);
	if (!script && (first != name || !strcmp(name, "record")))
		stock_perf__run("script", name, request->words);
	if (!script)
		return EXIT_FAILURE;
	if (script->is_program) {
		refuse_all_but_input(request, name);
		return run_program(request, script->path, err);
	}
	take_input_arguments(request);
	/* Its help needs no recording. */
	if (g_strv_contains((const char *const *)request->arguments, "--help"))
		return run_program(request, script->path, err);
	return run_handlers(request, script->path, err);
}

static int run_request(struct script_request *request, GError **err)
{
	if (request->list)
		return shipped_scripts__print(stdout, err) ? EXIT_SUCCESS : EXIT_FAILURE;
	if (request->handlers)
		return run_handlers(request, request->handlers, err);
	if (*request->arguments)
		return run_shipped(request, err);
	return (request->dump ? dump_records : print_text)(request, err) ? EXIT_SUCCESS :
									   EXIT_FAILURE;
}

static int cmd_script(int argc, char **argv)
{
	static const struct argp_child children[] = { { &input_argp }, { &selection_argp }, {} };
	static const struct argp argp = {
		options, parse_option, "\n-s FILE [ARGUMENT...]\nNAME [ARGUMENT...]",
		"Print the samples of a recording, or give them to Python.", children
	};
	AUTO(input) *input = input__new();
	struct script_request request = { input, .arguments = argv + argc, .words = argv + 1 };
	g_autoptr(GError) err = NULL;
	int status;

	command__parse(&argp, argc, argv, &request);
	status = run_request(&request, &err);
	g_strfreev(request.print.stop_at);
	return err ? command__fail(err) : status;
}
DEFINE_COMMAND(cmd_script, "script", "Print samples, or run a Python script over them");
