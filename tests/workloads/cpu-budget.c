// SPDX-License-Identifier: GPL-2.0-only
/* Linked into a program, it ends it after MILLISECONDS of CPU time, however busy the machine is. */
#include <signal.h>
#include <stddef.h>
#include <sys/time.h>
#include <unistd.h>

#ifndef MILLISECONDS
#define MILLISECONDS 50
#endif

static void finish(int number)
{
	_exit(0);
}

static __attribute__((constructor)) void start_timer(void)
{
	signal(SIGPROF, finish);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = MILLISECONDS * 1000 },
		  NULL);
}
