// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "builtin/builtin.h"
#include "builtin/record-values.h"
#include "util/perfdata/writer.h"
#include "util/record/recorder.h"

enum {
	OPTION_ALL_KERNEL = 0x100,
	OPTION_ALL_USER,
	OPTION_BUILDID_ALL,
	OPTION_CALL_GRAPH,
	OPTION_CODE_PAGE_SIZE,
	OPTION_DATA_PAGE_SIZE,
	OPTION_DURATION,
	OPTION_FILTER,
	OPTION_INHERIT,
	OPTION_KERNEL_CALLCHAINS,
	OPTION_NO_CMDLINE,
	OPTION_NO_SCRIPT_FRAMES,
	OPTION_OFF_CPU,
	OPTION_PHYS_DATA,
	OPTION_SAMPLE_CPU,
	OPTION_SAMPLE_IDENTIFIER,
	OPTION_STRICT_FREQ,
	OPTION_SWITCH_EVENTS,
	OPTION_SWITCH_MAX_FILES,
	OPTION_SWITCH_OUTPUT,
	OPTION_TRANSACTION,
	OPTION_TREE,
	OPTION_UNWINDER,
	OPTION_USER_CALLCHAINS,
	OPTION_ALWAYS_SO,
};

static const struct argp_option option_table[] = {
	{ .doc = "What to sample:" },
	{ "event", 'e', "EVENTS", 0,
	  "Events, as perf-sf list names them (cycles, else cpu-clock)" },
	{ "filter", OPTION_FILTER, "FILTER", 0, "Filter the tracepoints of the last -e" },
	{ "freq", 'F', "HZ|max", 0, "Samples a second (997)" },
	{ "strict-freq", OPTION_STRICT_FREQ, .doc = "Fail if the kernel allows fewer" },
	{ "count", 'c', "PERIOD", 0, "One sample for so many events" },
	{ "no-script-frames", OPTION_NO_SCRIPT_FRAMES,
	  .doc = "Do not read the frames of Python and LuaJIT" },
	{ "off-cpu", OPTION_OFF_CPU,
	  .doc = "Also record where threads wait, for how long, and who wakes them" },
	{ "all-user", OPTION_ALL_USER, .doc = "Sample user space only" },
	{ "all-kernel", OPTION_ALL_KERNEL, .doc = "Sample the kernel only" },

	{ .doc = "Whom, and when:" },
	{ "pid", 'p', "PIDS", 0, "Running processes" },
	{ "tree", OPTION_TREE, "PIDS", OPTION_ARG_OPTIONAL,
	  "These processes, or those of -p, with all their descendants" },
	{ "tid", 't', "TIDS", 0, "Running threads" },
	{ "all-cpus", 'a', .doc = "Everything, on all CPUs" },
	{ "cpu", 'C', "CPUS", 0, "Everything on these CPUs, such as 0,2-3" },
	{ "cgroup", 'G', "NAME", 0, "Everything in this cgroup" },
	{ "no-inherit", 'i', .doc = "Do not follow new threads and processes" },
	{ "inherit", OPTION_INHERIT, .doc = "Follow them, even with -t" },
	{ "delay", 'D', "MS", 0, "Start sampling after this time" },
	{ "duration", OPTION_DURATION, "SECONDS", 0, "Stop after this time" },

	{ .doc = "Stacks:" },
	{ "call-graph", OPTION_CALL_GRAPH, "MODE", 0,
	  "sframe[,SIZE] (the default), dwarf[,SIZE], fp[,FRAMES], lbr or no" },
	{ NULL, 'g', .doc = "Record call graphs, as is the default" },
	{ "unwinder", OPTION_UNWINDER, "WHERE", 0, "auto, bpf or user" },
	{ "user-callchains", OPTION_USER_CALLCHAINS, .doc = "Leave out kernel frames" },
	{ "kernel-callchains", OPTION_KERNEL_CALLCHAINS, .doc = "Leave out user frames" },
	{ "branch-any", 'b', .doc = "Record the last branches taken" },
	{ "branch-filter", 'j', "TYPES", 0, "Record branches of these types" },

	{ .doc = "More in each sample:" },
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
	{ "buildid-mmap", OPTION_ALWAYS_SO, .flags = OPTION_HIDDEN },
	{ "no-bpf-event", OPTION_ALWAYS_SO, .flags = OPTION_HIDDEN },
	{ "timestamp-boundary", OPTION_ALWAYS_SO, .flags = OPTION_HIDDEN },
	{},
};

struct record_request {
	struct record_options options;
	/* The first event of the last -e. */
	u32 last_events;
	bool quiet, inherit;
};

static void add_events(struct record_request *request, const char *text)
{
	struct capture_options *options = &request->options.capture;
	GError *err = NULL;

	request->last_events = options->specs.events.nr;
	if (!event_specs__parse(&options->specs, text, &err))
		command__usage_error("%s", err->message);
	while (options->filters.nr < options->specs.events.nr)
		if (!vec__push(&options->filters, NULL))
			command__usage_error("out of memory");
}

static void add_filter(struct record_request *request, const char *text)
{
	struct capture_options *options = &request->options.capture;
	bool used = false;

	for (u32 i = request->last_events; i < options->specs.events.nr; i++) {
		char *before = options->filters.at[i];

		if (options->specs.events.at[i].attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		options->filters.at[i] =
			before ? g_strdup_printf("(%s) && (%s)", before, text) : g_strdup(text);
		g_free(before);
		used = true;
	}
	if (!used)
		command__usage_error("--filter must follow a -e that names a tracepoint");
}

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
	const struct {
		int key;
		bool *setting;
	} switches[] = {
		{ 'a', &options->all_cpus },
		{ 'B', &options->no_build_ids },
		{ 'i', &options->no_inherit },
		{ 'N', &request->options.no_cache },
		{ 'q', &request->quiet },
		{ 's', &options->thread_counts },
		{ OPTION_ALL_KERNEL, &options->kernel_only },
		{ OPTION_ALL_USER, &options->user_only },
		{ OPTION_BUILDID_ALL, &request->options.all_build_ids },
		{ OPTION_INHERIT, &request->inherit },
		{ OPTION_KERNEL_CALLCHAINS, &options->kernel_frames_only },
		{ OPTION_NO_CMDLINE, &options->no_command_lines },
		{ OPTION_NO_SCRIPT_FRAMES, &options->no_script_frames },
		{ OPTION_OFF_CPU, &options->off_cpu },
		{ OPTION_STRICT_FREQ, &options->strict_frequency },
		{ OPTION_SWITCH_EVENTS, &options->switch_events },
		{ OPTION_USER_CALLCHAINS, &options->user_frames_only },
	};

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
		if (switches[i].key == key)
			return switches[i].setting;
	return NULL;
}

static bool parse_sampling(struct record_request *request, int key, const char *arg)
{
	struct capture_options *options = &request->options.capture;

	if (key == 'e')
		add_events(request, arg);
	else if (key == OPTION_FILTER)
		add_filter(request, arg);
	else if (key == 'F')
		options->frequency = strcmp(arg, "max") != 0 ?
					     command__number("-F", arg, 1, MAX_FREQUENCY - 1) :
					     MAX_FREQUENCY;
	else if (key == 'c')
		options->period = command__number("-c", arg, 1, INT64_MAX);
	else if (key == OPTION_CALL_GRAPH)
		parse_call_graph(options, arg);
	else if (key == OPTION_UNWINDER)
		options->unwinder = parse_unwinder(arg);
	else if (key == 'b' || key == 'j')
		options->branch_type = parse_branch_filter(arg ?: "any");
	else if (key == 'k')
		options->clock = parse_clock(arg);
	else
		return false;
	return true;
}

static bool parse_target(struct capture_options *options, int key, const char *arg)
{
	if (key == 'p' || key == 't')
		parse_ids(options, key == 't', arg);
	else if (key == 'C')
		options->cpus = arg;
	else if (key == 'G' && (options->cgroup || strchr(arg, ',')))
		command__usage_error("-G takes one cgroup, for all events");
	else if (key == 'G')
		options->cgroup = arg;
	else if (key == 'D')
		options->delay = parse_duration("-D", arg, NSEC_PER_MSEC);
	else if (key == OPTION_DURATION)
		options->duration = MAX(parse_duration("--duration", arg, NSEC_PER_SEC), 1);
	else
		return false;
	return true;
}

/* The list is optional, so argp passes it only if it follows an equals sign. */
static void parse_tree(struct capture_options *options, const char *arg, struct argp_state *state)
{
	const char *next = state->argv[state->next];

	if (!arg && next && *next && !next[strspn(next, "0123456789, \n")])
		arg = state->argv[state->next++];
	if (arg)
		parse_ids(options, false, arg);
	options->tree = true;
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

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct record_request *request = state->input;
	struct capture_options *options = &request->options.capture;
	bool *setting = switch_for(request, key);

	if (key == ARGP_KEY_ARG) {
		options->command = &state->argv[state->next - 1];
		state->next = state->argc;
	} else if (key == OPTION_TREE) {
		parse_tree(options, arg, state);
	} else if (setting) {
		*setting = true;
	} else if (sample_fields(key)) {
		options->sample_type |= sample_fields(key);
	} else if (key != 'g' && key != OPTION_ALWAYS_SO && !parse_sampling(request, key, arg) &&
		   !parse_target(options, key, arg) && !parse_output(&request->options, key, arg)) {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static void check_options(const struct record_options *record)
{
	const struct capture_options *options = &record->capture;
	bool attach = capture_options__attach(options);

	if (options->tree && !options->pids.nr)
		command__usage_error("--tree needs processes: give their numbers, or -p");
	if (!options->command && capture_options__launch(options))
		command__usage_error("nothing to record: give a command, -p, -t, -G or -a");
	if (attach && (options->all_cpus || options->cgroup))
		command__usage_error("-p and -t cannot be combined with -a or -G");
	if (options->off_cpu && options->cpus)
		command__usage_error(
			"--off-cpu cannot be combined with -C: a wait may end on any CPU");
	if (options->frequency && options->period)
		command__usage_error("-F cannot be combined with -c");
	if (options->user_only && options->kernel_only)
		command__usage_error("--all-user cannot be combined with --all-kernel");
	if (options->user_frames_only && options->kernel_frames_only)
		command__usage_error(
			"--user-callchains cannot be combined with --kernel-callchains");
	if (record->rotation.max_files && !record_options__rotate(record))
		command__usage_error("--switch-max-files needs --switch-output");
	if (!*record->output)
		command__usage_error("-o takes the name of a file");
}

static void release_options(struct capture_options *options)
{
	vec__for_each(filter, &options->filters)
		g_free(*filter);
	vec__release(&options->filters);
	vec__release(&options->pids);
	vec__release(&options->tids);
	event_specs__release(&options->specs);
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
		option_table, parse_option,
		"[--] COMMAND [ARGUMENT...]\n-p PIDS | -t TIDS | -G NAME | -a",
		"Sample a command or running processes, with whole call chains, into perf.data."
	};
	struct record_request request = { .options = { .output = "perf.data",
						       .capture.clock = CLOCK_MONOTONIC } };
	struct capture_options *options = &request.options.capture;
	g_autofree char **words = NULL;
	AUTO(diag) *diag = NULL;
	int status;

	command__parse(&argp, argc, argv, &request);
	check_options(&request.options);
	options->no_inherit |= options->tids.nr && !options->pids.nr && !request.inherit;
	options->diag = diag = diag__new(!request.quiet);
	options->spare_stdout = !strcmp(request.options.output, "-");
	words = command_line(argc, argv);
	request.options.own_command_line = options->no_command_lines ? NULL : words;
	status = run(&request);
	release_options(options);
	return status;
}
DEFINE_COMMAND(record, "record", "Sample a command or running processes into perf.data");
