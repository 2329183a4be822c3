// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/events.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/event/refusal.h"
#include "util/process/task.h"

#define ATTACH_ROUNDS 6
/* A thread that ended before we reached it, or a new process, may have started another. */
#define MAX_ATTACH_ROUNDS 64
/* This pause lets a thread that was being created as we attached show up in /proc. */
#define ATTACH_PAUSE_USEC 2000
/* A fork takes far longer if it is preempted. A tree, or a target that grew, gets this too. */
#define LAST_ATTACH_PAUSE_USEC 100000
/* These are for /proc, the target's files and the output. */
#define SPARE_DESCRIPTORS 16
/* The kernel counts ids up from 1, so it never gives an event one of these. */
#define FIRST_MADE_ID (UINT64_C(1) << 62)

static const struct planned_event *planned(const struct events *events,
					   const struct event_counter *open)
{
	return &events->plan->events.at[open->event];
}

static bool connect_counter(struct events *events, const struct event_counter *open, int cpu,
			    GError **err)
{
	const struct planned_event *event = planned(events, open);
	enum ring_kind kind = event->role == ROLE_TRACKING ? RING_TRACKING :
			      event->role == ROLE_SWITCHES ? RING_SWITCHES :
							     RING_SAMPLES;
	int fd = open->counter.fd;

	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rings__find(events->rings, kind, cpu)->fd))
		return fail_errno(err, "cannot connect %s to its ring", event->name);
	if (event->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter))
		return fail_errno(err, "the kernel refuses the filter '%s' for %s", event->filter,
				  event->name);
	if (bpf_unwinder__is_prepared(&event->attr) && !bpf_unwinder__attach(events->bpf, fd, err))
		return false;
	if (events->bpf && plan__reads_scripts_at(events->plan, event))
		bpf_unwinder__attach_to_probe(events->bpf, fd);
	return recording__add_id(events->opened, events->opened->events.at[open->event],
				 open->counter.id, err);
}

/* Tracking is opened first and needs the least privilege, so its denial is about the target. */
static enum refused_target target_kind(const struct events *events,
				       const struct planned_event *event)
{
	if (capture_options__attach(events->plan->options))
		return event->role == ROLE_TRACKING ? REFUSED_OTHER_TASK : REFUSED_OWN_TASK;
	return capture_options__cpu_wide(events->plan->options) ? REFUSED_CPU : REFUSED_OWN_TASK;
}

static bool is_denial(const GError *failure)
{
	return g_error_matches(failure, SYSTEM_ERROR, EACCES) ||
	       g_error_matches(failure, SYSTEM_ERROR, EPERM);
}

static char *name_refused(const struct planned_event *event, enum refused_target target, pid_t tid,
			  int code)
{
	if (event->role != ROLE_TRACKING || (code != EACCES && code != EPERM))
		return g_strdup(event->name);
	if (target == REFUSED_OTHER_TASK)
		return g_strdup_printf("process %d", task__process(tid));
	return g_strdup(target == REFUSED_CPU ? "CPUs or cgroups" : "the command");
}

static bool explain_refusal(const struct events *events, const struct planned_event *event,
			    pid_t tid, GError **err)
{
	const char *cgroup = events->plan->options->cgroup;
	int code = errno;
	enum refused_target target = target_kind(events, event);
	g_autofree char *name = name_refused(event, target, tid, code);

	if (cgroup && code == ENOENT)
		return fail(
			err,
			"the cgroup %s has no perf_event controller: enable any controller in its parent's cgroup.subtree_control",
			cgroup);
	return refusal__explain(err, name, &event->attr, target, code);
}

static bool open_on_cpu(struct events *events, struct counter_place place, bool tracking,
			GError **err)
{
	const struct plan *plan = events->plan;
	struct counter leader = {};

	if (!vec__reserve(&events->counters, events->counters.nr + plan->events.nr))
		return fail_memory(err);
	for (u32 i = 0; i < plan->events.nr; i++) {
		const struct planned_event *event = &plan->events.at[i];
		struct event_counter *open = &events->counters.at[events->counters.nr];

		if (!plan__runs_on(plan, event, place.cpu) ||
		    (event->role == ROLE_TRACKING) != tracking)
			continue;
		if (!counter__open(&open->counter, &event->attr, place,
				   event->leader == i ? NULL : &leader))
			return explain_refusal(events, event, place.tid, err);
		open->event = i;
		events->counters.nr++;
		if (event->leader == i)
			leader = open->counter;
		if (!connect_counter(events, open, place.cpu, err))
			return false;
	}
	return true;
}

/* Tracking comes first, so that no new thread inherits an event without a record of its fork. */
static bool open_on_cpus(struct events *events, pid_t tid, int cgroup_fd, GError **err)
{
	for (int pass = 0; pass < 2; pass++)
		vec__for_each(ring, &events->rings->all)
			if (ring->kind == RING_SAMPLES &&
			    !open_on_cpu(events,
					 (struct counter_place){ tid, ring->cpu, cgroup_fd }, !pass,
					 err))
				return false;
	return true;
}

/* A process that the user did not name may be closed to us, as sudo is. */
static bool is_refused_descendant(const struct events *events, pid_t pid, const GError *failure)
{
	vec__for_each(named, &events->plan->options->pids)
		if (*named == pid)
			return false;
	return events->plan->options->tree && is_denial(failure);
}

/* It is not an error if the thread has just ended. */
static bool attach_thread(struct events *events, pid_t tid, GError **err)
{
	g_autoptr(GError) failure = NULL;
	struct attached_thread thread;

	if (!vec__reserve(&events->attached, events->attached.nr + 1))
		return fail_memory(err);
	thread = (struct attached_thread){ task__process(tid), tid, task__name(tid) };
	if (thread.name)
		events->attached.at[events->attached.nr++] = thread;
	if (thread.name && open_on_cpus(events, tid, -1, &failure))
		return true;
	if (!thread.name || g_error_matches(failure, SYSTEM_ERROR, ESRCH)) {
		events->missed_threads++;
		return true;
	}
	if (is_refused_descendant(events, thread.pid, failure)) {
		diag__warn(events->plan->options->diag,
			   "process %d is left out: it is another user's, or has privileges",
			   thread.pid);
		g_free(events->attached.at[--events->attached.nr].name);
		return true;
	}
	if (!is_denial(failure))
		g_prefix_error(&failure, "thread %d: ", tid);
	g_propagate_error(err, g_steal_pointer(&failure));
	return false;
}

/*
 * Without a descriptor to read /proc, a thread would seem to have ended, and its files to be
 * missing. So the events of @more threads must fit with some to spare.
 */
static bool check_descriptors(const struct events *events, u32 more, GError **err)
{
	u64 each = 0, needed = SPARE_DESCRIPTORS;
	struct rlimit limit = {};

	vec__for_each(ring, &events->rings->all)
		vec__for_each(event, &events->plan->events)
			each += ring->kind == RING_SAMPLES &&
				plan__runs_on(events->plan, event, ring->cpu);
	needed += events->other_descriptors + events->counters.nr + more * each;
	return getrlimit(RLIMIT_NOFILE, &limit) || needed <= limit.rlim_cur ||
	       fail(err,
		    "%u threads need %" PRIu64 " descriptors, and the limit is %" PRIu64
		    ": raise ulimit -Hn, choose threads with -t, or use -G",
		    events->attached.nr + more, needed, (u64)limit.rlim_cur);
}

/* Attaches to the target's threads that are not in @seen yet, and adds them to it. */
static bool attach_round(struct events *events, struct pid_set *seen, GError **err)
{
	const struct capture_options *options = events->plan->options;
	u32 first_new = seen->ids.nr;

	vec__for_each(tid, &options->tids)
		if (!pid_set__add(seen, *tid))
			return fail_memory(err);
	if (!target__add_named(&events->processes, options, err))
		return false;
	vec__for_each(pid, &events->processes.ids)
		if (!target__add_threads(seen, *pid, err))
			return false;
	if (!check_descriptors(events, seen->ids.nr - first_new, err))
		return false;
	/* The newest threads are the likeliest to end soon. */
	for (u32 i = seen->ids.nr; i > first_new; i--)
		if (!attach_thread(events, seen->ids.at[i - 1], err))
			return false;
	return true;
}

/* Call this before attaching: the processes that start afterwards are followed. */
static bool mention_descendants(struct events *events, GError **err)
{
	const struct capture_options *options = events->plan->options;
	AUTO_PID_SET family = {};
	u32 named;

	if (options->tree || !options->pids.nr)
		return true;
	if (!target__add_named(&family, options, err))
		return false;
	named = family.ids.nr;
	if (!target__add_descendants(&family, err))
		return false;
	events->omitted_descendants = family.ids.nr - named;
	if (events->omitted_descendants)
		diag__warn(options->diag,
			   "-p leaves out %u running descendant%s: add --tree for all children",
			   events->omitted_descendants,
			   events->omitted_descendants == 1 ? "" : "s");
	return true;
}

/*
 * A new thread or process inherits events only if its creator had them by then, and nothing says
 * whether it did. So later rounds attach to all that are new, and duplicate records are dropped.
 */
static bool attach(struct events *events, GError **err)
{
	AUTO_PID_SET seen = {}, descriptors = {};
	bool may_be_forking = events->plan->options->tree;

	if (!mention_descendants(events, err) || !target__add_descriptors(&descriptors, err))
		return false;
	events->other_descriptors = descriptors.ids.nr;
	for (int round = 0, complete = 0; round < MAX_ATTACH_ROUNDS && complete < ATTACH_ROUNDS;
	     round++) {
		u32 known = seen.ids.nr, missed = events->missed_threads;
		u32 processes = events->processes.ids.nr;

		if (!attach_round(events, &seen, err))
			return false;
		if (seen.ids.nr == known) {
			if (!may_be_forking)
				break;
			may_be_forking = false;
			g_usleep(LAST_ATTACH_PAUSE_USEC);
			continue;
		}
		may_be_forking |= round > 0;
		events->may_duplicate = round > 0;
		complete += missed == events->missed_threads &&
			    (!round || processes == events->processes.ids.nr);
		g_usleep(ATTACH_PAUSE_USEC);
	}
	return events->counters.nr ||
	       fail(err, "the process has ended, so there is nothing to attach to");
}

static bool open_on_cgroup(struct events *events, const char *name, GError **err)
{
	int fd = target__open_cgroup(name, err);
	bool opened = fd >= 0 && open_on_cpus(events, -1, fd, err);

	if (fd >= 0)
		close(fd);
	return opened;
}

/* A LOST record may carry the id of the reports, so that must belong to some event. */
static bool add_report_ring(struct events *events, struct ring *ring, struct event *event,
			    GError **err)
{
	return bpf_unwinder__add_report_ring(events->bpf, events->plan->options->clock, ring->cpu,
					     ring->fd, &ring->report_id, err) &&
	       recording__add_id(events->opened, event, ring->report_id, err);
}

static bool add_bpf_rings(struct events *events, struct event *event, GError **err)
{
	vec__for_each(ring, &events->rings->all) {
		u64 id;

		if (ring->kind != RING_SAMPLES)
			continue;
		if (bpf_unwinder__is_prepared(&event->attr) &&
		    !(bpf_unwinder__add_ring(events->bpf, event, ring->cpu, ring->fd, &id, err) &&
		      recording__add_id(events->opened, event, id, err)))
			return false;
		if (!ring->report_id && !add_report_ring(events, ring, event, err))
			return false;
	}
	return true;
}

static bool describe(struct events *events, GError **err)
{
	events->opened = recording__new();
	vec__for_each(plan, &events->plan->events) {
		struct event *event =
			recording__add_event(events->opened, &plan->attr, plan->name, err);

		if (!event || (events->bpf && plan->unwound && !add_bpf_rings(events, event, err)))
			return false;
		if (plan->is_made &&
		    !recording__add_id(events->opened, event, FIRST_MADE_ID + event->index, err))
			return false;
	}
	return true;
}

static bool open_on_target(struct events *events, pid_t workload, GError **err)
{
	const struct capture_options *options = events->plan->options;

	if (capture_options__attach(options))
		return attach(events, err);
	if (options->cgroup)
		return open_on_cgroup(events, options->cgroup, err);
	return open_on_cpus(events, capture_options__cpu_wide(options) ? -1 : workload, -1, err);
}

bool events__open(struct events *events, pid_t workload, GError **err)
{
	if (!describe(events, err) || !open_on_target(events, workload, err))
		return false;
	if (!events->plan->options->off_cpu ||
	    !bpf_unwinder__is_prepared(&plan__time_event(events->plan, TIME_WAKER)->attr))
		return true;
	if (capture_options__launch(events->plan->options))
		bpf_unwinder__watch(events->bpf, workload);
	vec__for_each(thread, &events->attached)
		bpf_unwinder__watch(events->bpf, thread->pid);
	return bpf_unwinder__attach_to_wakes(events->bpf, err);
}

void events__release(struct events *events)
{
	vec__for_each(open, &events->counters)
		counter__close(&open->counter);
	vec__release(&events->counters);
	vec__for_each(thread, &events->attached)
		g_free(thread->name);
	vec__release(&events->attached);
	pid_set__release(&events->processes);
	g_clear_pointer(&events->opened, recording__free);
}

static void switch_leaders(const struct events *events, unsigned long request)
{
	vec__for_each(open, &events->counters) {
		const struct planned_event *event = planned(events, open);

		if (event->leader == open->event &&
		    (event->role != ROLE_TRACKING || request == PERF_EVENT_IOC_DISABLE))
			ioctl(open->counter.fd, request, 0);
	}
}

void events__enable(struct events *events)
{
	__atomic_store_n(&events->enabled_at, clock__now(events->plan->options->clock),
			 __ATOMIC_RELAXED);
	switch_leaders(events, PERF_EVENT_IOC_ENABLE);
}

void events__disable(struct events *events)
{
	events->disabled_at = clock__now(events->plan->options->clock);
	switch_leaders(events, PERF_EVENT_IOC_DISABLE);
}

bool events__targets_ended(struct events *events)
{
	for (; events->watched < events->counters.nr; events->watched++) {
		struct pollfd watch = { .fd = events->counters.at[events->watched].counter.fd };

		if (poll(&watch, 1, 0) <= 0 || !(watch.revents & POLLHUP))
			return false;
	}
	return true;
}

u64 events__lost(const struct events *events, u32 index)
{
	const struct perf_event_attr *attr = &events->plan->events.at[index].attr;
	u64 lost = 0;

	/* With leader sampling, a member takes no samples, and would report its leader's loss. */
	if (!attr->sample_period || !(attr->read_format & PERF_FORMAT_LOST))
		return 0;
	vec__for_each(open, &events->counters)
		if (open->event == index)
			lost += counter__lost(&open->counter, attr);
	return lost + (bpf_unwinder__is_prepared(attr) ? bpf_unwinder__lost(events->bpf, attr) : 0);
}

u64 events__count(const struct events *events, u32 index)
{
	u64 count = 0;

	vec__for_each(open, &events->counters)
		if (open->event == index)
			count += counter__value(&open->counter, &planned(events, open)->attr);
	return count;
}

void events__set_period(const struct events *events, u32 index, u64 period)
{
	vec__for_each(open, &events->counters)
		if (open->event == index)
			ioctl(open->counter.fd, PERF_EVENT_IOC_PERIOD, &period);
}
