// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/wakes.h"

#include <sys/stat.h>

#include "util/object/running-kernel.h"
#include "util/tracepoint/tracefs.h"
#include "util/process/task.h"

#define TRACEPOINT "sched:sched_waking"
/* This is the kernel's PROC_PID_INIT_INO. */
#define FIRST_PID_NAMESPACE 0xeffffffc
/* The names of other threads are read again once this many are known. */
#define MAX_OTHER_THREADS 1024

enum waking_function {
	FUNCTION_WAKES,
	FUNCTION_RUNS_TIMERS,
	FUNCTION_ENTERS_INTERRUPT
};

/* A softirq that a thread runs by itself, as for a local socket, counts as that thread's doing. */
static int kind_of_function(const char *name)
{
	static const char *const timers[] = { "hrtimer_wakeup",	   "process_timeout",
					      "hrtimer_interrupt", "hrtimer_run_softirq",
					      "run_timer_softirq", NULL };
	static const char *const entries[] = { "asm_common_interrupt",
					       "el0t_64_irq",
					       "el1h_64_irq",
					       "el0_irq",
					       "el1_irq",
					       "do_io_irq",
					       "do_ext_irq",
					       NULL };

	if (!strcmp(name, "try_to_wake_up"))
		return FUNCTION_WAKES;
	if (g_strv_contains(timers, name))
		return FUNCTION_RUNS_TIMERS;
	if (g_strv_contains(entries, name) || g_str_has_prefix(name, "asm_sysvec_") ||
	    g_str_has_prefix(name, "fred_sysvec_") || !strcmp(name, "common_interrupt"))
		return FUNCTION_ENTERS_INTERRUPT;
	return -1;
}

/* The tracepoint's field has the number that a thread has in the first pid namespace. */
static void use_tracepoint(struct wakes *wakes, struct plan *plan, struct planned_event *event)
{
	/* This one has been reduced to what the kernel knows. */
	struct perf_event_attr attr = plan__time_event(plan, TIME_BLOCKED)->attr;
	struct stat namespace = {};
	u64 id;

	stat("/proc/self/ns/pid", &namespace);
	if (namespace.st_ino != FIRST_PID_NAMESPACE || !tracefs__id(TRACEPOINT, &id, NULL))
		return;
	wakes->pid_offset = tracefs__field_offset(TRACEPOINT, "pid");
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = id;
	attr.exclude_callchain_kernel = event->attr.exclude_callchain_kernel;
	attr.sample_type |= PERF_SAMPLE_RAW;
	if (!wakes->pid_offset || !plan__can_open(plan, event, &attr))
		return;
	event->attr = attr;
	event->is_made = false;
}

void wakes__plan(struct wakes *wakes, struct plan *plan)
{
	struct planned_event *event = plan__time_event(plan, TIME_WAKER);
	bool has_bpf = bpf_unwinder__is_prepared(&event->attr);

	if (!has_bpf && !plan__time_event(plan, TIME_BLOCKED)->is_made)
		use_tracepoint(wakes, plan, event);
	if (has_bpf || !event->is_made)
		wakes->functions = running_kernel__find_functions(kind_of_function);
	wakes->hides_kernel = plan->options->user_frames_only;
}

void wakes__release(struct wakes *wakes)
{
	g_clear_pointer(&wakes->functions, g_array_unref);
	pid_map__release(&wakes->others, free);
}

s32 wakes__woken(const struct wakes *wakes, const struct sample *sample)
{
	s32 tid = 0;

	if (!wakes->pid_offset)
		return bpf_unwinder__woken(sample->raw);
	if (sample->raw.size >= wakes->pid_offset + sizeof(tid))
		memcpy(&tid, sample->raw.data + wakes->pid_offset, sizeof(tid));
	return tid;
}

static int compare_to_function(const void *address, const void *item)
{
	const struct kernel_function *function = item;

	return *(const u64 *)address <= function->start ? -1 :
							  *(const u64 *)address > function->end;
}

/* @address is a return address. */
static int kind_at(const struct wakes *wakes, u64 address)
{
	const struct kernel_function *function =
		bsearch(&address, wakes->functions->data, wakes->functions->len, sizeof(*function),
			compare_to_function);

	return function ? function->kind : -1;
}

/* Leaves out the frames of the tracing itself. The chain is in a record that we own. */
static void start_at_waking(const struct wakes *wakes, struct sample *sample)
{
	u64 *chain = (u64 *)sample->callchain;

	for (u32 i = 1; i < sample->nr_callchain && chain[i] < PERF_CONTEXT_MAX; i++) {
		if (kind_at(wakes, chain[i]) != FUNCTION_WAKES)
			continue;
		chain[i - 1] = PERF_CONTEXT_KERNEL;
		sample->ip = chain[i];
		sample->callchain += i - 1;
		sample->nr_callchain -= i - 1;
		return;
	}
}

/* Returns the label of a timer or an interrupt, or NO_ID. *@end gets the end of its frames. */
static u32 find_cause(const struct wakes *wakes, const struct sample *sample, u32 *end)
{
	u32 label = NO_ID;

	for (*end = 0;
	     *end < sample->nr_callchain && sample->callchain[*end] != PERF_CONTEXT_USER;) {
		int kind = kind_at(wakes, sample->callchain[(*end)++]);

		if (kind == FUNCTION_RUNS_TIMERS)
			label = wakes->labels->frames[LABEL_TIMER];
		if (kind == FUNCTION_ENTERS_INTERRUPT)
			return label == NO_ID ? wakes->labels->frames[LABEL_INTERRUPT] : label;
	}
	return label;
}

static u32 label_of_other(struct wakes *wakes, s32 tid)
{
	const u32 *known = pid_map__find(&wakes->others, tid);
	g_autofree char *name = NULL;
	u32 *label;

	if (known)
		return *known;
	if (pid_map__count(&wakes->others) == MAX_OTHER_THREADS)
		pid_map__release(&wakes->others, free);
	label = pid_map__find_or_add(&wakes->others, tid, sizeof(*label));
	if (!label)
		return wakes->labels->frames[LABEL_UNKNOWN_WAKER];
	name = tid > 0 ? task__name(tid) : NULL;
	return *label = wait_labels__other_thread(wakes->labels, name);
}

bool wakes__attribute(struct wakes *wakes, struct sample *sample, struct arena *arena)
{
	u32 nr_kernel = 0, label = wakes->labels->frames[LABEL_UNKNOWN_WAKER];
	u64 *room;

	/* Without the kernel's addresses, a thread could be blamed for an interrupt. */
	if (wakes->functions->len) {
		start_at_waking(wakes, sample);
		label = find_cause(wakes, sample, &nr_kernel);
	}
	if (label == NO_ID &&
	    (sample->pid <= 0 || !machine__find_process(wakes->machine, sample->pid)))
		label = label_of_other(wakes, sample->tid);
	if (wakes->hides_kernel) {
		sample->callchain += nr_kernel;
		sample->nr_callchain -= nr_kernel;
		nr_kernel = 0;
	}
	if (label == NO_ID)
		return true;
	room = arena__alloc(arena, (nr_kernel + LABEL_WORDS) * sizeof(u64));
	if (!room)
		return false;
	wakes->without_copy = *sample->event;
	wakes->without_copy.attr.sample_type &= ~(u64)PERF_SAMPLE_STACK_USER;
	sample->event = &wakes->without_copy;
	sample->pid = sample->tid = 0;
	sample->attachment = NULL;
	sample->nr_callchain = nr_kernel;
	sample__end_in_label(sample, room, label);
	return true;
}
