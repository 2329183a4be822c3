// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/background.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

static bool has_room_for_stack(void)
{
	pthread_attr_t attributes;
	size_t size, guard;
	void *stack;

	pthread_attr_init(&attributes);
	pthread_attr_getstacksize(&attributes, &size);
	pthread_attr_getguardsize(&attributes, &guard);
	pthread_attr_destroy(&attributes);
	stack = mmap(NULL, size + guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return stack != MAP_FAILED && !munmap(stack, size + guard);
}

bool background__start(pthread_t *thread, void *(*run)(void *argument), void *argument)
{
	sigset_t blocked, before;
	int code;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	code = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	/* EAGAIN stands both for too many threads and for too little memory. */
	errno = code == EAGAIN && !has_room_for_stack() ? ENOMEM : code;
	return !code;
}
