// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/capture-options.h"

#include "builtin/option-values.h"

enum {
	OPTION_ALL_KERNEL = 0x2000,
	OPTION_ALL_USER,
	OPTION_CALL_GRAPH,
	OPTION_DURATION,
	OPTION_FILTER,
	OPTION_INHERIT,
	OPTION_KERNEL_CALLCHAINS,
	OPTION_NO_SCRIPT_FRAMES,
	OPTION_OFF_CPU,
	OPTION_STRICT_FREQ,
	OPTION_TREE,
	OPTION_UNWINDER,
	OPTION_USER_CALLCHAINS,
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
	{ "verbose", 'v', .doc = "Print the attributes of each event, and the unwinder" },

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
	{},
};

static bool *switch_for(struct capture_request *request, int key)
{
	struct capture_options *options = request->options;
	const struct option_switch switches[] = {
		{ OPTION_ALL_KERNEL, &options->kernel_only },
		{ OPTION_ALL_USER, &options->user_only },
		{ OPTION_INHERIT, &request->inherit },
		{ OPTION_KERNEL_CALLCHAINS, &options->kernel_frames_only },
		{ OPTION_NO_SCRIPT_FRAMES, &options->no_script_frames },
		{ OPTION_OFF_CPU, &options->off_cpu },
		{ OPTION_STRICT_FREQ, &options->strict_frequency },
		{ OPTION_USER_CALLCHAINS, &options->user_frames_only },
		{ 'a', &options->all_cpus },
		{ 'i', &options->no_inherit },
		{},
	};

	return command__switch_for(switches, key);
}

static bool parse_sampling(struct capture_request *request, int key, const char *arg)
{
	struct capture_options *options = request->options;

	if (key == 'e')
		request->last_events = parse_events(options, arg);
	else if (key == OPTION_FILTER)
		parse_filter(options, request->last_events, arg);
	else if (key == 'F')
		options->frequency = strcmp(arg + strspn(arg, " "), "max") != 0 ?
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
	else if (key == 'v')
		options->log = command__stderr();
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

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct capture_request *request = state->input;
	bool *setting = switch_for(request, key);

	if (key == OPTION_TREE)
		parse_tree(request->options, arg, state);
	else if (setting)
		*setting = true;
	else if (key != 'g' && !parse_sampling(request, key, arg) &&
		 !parse_target(request->options, key, arg))
		return ARGP_ERR_UNKNOWN;
	return 0;
}

const struct argp capture_argp = { option_table, parse_option };

void capture_request__finish(const struct capture_request *request)
{
	struct capture_options *options = request->options;
	bool attach = capture_options__attach(options);

	if (options->tree && !options->pids.nr)
		command__usage_error("--tree needs processes: give their numbers, or -p");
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
	options->no_inherit |= options->tids.nr && !options->pids.nr && !request->inherit;
}
