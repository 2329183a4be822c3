// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>

#include "util/process/pid-map.h"

#define ALIVE 100
#define TOTAL 100000

Test(pid_map, keeps_the_living_and_forgets_the_rest)
{
	static char values[TOTAL];
	struct pid_map map = {};

	for (s32 pid = 0; pid < TOTAL; pid++) {
		cr_assert(pid_map__set(&map, pid, values));
		pid_map__remove(&map, pid);
		cr_assert(pid_map__set(&map, pid, &values[pid]));
		pid_map__remove(&map, pid - ALIVE);
	}
	for (s32 pid = 0; pid < TOTAL; pid++)
		cr_assert_eq(pid_map__find(&map, pid), pid < TOTAL - ALIVE ? NULL : &values[pid]);
	cr_assert_eq(pid_map__count(&map), ALIVE);
	cr_assert_lt(map.entries.nr, 2000);
	pid_map__release(&map, NULL);
}

Test(pid_map, a_loop_may_remove_every_entry)
{
	struct pid_map map = {};
	s32 next = 0;

	for (s32 pid = 0; pid < TOTAL; pid++)
		*(s32 *)pid_map__find_or_add(&map, pid, sizeof(s32)) += pid;
	cr_assert_eq(*(s32 *)pid_map__find_or_add(&map, ALIVE, sizeof(s32)), ALIVE);
	pid_map__for_each(entry, &map) {
		s32 *value = pid_map__remove(&map, (s32)entry->pid);

		cr_assert_eq(*value, next++);
		free(value);
	}
	cr_assert_eq(next, TOTAL);
	cr_assert_eq(pid_map__count(&map), 0);
	pid_map__release(&map, free);
}
