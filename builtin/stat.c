// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdlib.h>

#include "builtin/builtin.h"
#include "builtin/option-values.h"
#include "builtin/stock-perf.h"
#include "util/stat/counts.h"
#include "util/stat/run.h"

enum {
	OPT_FILTER = 0x100,
	OPT_ALL_USER,
	OPT_ALL_KERNEL,
	OPT_NO_SCALE,
	OPT_TIMEOUT,
	OPT_PRE,
	OPT_POST,
	OPT_TABLE,
	OPT_INTERVAL_COUNT,
	OPT_SUMMARY,
	OPT_NO_BIG_NUM,
	OPT_APPEND,
	OPT_LOG_FD,
	OPT_STOCK,
	/* An enum stat_split is added to this. */
	OPT_SPLIT = 0x200,
};

#define STOCK_OPTION(name, value)                                                                  \
	{                                                                                          \
		name, OPT_STOCK, value, OPTION_HIDDEN                                              \
	}

static const struct argp_option option_table[] = {
	{ .doc = "What to count:" },
	{ "event", 'e', "EVENTS", 0, "Events, as perf-sf list names them" },
	{ "filter", OPT_FILTER, "FILTER", 0, "Filter the tracepoints of the last -e" },
	{ "detailed", 'd', .doc = "Add events of the caches; up to three times" },
	{ "null", 'n', .doc = "Count nothing, and measure only the time" },
	{ "all-user", OPT_ALL_USER, .doc = "Count in user space only" },
	{ "all-kernel", OPT_ALL_KERNEL, .doc = "Count in the kernel only" },
	{ "no-scale", OPT_NO_SCALE, .doc = "Do not scale up events that shared a counter" },

	{ .doc = "Whom, and when:" },
	{ "pid", 'p', "PIDS", 0, "Running processes" },
	{ "tid", 't', "TIDS", 0, "Running threads" },
	{ "all-cpus", 'a', .doc = "Everything, on all CPUs (the default without a command)" },
	{ "cpu", 'C', "CPUS", 0, "Everything on these CPUs, such as 0,2-3" },
	{ "cgroup", 'G', "NAMES", 0, "Everything in one cgroup, or in one for each event" },
	{ "no-inherit", 'i', .doc = "Do not follow new threads and processes" },
	{ "delay", 'D', "MS", 0, "Start counting after this time" },
	{ "timeout", OPT_TIMEOUT, "MS", 0, "Stop after this time" },
	{ "repeat", 'r', "N", 0, "Run N times and show the mean; 0 runs until interrupted" },
	{ "pre", OPT_PRE, "COMMAND", 0, "Run this before each run" },
	{ "post", OPT_POST, "COMMAND", 0, "Run this after each run" },
	{ "sync", 'S', .doc = "Call sync() before each run" },

	{ .doc = "Output:" },
	{ "interval-print", 'I', "MS", 0, "Print the counts of each interval" },
	{ "interval-count", OPT_INTERVAL_COUNT, "N", 0, "Stop after N intervals" },
	{ "summary", OPT_SUMMARY, .doc = "Print the totals after the intervals" },
	{ "no-aggr", 'A', .doc = "A row for each CPU" },
	{ "per-core", OPT_SPLIT + SPLIT_CORE, .doc = "A row for each core" },
	{ "per-die", OPT_SPLIT + SPLIT_DIE, .doc = "A row for each die" },
	{ "per-socket", OPT_SPLIT + SPLIT_SOCKET, .doc = "A row for each socket" },
	{ "per-thread", OPT_SPLIT + SPLIT_THREAD, .doc = "A row for each thread of -p or -t" },
	{ "table", OPT_TABLE, .doc = "With -r, show the time of each run" },
	{ "field-separator", 'x', "TEXT", 0, "Print CSV, with TEXT between the fields" },
	{ "json-output", 'j', .doc = "Print a line of JSON for each count" },
	{ "big-num", 'B', .doc = "Group digits as the locale does (the default)" },
	{ "no-big-num", OPT_NO_BIG_NUM, .doc = "Do not group digits" },
	{ "output", 'o', "FILE", 0, "Write to FILE, and not to standard error" },
	{ "append", OPT_APPEND, .doc = "Add to that file" },
	{ "log-fd", OPT_LOG_FD, "N", 0, "Write to this descriptor" },
	{ "verbose", 'v', .doc = "Also print each raw count, with its times" },

	{ "metrics", 'M', "LIST", OPTION_HIDDEN },
	{ "transaction", 'T', NULL, OPTION_HIDDEN },
	STOCK_OPTION("topdown", NULL),
	STOCK_OPTION("metric-only", NULL),
	STOCK_OPTION("smi-cost", NULL),
	STOCK_OPTION("per-node", NULL),
	STOCK_OPTION("bpf-counters", NULL),
	STOCK_OPTION("for-each-cgroup", "NAMES"),
	STOCK_OPTION("control", "FDS"),
	STOCK_OPTION("interval-clear", NULL),
	{},
};

struct stat_request {
	struct stat_options options;
	/* The first event of the last -e. */
	u32 last_events;
	unsigned int detail;
	GString *cgroups;
	const char *path;
	int log_fd;
	bool append, count_nothing;
	/* What was asked for that only stock perf has, or NULL. */
	const char *foreign;
};

static bool *switch_for(struct stat_request *request, int key)
{
	struct stat_options *options = &request->options;
	const struct option_switch switches[] = {
		{ 'a', &options->capture.all_cpus },
		{ 'i', &options->capture.no_inherit },
		{ 'j', &options->json },
		{ 'n', &request->count_nothing },
		{ 'S', &options->sync },
		{ 'v', &options->verbose },
		{ OPT_ALL_KERNEL, &options->capture.kernel_only },
		{ OPT_ALL_USER, &options->capture.user_only },
		{ OPT_APPEND, &request->append },
		{ OPT_NO_SCALE, &options->no_scale },
		{ OPT_SUMMARY, &options->summary },
		{ OPT_TABLE, &options->table },
		{},
	};

	return command__switch_for(switches, key);
}

static void add_events(struct stat_request *request, const char *text)
{
	g_autofree char *spelled = counts__spell_tool_events(text);

	request->last_events = parse_events(&request->options.capture, spelled);
}

static bool parse_counting(struct stat_request *request, int key, const char *arg)
{
	struct stat_options *options = &request->options;

	if (key == 'e')
		add_events(request, arg);
	else if (key == OPT_FILTER)
		parse_filter(&options->capture, request->last_events, arg);
	else if (key == 'd')
		request->detail++;
	else if (key == 'p' || key == 't')
		parse_ids(&options->capture, key == 't', arg);
	else if (key == 'C')
		options->capture.cpus = arg;
	else if (key == 'G')
		g_string_append_printf(request->cgroups, ",%s", arg);
	else if (key == 'D')
		options->capture.delay = parse_duration("-D", arg, NSEC_PER_MSEC);
	else if (key == OPT_TIMEOUT)
		options->capture.duration = MAX(parse_duration("--timeout", arg, NSEC_PER_MSEC), 1);
	else if (key == 'r')
		options->runs = command__number("-r", arg, 0, INT32_MAX);
	else if (key == OPT_PRE || key == OPT_POST)
		*(key == OPT_PRE ? &options->before : &options->after) = arg;
	else
		return false;
	return true;
}

static bool parse_output(struct stat_request *request, int key, const char *arg)
{
	struct stat_options *options = &request->options;

	if (key == 'I')
		options->interval = parse_duration("-I", arg, NSEC_PER_MSEC);
	else if (key == OPT_INTERVAL_COUNT)
		options->max_intervals = command__number("--interval-count", arg, 1, INT64_MAX);
	else if (key == 'A' || (key > OPT_SPLIT && key <= OPT_SPLIT + SPLIT_SOCKET))
		options->split = key == 'A' ? SPLIT_CPU : key - OPT_SPLIT;
	else if (key == 'x')
		options->separator = strcmp(arg, "\\t") != 0 ? arg : "\t";
	else if (key == 'B' || key == OPT_NO_BIG_NUM)
		options->no_big_numbers = key != 'B';
	else if (key == 'o')
		request->path = arg;
	else if (key == OPT_LOG_FD)
		request->log_fd = (int)command__number("--log-fd", arg, 1, INT_MAX);
	else
		return false;
	return true;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct stat_request *request = state->input;
	bool *setting = switch_for(request, key);

	if (key == ARGP_KEY_ARG) {
		if (!state->quoted && (!strcmp(arg, "record") || !strcmp(arg, "report")))
			request->foreign = arg;
		request->options.capture.command = &state->argv[state->next - 1];
		state->next = state->argc;
	} else if (key == 'M' || key == 'T' || key == OPT_STOCK) {
		request->foreign = command__option_word(state, arg);
		state->next = state->argc;
	} else if (setting) {
		*setting = true;
	} else if (!parse_counting(request, key, arg) && !parse_output(request, key, arg)) {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static void check_options(const struct stat_request *request)
{
	const struct stat_options *options = &request->options;
	const struct capture_options *target = &options->capture;
	bool attach = capture_options__attach(target);

	if (attach && (target->all_cpus || target->cpus))
		command__usage_error("-p and -t cannot be combined with -a, -C or -G");
	if (options->split == SPLIT_THREAD && !attach)
		command__usage_error("--per-thread needs -p or -t");
	if (options->split > SPLIT_THREAD && !capture_options__cpu_wide(target))
		command__usage_error(
			"-A, --per-core, --per-die and --per-socket need -a, -C or -G");
	if (options->runs != 1 && (!target->command || options->interval))
		command__usage_error("-r needs a command, and cannot be combined with -I");
	if (options->table && options->runs < 2)
		command__usage_error("--table needs -r with two runs or more");
	if (options->interval && options->interval < NSEC_PER_MSEC)
		command__usage_error("-I takes at least 1 ms");
	if (options->max_intervals && !options->interval)
		command__usage_error("--interval-count needs -I");
	if (target->user_only && target->kernel_only)
		command__usage_error("--all-user cannot be combined with --all-kernel");
	if (request->path && request->log_fd)
		command__usage_error("-o cannot be combined with --log-fd");
	if (options->json && options->separator)
		command__usage_error("-j cannot be combined with -x");
}

static void complete_target(struct stat_request *request)
{
	struct capture_options *target = &request->options.capture;

	if (!strcmp(request->cgroups->str, ","))
		command__usage_error("-G takes the name of a cgroup");
	if (request->cgroups->len)
		request->options.cgroups = g_strsplit(request->cgroups->str + 1, ",", -1);
	if (request->cgroups->len || (!target->command && !capture_options__attach(target)))
		target->all_cpus = true;
}

static void complete_events(struct stat_request *request)
{
	struct capture_options *target = &request->options.capture;
	g_autofree char *defaults = counts__default_events(capture_options__cpu_wide(target));
	char **cgroups = request->options.cgroups;

	if (!target->specs.events.nr && !request->count_nothing)
		add_events(request, defaults);
	for (unsigned int i = 1; i <= request->detail && counts__detailed_events(i); i++)
		add_events(request, counts__detailed_events(i));
	if (cgroups && cgroups[1] && g_strv_length(cgroups) != target->specs.nr_origins)
		command__usage_error("-G takes one cgroup, or one for each of the %u events",
				     target->specs.nr_origins);
	vec__for_each(spec, &target->specs.events) {
		if (spec->levels_given || !(target->user_only || target->kernel_only))
			continue;
		spec->attr.exclude_kernel = target->user_only;
		spec->attr.exclude_user = target->kernel_only;
		spec->levels_given = true;
	}
}

/* Standard error gets a buffer too, so that the target's output cannot land inside a line. */
static FILE *open_output(const struct stat_request *request, GError **err)
{
	bool to_file = request->path && strcmp(request->path, "-") != 0;
	int fd = to_file ? open(request->path,
				O_WRONLY | O_CREAT | O_CLOEXEC |
					(request->append ? O_APPEND : O_TRUNC),
				0666) :
			   fcntl(request->log_fd ?: fileno(stderr), F_DUPFD_CLOEXEC, 0);
	FILE *out = fd < 0 ? NULL : fdopen(fd, "w");

	if (!out)
		fail_errno(err, "cannot write %s", to_file ? request->path : "the counts");
	else if (to_file && !request->options.json)
		fprintf(out, "# started on %s\n", ctime(&(time_t){ time(NULL) }));
	return out;
}

static int run(struct stat_request *request)
{
	g_autoptr(GError) err = NULL;
	FILE *out = request->options.out = open_output(request, &err);
	int status = EXIT_SUCCESS;

	if (out && stat__run(&request->options, &status, &err) && (fflush(out) || ferror(out)))
		fail_errno(&err, "cannot write %s", request->path ?: "the counts");
	if (out)
		fclose(out);
	return err ? command__fail(err) : status;
}

static int cmd_stat(int argc, char **argv)
{
	static const struct argp argp = {
		option_table, parse_option,
		"[--] COMMAND [ARGUMENT...]\n-p PIDS | -t TIDS | -G NAME | -a",
		"Count events in a command or in running processes."
	};
	g_autoptr(GString) cgroups = g_string_new(NULL);
	AUTO(diag) *diag = diag__new(true);
	struct stat_request request = { .options = { .capture.diag = diag, .runs = 1 },
					.cgroups = cgroups };
	int status;

	command__parse(&argp, argc, argv, &request);
	if (request.foreign)
		stock_perf__run("stat", request.foreign, argv + 1);
	complete_target(&request);
	check_options(&request);
	complete_events(&request);
	status = run(&request);
	g_strfreev(request.options.cgroups);
	release_capture_options(&request.options.capture);
	return status;
}
DEFINE_COMMAND(cmd_stat, "stat", "Count events in a command or in running processes");
