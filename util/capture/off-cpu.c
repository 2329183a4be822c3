// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/off-cpu.h"

#include "util/capture/kept-stack.h"
#include "util/stream/track.h"

/* A thread may be woken this long before it has left the CPU. */
#define MAX_EARLY_WAKE (NSEC_PER_MSEC / 10)
/* A clock's samples may run ahead of a thread's time on the CPU by this part of its life. */
#define SLACK_DIVISOR 200
/* Time on the CPU counts as unsampled once it exceeds this, and that many periods. */
#define MAX_UNSAMPLED (10 * NSEC_PER_MSEC)
#define MAX_UNSAMPLED_PERIODS 4

enum thread_activity {
	THREAD_RUNNING,
	THREAD_BLOCKED,
	THREAD_RUNNABLE
};

struct timed_thread {
	s32 pid, tid;
	char *comm;
	u32 cpu;
	enum thread_activity activity;
	/* Its time up to @since has been counted. The activity began at @began. */
	u64 since, began, born;
	/* The time on the CPU that no sample stands for yet. It is negative if they are ahead. */
	s64 unsampled;
	/* When it was last woken while it still ran. */
	u64 woken_early;
	/* The stack at which it left the CPU, or one that was read while it was blocked. */
	struct kept_stack *stack;
	bool stack_was_read;
};

static void free_thread(void *pointer)
{
	struct timed_thread *thread = pointer;

	g_clear_pointer(&thread->stack, kept_stack__put);
	g_ref_string_release(thread->comm);
	free(thread);
}

static void drop_due(struct off_cpu *off_cpu)
{
	vec__for_each(due, &off_cpu->due)
		kept_stack__put(due->stack);
	off_cpu->due.nr = off_cpu->given = 0;
}

void off_cpu__release(struct off_cpu *off_cpu)
{
	pid_map__release(&off_cpu->threads, free_thread);
	drop_due(off_cpu);
	vec__release(&off_cpu->due);
}

static struct kept_stack *label_stack(const struct off_cpu *off_cpu,
				      const struct timed_thread *thread, enum wait_label label)
{
	struct resolved resolved = {
		.record.sample = { .pid = thread->pid, .tid = thread->tid, .cpu = thread->cpu },
		.comm = thread->comm,
		.objects = off_cpu->labels->objects,
	};
	u64 room[LABEL_WORDS];

	sample__end_in_label(&resolved.record.sample, room, off_cpu->labels->frames[label]);
	return kept_stack__new(&resolved);
}

/* Takes over the reference to @stack. */
static void add_due(struct off_cpu *off_cpu, struct kept_stack *stack, enum time_event kind,
		    u64 start, u64 end)
{
	if (vec__push(&off_cpu->due, (struct due_time){ stack, kind, start, end }))
		return;
	off_cpu->out_of_memory = true;
	kept_stack__put(stack);
}

static const struct planned_event *blocking_event(const struct off_cpu *off_cpu)
{
	return plan__time_event(off_cpu->events->plan, TIME_BLOCKED);
}

/* A stack that was read belongs to the wait in which that happened. */
static struct kept_stack *stack_of_wait(const struct off_cpu *off_cpu,
					const struct timed_thread *thread, u64 end)
{
	bool is_short = blocking_event(off_cpu)->is_made && end - thread->began < MIN_READ_WAIT;
	u64 taken = thread->stack ? thread->stack->resolved.record.sample.time : 0;

	if (thread->stack &&
	    (!thread->stack_was_read || (!is_short && taken >= thread->began && taken <= end)))
		return g_rc_box_acquire(thread->stack);
	if (thread->activity == THREAD_RUNNABLE)
		return label_stack(off_cpu, thread, LABEL_RUNNABLE);
	return label_stack(off_cpu, thread, is_short ? LABEL_SHORT_WAITS : LABEL_NO_STACK);
}

static void count_until(struct off_cpu *off_cpu, struct timed_thread *thread, u64 now)
{
	if (now <= thread->since)
		return;
	if (thread->activity == THREAD_RUNNING)
		thread->unsampled += (s64)(now - thread->since);
	else
		add_due(off_cpu, stack_of_wait(off_cpu, thread, now),
			thread->activity == THREAD_BLOCKED ? TIME_BLOCKED : TIME_RUNNABLE,
			thread->since, now);
	thread->since = now;
}

static void report_unsampled(struct off_cpu *off_cpu, struct timed_thread *thread, u64 least)
{
	if (thread->unsampled <= (s64)least)
		return;
	add_due(off_cpu, label_stack(off_cpu, thread, LABEL_UNSAMPLED), TIME_UNSAMPLED,
		thread->since - thread->unsampled, thread->since);
	thread->unsampled = 0;
}

static u64 max_unsampled(const struct off_cpu *off_cpu)
{
	const struct perf_event_attr *attr;

	if (off_cpu->on_cpu_event == NO_ID)
		return MAX_UNSAMPLED;
	attr = &off_cpu->events->plan->events.at[off_cpu->on_cpu_event].attr;
	return MAX(MAX_UNSAMPLED, MAX_UNSAMPLED_PERIODS * attr__clock_period(attr));
}

static void settle(struct off_cpu *off_cpu, struct timed_thread *thread, u64 now)
{
	count_until(off_cpu, thread, now);
	report_unsampled(off_cpu, thread, 0);
}

static struct timed_thread *find_thread(const struct off_cpu *off_cpu, s32 tid)
{
	return pid_map__find(&off_cpu->threads, tid);
}

static void end_thread(struct off_cpu *off_cpu, s32 tid, u64 now)
{
	struct timed_thread *thread = pid_map__remove(&off_cpu->threads, tid);

	if (!thread)
		return;
	settle(off_cpu, thread, now);
	free_thread(thread);
}

static struct timed_thread *add_thread(struct off_cpu *off_cpu, const struct resolved *resolved,
				       struct timed_thread thread)
{
	struct timed_thread *added =
		pid_map__find_or_add(&off_cpu->threads, thread.tid, sizeof(*added));

	off_cpu->out_of_memory |= !added;
	if (!added)
		return NULL;
	thread.comm = g_ref_string_acquire((char *)resolved->comm);
	thread.born = thread.began = thread.since;
	*added = thread;
	return added;
}

static bool is_cpu_wide(const struct off_cpu *off_cpu)
{
	return capture_options__cpu_wide(off_cpu->events->plan->options);
}

/*
 * A thread that is new to us has been doing @activity since sampling began, unless it may have
 * joined a cgroup since. Events on CPUs also see idle, kernel and dying threads, so there only a
 * user stack makes a thread count.
 */
static struct timed_thread *thread_of(struct off_cpu *off_cpu, const struct resolved *resolved,
				      enum thread_activity activity, bool has_user_stack)
{
	const struct sample *ids = &resolved->record.sample;
	struct timed_thread *thread = find_thread(off_cpu, ids->tid);
	u64 began = events__enabled_at(off_cpu->events);

	if (!thread && ids->tid > 0 && (has_user_stack || !is_cpu_wide(off_cpu)))
		thread = add_thread(
			off_cpu, resolved,
			(struct timed_thread){ ids->pid, ids->tid, .activity = activity,
					       .since = began && (activity != THREAD_RUNNING ||
								  !is_cpu_wide(off_cpu)) ?
								began :
								ids->time });
	if (!thread)
		return NULL;
	thread->cpu = ids->cpu;
	if (thread->comm != resolved->comm) {
		g_ref_string_release(thread->comm);
		thread->comm = g_ref_string_acquire((char *)resolved->comm);
	}
	return thread;
}

/* A kernel thread has no user stack, and nor has a thread that leaves the CPU as it exits. */
static bool has_user_stack(const struct sample *sample)
{
	for (u32 i = 0; i < sample->nr_callchain; i++)
		if (sample->callchain[i] == PERF_CONTEXT_USER)
			return sample->walk.stop != WALK_NO_USER_STATE;
	return false;
}

/* A sample that was read from /proc has an event of its own, and yields to one from the kernel. */
static void note_stack(struct off_cpu *off_cpu, const struct resolved *resolved)
{
	const struct sample *sample = &resolved->record.sample;
	bool was_read = sample->event != off_cpu->events->opened->events.at[sample->event->index];
	bool is_user = has_user_stack(sample);
	struct timed_thread *thread =
		thread_of(off_cpu, resolved, was_read ? THREAD_BLOCKED : THREAD_RUNNING, is_user);

	if (!is_user && is_cpu_wide(off_cpu))
		end_thread(off_cpu, sample->tid, sample->time);
	else if (thread && sample->nr_callchain &&
		 !(was_read && thread->stack && !thread->stack_was_read)) {
		g_clear_pointer(&thread->stack, kept_stack__put);
		thread->stack = kept_stack__new(resolved);
		thread->stack_was_read = was_read;
	}
}

static void note_wake(struct off_cpu *off_cpu, const struct resolved *resolved)
{
	const struct sample *sample = &resolved->record.sample;
	struct timed_thread *thread = find_thread(off_cpu, (s32)sample->addr);

	if (thread && thread->activity == THREAD_RUNNING)
		thread->woken_early = sample->time;
	if (!thread || thread->activity != THREAD_BLOCKED || sample->time <= thread->since)
		return;
	add_due(off_cpu, kept_stack__new(resolved), TIME_WAKER, thread->since, sample->time);
	count_until(off_cpu, thread, sample->time);
	thread->activity = THREAD_RUNNABLE;
	off_cpu->stats->gaps.totals[TOTAL_WAITS]++;
}

static void note_on_cpu(struct off_cpu *off_cpu, const struct resolved *resolved, u64 *period)
{
	const struct sample *sample = &resolved->record.sample;
	struct timed_thread *thread =
		thread_of(off_cpu, resolved, THREAD_RUNNING, has_user_stack(sample));
	s64 most;

	if (!thread)
		return;
	if (thread->activity == THREAD_RUNNING)
		count_until(off_cpu, thread, sample->time);
	most = thread->unsampled + (s64)(thread->since - thread->born) / SLACK_DIVISOR;
	if (attr__is_clock(&sample->event->attr))
		*period = MIN(*period, (u64)MAX(most, 1));
	thread->unsampled -=
		(s64)(attr__is_clock(&sample->event->attr) ? *period : sample__cpu_time(sample));
	if (thread->activity == THREAD_RUNNING)
		report_unsampled(off_cpu, thread, max_unsampled(off_cpu));
}

static void leave_cpu(struct off_cpu *off_cpu, struct timed_thread *thread, u64 now,
		      bool was_preempted)
{
	count_until(off_cpu, thread, now);
	report_unsampled(off_cpu, thread, max_unsampled(off_cpu));
	thread->activity = was_preempted ? THREAD_RUNNABLE : THREAD_BLOCKED;
	thread->began = now;
}

/* If no wake-up has come since it blocked, then an early one was meant for this wait. */
static void enter_cpu(struct off_cpu *off_cpu, struct timed_thread *thread, u64 now)
{
	if (thread->activity == THREAD_BLOCKED && thread->woken_early &&
	    thread->woken_early + MAX_EARLY_WAKE >= thread->began)
		thread->activity = THREAD_RUNNABLE;
	if (thread->activity == THREAD_BLOCKED) {
		off_cpu->stats->gaps.totals[TOTAL_WAITS]++;
		off_cpu->stats->gaps.totals[TOTAL_UNWOKEN]++;
	}
	count_until(off_cpu, thread, now);
	thread->activity = THREAD_RUNNING;
	thread->woken_early = 0;
	if (thread->stack && thread->stack->resolved.record.sample.time <= now)
		g_clear_pointer(&thread->stack, kept_stack__put);
}

static void note_switch(struct off_cpu *off_cpu, const struct resolved *resolved)
{
	u16 misc = resolved->record.raw->header.misc;
	bool leaves = misc & PERF_RECORD_MISC_SWITCH_OUT;
	struct timed_thread *thread =
		thread_of(off_cpu, resolved, leaves ? THREAD_RUNNING : THREAD_BLOCKED, false);

	if (thread && leaves)
		leave_cpu(off_cpu, thread, resolved->record.sample.time,
			  misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	else if (thread)
		enter_cpu(off_cpu, thread, resolved->record.sample.time);
}

/* A thread that does not inherit the events would seem to wait for ever. */
static void note_fork(struct off_cpu *off_cpu, const struct resolved *resolved)
{
	const struct perf_record_fork *fork = &resolved->record.raw->fork;
	u64 now = resolved->record.sample.time;

	end_thread(off_cpu, (s32)fork->tid, now);
	if (is_cpu_wide(off_cpu) || !off_cpu->events->plan->options->no_inherit)
		add_thread(off_cpu, resolved,
			   (struct timed_thread){ (s32)fork->pid, (s32)fork->tid,
						  .cpu = resolved->record.sample.cpu,
						  .activity = THREAD_RUNNABLE, .since = now });
}

/* A thread that calls exec takes the number of the first, and its own gets no record of an exit. */
static void note_exec(struct off_cpu *off_cpu, const struct resolved *resolved)
{
	const struct sample *ids = &resolved->record.sample;

	pid_map__for_each(entry, &off_cpu->threads) {
		const struct timed_thread *thread = entry->value;

		if (thread->pid == ids->pid && thread->tid != ids->pid)
			end_thread(off_cpu, thread->tid, ids->time);
	}
	if (!find_thread(off_cpu, ids->pid) && ids->event)
		add_thread(off_cpu, resolved,
			   (struct timed_thread){ ids->pid, ids->pid, .cpu = ids->cpu,
						  .since = ids->time });
}

static void note_sample(struct off_cpu *off_cpu, const struct resolved *resolved, u64 *period)
{
	const struct event *event = resolved->record.sample.event;
	const struct planned_event *planned = events__planned(off_cpu->events, event);

	if (planned->role == ROLE_TIME)
		(planned->time_event == TIME_WAKER ? note_wake : note_stack)(off_cpu, resolved);
	else if (planned->role == ROLE_SAMPLING && off_cpu->on_cpu_event != NO_ID &&
		 planned->spec->origin ==
			 off_cpu->events->plan->events.at[off_cpu->on_cpu_event].spec->origin)
		note_on_cpu(off_cpu, resolved, period);
}

/* Threads are tracked during the delay of -D too. */
static bool precedes_sampling(const struct off_cpu *off_cpu, u64 time)
{
	const struct capture_options *options = off_cpu->events->plan->options;
	u64 began = events__enabled_at(off_cpu->events);

	return began ? time < began : options->delay || !capture_options__launch(options);
}

bool off_cpu__follow(struct off_cpu *off_cpu, const struct resolved *resolved, u64 *period)
{
	const union perf_event *raw = resolved->record.raw;
	u64 now = resolved->record.sample.time;

	if (precedes_sampling(off_cpu, now))
		return true;
	if (raw->header.type == PERF_RECORD_SAMPLE)
		note_sample(off_cpu, resolved, period);
	else if (record__is_switch(raw))
		note_switch(off_cpu, resolved);
	else if (raw->header.type == PERF_RECORD_FORK)
		note_fork(off_cpu, resolved);
	else if (raw->header.type == PERF_RECORD_EXIT)
		end_thread(off_cpu, (s32)raw->fork.tid, now);
	else if (track__is_exec(raw))
		note_exec(off_cpu, resolved);
	return !off_cpu->out_of_memory;
}

bool off_cpu__flush(struct off_cpu *off_cpu, u64 now)
{
	pid_map__for_each(entry, &off_cpu->threads)
		settle(off_cpu, entry->value, now);
	return !off_cpu->out_of_memory;
}

const struct resolved *off_cpu__next(struct off_cpu *off_cpu)
{
	struct sample *sample = &off_cpu->current.record.sample;
	const struct due_time *due;

	if (off_cpu->given == off_cpu->due.nr) {
		drop_due(off_cpu);
		return NULL;
	}
	due = &off_cpu->due.at[off_cpu->given++];
	off_cpu->current = due->stack->resolved;
	sample->event = events__time_event(off_cpu->events, due->kind);
	sample->id = sample->event->ids.at[0];
	sample->time = due->end;
	sample->period = due->end - due->start;
	return &off_cpu->current;
}
