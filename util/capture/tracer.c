// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/tracer.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/capture/repeat-exec.h"
#include "util/process/pid-map.h"
#include "util/process/memory.h"
#include "util/process/proc.h"

/* This signal is ignored by default, so it does nothing once the tracer has gone. */
#define TIMER_SIGNAL SIGURG
#define MIN_FIRST_PERIOD 20000
/* Where each call of a script has native frames, it needs up to this much more of the stack. */
#define STACK_PER_CALL 1024
/* The rings are drained again after this many stops. */
#define MAX_STOPS_AT_ONCE 64
#define REPRODUCED_FIELDS                                                                          \
	(OPENED_ID_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |          \
	 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

struct traced_thread {
	pid_t pid, tid;
	struct interpreter_layout layout;
	struct counter timer;
	struct switch_log *switches;
	/* What the timer had counted at the last sample, and whether there has been one. */
	u64 count;
	bool has_sample;
	read_history history;
};

struct tracer {
	const struct plan *plan;
	/* The period is 0 unless the timer is a clock. */
	struct perf_event_attr timer;
	u64 period;
	struct pid_map threads;
	struct script_reader *reader;
	report_list reports;
	/* It holds a struct traced_thread for each request. */
	GAsyncQueue *requests;
	int request_fd;
};

struct tracer *tracer__new(const struct plan *plan)
{
	const struct planned_event *event = plan->events.at;
	const struct perf_event_attr *attr = &event->attr;
	struct tracer *tracer;

	if (capture_options__cpu_wide(plan->options) || plan->options->cpus || !event->unwound ||
	    attr->exclude_user || attr->precise_ip ||
	    (attr->sample_type & ~(u64)REPRODUCED_FIELDS) ||
	    !(attr__is_clock(attr) || attr->type == PERF_TYPE_HARDWARE))
		return NULL;
	tracer = g_new(struct tracer, 1);
	*tracer = (struct tracer){
		plan,
		{ attr->type, sizeof(*attr), attr->config, .sample_period = attr->sample_period,
		  .freq = attr->freq && !attr__is_clock(attr), .exclude_kernel = 1, .exclude_hv = 1,
		  .exclude_guest = attr->exclude_guest, .disabled = 1 },
		.reader = script_reader__new(),
		.requests = g_async_queue_new_full(g_free),
		.request_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
	};
	if (attr__is_clock(attr))
		tracer->period = attr__clock_period(attr);
	return tracer;
}

static void free_thread(void *pointer)
{
	struct traced_thread *thread = pointer;

	if (!thread)
		return;
	counter__close(&thread->timer);
	g_clear_pointer(&thread->switches, switch_log__free);
	vec__release(&thread->history);
	g_free(thread);
}

void tracer__free(struct tracer *tracer)
{
	pid_map__release(&tracer->threads, free_thread);
	script_reader__free(tracer->reader);
	vec__release(&tracer->reports);
	g_async_queue_unref(tracer->requests);
	close(tracer->request_fd);
	g_free(tracer);
}

static struct traced_thread *new_thread(pid_t pid, pid_t tid,
					const struct interpreter_layout *layout)
{
	return g_memdup2(&(struct traced_thread){ pid, tid, *layout, { .fd = -1 } },
			 sizeof(struct traced_thread));
}

void tracer__request(struct tracer *tracer, pid_t pid, pid_t tid,
		     const struct interpreter_layout *layout)
{
	g_async_queue_push(tracer->requests, new_thread(pid, tid, layout));
	eventfd_write(tracer->request_fd, 1);
}

void tracer__forget_code(struct tracer *tracer, u64 code)
{
	script_reader__forget(tracer->reader, code);
}

int tracer__fd(const struct tracer *tracer)
{
	return tracer->request_fd;
}

static struct traced_thread *find_thread(const struct tracer *tracer, pid_t tid)
{
	return pid_map__find(&tracer->threads, tid);
}

bool tracer__traces(const struct tracer *tracer, pid_t pid)
{
	if (find_thread(tracer, pid))
		return true;
	pid_map__for_each(entry, &tracer->threads)
		if (((const struct traced_thread *)entry->value)->pid == pid)
			return true;
	return false;
}

static struct tracer_record new_record(const struct tracer *tracer,
				       const struct traced_thread *thread, enum tracer_event event)
{
	return (struct tracer_record){ { RECORD_TRACER, event, sizeof(struct tracer_record) },
				       thread->pid,
				       thread->tid,
				       clock__now(tracer->plan->options->clock) };
}

static void announce(const struct tracer *tracer, struct ring_drain *drain,
		     const struct traced_thread *thread, enum tracer_event event)
{
	struct tracer_record record = new_record(tracer, thread, event);

	if (drain)
		ring_drain__add(drain, &record.header, record.time, &(report_list){});
}

/* The first period is random, so a thread that lives for less than one gets its fair chance. */
static bool start_timer(const struct tracer *tracer, struct traced_thread *thread)
{
	const struct f_owner_ex owner = { F_OWNER_TID, thread->tid };
	struct perf_event_attr attr = tracer->timer;

	if (tracer->period)
		attr.sample_period = MAX(g_random_double() * tracer->period, MIN_FIRST_PERIOD);
	return counter__open(&thread->timer, &attr, (struct counter_place){ thread->tid, -1, -1 },
			     NULL) &&
	       !fcntl(thread->timer.fd, F_SETOWN_EX, &owner) &&
	       !fcntl(thread->timer.fd, F_SETSIG, TIMER_SIGNAL) &&
	       !fcntl(thread->timer.fd, F_SETFL, O_ASYNC) &&
	       !ioctl(thread->timer.fd, PERF_EVENT_IOC_ENABLE, 0);
}

/* Takes over @thread, which is traced. */
static void add_thread(struct tracer *tracer, struct ring_drain *drain,
		       struct traced_thread *thread)
{
	struct traced_thread *older = find_thread(tracer, thread->tid);
	bool is_listed = pid_map__set(&tracer->threads, thread->tid, thread);

	thread->switches = switch_log__new(thread->tid);
	announce(tracer, drain, thread,
		 is_listed && drain && start_timer(tracer, thread) ? TRACER_BEGAN : TRACER_REFUSED);
	free_thread(is_listed ? older : thread);
}

static bool has_timer_signal(pid_t tid, const char *field)
{
	g_autofree char *mask = proc__status(tid, field);

	return strtoull(mask ?: "", NULL, 16) >> (TIMER_SIGNAL - 1) & 1;
}

/* The program could see a signal that it blocks, and one of its own could merge with ours. */
static bool uses_timer_signal(pid_t tid)
{
	return has_timer_signal(tid, "SigBlk") || has_timer_signal(tid, "SigCgt");
}

/* New threads are followed, but not new processes: they may be about to gain privileges. */
static void seize(struct tracer *tracer, struct ring_drain *drain, struct traced_thread *thread)
{
	long options =
		PTRACE_O_TRACEEXEC | (tracer->plan->options->no_inherit ? 0 : PTRACE_O_TRACECLONE);

	if (!uses_timer_signal(thread->tid) && !ptrace(PTRACE_SEIZE, thread->tid, 0L, options)) {
		add_thread(tracer, drain, thread);
		return;
	}
	announce(tracer, drain, thread, TRACER_REFUSED);
	free_thread(thread);
}

void tracer__serve_requests(struct tracer *tracer, struct ring_drain *drain)
{
	eventfd_read(tracer->request_fd, &(eventfd_t){ 0 });
	drain->has_generated_code = true;
	for (struct traced_thread *thread; (thread = g_async_queue_try_pop(tracer->requests));) {
		if (thread->tid && !find_thread(tracer, thread->tid))
			seize(tracer, drain, thread);
		else
			free_thread(thread);
	}
}

/*
 * The stack of a thread other than the first ends at its thread pointer. False if it is unreadable.
 */
static bool copy_stack(struct tracer *tracer, pid_t tid, const struct script_registers *registers,
		       u32 nr_calls)
{
	u64 size = tracer->plan->events.at[0].attr.sample_stack_user + nr_calls * STACK_PER_CALL;
	struct report_header header = { REPORT_STACK };
	report_list *reports = &tracer->reports;
	u8 *room;

	size = MIN(size, registers->thread_pointer - registers->sp) & -sizeof(u64);
	if (!vec__reserve(reports, reports->nr + sizeof(header) + size))
		return false;
	room = reports->at + reports->nr;
	size = process__read_some(tid, registers->sp, room + sizeof(header), size) & -sizeof(u64);
	header.size = sizeof(header) + size;
	memcpy(room, &header, sizeof(header));
	reports->nr += header.size;
	return size;
}

static u64 take_period(const struct tracer *tracer, struct traced_thread *thread)
{
	u64 last = thread->count;

	if (tracer->period && !thread->has_sample)
		ioctl(thread->timer.fd, PERF_EVENT_IOC_PERIOD, &tracer->period);
	thread->has_sample = true;
	if (tracer->period)
		return tracer->period;
	thread->count = counter__value(&thread->timer, &tracer->timer);
	return thread->count - last;
}

static bool is_from_timer(pid_t tid)
{
	siginfo_t signal;

	return !ptrace(PTRACE_GETSIGINFO, tid, 0L, &signal) && signal.si_code == POLL_IN;
}

/* The thread runs again as soon as it has been read. */
static void serve_signal(struct tracer *tracer, struct ring_drain *drain, pid_t tid, long signal)
{
	struct traced_thread *thread = find_thread(tracer, tid);
	bool is_ours = signal == TIMER_SIGNAL && is_from_timer(tid);
	struct stopped_thread stopped;
	struct tracer_record record;
	bool was_read;

	if (!stopped_thread__read(&stopped, tid, thread ? thread->switches : NULL) || !is_ours ||
	    !thread || !drain) {
		ptrace(PTRACE_CONT, tid, 0L, is_ours ? 0 : signal);
		return;
	}
	record = new_record(tracer, thread, TRACER_SAMPLED);
	record.thread = stopped;
	record.period = take_period(tracer, thread);
	tracer->reports.nr = 0;
	was_read = copy_stack(tracer, tid, &stopped.script,
			      script_reader__read(tracer->reader, tid, &thread->layout,
						  &stopped.script, &thread->history,
						  &tracer->reports));
	ptrace(PTRACE_CONT, tid, 0L, 0L);
	if (was_read) {
		ring_drain__add(drain, &record.header, record.time, &tracer->reports);
		return;
	}
	/* The process has made itself undumpable, so only the kernel's samples have its stack. */
	counter__close(&thread->timer);
	announce(tracer, drain, thread, TRACER_REFUSED);
}

static pid_t tid_of_event(pid_t tid)
{
	unsigned long other = 0;

	ptrace(PTRACE_GETEVENTMSG, tid, 0L, &other);
	return (pid_t)other;
}

static void serve_clone(struct tracer *tracer, struct ring_drain *drain, pid_t tid)
{
	const struct traced_thread *parent = find_thread(tracer, tid);
	pid_t child = tid_of_event(tid);

	if (parent && child && !tgkill(parent->pid, child, 0))
		add_thread(tracer, drain, new_thread(parent->pid, child, &parent->layout));
	ptrace(PTRACE_CONT, tid, 0L, 0L);
}

static void serve_stop(struct tracer *tracer, struct ring_drain *drain, pid_t tid, int status)
{
	int event = status >> 8, signal = status & 0xff;

	if (event == PTRACE_EVENT_CLONE) {
		serve_clone(tracer, drain, tid);
	} else if (event == PTRACE_EVENT_EXEC) {
		/*
		 * A thread that calls exec becomes the first, and obeys only once it was waited
		 * for.
		 */
		waitid(P_PID, tid, &(siginfo_t){}, WSTOPPED | WNOHANG | __WALL);
		free_thread(pid_map__remove(&tracer->threads, tid_of_event(tid)));
		free_thread(pid_map__remove(&tracer->threads, tid));
		repeat_exec_if_privileged(tid);
		ptrace(PTRACE_DETACH, tid, 0L, 0L);
	} else if (event) {
		/* A thread that job control has stopped must stay so. */
		ptrace(signal == SIGTRAP ? PTRACE_CONT : PTRACE_LISTEN, tid, 0L, 0L);
	} else {
		serve_signal(tracer, drain, tid, signal);
	}
}

/* With WNOWAIT the kernel keeps a signal, and delivers it should we be killed before we pass it. */
void tracer__serve_stops(struct tracer *tracer, struct ring_drain *drain, struct workload *workload)
{
	const int flags = WEXITED | WNOHANG | __WALL | __WNOTHREAD;

	for (int i = 0; i < MAX_STOPS_AT_ONCE; i++) {
		siginfo_t change = {};

		if (waitid(P_ALL, 0, &change, flags | WSTOPPED | WNOWAIT) || !change.si_pid)
			return;
		if (change.si_code == CLD_TRAPPED || change.si_code == CLD_STOPPED) {
			serve_stop(tracer, drain, change.si_pid, change.si_status);
			continue;
		}
		free_thread(pid_map__remove(&tracer->threads, change.si_pid));
		if (change.si_pid == workload->pid)
			workload__reap(workload);
		else
			waitid(P_PID, change.si_pid, &change, flags);
	}
	kill(getpid(), SIGCHLD);
}

void tracer__stop(struct tracer *tracer, struct workload *workload)
{
	pid_map__for_each(entry, &tracer->threads)
		counter__close(&((struct traced_thread *)entry->value)->timer);
	tracer__serve_stops(tracer, NULL, workload);
}
