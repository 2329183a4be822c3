// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/control.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "util/base/background.h"
#include "util/capture/heap-source.h"
#include "util/capture/priority.h"

#define TICK_INTERVAL (100 * NSEC_PER_MSEC)
/* Generated code is read before it is freed. The hooks of --heap do not wake us up. */
#define SHORT_TICK_INTERVAL (10 * NSEC_PER_MSEC)
/* Without privileges, a stack is read while its wait lasts. */
#define READING_TICK_INTERVAL (2 * NSEC_PER_MSEC)
/* Beyond this backlog, samples are left in the rings, where the kernel counts any loss. */
#define MAX_BACKLOG (256 << 20)
/* Records of mappings and threads are then still taken, up to this size. */
#define MAX_TRACKING_BACKLOG (64 << 20)
/* After Ctrl-C, the workload has this long to end by itself. */
#define INTERRUPT_GRACE_MSEC 2000
#define NEVER UINT64_MAX

enum {
	WATCH_SIGNALS,
	WATCH_STOP,
	WATCH_TRACER,
	WATCH_RINGS
};

void capture_control__init(struct capture_control *control, const struct capture_options *options,
			   struct events *events, struct rings *rings)
{
	*control = (struct capture_control){ options, events,
					     .drain = { rings, events, .processes.events = events },
					     .signal_fd = -1, .stop_fd = -1 };
}

void capture_control__release(struct capture_control *control)
{
	if (control->signal_fd >= 0)
		close(control->signal_fd);
	if (control->stop_fd >= 0)
		close(control->stop_fd);
	vec__release(&control->watched);
}

bool capture_control__take_signals(struct capture_control *control, GError **err)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGUSR2);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	control->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	return control->signal_fd >= 0 || fail_errno(err, "cannot watch for signals");
}

static bool has_room_for_samples(const struct capture_control *control)
{
	return batch_queue__backlog(control->drain.queue) <= MAX_BACKLOG;
}

static void serve_children(struct capture_control *control)
{
	struct tracer *tracer = control->is_tracing ? control->events->tracer : NULL;
	struct workload *workload = &control->workload;
	pid_t pid = workload->pid;

	if (tracer)
		tracer__serve_stops(tracer, has_room_for_samples(control) ? &control->drain : NULL,
				    workload);
	if (!tracer || !tracer__traces(tracer, pid))
		control->must_stop |= pid && workload__reap(workload);
}

static void read_signals(struct capture_control *control)
{
	struct signalfd_siginfo info;

	while (read(control->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGUSR2) {
			control->tick_flags |= TICK_SIGNALLED;
		} else if (info.ssi_signo == SIGCHLD) {
			serve_children(control);
		} else {
			__atomic_store_n(&control->told_to_stop, true, __ATOMIC_RELAXED);
			control->must_stop = true;
			control->interrupted = info.ssi_code == SI_KERNEL;
		}
	}
}

bool capture_control__was_told_to_stop(const struct capture_control *control)
{
	sigset_t pending;

	/* Once the thread has ended, a signal is not read. */
	sigpending(&pending);
	return __atomic_load_n(&control->told_to_stop, __ATOMIC_RELAXED) ||
	       sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
	       sigismember(&pending, SIGHUP);
}

static void sample_heap(const struct capture_control *control, bool is_sampling)
{
	if (control->events->heap)
		heap_source__set_sampling(control->events->heap, is_sampling);
}

static void begin_sampling(struct capture_control *control)
{
	events__enable(control->events);
	sample_heap(control, true);
	control->tick_flags |= TICK_SAMPLING_BEGAN;
}

static bool start_target(struct capture_control *control, GError **err)
{
	const struct capture_options *options = control->options;
	u64 now;

	/* The events of a command are enabled by its exec. */
	if (!capture_options__launch(options) && !options->delay)
		begin_sampling(control);
	sample_heap(control, !options->delay);
	if (control->workload.pid && !workload__start(&control->workload, err))
		return false;
	now = clock__now(CLOCK_MONOTONIC);
	control->began_at = now + options->delay;
	control->enable_at = options->delay ? now + options->delay : NEVER;
	control->stop_at = options->duration ? now + options->delay + options->duration : NEVER;
	return true;
}

static u64 tick_interval(const struct capture_control *control)
{
	if (control->options->off_cpu &&
	    plan__time_event(control->events->plan, TIME_BLOCKED)->is_made)
		return READING_TICK_INTERVAL;
	return control->drain.has_generated_code || control->events->heap ? SHORT_TICK_INTERVAL :
									    TICK_INTERVAL;
}

/* Does what is due at @now, and returns the milliseconds until more is due. */
static int keep_time(struct capture_control *control, u64 now)
{
	u64 next;

	if (now >= control->enable_at) {
		begin_sampling(control);
		control->enable_at = NEVER;
	}
	if (now >= control->check_at) {
		control->must_stop |= capture_options__attach(control->options) &&
				      events__targets_ended(control->events);
		control->check_at = now + tick_interval(control);
	}
	control->must_stop |= now >= control->stop_at;
	next = MIN(control->check_at, MIN(control->enable_at, control->stop_at));
	return control->must_stop ? 0 : (int)((next - now) / NSEC_PER_MSEC + 1);
}

static void drain_rings(struct capture_control *control, bool is_tick_due)
{
	if (!ring_drain__copy(&control->drain) && !control->tick_flags && !is_tick_due)
		return;
	ring_drain__submit(&control->drain, control->tick_flags);
	control->tick_flags = 0;
}

/* Drains the rings for which there is room, and watches only those. */
static void serve_rings(struct capture_control *control, bool is_tick_due)
{
	const struct raw_batch *batch = control->drain.batch;
	struct pollfd *watch = &control->watched.at[WATCH_RINGS];
	bool has_room[NR_RING_KINDS];

	has_room[RING_SAMPLES] = has_room_for_samples(control);
	has_room[RING_TRACKING] = has_room[RING_SWITCHES] =
		has_room[RING_SAMPLES] || !batch || raw_batch__size(batch) <= MAX_TRACKING_BACKLOG;
	if (has_room[RING_SAMPLES])
		drain_rings(control, is_tick_due);
	else if (has_room[RING_TRACKING])
		ring_drain__copy_tracking(&control->drain);
	vec__for_each(ring, &control->drain.rings->all)
		(watch++)->fd = has_room[ring->kind] ? ring->fd : -1;
}

static void drain_until_stopped(struct capture_control *control)
{
	struct pollfd *watched = control->watched.at;

	while (!control->must_stop && !control->drain.out_of_memory) {
		u64 now = clock__now(CLOCK_MONOTONIC);
		bool is_tick_due = now >= control->check_at;
		int timeout = keep_time(control, now);

		serve_rings(control, is_tick_due);
		if (control->options->heap_interval == 1)
			timeout = MIN(timeout, 1);
		poll(watched, control->watched.nr, timeout);
		if (watched[WATCH_SIGNALS].revents)
			read_signals(control);
		if (watched[WATCH_TRACER].revents) {
			control->is_tracing = true;
			control->check_at = MIN(control->check_at, now + SHORT_TICK_INTERVAL);
			tracer__serve_requests(control->events->tracer, &control->drain);
		}
		control->must_stop |= !!watched[WATCH_STOP].revents;
	}
	if (control->is_tracing)
		tracer__stop(control->events->tracer, &control->workload);
	control->is_tracing = false;
}

static bool was_aborted(const struct capture_control *control)
{
	return control->failure ||
	       (capture_options__launch(control->options) && control->workload.pid &&
		control->sampled_for + control->options->delay < TICK_INTERVAL);
}

static void add_workload_status(struct capture_control *control)
{
	const struct process_record process = { clock__now(control->options->clock),
						control->workload.ended_pid, 0,
						control->workload.wait_status, "" };

	if (process.pid && capture_options__launch(control->options))
		ring_drain__add_process(&control->drain, process_record__encode(&process));
}

static void *run(void *argument)
{
	struct capture_control *control = argument;

	pthread_setname_np(pthread_self(), "perf-sf-drain");
	priority__raise();
	if (start_target(control, &control->failure))
		drain_until_stopped(control);
	sample_heap(control, false);
	events__disable(control->events);
	add_workload_status(control);
	if (control->enable_at == NEVER)
		control->sampled_for = MAX(clock__now(CLOCK_MONOTONIC) - control->began_at, 1);
	ring_drain__submit(&control->drain, TICK_LAST | (was_aborted(control) ? TICK_ABORTED : 0));
	if (control->drain.out_of_memory && !control->failure)
		fail_memory(&control->failure);
	return NULL;
}

static bool list_descriptors(struct capture_control *control)
{
	const struct tracer *tracer = control->events->tracer;

	if (!vec__push(&control->watched, (struct pollfd){ control->signal_fd, POLLIN }) ||
	    !vec__push(&control->watched, (struct pollfd){ control->stop_fd, POLLIN }) ||
	    !vec__push(&control->watched,
		       (struct pollfd){ tracer ? tracer__fd(tracer) : -1, POLLIN }))
		return false;
	vec__for_each(ring, &control->drain.rings->all)
		if (!vec__push(&control->watched, (struct pollfd){ ring->fd, POLLIN }))
			return false;
	return true;
}

bool capture_control__start(struct capture_control *control, struct batch_queue *queue,
			    GError **err)
{
	control->drain.queue = queue;
	control->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (!list_descriptors(control))
		return fail_memory(err);
	if (control->stop_fd < 0 || !background__start(&control->thread, run, control))
		return fail_errno(err, "cannot start a thread");
	control->is_running = true;
	return true;
}

bool capture_control__stop(struct capture_control *control, GError **err)
{
	if (!control->is_running)
		return true;
	eventfd_write(control->stop_fd, 1);
	pthread_join(control->thread, NULL);
	control->is_running = false;
	if (!control->failure)
		return true;
	g_propagate_error(err, g_steal_pointer(&control->failure));
	return false;
}

/* False if the time ran out, or another signal came. */
static bool await_workload(struct capture_control *control, int timeout)
{
	struct pollfd signals = { control->signal_fd, POLLIN };

	control->must_stop = false;
	while (!workload__reap(&control->workload) && !control->must_stop &&
	       poll(&signals, 1, timeout))
		read_signals(control);
	return !control->workload.pid;
}

int capture_control__end_workload(struct capture_control *control)
{
	workload__release(&control->workload);
	if (!await_workload(control, control->interrupted ? INTERRUPT_GRACE_MSEC : 0)) {
		workload__terminate(&control->workload);
		await_workload(control, -1);
	}
	return control->workload.exit_status;
}
