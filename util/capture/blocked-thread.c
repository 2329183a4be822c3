// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/blocked-thread.h"

#include <sys/uio.h>

#include "arch/arch.h"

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

/* Returns the number of bytes read into @stack, which is 0 if the thread is running. */
static size_t read_stack(pid_t pid, pid_t tid, u64 *sp, u64 *pc, void *stack)
{
	g_autofree char *before = read_state(pid, tid);
	g_auto(GStrv) words = g_strsplit(before ?: "", " ", 0);
	guint nr_words = g_strv_length(words);
	struct iovec to = { stack, MAX_STACK_COPY }, from = to;
	g_autofree char *after = NULL;
	ssize_t size;

	if (nr_words < 3)
		return 0;
	*sp = g_ascii_strtoull(words[nr_words - 2], NULL, 16);
	*pc = g_ascii_strtoull(words[nr_words - 1], NULL, 16);
	from.iov_base = GSIZE_TO_POINTER(*sp); // NOLINT(performance-no-int-to-ptr)
	size = process_vm_readv(tid, &to, 1, &from, 1, 0);
	after = read_state(pid, tid);
	return size > 0 && !g_strcmp0(before, after) ? size : 0;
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
	sample.user_abi = PERF_SAMPLE_REGS_ABI_64;
	sample.user_regs = thread->registers;
	sample.stack.data = thread->stack;
	sample.stack_room = MAX_STACK_COPY;
	thread->record = (struct record){ (const union perf_event *)&thread->header, sample };
}

bool blocked_thread__sample(struct blocked_thread **thread, struct arena *arena,
			    const struct event *event, pid_t pid, pid_t tid)
{
	struct sample sample = { .pid = pid, .tid = tid, .time = clock__now(event->attr.clockid) };
	g_autofree u8 *stack = g_malloc(MAX_STACK_COPY);
	u64 sp;

	*thread = NULL;
	sample.stack.size = read_stack(pid, tid, &sp, &sample.ip, stack);
	if (!sample.stack.size)
		return true;
	*thread = arena__alloc(arena, sizeof(**thread) + sample.stack.size);
	if (!*thread)
		return false;
	memcpy((*thread)->stack, stack, sample.stack.size);
	make_record(*thread, event, sample);
	set_registers(*thread, sp, sample.ip);
	return true;
}
