// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/attr.h"

#include <sys/param.h>

#include "arch/arch.h"
#include "util/event/refusal.h"
#include "util/heap/shared.h"

#define DWARF_STACK_SIZE 8192

enum call_graph call_graph__parse(const char *name)
{
	static const char *const names[] = { "sframe", "dwarf", "fp", "lbr", "no" };
	enum call_graph mode = 0;

	if (!strcmp(name, "none"))
		return CALL_GRAPH_NONE;
	while (mode < NR_CALL_GRAPHS && strcmp(name, names[mode]) != 0)
		mode++;
	return mode;
}

void attr__exclude_kernel(struct perf_event_attr *attr)
{
	attr->exclude_kernel = attr->exclude_hv = 1;
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		attr->exclude_callchain_kernel = 1;
}

static void set_common(struct perf_event_attr *attr, const struct capture_options *options)
{
	attr->size = sizeof(*attr);
	attr->sample_type |= OPENED_ID_FIELDS;
	attr->sample_id_all = 1;
	attr->read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;
	attr->inherit = !options->no_inherit && !capture_options__cpu_wide(options);
	attr->use_clockid = 1;
	attr->clockid = options->clock;
	attr->disabled = 1;
	attr->enable_on_exec = capture_options__launch(options);
}

static bool limit_frequency(struct perf_event_attr *attr, const struct capture_options *options,
			    GError **err)
{
	u64 limit = kernel_setting("perf_event_max_sample_rate", MAX_FREQUENCY);
	g_autofree char *complaint = NULL;

	if (!attr->freq || attr->sample_freq <= limit)
		return true;
	if (attr->sample_freq != MAX_FREQUENCY) {
		complaint = g_strdup_printf(
			"the kernel allows %" PRIu64
			" Hz at most; for more, run: sudo sysctl kernel.perf_event_max_sample_rate=%" PRIu64,
			limit, (u64)attr->sample_freq);
		if (options->strict_frequency)
			return fail(err, "%s", complaint);
		diag__warn(options->diag, "%s", complaint);
	}
	attr->sample_freq = limit;
	return true;
}

static bool set_rate(struct perf_event_attr *attr, const struct capture_options *options,
		     GError **err)
{
	bool counts_each = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;

	if (!attr->sample_period && (options->period || counts_each)) {
		attr->sample_period = options->period ?: 1;
	} else if (!attr->sample_period) {
		attr->freq = 1;
		attr->sample_freq = options->frequency ?: DEFAULT_FREQUENCY;
	}
	/* This field makes the kernel sample every software event, even if the period is longer. */
	if (attr->freq || attr->sample_period == 1)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	return limit_frequency(attr, options, err);
}

static bool ask_for_stack(struct perf_event_attr *attr, u32 size, bool is_unwound, GError **err)
{
	const struct arch *arch = arch__find(NULL);

	if (!arch)
		return fail(err,
			    "stacks of this architecture cannot be copied: use --call-graph fp");
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = arch->sample_regs;
	/* The kernel takes only whole words. */
	attr->sample_stack_user = MIN(roundup(size, sizeof(u64)), MAX_STACK_COPY);
	/*
	 * The kernel's own chain crosses between the stacks of a runtime, and tells where the
	 * interrupt of a precise event came.
	 */
	attr->exclude_callchain_user = !is_unwound;
	return true;
}

static bool ask_for_lbr(struct perf_event_attr *attr, GError **err)
{
	if (attr->branch_sample_type)
		return fail(err, "--call-graph lbr cannot be combined with -b or -j");
	attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
				   PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS;
	return true;
}

static bool set_call_graph(struct planned_event *event, enum call_graph mode, u32 stack_size,
			   const struct capture_options *options, GError **err)
{
	struct perf_event_attr *attr = &event->attr;

	if (mode == CALL_GRAPH_NONE)
		return true;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = attr->sample_max_stack ?: options->max_frames;
	attr->exclude_callchain_kernel = options->user_frames_only || attr->exclude_kernel;
	attr->exclude_callchain_user = options->kernel_frames_only;
	if (mode == CALL_GRAPH_FP || options->kernel_frames_only)
		return true;
	if (mode == CALL_GRAPH_LBR)
		return ask_for_lbr(attr, err);
	event->unwound = mode == CALL_GRAPH_SFRAME;
	if (event->unwound && (attr->sample_type & PERF_SAMPLE_TRANSACTION))
		return fail(err, "--transaction needs a --call-graph other than sframe");
	if (!stack_size && !event->unwound)
		stack_size = DWARF_STACK_SIZE;
	return ask_for_stack(attr, stack_size, event->unwound, err);
}

static void set_fields(struct perf_event_attr *attr, const struct capture_options *options)
{
	attr->sample_type |= PERF_SAMPLE_IP | (options->sample_type & ~PERF_SAMPLE_PERIOD);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (options->branch_type && attr->type != PERF_TYPE_TRACEPOINT) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = options->branch_type;
	}
	if (options->user_only)
		attr__exclude_kernel(attr);
	if (options->kernel_only)
		attr->exclude_user = 1;
	attr->inherit_stat = options->thread_counts && attr->inherit;
}

bool attr__for_spec(struct planned_event *event, const struct event_spec *spec, bool is_member,
		    const struct capture_options *options, GError **err)
{
	struct perf_event_attr *attr = &event->attr;
	enum call_graph mode =
		spec->call_graph ? call_graph__parse(spec->call_graph) : options->call_graph;

	*attr = spec->attr;
	set_common(attr, options);
	/* Readers subtract successive values of an id, and inherited events would share that id. */
	attr->inherit &= !spec->no_inherit && !spec->sample_read;
	attr->disabled = !is_member;
	attr->enable_on_exec &= !is_member && !options->delay;
	attr->precise_ip = spec->precise_max ? 3 : attr->precise_ip;
	set_fields(attr, options);
	if (spec->sample_read) {
		attr->sample_type |= PERF_SAMPLE_READ;
		attr->read_format |= PERF_FORMAT_GROUP;
	}
	if (!set_rate(attr, options, err))
		return false;
	if (spec->sample_read && is_member)
		attr->sample_period = attr->freq = 0;
	return set_call_graph(event, mode, spec->stack_size ?: options->stack_size, options, err);
}

bool attr__for_time(struct planned_event *event, const struct capture_options *options,
		    GError **err)
{
	struct perf_event_attr *attr = &event->attr;

	if ((options->call_graph != CALL_GRAPH_SFRAME && options->call_graph != CALL_GRAPH_FP) ||
	    options->kernel_frames_only)
		return fail(err, "--off-cpu needs user stacks, from --call-graph sframe or fp");
	*attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CONTEXT_SWITCHES,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD,
	};
	set_common(attr, options);
	attr->enable_on_exec &= !options->delay;
	if (event->time_event != TIME_BLOCKED && event->time_event != TIME_WAKER)
		return true;
	if (!set_call_graph(event, options->call_graph, options->stack_size, options, err))
		return false;
	/* Only the kernel's frames tell an interrupt from the thread that it has interrupted. */
	attr->exclude_callchain_kernel &= event->time_event != TIME_WAKER;
	return true;
}

void attr__for_heap(struct planned_event *event, enum heap_event kind,
		    const struct capture_options *options)
{
	struct perf_event_attr *attr = &event->attr;

	*attr = heap_event__attr(kind, options->heap_interval);
	set_common(attr, options);
	event->heap_event = kind;
	event->is_made = true;
	event->unwound = heap_event__has_stack(kind);
	if (event->unwound) {
		attr->sample_type |=
			PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = HEAP_REGISTER_MASK;
		attr->sample_stack_user = MAX_STACK_COPY;
	}
	attr__exclude_kernel(attr);
}

void attr__for_switches(struct planned_event *event, const struct capture_options *options)
{
	struct perf_event_attr *attr = &event->attr;

	*attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.context_switch = 1,
	};
	set_common(attr, options);
	attr__exclude_kernel(attr);
	attr->enable_on_exec &= !options->delay;
}

void attr__for_tracking(struct planned_event *event, bool data_mappings,
			const struct capture_options *options)
{
	struct perf_event_attr *attr = &event->attr;

	*attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = data_mappings,
		.build_id = !options->no_build_ids,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.ksymbol = 1,
	};
	set_common(attr, options);
	attr__exclude_kernel(attr);
	attr->disabled = attr->enable_on_exec;
}
