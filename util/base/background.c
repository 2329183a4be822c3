// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/background.h"

#include <errno.h>
#include <signal.h>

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
	errno = code;
	return !code;
}
