// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/stopped-thread.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "util/base/clock.h"

/* This is the kernel's code for a call that is restarted unless a handler runs. */
#define ERESTARTNOHAND 514

G_GNUC_UNUSED static bool read_set(pid_t tid, long set, void *to, size_t size)
{
	struct iovec room = { to, size };

	return !ptrace(PTRACE_GETREGSET, tid, set, &room) && room.iov_len == size;
}

#if defined(__x86_64__)

/*
 * A traced thread is woken even by a signal that it ignores, and a few calls such as epoll_wait()
 * then fail. Only close() and connect() have done something when they do.
 */
static void undo_interruption(pid_t tid, const struct user_regs_struct *r,
			      const struct switch_log *log)
{
	bool is_epoll = r->orig_rax == SYS_epoll_wait || r->orig_rax == SYS_epoll_pwait;
	long timeout = (int)r->r10;

	if ((long)r->orig_rax < 0 || (long)r->rax != -EINTR || r->orig_rax == SYS_close ||
	    r->orig_rax == SYS_connect)
		return;
	ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), (long)-ERESTARTNOHAND);
	/* The call would begin its whole timeout again, and delay the timers of an event loop. */
	if (is_epoll && timeout > 0 && log)
		ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, r10),
		       MAX(timeout - (long)(switch_log__last_wait(log) / NSEC_PER_MSEC), 0));
}

bool stopped_thread__read(struct stopped_thread *thread, pid_t tid, const struct switch_log *log)
{
	struct user_regs_struct r;

	if (!read_set(tid, NT_PRSTATUS, &r, sizeof(r)))
		return false;
	undo_interruption(tid, &r, log);
	*thread = (struct stopped_thread){
		{ r.rax, r.rbx,	   r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp,
		  r.rip, r.eflags, r.cs,  r.ss,	 r.ds,	r.es,  r.fs,  r.gs,
		  r.r8,	 r.r9,	   r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 },
		{ r.rip, r.rsp, r.fs_base, r.rdx, r.rbx, r.rbp },
	};
	return true;
}

#elif defined(__aarch64__)

/* The first argument of an interrupted call is lost by now, so the call cannot be restarted. */
bool stopped_thread__read(struct stopped_thread *thread, pid_t tid, const struct switch_log *log)
{
	struct user_regs_struct r;
	u64 pointer;

	if (!read_set(tid, NT_PRSTATUS, &r, sizeof(r)) ||
	    !read_set(tid, NT_ARM_TLS, &pointer, sizeof(pointer)))
		return false;
	*thread = (struct stopped_thread){ .script = { r.pc, r.sp, pointer } };
	memcpy(thread->registers, &r, offsetof(struct user_regs_struct, pstate));
	return true;
}

#else

bool stopped_thread__read(struct stopped_thread *thread, pid_t tid, const struct switch_log *log)
{
	return false;
}

#endif
