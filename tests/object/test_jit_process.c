// SPDX-License-Identifier: GPL-2.0-only
/* These give a live set the records of another process, which has the test's own pid and marks. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <unistd.h>

#include "util/object/cache.h"
#include "util/object/jit.h"
#include "util/object/lifetime.h"

static const struct object_facts live = { .live = true, .clock = CLOCK_MONOTONIC };
static struct object_set *set;
static char *map;

static void set_up(void)
{
	set = object_set__new(NULL, &live);
	map = jit__map_path(getpid());
}

static void tear_down(void)
{
	unlink(map);
	g_free(map);
	object_set__free(set);
}

TestSuite(jit_process, .init = set_up, .fini = tear_down);

static struct object *add_process(u64 start)
{
	return object_set__add(set, &(struct object_description){ ANONYMOUS_PATH, .pid = getpid(),
								  .process_start = start });
}

/* Tells whether the recorder uses a map that is dated @time, by the clock of the records. */
static bool takes_map(struct object *object, u64 time)
{
	u64 date = object_set__earliest_time(set, time);
	struct timespec modified = { date / NSEC_PER_SEC, date % NSEC_PER_SEC };

	cr_assert(g_file_set_contents(map, "1000 10 name\n", -1, NULL));
	cr_assert_not(utimensat(AT_FDCWD, map, (struct timespec[]){ modified, modified }, 0));
	cr_assert(cache__follow_jit(NULL, object, NULL));
	return state_of(object)->jit->copies[JIT_MAP].version.size;
}

Test(jit_process, equal_marks_prove_nothing_within_a_clock_tick_of_the_fork)
{
	u64 start = clock__now(live.clock);
	struct object *object = add_process(start);

	object_set__note_time(set, start + 9 * NSEC_PER_MSEC);
	cr_expect_not(takes_map(object, start + NSEC_PER_MSEC));
	object_set__note_time(set, clock__now(live.clock) + 11 * NSEC_PER_MSEC);
	cr_expect(object_set__jit_still_runs(set, getpid(), start));
	cr_expect(takes_map(object, start + NSEC_PER_MSEC));
}

Test(jit_process, one_that_ended_within_that_tick_does_not_run_on_as_its_sibling)
{
	u64 start = clock__now(live.clock);

	add_process(start);
	object_set__note_process(set, getpid(), start, PROCESS_LOST_LEADER,
				 start + 9 * NSEC_PER_MSEC);
	object_set__note_time(set, start + NSEC_PER_SEC);
	cr_expect_not(object_set__jit_still_runs(set, getpid(), start));
}

Test(jit_process, a_map_from_the_end_of_a_loss_is_not_the_next_programs)
{
	u64 start = clock__now(live.clock);
	struct object *object;

	object_set__note_loss(set, start - NSEC_PER_MSEC);
	object = add_process(start);
	object_set__note_time(set, start + NSEC_PER_SEC);
	cr_expect_not(takes_map(object, start - 2 * NSEC_PER_MSEC));
	cr_expect(takes_map(object, start + NSEC_PER_MSEC));
}

/* At 100 ticks a second, a file's time can be almost 20 ms before its writing. */
Test(jit_process, a_successors_map_is_refused_although_its_time_lags)
{
	u64 start = clock__now(live.clock), end = start + NSEC_PER_SEC;
	struct object *object = add_process(start);

	object_set__note_process(set, getpid(), start, PROCESS_REPLACED, end);
	add_process(end);
	object_set__note_time(set, end + NSEC_PER_SEC);
	cr_expect_not(takes_map(object, end - 19 * NSEC_PER_MSEC));
	cr_expect(takes_map(object, end - 21 * NSEC_PER_MSEC));
}
