// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/process-watch.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/base/background.h"
#include "util/capture/priority.h"
#include "util/stream/track.h"
#include "util/process/task.h"

/* An exec sets the arguments up after its record, and the threads of a process end one by one. */
#define MAX_RETRY_TIME (50 * NSEC_PER_MSEC)
/* The descriptors of processes take at most this part of those that the events have left. */
#define DESCRIPTOR_SHARE 16
#define RETRY_USEC 1000

/* From Linux 6.15, a descriptor of a process knows its status even after it has been reaped. */
struct pidfd_status {
	u64 wanted, cgroup;
	u32 ids[11];
	s32 status;
};

#define PIDFD_GET_STATUS _IOWR(0xff, 11, struct pidfd_status)
#define PIDFD_HAS_STATUS (1 << 3)

/* The type is that of the kernel's record, or 0 to end the thread. */
struct process_note {
	u32 type;
	pid_t pid;
};

struct due_process {
	u64 deadline;
	int descriptor;
	bool needs_command_line, needs_status;
};

static void close_descriptor(void *descriptor)
{
	close(GPOINTER_TO_INT(descriptor));
}

static void free_due(void *pointer)
{
	struct due_process *process = pointer;

	if (process->descriptor)
		close(process->descriptor);
	free(process);
}

static u64 now_of(const struct process_watch *watch)
{
	return clock__now(watch->events->plan->options->clock);
}

static bool may_open_more(const struct process_watch *watch)
{
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	return watch->events->counters.nr + watch->events->other_descriptors +
		       (pid_map__count(&watch->descriptors) + 4) * DESCRIPTOR_SHARE <
	       limit.rlim_cur;
}

static void open_descriptor(struct process_watch *watch, pid_t pid)
{
	int descriptor = may_open_more(watch) ? pidfd_open(pid, 0) : -1;
	void *older = pid_map__find(&watch->descriptors, pid);

	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	if (descriptor > 0 && pid_map__set(&watch->descriptors, pid, GINT_TO_POINTER(descriptor)))
		g_clear_pointer(&older, close_descriptor);
	else if (descriptor >= 0)
		close(descriptor);
}

static struct due_process *make_due(struct process_watch *watch, pid_t pid)
{
	struct due_process *process = pid_map__find_or_add(&watch->due, pid, sizeof(*process));

	if (process)
		process->deadline = now_of(watch) + MAX_RETRY_TIME;
	return process;
}

static void take_note(struct process_watch *watch, struct process_note note)
{
	struct due_process *process =
		note.type == PERF_RECORD_FORK ? NULL : make_due(watch, note.pid);

	if (note.type == PERF_RECORD_FORK) {
		open_descriptor(watch, note.pid);
	} else if (process && note.type == PERF_RECORD_COMM) {
		process->needs_command_line = true;
	} else if (process && !process->needs_status) {
		process->needs_status = true;
		process->descriptor =
			GPOINTER_TO_INT(pid_map__remove(&watch->descriptors, note.pid));
	}
}

/* /proc shows a status of 0 for another user's process. */
static int read_status(pid_t pid, int descriptor)
{
	struct pidfd_status reaped = { PIDFD_HAS_STATUS };
	struct task_status status;

	if (descriptor && !ioctl(descriptor, PIDFD_GET_STATUS, &reaped) &&
	    (reaped.wanted & PIDFD_HAS_STATUS))
		return reaped.status;
	status = task__status(pid);
	if (!status.is_alive && status.nr_threads == 1 && (status.exit_code || !kill(pid, 0)))
		return status.exit_code;
	return STATUS_UNKNOWN;
}

static void look_at(struct process_watch *watch, pid_t pid, struct due_process *process)
{
	g_autofree char *words = process->needs_command_line ? task__command_line(pid) : NULL;
	const struct process_record record = {
		.time = now_of(watch),
		.pid = pid,
		.status = process->needs_status ? read_status(pid, process->descriptor) :
						  STATUS_UNKNOWN,
		.command_line = words ?: "",
	};

	process->needs_command_line &= words && !*words;
	process->needs_status &= record.status == STATUS_UNKNOWN;
	if (record.time > process->deadline ||
	    !(process->needs_command_line || process->needs_status))
		free_due(pid_map__remove(&watch->due, pid));
	if (*record.command_line || record.status != STATUS_UNKNOWN)
		g_async_queue_push(watch->records, process_record__encode(&record));
}

static void *run(void *argument)
{
	struct process_watch *watch = argument;
	bool goes_on = true;

	pthread_setname_np(pthread_self(), "perf-sf-procs");
	priority__raise();
	while (goes_on) {
		struct process_note *note =
			pid_map__count(&watch->due) ?
				g_async_queue_timeout_pop(watch->notes, RETRY_USEC) :
				g_async_queue_pop(watch->notes);

		for (; note; note = g_async_queue_try_pop(watch->notes)) {
			goes_on &= !!note->type;
			if (note->type)
				take_note(watch, *note);
			g_free(note);
		}
		pid_map__for_each(entry, &watch->due)
			look_at(watch, (pid_t)entry->pid, entry->value);
	}
	return NULL;
}

static void send_note(struct process_watch *watch, u32 type, pid_t pid)
{
	if (!watch->records) {
		watch->records = g_async_queue_new_full(g_free);
		watch->notes = g_async_queue_new();
		if (!background__start(&watch->thread, run, watch))
			g_clear_pointer(&watch->notes, g_async_queue_unref);
	}
	if (watch->notes)
		g_async_queue_push(watch->notes, g_memdup2(&(struct process_note){ type, pid },
							   sizeof(struct process_note)));
}

void process_watch__note(struct process_watch *watch, const union perf_event *raw)
{
	u32 type = raw->header.type;

	if ((track__is_exec(raw) && !watch->events->plan->options->no_command_lines) ||
	    ((type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) &&
	     raw->fork.pid == raw->fork.tid))
		send_note(watch, type, (pid_t)raw->comm.pid);
}

union perf_event *process_watch__next(struct process_watch *watch)
{
	return watch->records ? g_async_queue_try_pop(watch->records) : NULL;
}

void process_watch__stop(struct process_watch *watch)
{
	if (!watch->notes)
		return;
	send_note(watch, 0, 0);
	pthread_join(watch->thread, NULL);
	g_clear_pointer(&watch->notes, g_async_queue_unref);
}

void process_watch__release(struct process_watch *watch)
{
	process_watch__stop(watch);
	g_clear_pointer(&watch->records, g_async_queue_unref);
	pid_map__release(&watch->descriptors, close_descriptor);
	pid_map__release(&watch->due, free_due);
}
