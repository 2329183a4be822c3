// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/recorder.h"

#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/record/conveyor.h"
#include "util/capture/priority.h"
#include "util/capture/target.h"
#include "util/capture/workload.h"

/* How long a workload may take over a Ctrl-C of its own, before it is told to end. */
#define INTERRUPT_GRACE_MSEC 2000
#define NEVER UINT64_MAX

struct recorder {
	const struct record_options *options;
	struct record_summary *summary;
	struct destination *destination;
	struct workload workload;
	struct plan plan;
	struct rings rings;
	struct events events;
	struct pipeline *pipeline;
	/* NULL except while recording. */
	struct conveyor *conveyor;
	int signal_fd;
	/* By CLOCK_MONOTONIC. */
	u64 enable_at, stop_at, check_at;
	bool stop, real_time;
	/* The terminal sent the signal, and so the workload has it too. */
	bool interrupted;
};

static bool take_signals(struct recorder *recorder, GError **err)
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
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	recorder->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	return recorder->signal_fd >= 0 || fail_errno(err, "cannot watch for signals");
}

static void read_signals(struct recorder *recorder)
{
	struct signalfd_siginfo info;

	while (read(recorder->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGUSR2) {
			if (recorder->conveyor && recorder->options->rotation.on_signal)
				conveyor__rotate(recorder->conveyor);
		} else if (info.ssi_signo == SIGCHLD) {
			recorder->stop |=
				recorder->workload.pid && workload__reap(&recorder->workload);
		} else {
			recorder->stop = true;
			recorder->interrupted = info.ssi_code == SI_KERNEL;
		}
	}
}

static void raise_limit(int resource)
{
	struct rlimit limit;

	if (!getrlimit(resource, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(resource, &limit);
	}
}

/* Counts the events that BPF can unwind. With @required, any that it cannot is an error. */
static bool count_bpf_events(const struct plan *plan, bool required, u32 *count, GError **err)
{
	vec__for_each(event, &plan->events) {
		const char *obstacle = event->unwound ? bpf_unwinder__obstacle(&event->attr) : NULL;

		if (obstacle && required)
			return fail(err, "--unwinder bpf cannot unwind %s: %s", event->name,
				    obstacle);
		*count += event->unwound && !obstacle;
	}
	return *count || !required || fail(err, "--unwinder bpf needs --call-graph sframe");
}

static bool choose_unwinder(struct recorder *recorder, GError **err)
{
	const struct record_options *options = recorder->options;
	bool required = options->unwinder == UNWINDER_BPF;
	struct bpf_unwinder *bpf;
	u32 count = 0;

	if (!count_bpf_events(&recorder->plan, required, &count, err))
		return false;
	if (!count || options->unwinder == UNWINDER_USER)
		return true;
	bpf = bpf_unwinder__new(count, options->diag, required ? err : NULL);
	if (!bpf)
		return !required;
	vec__for_each(event, &recorder->plan.events)
		if (event->unwound && !bpf_unwinder__obstacle(&event->attr))
			bpf_unwinder__prepare(bpf, &event->attr);
	recorder->events.bpf = bpf;
	recorder->summary->used_bpf = true;
	return true;
}

static void preload_tables(const struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	g_autoptr(GArray) pids = NULL;

	if (!record_options__attach(options)) {
		if (options->command)
			bpf_unwinder__preload_command(recorder->events.bpf, options->command[0]);
		return;
	}
	pids = target__processes(options);
	for (guint i = 0; i < pids->len; i++)
		bpf_unwinder__preload_process(recorder->events.bpf, g_array_index(pids, pid_t, i));
}

static bool open_events(struct recorder *recorder, GError **err)
{
	const struct record_options *options = recorder->options;
	struct plan *plan = &recorder->plan;

	raise_limit(RLIMIT_NOFILE);
	raise_limit(RLIMIT_MEMLOCK);
	if (!plan__make(plan, err) ||
	    !rings__map(&recorder->rings, options->ring_size ?: plan__ring_size(plan),
			options->ring_size, options->clock, err) ||
	    !plan__fit_rings(plan, recorder->rings.all.at[0].size, err) ||
	    !choose_unwinder(recorder, err))
		return false;
	recorder->summary->kernel_denied = plan->kernel_denied;
	if (recorder->events.bpf)
		preload_tables(recorder);
	return events__open(&recorder->events, recorder->workload.pid, err);
}

static bool prepare(struct recorder *recorder, GError **err)
{
	const struct record_options *options = recorder->options;

	/* The workload goes first, to inherit none of our descriptors, limits or signal settings.
	 */
	if (!target__check(options, err) ||
	    (options->command && !workload__fork(&recorder->workload, options->command,
						 !strcmp(options->output, "-"), err)))
		return false;
	recorder->destination = destination__new(options->output, err);
	if (!recorder->destination || !take_signals(recorder, err))
		return false;
	if (recorder->destination->is_pipe && record_options__rotate(options))
		return fail(err, "--switch-output needs a file, and not %s",
			    recorder->destination->name);
	file__survive_shrinking();
	if (!open_events(recorder, err))
		return false;
	recorder->pipeline =
		pipeline__new(&recorder->events, recorder->destination, recorder->summary, err);
	return recorder->pipeline;
}

static bool start(struct recorder *recorder, GError **err)
{
	const struct record_options *options = recorder->options;
	struct workload *workload = &recorder->workload;
	bool on_exec = record_options__launch(options);
	u64 now;

	if (on_exec &&
	    !pipeline__name_workload(recorder->pipeline, workload->pid, options->command[0], err))
		return false;
	recorder->real_time = priority__raise();
	if (!on_exec && !options->delay)
		events__enable(&recorder->events);
	if (workload->pid && !workload__start(workload, err))
		return false;
	now = clock__now(CLOCK_MONOTONIC);
	recorder->enable_at = options->delay ? now + options->delay : NEVER;
	recorder->stop_at = options->duration ? now + options->delay + options->duration : NEVER;
	return destination__claim(recorder->destination, err);
}

/* Does what is due, and returns the milliseconds until more is. */
static int keep_time(struct recorder *recorder)
{
	u64 now = clock__now(CLOCK_MONOTONIC), next;

	if (now >= recorder->enable_at) {
		events__enable(&recorder->events);
		conveyor__sampling_began(recorder->conveyor);
		recorder->enable_at = NEVER;
	}
	if (now >= recorder->check_at) {
		recorder->stop |= record_options__attach(recorder->options) &&
				  events__targets_ended(&recorder->events);
		recorder->check_at = now + CONVEYOR_TICK;
	}
	recorder->stop |= now >= recorder->stop_at;
	next = MIN(recorder->check_at, MIN(recorder->enable_at, recorder->stop_at));
	return recorder->stop ? 0 : (int)((next - now) / NSEC_PER_MSEC + 1);
}

static void drain_until_stopped(struct recorder *recorder)
{
	u32 nr_watched = 1 + recorder->rings.all.nr;
	g_autofree struct pollfd *watched = g_new(struct pollfd, nr_watched);

	watched[0] = (struct pollfd){ recorder->signal_fd, POLLIN };
	for (u32 i = 1; i < nr_watched; i++)
		watched[i] = (struct pollfd){ recorder->rings.all.at[i - 1].fd, POLLIN };
	while (!recorder->stop) {
		int timeout = keep_time(recorder);

		if (!conveyor__drain(recorder->conveyor))
			return;
		poll(watched, conveyor__is_full(recorder->conveyor) ? 1 : nr_watched, timeout);
		if (watched[0].revents)
			read_signals(recorder);
	}
}

static bool record(struct recorder *recorder, GError **err)
{
	recorder->conveyor = conveyor__new(&recorder->rings, &recorder->events, recorder->pipeline);
	if (!recorder->options->delay && !record_options__launch(recorder->options))
		conveyor__sampling_began(recorder->conveyor);
	drain_until_stopped(recorder);
	events__disable(&recorder->events);
	if (recorder->real_time)
		priority__restore();
	return conveyor__finish(g_steal_pointer(&recorder->conveyor), err);
}

/* False if the time ran out, or another signal came. */
static bool await_workload(struct recorder *recorder, int timeout)
{
	struct pollfd signals = { recorder->signal_fd, POLLIN };

	recorder->stop = false;
	while (!workload__reap(&recorder->workload) && !recorder->stop &&
	       poll(&signals, 1, timeout))
		read_signals(recorder);
	return !recorder->workload.pid;
}

static void end_workload(struct recorder *recorder)
{
	workload__release(&recorder->workload);
	if (!await_workload(recorder, recorder->interrupted ? INTERRUPT_GRACE_MSEC : 0)) {
		workload__terminate(&recorder->workload);
		await_workload(recorder, -1);
	}
	recorder->summary->exit_status = recorder->workload.exit_status;
}

static void release(struct recorder *recorder)
{
	g_clear_pointer(&recorder->pipeline, pipeline__free);
	g_clear_pointer(&recorder->destination, destination__free);
	events__release(&recorder->events);
	g_clear_pointer(&recorder->events.bpf, bpf_unwinder__free);
	rings__release(&recorder->rings);
	plan__release(&recorder->plan);
	if (recorder->signal_fd >= 0)
		close(recorder->signal_fd);
}

bool recorder__run(const struct record_options *options, struct record_summary *summary,
		   GError **err)
{
	struct recorder recorder = {
		.options = options,
		.summary = summary,
		.plan.options = options,
		.events = { &recorder.plan, &recorder.rings },
		.signal_fd = -1,
	};
	bool recorded = prepare(&recorder, err) && start(&recorder, err) && record(&recorder, err);

	end_workload(&recorder);
	release(&recorder);
	return recorded;
}
