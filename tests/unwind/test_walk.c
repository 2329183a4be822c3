// SPDX-License-Identifier: GPL-2.0-only
/* Tests the edge cases of a walk on a made-up stack of JIT frames. */
#include <criterion/criterion.h>
#include <linux/perf_event.h>

#include "util/object/object.h"
#include "util/unwind/unwind.h"

#define JIT 0x10000
#define MISSING 0x20000
#define STACK 0x7000
/* The mask selects perf's bp, sp and ip. */
#define MASK 0x1c0

static struct object_set *objects;
static struct unwind_tables *tables;
static struct unwinder *unwinder;
static struct address_space *space;
static u64 regs[3], stack[6], chain[8];
static struct unwind_sample sample;

static void map(u64 start, const char *path)
{
	struct object *object = object_set__add(objects, &(struct object_description){ path });

	cr_assert(address_space__map(&space,
				     &(struct mapping){ start, start + 0x1000, start, object }));
}

static void set_up(void)
{
	objects = object_set__new(NULL, NULL);
	tables = unwind_tables__new(NULL);
	unwinder = unwinder__new(tables);
	map(JIT, "//anon");
	map(MISSING, "/no/such/library.so");
	memcpy(regs, (u64[]){ STACK + 8, STACK, JIT + 1 }, sizeof(regs));
	memcpy(stack, (u64[]){ 0, STACK + 32, JIT + 3, 0, 0, JIT + 4 }, sizeof(stack));
	sample = (struct unwind_sample){ &arch_x86_64, space, PERF_SAMPLE_REGS_ABI_64,
					 MASK,	       regs,  { (u8 *)stack, sizeof(stack) },
					 sizeof(stack) };
}

static void tear_down(void)
{
	address_space__put(space);
	unwinder__free(unwinder);
	unwind_tables__free(tables);
	object_set__free(objects);
}

TestSuite(unwind, .init = set_up, .fini = tear_down);

static bool ends(u32 max, u32 frames, enum walk_stop stop)
{
	struct walk_status status;

	return unwinder__walk(unwinder, &sample, chain, max, &status) == frames &&
	       status.stop == stop && status.steps[WALK_FRAME_POINTER] == MAX(frames, 1) - 1;
}

Test(unwind, the_maximum_cuts_only_a_deeper_stack)
{
	cr_assert(ends(3, 3, WALK_NO_RULE));
	cr_assert_arr_eq(chain, ((u64[]){ JIT + 1, JIT + 2, JIT + 3 }), 3 * sizeof(u64));
	cr_assert(ends(2, 2, WALK_TOO_DEEP));
	cr_assert(ends(0, 0, WALK_TOO_DEEP));
}

Test(unwind, frames_have_their_stack_pointers)
{
	struct unwound_frame frames[8];
	struct walk_status status;

	cr_assert_eq(unwinder__walk_frames(unwinder, &sample, chain, frames, 8, &status), 3);
	cr_expect(frames[0].sp == STACK && frames[0].kind == FRAME_INTERRUPTED);
	cr_expect(frames[1].sp == STACK + 24 && frames[1].kind == FRAME_CALLER);
	cr_expect(frames[2].sp == STACK + 48 && frames[2].source == WALK_FRAME_POINTER);

	regs[1] += 8;
	regs[2] = 5;
	cr_assert_eq(unwinder__walk_frames(unwinder, &sample, chain, frames, 8, &status), 1);
	cr_expect(frames[0].sp == STACK + 8 && frames[0].source == NR_WALK_SOURCES);
}

Test(unwind, a_short_copy_is_told_from_a_full_one)
{
	sample.stack.size -= 1;
	cr_assert(ends(8, 2, WALK_UNTOUCHED_PAGE));
	sample.stack_room = sample.stack.size;
	cr_assert(ends(8, 2, WALK_COPY_TOO_SMALL));
}

Test(unwind, a_frame_pointer_must_lead_up_the_stack_to_code)
{
	stack[5] = 0x999999;
	cr_assert(ends(8, 2, WALK_NO_RULE));
	stack[1] = STACK + 8;
	cr_assert(ends(8, 2, WALK_NO_RULE));
	regs[0] = 0;
	cr_assert(ends(8, 1, WALK_NO_RULE));
}

Test(unwind, a_missing_file_ends_the_walk)
{
	stack[2] = MISSING + 1;
	cr_assert(ends(8, 2, WALK_NO_FILE));
}

Test(unwind, a_file_that_is_overwritten_in_place_gives_no_rule)
{
	g_autofree char *path = NULL, *content = NULL;
	int fd = g_file_open_tmp(NULL, &path, NULL);
	struct walk_status status;
	size_t size;

	cr_assert(g_file_get_contents("/proc/self/exe", &content, &size, NULL));
	cr_assert_eq(write(fd, content, size), size);
	map(MISSING, path);
	sample.space = space;
	regs[2] = MISSING + 1;
	unwinder__walk(unwinder, &sample, chain, 8, &status);
	unlink(path);
	cr_assert_neq(status.stop, WALK_NO_FILE);

	cr_assert_eq(pwrite(fd, "another build", 13, 0x300), 13);
	regs[2] = MISSING + 2;
	cr_assert(ends(8, 1, WALK_NO_FILE));
}

Test(unwind, a_sample_without_a_usable_state_says_why)
{
	regs[2] = 5;
	cr_assert(ends(8, 1, WALK_NO_MAPPING));
	sample.stack.size = 0;
	cr_assert(ends(8, 1, WALK_NO_USER_STATE));
	sample.in_kernel = true;
	cr_assert(ends(8, 0, WALK_NO_USER_STATE));
	sample.regs_mask = MASK & ~0x100;
	cr_assert(ends(8, 0, WALK_LOST_REGISTER));
	sample.arch = NULL;
	cr_assert(ends(8, 0, WALK_UNSUPPORTED_CPU));
	sample.regs_abi = PERF_SAMPLE_REGS_ABI_NONE;
	cr_assert(ends(8, 0, WALK_NO_USER_STATE));
}

/* Returns a bit for each offset in the code at which a result of 0 means a new thread. */
static u64 births_in(const struct arch *arch, const void *bytes, size_t size)
{
	const struct machine_code code = { { bytes, size }, JIT };
	u64 found = 0;

	for (size_t at = 0; at < size; at += arch->instruction_align)
		found |= (u64)arch->may_start_thread(&code, JIT + at) << at;
	return found;
}

Test(unwind, only_the_way_from_clone_to_an_outermost_frame_starts_a_thread)
{
	u8 x86[] = "\x0f\x05\x48\x85\xc0\x7c\x18\x74\x01\xc3\x31\xed";
	u32 arm64[] = { 0xd4000001, 0xf100001f, 0x54000060, 0x5400004b, 0xd65f03c0, 0xd280001d };

	cr_expect_eq(births_in(&arch_x86_64, x86, sizeof(x86)), 0x1fc);
	cr_expect_eq(births_in(&arch_x86_64, x86, 9), 0);
	cr_expect_eq(births_in(&arch_arm64, arm64, sizeof(arm64)), 0x110);
	/* The child of a fork keeps its callers. */
	x86[11] = 0xc0;
	arm64[5] = 0xd2800000;
	cr_expect_eq(births_in(&arch_x86_64, x86, sizeof(x86)), 0);
	cr_expect_eq(births_in(&arch_arm64, arm64, sizeof(arm64)), 0);
}
