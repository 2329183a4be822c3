// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/option-values.h"

#include <unistd.h>

#include "builtin/builtin.h"
#include "util/capture/attr.h"

#define MAX_QUANTITY 0x1p62
#define MAX_RING_SIZE (1 << 30)

/* A table of these ends with a NULL name. */
struct named_value {
	const char *name;
	u64 value;
};

static const struct named_value time_units[] = {
	{ "ms", NSEC_PER_MSEC },      { "s", NSEC_PER_SEC },	     { "m", 60 * NSEC_PER_SEC },
	{ "h", 3600 * NSEC_PER_SEC }, { "d", 86400 * NSEC_PER_SEC }, {},
};

static const struct named_value size_units[] = {
	{ "B", 1 }, { "K", 1 << 10 }, { "M", 1 << 20 }, { "G", 1 << 30 }, {},
};

static const struct named_value *find(const struct named_value *table, const char *name)
{
	while (table->name && strcmp(table->name, name) != 0)
		table++;
	return table->name ? table : NULL;
}

static u64 choose(const char *option, const struct named_value *table, const char *name)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);
	const struct named_value *found = find(table, lower);
	GString *names;

	if (found)
		return found->value;
	names = g_string_new(table->name);
	while ((++table)->name)
		g_string_append_printf(names, ", %s", table->name);
	command__usage_error("%s takes one of %s, not '%s'", option, names->str, name);
}

/* Parses a number and its unit. Unless @bare_unit is 0, a number without a unit has that one. */
static bool quantity(const char *text, const struct named_value *units, u64 bare_unit, u64 *result)
{
	char *suffix;
	double value = g_ascii_strtod(text, &suffix);
	const struct named_value *unit = find(units, suffix);

	if (!g_ascii_isdigit(text[*text == '.']) || !(unit || (bare_unit && !*suffix)))
		return false;
	value *= (double)(unit ? unit->value : bare_unit);
	if (value > MAX_QUANTITY)
		return false;
	*result = (u64)value;
	return true;
}

u64 parse_duration(const char *option, const char *text, u64 unit)
{
	u64 duration;

	if (!quantity(text, time_units, unit, &duration))
		command__usage_error("%s takes a time such as 500ms, 10s, 5m or 2h, not '%s'",
				     option, text);
	return duration;
}

bool parse_size_or_time(const char *text, u64 *bytes, u64 *nanoseconds)
{
	return quantity(text, size_units, 0, bytes) || quantity(text, time_units, 0, nanoseconds);
}

u64 parse_ring_size(const char *text)
{
	u64 wanted, size = getpagesize();

	if (!quantity(text, size_units, size, &wanted) || !wanted || wanted > MAX_RING_SIZE)
		command__usage_error("-m takes a number of pages, or a size up to 1G, not '%s'",
				     text);
	while (size < wanted)
		size *= 2;
	return size;
}

u64 parse_heap_interval(const char *text)
{
	u64 interval;

	if (!quantity(text, size_units, 1, &interval) || !interval || interval > 1 << 30)
		command__usage_error("--heap takes a size from 1 to 1G, such as 64K, not '%s'",
				     text);
	return interval;
}

clockid_t parse_clock(const char *text)
{
	static const struct named_value clocks[] = {
		{ "monotonic", CLOCK_MONOTONIC },
		{ "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
		{ "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", CLOCK_REALTIME },
		{ "real", CLOCK_REALTIME },
		{ "boottime", CLOCK_BOOTTIME },
		{ "boot", CLOCK_BOOTTIME },
		{ "tai", CLOCK_TAI },
		{},
	};

	if (g_ascii_isdigit(*text))
		for (const struct named_value *clock = clocks; clock->name; clock++)
			if (clock->value == command__number("-k", text, 0, INT_MAX))
				return (clockid_t)clock->value;
	if (!g_ascii_strncasecmp(text, "clock_", strlen("clock_")))
		text += strlen("clock_");
	return (clockid_t)choose("-k", clocks, text);
}

enum unwinder_choice parse_unwinder(const char *text)
{
	static const struct named_value unwinders[] = {
		{ "auto", UNWINDER_AUTO }, { "bpf", UNWINDER_BPF }, { "user", UNWINDER_USER }, {}
	};

	return choose("--unwinder", unwinders, text);
}

u64 parse_branch_filter(const char *text)
{
	static const struct named_value filters[] = {
		{ "any", PERF_SAMPLE_BRANCH_ANY },
		{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
		{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
		{ "call", PERF_SAMPLE_BRANCH_CALL },
		{ "cond", PERF_SAMPLE_BRANCH_COND },
		{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
		{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
		{ "stack", PERF_SAMPLE_BRANCH_CALL_STACK },
		{ "u", PERF_SAMPLE_BRANCH_USER },
		{ "k", PERF_SAMPLE_BRANCH_KERNEL },
		{ "hv", PERF_SAMPLE_BRANCH_HV },
		{ "abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX },
		{ "in_tx", PERF_SAMPLE_BRANCH_IN_TX },
		{ "no_tx", PERF_SAMPLE_BRANCH_NO_TX },
		{ "no_cycles", PERF_SAMPLE_BRANCH_NO_CYCLES },
		{ "no_flags", PERF_SAMPLE_BRANCH_NO_FLAGS },
		{ "save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE },
		{},
	};
	g_auto(GStrv) names = g_strsplit(text, ",", 0);
	u64 type = 0;

	for (char **name = names; *name; name++)
		type |= choose("-j", filters, *name);
	return type & ~PERF_SAMPLE_BRANCH_PLM_ALL ? type : type | PERF_SAMPLE_BRANCH_ANY;
}

void parse_call_graph(struct capture_options *options, const char *text)
{
	const char *size = strchr(text, ',');
	g_autofree char *name = g_strndup(text, strcspn(text, ","));
	enum call_graph mode = call_graph__parse(name);

	if (mode == NR_CALL_GRAPHS || (size && mode >= CALL_GRAPH_LBR))
		command__usage_error(
			"--call-graph takes sframe[,SIZE], dwarf[,SIZE], fp[,FRAMES], lbr or no, not '%s'",
			text);
	options->call_graph = mode;
	options->stack_size = options->max_frames = 0;
	if (size && mode == CALL_GRAPH_FP)
		options->max_frames = command__number("--call-graph fp,", size + 1, 1, UINT16_MAX);
	else if (size)
		options->stack_size =
			command__number("the size of a stack copy", size + 1, 1, MAX_STACK_COPY);
}

void parse_rotation(struct record_options *options, const char *text)
{
	u64 *size = &options->rotation.size, *time = &options->rotation.time;

	if (!text || !strcmp(text, "signal"))
		options->rotation.on_signal = true;
	else if (!(quantity(text, size_units, 0, size) && *size) &&
		 !(quantity(text, time_units, 0, time) && *time))
		command__usage_error(
			"--switch-output takes signal, a size such as 100M, or a time such as 30s, not '%s'",
			text);
}

void parse_ids(struct capture_options *options, bool threads, const char *text)
{
	const char *option = threads ? "-t" : "-p";
	g_auto(GStrv) words = g_strsplit_set(text, ", \n", 0);
	u32 before = options->tids.nr + options->pids.nr;

	for (char **word = words; *word; word++) {
		pid_t id = **word ? (pid_t)command__number(option, *word, 1, INT_MAX) : 0;

		if (id &&
		    !(threads ? vec__push(&options->tids, id) : vec__push(&options->pids, id)))
			command__usage_error("out of memory");
	}
	if (options->tids.nr + options->pids.nr == before)
		command__usage_error("%s takes a list of numbers, not '%s'", option, text);
}

u32 parse_events(struct capture_options *options, const char *text)
{
	u32 first = options->specs.events.nr;
	GError *err = NULL;

	if (!event_specs__parse(&options->specs, text, &err))
		command__usage_error("%s", err->message);
	if (!vec__pad(&options->filters, options->specs.events.nr))
		command__usage_error("out of memory");
	return first;
}

void parse_filter(struct capture_options *options, u32 first, const char *text)
{
	bool used = false;

	for (u32 i = first; i < options->specs.events.nr; i++) {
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

void release_capture_options(struct capture_options *options)
{
	vec__for_each(filter, &options->filters)
		g_free(*filter);
	vec__release(&options->filters);
	vec__release(&options->pids);
	vec__release(&options->tids);
	event_specs__release(&options->specs);
}
