// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "builtin/capture-options.h"
#include "builtin/option-values.h"
#include "util/perfdata/writer.h"
#include "util/record/recorder.h"

enum {
	OPTION_BUILDID_ALL = 0x100,
	OPTION_CODE_PAGE_SIZE,
	OPTION_DATA_PAGE_SIZE,
	OPTION_HEAP,
	OPTION_NO_CMDLINE,
	OPTION_PHYS_DATA,
	OPTION_SAMPLE_CPU,
	OPTION_SAMPLE_IDENTIFIER,
	OPTION_SWITCH_EVENTS,
	OPTION_SWITCH_MAX_FILES,
	OPTION_SWITCH_OUTPUT,
	OPTION_TRANSACTION,
	OPTION_ALWAYS_SO,
	OPTION_NO_LIMIT,
};

static const struct argp_option option_table[] = {
	{ .doc = "Memory:", .group = 9 },
	{ "heap", OPTION_HEAP, "BYTES", OPTION_ARG_OPTIONAL,
	  "Sample one allocation in BYTES (512K), and follow it until it is freed; 1 takes all" },

	{ .doc = "More in each sample:", .group = 10 },
	{ "data", 'd', .doc = "The data address and its source" },
	{ "phys-data", OPTION_PHYS_DATA, .doc = "The physical data address" },
	{ "data-page-size", OPTION_DATA_PAGE_SIZE, .doc = "The page size at the data address" },
	{ "code-page-size", OPTION_CODE_PAGE_SIZE, .doc = "The page size at the code address" },
	{ "weight", 'W', .doc = "The cost that the CPU reports" },
	{ "transaction", OPTION_TRANSACTION, .doc = "Transaction flags" },
	{ "raw-samples", 'R', .doc = "Raw data and the CPU" },
	{ "sample-cpu", OPTION_SAMPLE_CPU, .doc = "The CPU" },
	{ "sample-identifier", OPTION_SAMPLE_IDENTIFIER, .doc = "The event's id" },
	{ "period", 'P', .doc = "The period, even if it is fixed" },
	{ "timestamp", 'T', .doc = "The time, as is always so" },
	{ "clockid", 'k', "CLOCK", 0, "The clock for that time (monotonic)" },
	{ "stat", 's', .doc = "Record each thread's count when it ends" },
	{ "switch-events", OPTION_SWITCH_EVENTS, .doc = "Record context switches" },

	{ .doc = "Output:" },
	{ "output", 'o', "FILE", 0, "Write here (perf.data); - is standard output" },
	{ "compression-level", 'z', "LEVEL", OPTION_ARG_OPTIONAL, "Compress with zstd (level 1)" },
	{ "switch-output", OPTION_SWITCH_OUTPUT, "WHEN", OPTION_ARG_OPTIONAL,
	  "Begin a new file on SIGUSR2 (signal), at a size (100M) or after a time (30s)" },
	{ "switch-max-files", OPTION_SWITCH_MAX_FILES, "N", 0, "Keep only the newest N of them" },
	{ "no-buildid-cache", 'N', .doc = "Keep no copies of binaries in ~/.debug" },
	{ "no-buildid", 'B', .doc = "Store no build-ids either" },
	{ "buildid-all", OPTION_BUILDID_ALL, .doc = "Also of objects that no sample touches" },
	{ "no-cmdline", OPTION_NO_CMDLINE,
	  .doc = "Store no command lines, which can hold secrets" },
	{ "mmap-pages", 'm', "PAGES|SIZE", 0, "The size of each CPU's ring" },
	{ "quiet", 'q', .doc = "Print no summary and no warnings" },
	{ "aio", OPTION_ALWAYS_SO, "N", OPTION_HIDDEN | OPTION_ARG_OPTIONAL },
	{ "proc-map-timeout", OPTION_NO_LIMIT, "MS", OPTION_HIDDEN },
	{ "buildid-mmap", OPTION_ALWAYS_SO, .flags = OPTION_HIDDEN },
	{ "no-bpf-event", OPTION_ALWAYS_SO, .flags = OPTION_HIDDEN },
	{ "timestamp-boundary", OPTION_ALWAYS_SO, .flags = OPTION_HIDDEN },
	{},
};

struct record_request {
	struct record_options options;
	struct capture_request capture;
	bool quiet;
};

static u64 sample_fields(int key)
{
	switch (key) {
	case 'd':
		return PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	case 'P':
		return PERF_SAMPLE_PERIOD;
	case 'R':
		return PERF_SAMPLE_RAW;
	case 'T':
		return PERF_SAMPLE_TIME;
	case 'W':
		return PERF_SAMPLE_WEIGHT;
	case OPTION_CODE_PAGE_SIZE:
		return PERF_SAMPLE_CODE_PAGE_SIZE;
	case OPTION_DATA_PAGE_SIZE:
		return PERF_SAMPLE_DATA_PAGE_SIZE;
	case OPTION_PHYS_DATA:
		return PERF_SAMPLE_PHYS_ADDR;
	case OPTION_SAMPLE_CPU:
		return PERF_SAMPLE_CPU;
	case OPTION_SAMPLE_IDENTIFIER:
		return PERF_SAMPLE_IDENTIFIER;
	case OPTION_TRANSACTION:
		return PERF_SAMPLE_TRANSACTION;
	default:
		return 0;
	}
}

/* The setting that an option without a value turns on, or NULL. */
static bool *switch_for(struct record_request *request, int key)
{
	struct capture_options *options = &request->options.capture;
	const struct option_switch switches[] = {
		{ 'B', &options->no_build_ids },
		{ 'N', &request->options.no_cache },
		{ 'q', &request->quiet },
		{ 's', &options->thread_counts },
		{ OPTION_BUILDID_ALL, &request->options.all_build_ids },
		{ OPTION_NO_CMDLINE, &options->no_command_lines },
		{ OPTION_SWITCH_EVENTS, &options->switch_events },
		{},
	};

	return command__switch_for(switches, key);
}

static bool parse_output(struct record_options *options, int key, const char *arg)
{
	if (key == 'o')
		options->output = arg;
	else if (key == 'z')
		options->compression_level =
			(int)command__number("-z", arg ?: "1", 0, MAX_COMPRESSION_LEVEL);
	else if (key == 'm')
		options->capture.ring_size = parse_ring_size(arg);
	else if (key == OPTION_SWITCH_OUTPUT)
		parse_rotation(options, arg);
	else if (key == OPTION_SWITCH_MAX_FILES)
		options->rotation.max_files =
			command__number("--switch-max-files", arg, 1, INT_MAX);
	else
		return false;
	return true;
}

/* A value that is optional must be joined to its option, or it is taken for the command. */
static void refuse_detached_value(const char *option, const char *command)
{
	static const char *const options[] = { "--heap", "--switch-output",	"--tree",
					       "--aio",	 "--compression-level", "-z",
					       NULL };
	g_autofree char *program = NULL;

	if (!g_ascii_isdigit(*command) || !g_strv_contains(options, option))
		return;
	program = g_find_program_in_path(command);
	if (!program)
		command__usage_error("'%s' is not a command; as a value, write %s=%s", command,
				     option, command);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct record_request *request = state->input;
	struct capture_options *options = &request->options.capture;
	bool *setting = switch_for(request, key);

	if (key == ARGP_KEY_ARG) {
		options->command = &state->argv[state->next - 1];
		refuse_detached_value(options->command[-1], arg);
		state->next = state->argc;
	} else if (key == ARGP_KEY_INIT) {
		request->capture.options = options;
		state->child_inputs[0] = &request->capture;
	} else if (key == 'k') {
		options->clock = parse_clock(arg);
	} else if (key == OPTION_HEAP) {
		options->heap_interval = arg ? parse_heap_interval(arg) : DEFAULT_HEAP_INTERVAL;
	} else if (setting) {
		*setting = true;
	} else if (sample_fields(key)) {
		options->sample_type |= sample_fields(key);
	} else if (key != OPTION_ALWAYS_SO && key != OPTION_NO_LIMIT &&
		   !parse_output(&request->options, key, arg)) {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static void check_options(const struct record_options *record)
{
	const struct capture_options *options = &record->capture;

	if (!options->command && capture_options__launch(options))
		command__usage_error("nothing to record: give a command, -p, -t, -G or -a");
	if (record->rotation.max_files && !record_options__rotate(record))
		command__usage_error("--switch-max-files needs --switch-output");
	if (options->heap_interval && (options->tids.nr || options->cpus || options->no_inherit ||
				       capture_options__cpu_wide(options)))
		command__usage_error(
			"--heap follows whole processes: give a command or -p, without -a, -C, -G, -i or -t");
	if (options->heap_interval && options->clock != CLOCK_MONOTONIC)
		command__usage_error("--heap needs the clock monotonic: leave out -k");
	if (!*record->output)
		command__usage_error("-o takes the name of a file");
}

static int run(const struct record_request *request)
{
	struct record_summary summary = {};
	g_autoptr(GError) err = NULL;
	bool recorded = recorder__run(&request->options, &summary, &err);
	g_autofree char *text = recorded && !request->quiet ? record_summary__text(&summary) : NULL;

	if (text)
		fputs(text, stderr);
	g_free(summary.name);
	return recorded ? summary.capture.exit_status : command__fail(err);
}

/* argv[0] holds both the program's name and the subcommand's, so it is stored as two words. */
static char **command_line(int argc, char **argv)
{
	char **words = g_new(char *, argc + 2);

	words[0] = program_invocation_name;
	words[1] = "record";
	memcpy(words + 2, argv + 1, argc * sizeof(*argv));
	return words;
}

static int record(int argc, char **argv)
{
	const struct argp argp = {
		option_table,
		parse_option,
		"[--] COMMAND [ARGUMENT...]\n-p PIDS | -t TIDS | -G NAME | -a",
		"Sample a command or running processes, with whole call chains, into perf.data.",
		(const struct argp_child[]){ { &capture_argp }, {} },
	};
	struct record_request request = { .options = { .output = "perf.data",
						       .compression_level = -1,
						       .capture.clock = CLOCK_MONOTONIC } };
	struct capture_options *options = &request.options.capture;
	g_autofree char **words = NULL;
	AUTO(diag) *diag = NULL;
	int status;

	command__parse(&argp, argc, argv, &request);
	capture_request__finish(&request.capture);
	check_options(&request.options);
	options->diag = diag = diag__new(!request.quiet);
	options->restates_heap = record_options__rotate(&request.options);
	/* Every allocation makes hundreds of megabytes a second, which shrink tenfold or more. */
	if (request.options.compression_level < 0)
		request.options.compression_level = options->heap_interval == 1;
	options->spare_stdout = !strcmp(request.options.output, "-");
	words = command_line(argc, argv);
	request.options.own_command_line = options->no_command_lines ? NULL : words;
	status = run(&request);
	release_capture_options(options);
	return status;
}
DEFINE_COMMAND(record, "record", "Sample a command or running processes into perf.data");
