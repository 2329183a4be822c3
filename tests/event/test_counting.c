// SPDX-License-Identifier: GPL-2.0-only
/* Counts are compared with what getrusage() and the thread's CPU clock say. */
#include <criterion/criterion.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/event/counting.h"

#define PAGES 1000
/* The faults that the test's own code may cause between two readings. */
#define STRAY_FAULTS 50
#define SPIN_NSEC (NSEC_PER_SEC / 10)

static struct event_specs specs;
static struct counting *counting;

static void close_events(void)
{
	g_clear_pointer(&counting, counting__free);
	event_specs__release(&specs);
}

TestSuite(counting, .fini = close_events);

static void open_events(const char *text, struct counting_options options)
{
	g_autoptr(GError) err = NULL;

	cr_assert(event_specs__parse(&specs, text, &err));
	counting = counting__open(&specs, &options, &err);
	cr_assert(counting, "%s", err ? err->message : "");
}

static struct counting_options at(const struct counter_place *place)
{
	return (struct counting_options){ place, 1 };
}

static struct event_count count_of(u32 index)
{
	return counting__read(counting, index, 0);
}

static void touch_new_pages(void)
{
	size_t size = PAGES * getpagesize();
	volatile char *pages =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)pages, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < size; i += getpagesize())
		pages[i] = 1;
	munmap((void *)pages, size);
}

static u64 own_faults(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

static u64 own_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static void spin_on(int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	cr_assert(!sched_setaffinity(0, sizeof(only), &only));
	for (u64 end = own_time() + SPIN_NSEC; own_time() < end;)
		continue;
}

Test(counting, a_group_counts_only_while_it_is_enabled)
{
	u64 faults;

	open_events("{task-clock:u,page-faults:u}", at(&(struct counter_place){ 0, -1, -1 }));
	touch_new_pages();
	cr_assert_eq(count_of(1).value + count_of(1).time_enabled, 0);
	faults = own_faults();
	counting__enable(counting);
	touch_new_pages();
	counting__disable(counting);
	faults = own_faults() - faults;
	touch_new_pages();
	cr_assert_geq(count_of(1).value, PAGES);
	cr_assert_leq(count_of(1).value, faults);
	cr_assert_gt(count_of(0).value, 0);
	cr_assert_eq(count_of(0).time_running, count_of(0).time_enabled);
}

/* The event is enabled whenever the thread runs, but it counts on only one of two CPUs. */
Test(counting, time_running_is_the_part_of_time_enabled_that_was_counted)
{
	int first = sched_getcpu(), second = 0;
	struct event_count count;
	cpu_set_t allowed;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	if (CPU_COUNT(&allowed) < 2)
		cr_skip_test("needs two CPUs");
	while (second == first || !CPU_ISSET(second, &allowed))
		second++;
	open_events("task-clock:u", at(&(struct counter_place){ 0, first, -1 }));
	counting__enable(counting);
	spin_on(second);
	spin_on(first);
	count = count_of(0);
	/* The kernel's figures include any time that a hypervisor took, so they may be larger. */
	cr_assert_geq(count.value, SPIN_NSEC * 9 / 10);
	cr_assert_geq(count.time_running, SPIN_NSEC * 9 / 10);
	cr_assert_geq(count.time_enabled - count.time_running, SPIN_NSEC * 9 / 10);
}

/* Once continued, the child touches pages, and so does a child of its own. */
static pid_t start_stopped_family(void)
{
	pid_t child = fork();

	if (child) {
		waitpid(child, NULL, WUNTRACED);
		return child;
	}
	raise(SIGSTOP);
	child = fork();
	touch_new_pages();
	if (child)
		waitpid(child, NULL, 0);
	_exit(0);
}

static u64 finish_family(pid_t child)
{
	struct rusage usage;

	kill(child, SIGCONT);
	cr_assert_eq(wait4(child, NULL, 0, &usage), child);
	return usage.ru_minflt + usage.ru_majflt;
}

Test(counting, places_and_their_children_add_up)
{
	const struct counter_place places[] = { { start_stopped_family(), -1, -1 },
						{ start_stopped_family(), -1, -1 } };
	u64 faults, counted;

	open_events("page-faults:u", (struct counting_options){ places, 2, .inherit = true });
	counting__enable(counting);
	faults = finish_family(places[0].tid) + finish_family(places[1].tid);
	counted = counting__read(counting, 0, 0).value + counting__read(counting, 0, 1).value;
	cr_assert_geq(counted, 4 * PAGES);
	cr_assert_leq(counted, faults);
	cr_assert_geq(counted, faults - 4 * STRAY_FAULTS);
}

Test(counting, counting_can_begin_at_exec)
{
	struct counter_place place = { fork(), -1, -1 };
	u64 faults;

	if (!place.tid) {
		raise(SIGSTOP);
		touch_new_pages();
		execlp("true", "true", NULL);
		_exit(1);
	}
	waitpid(place.tid, NULL, WUNTRACED);
	open_events("page-faults:u",
		    (struct counting_options){ &place, 1, .enable_on_exec = true });
	faults = finish_family(place.tid);
	cr_assert_leq(count_of(0).value, faults - PAGES);
	cr_assert_gt(count_of(0).value, 0);
}

Test(counting, an_event_that_cannot_be_opened_is_named)
{
	const struct counting_options options =
		at(&(struct counter_place){ -1, 0, .cgroup_fd = INT_MAX });
	g_autoptr(GError) err = NULL;

	cr_assert(event_specs__parse(&specs, "page-faults:u", NULL));
	cr_assert_null(counting__open(&specs, &options, &err));
	cr_assert(strstr(err->message, "page-faults:u"), "%s", err->message);
}
