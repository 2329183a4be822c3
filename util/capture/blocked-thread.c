// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/blocked-thread.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "arch/arch.h"
#include "util/process/memory.h"
#include "util/process/proc.h"
#include "util/runtime/script-reader.h"

/* Reading a wait at this age leaves time to do so before it has lasted for 10 ms. */
#define READING_AGE (3 * NSEC_PER_MSEC)
/* A recorder that is this far behind first catches up, because those waits may have ended. */
#define MAX_READING_LAG (20 * NSEC_PER_MSEC)

/* For a blocked thread, this ends with the stack pointer and the pc. Else it says "running". */
static char *read_state(pid_t pid, pid_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/syscall", pid, tid);
	char *state = NULL;

	g_file_get_contents(path, &state, NULL, NULL);
	return state;
}

/* No other register is known, so a walk that needs one is cut there. */
static void set_registers(struct blocked_thread *thread, u64 sp, u64 pc)
{
	const struct arch *arch = arch__find(NULL);
	u64 *next = thread->registers;

	thread->event.attr.sample_regs_user = 0;
	for (unsigned int i = 0; i < arch->nr_perf_regs; i++) {
		u8 number = arch__from_perf(arch, i);

		if (number != arch->sp && number != ARCH_PC)
			continue;
		thread->event.attr.sample_regs_user |= UINT64_C(1) << i;
		*next++ = number == ARCH_PC ? pc : sp;
	}
}

/* The C library keeps the list of robust locks within the thread's own structure. */
static void read_script(pid_t tid, const struct interpreter_layout *layout,
			struct script_registers *registers, report_list *reports)
{
	struct script_reader *reader = script_reader__new();
	read_history history = {};
	size_t size;

	if (!syscall(SYS_get_robust_list, tid, &registers->thread_pointer, &size) &&
	    registers->thread_pointer)
		script_reader__read(reader, tid, layout, registers, &history, reports);
	vec__release(&history);
	script_reader__free(reader);
}

/* Returns the number of bytes read into @stack, which is 0 if the thread is running. */
static size_t read_thread(pid_t pid, pid_t tid, const struct interpreter_layout *interpreter,
			  struct script_registers *registers, void *stack, report_list *reports)
{
	g_autofree char *before = read_state(pid, tid), *after = NULL;
	g_auto(GStrv) words = g_strsplit(before ?: "", " ", 0);
	guint nr_words = g_strv_length(words);
	size_t size;

	if (nr_words < 3)
		return 0;
	registers->sp = g_ascii_strtoull(words[nr_words - 2], NULL, 16);
	registers->pc = g_ascii_strtoull(words[nr_words - 1], NULL, 16);
	size = process__read_some(tid, registers->sp, stack, MAX_STACK_COPY);
	if (interpreter->kind)
		read_script(tid, interpreter, registers, reports);
	after = read_state(pid, tid);
	return g_strcmp0(before, after) ? 0 : size;
}

static bool is_asleep(pid_t tid)
{
	g_autofree char *state = proc__status(tid, "State");

	return state && strchr("SDT", *g_strchug(state));
}

static void make_record(struct blocked_thread *thread, const struct event *event,
			struct sample sample)
{
	thread->event = *event;
	thread->header = (struct perf_event_header){ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
						     sizeof(thread->header) };
	sample.event = &thread->event;
	sample.cpumode = PERF_RECORD_MISC_USER;
	sample.id = event->ids.at[0];
	sample.user_abi = sample.stack.size ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE;
	sample.user_regs = thread->registers;
	sample.stack.data = thread->stack;
	sample.stack_room = MAX_STACK_COPY;
	thread->record = (struct record){ (const union perf_event *)&thread->header, sample };
}

bool blocked_thread__sample(struct blocked_thread **thread, struct arena *arena,
			    const struct event *event, pid_t pid, pid_t tid,
			    const struct interpreter_layout *interpreter)
{
	struct sample sample = { .pid = pid, .tid = tid, .time = clock__now(event->attr.clockid) };
	g_autofree u8 *stack = g_malloc(MAX_STACK_COPY);
	struct script_registers registers = {};
	report_list reports = {};
	struct bytes kept;

	sample.stack.size = read_thread(pid, tid, interpreter, &registers, stack, &reports);
	sample.ip = registers.pc;
	kept = (struct bytes){ arena__copy(arena, reports.at, reports.nr), reports.nr };
	vec__release(&reports);
	*thread = NULL;
	if (!sample.stack.size && !is_asleep(tid))
		return true;
	*thread = kept.data ? arena__alloc(arena, sizeof(**thread) + sample.stack.size) : NULL;
	if (!*thread)
		return false;
	memcpy((*thread)->stack, stack, sample.stack.size);
	(*thread)->reports = kept;
	make_record(*thread, event, sample);
	set_registers(*thread, registers.sp, registers.pc);
	return true;
}

void unread_waits__release(struct unread_waits *waits)
{
	pid_map__release(&waits->threads, free);
}

bool unread_waits__follow(struct unread_waits *waits, const struct record *record)
{
	const u16 leaves = PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	const struct sample *ids = &record->sample;
	struct unread_wait *wait;

	if (!record__is_switch(record->raw))
		return true;
	if ((record->raw->header.misc & leaves) != PERF_RECORD_MISC_SWITCH_OUT) {
		free(pid_map__remove(&waits->threads, ids->tid));
		return true;
	}
	wait = pid_map__find_or_add(&waits->threads, ids->tid, sizeof(*wait));
	if (wait)
		*wait = (struct unread_wait){ ids->pid, ids->tid, ids->time };
	return wait;
}

bool unread_waits__take(struct unread_waits *waits, u64 tick_time, u64 now,
			struct unread_wait *wait)
{
	if (now >= tick_time + MAX_READING_LAG)
		return false;
	pid_map__for_each(entry, &waits->threads) {
		*wait = *(struct unread_wait *)entry->value;
		if (wait->since + READING_AGE <= tick_time) {
			free(pid_map__remove(&waits->threads, wait->tid));
			return true;
		}
	}
	return false;
}
