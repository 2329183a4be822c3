// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/priority.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/base/types.h"

#define SHORTEST_SLICE_NSEC 100000
#define FLAG_RESET_ON_FORK 1

/*
 * A short time slice gets a thread scheduled sooner, and needs no privilege. Kernels before 6.12
 * ignore it.
 */
static void shorten_slice(int niceness)
{
	struct {
		u32 size, policy;
		u64 flags;
		s32 niceness;
		u32 priority;
		u64 slice, deadline, period;
	} attr = { sizeof(attr), SCHED_OTHER, FLAG_RESET_ON_FORK, niceness,
		   .slice = SHORTEST_SLICE_NSEC };

	syscall(SYS_sched_setattr, 0, &attr, 0);
}

void priority__raise(void)
{
	const struct sched_param lowest = { sched_get_priority_min(SCHED_FIFO) };
	int niceness = getpriority(PRIO_PROCESS, 0);

	/* Keep a policy or a niceness that the user chose with chrt or nice. */
	if (sched_getscheduler(0) != SCHED_OTHER)
		return;
	if (niceness || sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &lowest))
		shorten_slice(niceness);
}
