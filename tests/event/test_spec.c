// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>
#include <linux/hw_breakpoint.h>
#include <stdlib.h>

#include "util/event/spec.h"

static struct event_specs specs;
static char *sysfs;

static void add_file(const char *name, const char *text)
{
	g_autofree char *path = g_build_filename(sysfs, "bus/event_source/devices", name, NULL);
	g_autofree char *folder = g_path_get_dirname(path);

	g_mkdir_with_parents(folder, 0700);
	cr_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void make_sysfs(void)
{
	sysfs = g_dir_make_tmp("event-spec-XXXXXX", NULL);
	setenv("SYSFS_PATH", sysfs, true);
	add_file("cpu/type", "4\n");
	add_file("cpu/format/event", "config:0-7,32-35\n");
	add_file("cpu/format/umask", "config:8-15\n");
	add_file("cpu/format/inv", "config:23\n");
	add_file("cpu/format/ldlat", "config1:0-15\n");
	add_file("cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n");
	add_file("uncore_imc_0/type", "20\n");
	add_file("uncore_imc_0/cpumask", "0\n");
	add_file("uncore_imc_1/type", "21\n");
}

static void remove_sysfs(void)
{
	g_spawn_sync(NULL, (char *[]){ "rm", "-r", sysfs, NULL }, NULL, G_SPAWN_SEARCH_PATH, NULL,
		     NULL, NULL, NULL, NULL, NULL);
	event_specs__release(&specs);
	g_free(sysfs);
}

TestSuite(event_spec, .init = make_sysfs, .fini = remove_sysfs);

static const struct event_spec *parse(const char *text, u32 count)
{
	g_autoptr(GError) err = NULL;

	event_specs__release(&specs);
	cr_assert(event_specs__parse(&specs, text, &err), "%s", err ? err->message : "");
	cr_assert_eq(specs.events.nr, count, "%s", text);
	return specs.events.at;
}

/* The numbers are those of perf_event_open(2). */
Test(event_spec, names)
{
	static const struct {
		const char *text;
		u32 type;
		u64 config, config1;
	} cases[] = {
		{ "cycles", 0, 0 },
		{ "branch-misses", 0, 5 },
		{ "cs", 1, 3 },
		{ "task-clock/period=5/u", 1, 1 },
		{ "L1-dcache-load-misses", 3, 0x10000 },
		{ "LLC-stores", 3, 0x102 },
		{ "dTLB-misses", 3, 0x10003 },
		{ "branch-loads", 3, 5 },
		{ "node-speculative-read-miss", 3, 0x10206 },
		{ "r1a8:k", 4, 0x1a8 },
		{ "cpu/r1a8/", 4, 0x1a8 },
		{ "cpu/event=0x3c0,umask=2,inv/", 4, 0x3008002c0 },
		{ "cpu/config=7,config1=0x10/", 4, 7, 16 },
		{ "cpu/mem-loads,ldlat=30/pp", 4, 0x1cd, 30 },
		{ "mem-loads", 4, 0x1cd, 3 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct event_spec *event = parse(cases[i].text, 1);

		cr_assert_str_eq(event->name, cases[i].text);
		cr_assert(event->attr.type == cases[i].type &&
				  event->attr.config == cases[i].config &&
				  event->attr.config1 == cases[i].config1,
			  "%s", cases[i].text);
	}
}

Test(event_spec, groups_and_modifiers)
{
	const struct event_spec *events =
		parse("cs:Ik, pair{cycles:ppu,cpu/umask=1,inv/}:SkD,faults:P", 4);

	cr_assert(events[0].attr.exclude_user && events[0].attr.exclude_idle &&
		  !events[0].group_name);
	cr_assert_str_eq(events[1].group_name, "pair");
	cr_assert(events[1].attr.precise_ip == 2 && events[1].attr.pinned && events[1].sample_read);
	cr_assert(!events[1].attr.exclude_user && !events[1].attr.exclude_kernel);
	cr_assert(events[2].leader == 1 && events[2].attr.exclude_user && !events[2].attr.pinned);
	cr_assert(events[3].leader == 3 && events[3].precise_max && !events[3].levels_given);
}

Test(event_spec, terms)
{
	const struct event_spec *events = parse(
		"cycles/freq=99,call-graph=fp,name='a,b/c'/,cs/period=7,no-inherit,stack-size=64/",
		2);

	cr_assert(events[0].attr.freq && events[0].attr.sample_freq == 99);
	cr_assert_str_eq(events[0].call_graph, "fp");
	cr_assert_str_eq(events[0].name, "a,b/c");
	cr_assert(!events[1].attr.freq && events[1].attr.sample_period == 7);
	cr_assert(events[1].no_inherit && events[1].stack_size == 64);
}

Test(event_spec, breakpoints)
{
	const struct event_spec *events = parse("mem:0x1000/8:w:u,mem:4096", 2);

	cr_assert(events[0].attr.bp_addr == 0x1000 && events[0].attr.bp_len == 8);
	cr_assert(events[0].attr.bp_type == HW_BREAKPOINT_W && events[0].attr.exclude_kernel);
	cr_assert(events[1].attr.bp_type == HW_BREAKPOINT_RW && events[1].attr.bp_len == 4);
}

Test(event_spec, several_pmus)
{
	const struct event_spec *events = parse("imc/config=4/", 2);

	cr_assert(events[0].attr.type == 20 && events[1].attr.type == 21);
	cr_assert_str_eq(events[0].cpus, "0");
	add_file("cpu_core/type", "4\n");
	add_file("cpu_core/cpus", "0-3\n");
	add_file("cpu_atom/type", "10\n");
	add_file("cpu_atom/cpus", "4-7\n");
	events = parse("instructions:u", 2);
	cr_assert_str_eq(events[1].name, "cpu_atom/instructions/u");
	cr_assert(events[1].attr.type == 0 && events[1].attr.config == (UINT64_C(10) << 32 | 1));
}

Test(event_spec, errors_name_the_cause)
{
	static const char *const cases[][2] = {
		{ "", "missing" },
		{ "cycles,", "missing" },
		{ "cylces", "no such event" },
		{ "iTLB-stores", "no such event" },
		{ "cycles:z", "'z'" },
		{ "cycles:pppp", "three times" },
		{ "cycles/period=1", "closing" },
		{ "cycles/period=x/", "takes a number" },
		{ "cycles/period=0/", "cannot be 0" },
		{ "cycles/overwrite/", "'overwrite'" },
		{ "cpu/umask=256/", "8 bits" },
		{ "cpu/evnet=1/", "event, inv, ldlat, umask" },
		{ "{cycles,cs", "expected" },
		{ "{cycles,{cs}}", "expected" },
		{ "{}", "missing" },
		{ "mem:", "breakpoint" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		g_autoptr(GError) err = NULL;

		cr_assert_not(event_specs__parse(&specs, cases[i][0], &err), "%s", cases[i][0]);
		cr_assert(strstr(err->message, cases[i][1]), "%s", err->message);
	}
}
