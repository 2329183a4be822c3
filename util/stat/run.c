// SPDX-License-Identifier: GPL-2.0-only
#include "util/stat/run.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/capture/target.h"
#include "util/capture/workload.h"
#include "util/stat/print.h"
#include "util/stat/uncounted.h"
#include "util/process/task.h"

/* No signal tells that another's process has ended, so it is looked at this often. */
#define LOOK_INTERVAL (50 * NSEC_PER_MSEC)
#define MAX_ATTACHES 5
#define NEVER UINT64_MAX

struct stat_run {
	const struct stat_options *options;
	struct counts *counts;
	struct counting *counting;
	struct workload workload;
	struct uncounted_watch *uncounted;
	u64 start, nr_intervals;
	struct rusage usage_before;
	struct stat_reading latest, previous;
};

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };
static volatile sig_atomic_t told_to_stop;

static void note_stop(int number)
{
	told_to_stop = true;
}

/* Under nohup, SIGHUP must stay ignored, for the command too. */
static bool stops_counting(int number)
{
	struct sigaction action;

	return number != SIGHUP || sigaction(number, NULL, &action) || action.sa_handler != SIG_IGN;
}

static sigset_t awaited_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		if (stops_counting(stop_signals[i]))
			sigaddset(&set, stop_signals[i]);
	return set;
}

static bool runs_on(pid_t pid)
{
	struct task_status status = task__status(pid);

	/* A process outlives its first thread. */
	return status.is_alive || status.nr_threads > 1;
}

static bool has_ended(struct stat_run *run)
{
	const struct capture_options *target = &run->options->capture;

	if (target->command)
		return workload__reap(&run->workload);
	vec__for_each(pid, &target->pids)
		if (runs_on(*pid))
			return false;
	vec__for_each(tid, &target->tids)
		if (task__status(*tid).is_alive)
			return false;
	return capture_options__attach(target);
}

/* Waits until @time after the start. Returns false if the run is over before that. */
static bool wait_until(struct stat_run *run, u64 time)
{
	u64 longest = run->options->capture.command ? 60 * NSEC_PER_SEC : LOOK_INTERVAL;
	sigset_t signals = awaited_signals();

	while (!told_to_stop && !has_ended(run)) {
		u64 next_look = uncounted_watch__look(run->uncounted, run->workload.pid);
		u64 now = clock__now(CLOCK_MONOTONIC) - run->start;
		u64 left = MIN(time - now, MIN(longest, next_look));
		struct timespec timeout = { (time_t)(left / NSEC_PER_SEC),
					    (long)(left % NSEC_PER_SEC) };
		int number;

		if (now >= time)
			return true;
		number = sigtimedwait(&signals, NULL, &timeout);
		if (number > 0 && number != SIGCHLD)
			told_to_stop = true;
	}
	return false;
}

static u64 time_between(struct timeval from, struct timeval to)
{
	return timeval_nanoseconds(to) - timeval_nanoseconds(from);
}

static bool take_reading(struct stat_run *run, GError **err)
{
	u64 *times = run->latest.times;
	struct rusage usage;

	times[TOOL_DURATION] = clock__now(CLOCK_MONOTONIC) - run->start;
	if (capture_options__launch(&run->options->capture) &&
	    !getrusage(RUSAGE_CHILDREN, &usage)) {
		times[TOOL_USER_TIME] = time_between(run->usage_before.ru_utime, usage.ru_utime);
		times[TOOL_SYSTEM_TIME] = time_between(run->usage_before.ru_stime, usage.ru_stime);
	}
	return counts__read(run->counts, run->counting, &run->latest, err);
}

static bool print_interval(struct stat_run *run, GError **err)
{
	struct stat_reading spare = run->previous;

	if (!counts__add(run->counts, &run->previous, &run->latest, err))
		return false;
	counts__print_interval(run->counts, run->nr_intervals++, run->latest.times[TOOL_DURATION]);
	counts__clear(run->counts);
	run->previous = run->latest;
	run->latest = spare;
	return true;
}

/* Prints every interval but the last. An interval that was slept through joins the next. */
static bool wait_for_end(struct stat_run *run, GError **err)
{
	const struct stat_options *options = run->options;
	u64 end = options->capture.duration ?: NEVER, interval = options->interval;

	for (;;) {
		u64 done = run->previous.times[TOOL_DURATION];
		u64 next = interval ? (done / interval + 1) * interval : NEVER;

		if (!wait_until(run, MIN(next, end)) || next >= end ||
		    run->nr_intervals + 1 == options->max_intervals)
			return true;
		if (!take_reading(run, err) || !print_interval(run, err))
			return false;
	}
}

static bool open_counters(struct stat_run *run, bool on_exec, GError **err)
{
	const struct capture_options *target = &run->options->capture;
	struct counts *counts = run->counts;
	struct counting_options options = { .inherit = !target->no_inherit,
					    .enable_on_exec = on_exec,
					    .cgroup_fds = counts->cgroup_fds.at,
					    .filters = target->filters.at };

	if (!counts__find_places(counts, run->workload.pid, err))
		return false;
	options.places = counts->places.at;
	options.nr_places = counts->places.nr;
	run->counting = counting__open(&target->specs, &options, err);
	return run->counting;
}

static bool find_new_thread(const struct counts *counts, bool *found, GError **err)
{
	AUTO_PID_SET tids = {};
	u32 known;

	vec__for_each(place, &counts->places)
		if (!pid_set__add(&tids, place->tid))
			return fail_memory(err);
	known = tids.ids.nr;
	vec__for_each(pid, &counts->options->capture.pids)
		if (!target__add_threads(&tids, *pid, err))
			return false;
	*found = tids.ids.nr > known;
	return true;
}

/* A thread that starts meanwhile may or may not inherit the counters, so all are opened anew. */
static bool attach(struct stat_run *run, bool on_exec, GError **err)
{
	bool is_unsettled = true;

	for (int attempt = 0; is_unsettled && attempt < MAX_ATTACHES; attempt++) {
		g_clear_pointer(&run->counting, counting__free);
		if (!open_counters(run, on_exec, err) ||
		    !find_new_thread(run->counts, &is_unsettled, err))
			return false;
	}
	if (is_unsettled)
		diag__warn(
			run->options->capture.diag,
			"threads kept starting while the counters were opened, so some may not be counted; -G counts all");
	return true;
}

static const char *describe_target(const struct stat_options *options)
{
	const struct capture_options *target = &options->capture;

	if (capture_options__attach(target))
		return target->pids.nr ? "the processes of -p" : "the threads of -t";
	if (options->cgroups)
		return "the cgroups of -G";
	return target->cpus ? "the CPUs of -C" : "the whole machine";
}

/* A count that nothing is due to end would look hung. A program may be parsing CSV or JSON. */
static void announce(const struct stat_options *options)
{
	if (options->capture.command || options->capture.duration || options->max_intervals ||
	    ((options->separator || options->json) && !isatty(STDERR_FILENO)))
		return;
	diag__tell(options->capture.diag, "counting events in %s; press Ctrl-C to end",
		   describe_target(options));
}

static bool start(struct stat_run *run, GError **err)
{
	const struct capture_options *target = &run->options->capture;
	bool on_exec = capture_options__launch(target) && !target->delay;

	if (!attach(run, on_exec, err))
		return false;
	getrusage(RUSAGE_CHILDREN, &run->usage_before);
	run->start = clock__now(CLOCK_MONOTONIC);
	if (!on_exec && !target->delay)
		counting__enable(run->counting);
	if (target->command && !workload__start(&run->workload, err))
		return false;
	announce(run->options);
	if (target->delay && wait_until(run, target->delay)) {
		run->start = clock__now(CLOCK_MONOTONIC);
		counting__enable(run->counting);
	}
	return true;
}

static void print_raw_counts(const struct stat_run *run)
{
	for (u32 i = 0; i < run->latest.cells.nr; i++) {
		const struct event_count *count = &run->latest.cells.at[i];

		fprintf(run->options->out, "%s: %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
			run->counts->events.at[i % run->counts->events.nr].spec->name, count->value,
			count->time_enabled, count->time_running);
	}
}

static bool measure(struct stat_run *run, GError **err)
{
	const struct stat_reading zero = {};

	if (!start(run, err) || !wait_for_end(run, err))
		return false;
	counting__disable(run->counting);
	if (!take_reading(run, err))
		return false;
	/* A run that was interrupted would spoil the mean of whole ones. */
	if (told_to_stop && run->counts->durations.nr)
		return true;
	if (run->options->verbose)
		print_raw_counts(run);
	if (!run->options->interval)
		return counts__add(run->counts, &zero, &run->latest, err);
	return print_interval(run, err) && counts__add(run->counts, &zero, &run->previous, err);
}

/* The command is forked first, so it keeps the user's signal mask and limit on descriptors. */
static bool run_once(struct counts *counts, struct uncounted_watch *uncounted, int *exit_status,
		     GError **err)
{
	struct stat_run run = { counts->options, counts, .uncounted = uncounted };
	char **command = run.options->capture.command;
	sigset_t signals = awaited_signals(), mask;
	struct rlimit limit = {};
	bool measured;

	if (command && !workload__fork(&run.workload, command, environ, false, err))
		return false;
	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	sigprocmask(SIG_BLOCK, &signals, &mask);
	measured = measure(&run, err);
	workload__release(&run.workload);
	workload__terminate(&run.workload);
	*exit_status = run.workload.exit_status ?: *exit_status;
	g_clear_pointer(&run.counting, counting__free);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	setrlimit(RLIMIT_NOFILE, &limit);
	vec__release(&run.latest.cells);
	vec__release(&run.previous.cells);
	return measured;
}

static bool run_hook(const char *option, const char *command, GError **err)
{
	/* NOLINTNEXTLINE(cert-env33-c): the option's value is a line for the shell. */
	return !command || !system(command) || fail(err, "%s '%s' failed", option, command);
}

bool stat__run(const struct stat_options *options, int *exit_status, GError **err)
{
	AUTO(counts) *counts = counts__new(options, err);
	struct uncounted_watch uncounted;

	if (!counts)
		return false;
	uncounted_watch__init(&uncounted, &options->capture);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		if (stops_counting(stop_signals[i]))
			signal(stop_signals[i], note_stop);
	for (u32 done = 0; !done || (done != options->runs && !told_to_stop); done++) {
		if (options->sync)
			sync();
		if (!run_hook("--pre", options->before, err) ||
		    !run_once(counts, &uncounted, exit_status, err) ||
		    !run_hook("--post", options->after, err))
			return false;
		if (!options->runs) {
			counts__print(counts);
			counts__clear(counts);
		}
	}
	if (options->runs && (!options->interval || options->summary))
		counts__print(counts);
	return true;
}
