// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/waiter.h"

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
static void set_registers(struct waiter *waiter, u64 sp, u64 pc)
{
	const struct arch *arch = arch__find(NULL);
	u64 *next = waiter->registers;

	waiter->event.attr.sample_regs_user = 0;
	for (unsigned int i = 0; i < arch->nr_perf_regs; i++) {
		u8 number = arch__from_perf(arch, i);

		if (number != arch->sp && number != ARCH_PC)
			continue;
		waiter->event.attr.sample_regs_user |= UINT64_C(1) << i;
		*next++ = number == ARCH_PC ? pc : sp;
	}
}

static bool copy_stack(struct waiter *waiter, pid_t tid, const char *state)
{
	g_auto(GStrv) words = g_strsplit(state, " ", 0);
	guint nr_words = g_strv_length(words);
	struct sample *sample = &waiter->record.sample;
	struct iovec to = { waiter->stack, sizeof(waiter->stack) }, from = to;
	ssize_t size;
	u64 sp;

	if (nr_words < 3)
		return false;
	sp = g_ascii_strtoull(words[nr_words - 2], NULL, 16);
	sample->ip = g_ascii_strtoull(words[nr_words - 1], NULL, 16);
	set_registers(waiter, sp, sample->ip);
	from.iov_base = GSIZE_TO_POINTER(sp); // NOLINT(performance-no-int-to-ptr)
	size = process_vm_readv(tid, &to, 1, &from, 1, 0);
	sample->stack = (struct bytes){ waiter->stack, MAX(size, 0) };
	return size > 0;
}

bool waiter__sample(struct waiter *waiter, const struct event *event, pid_t pid, pid_t tid)
{
	u64 time = clock__now(event->attr.clockid);
	g_autofree char *before = read_state(pid, tid);
	g_autofree char *after = NULL;

	waiter->event = *event;
	waiter->raw.header =
		(struct perf_event_header){ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER };
	waiter->record.raw = &waiter->raw;
	waiter->record.sample = (struct sample){
		.event = &waiter->event,
		.cpumode = PERF_RECORD_MISC_USER,
		.pid = pid,
		.tid = tid,
		.time = time,
		.id = event->ids.at[0],
		.user_abi = PERF_SAMPLE_REGS_ABI_64,
		.user_regs = waiter->registers,
		.stack_room = sizeof(waiter->stack),
	};
	if (!before || !copy_stack(waiter, tid, before))
		return false;
	after = read_state(pid, tid);
	return after && !strcmp(before, after);
}
