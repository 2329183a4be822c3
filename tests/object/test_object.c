// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>

#include "util/object/object.h"

static struct object *add(struct object_set *set, const char *path, s32 pid, u64 inode)
{
	return object_set__add(set, &(struct object_description){ path, .inode = inode, .pid = pid,
								  .start = (u64)pid << 32 });
}

Test(objects, a_live_set_does_not_grow_with_processes)
{
	const struct object_facts facts = { .live = true, .merge_jit = true };
	AUTO(object_set) *set = object_set__new(NULL, &facts);

	/* This is larger than any real pid. */
	for (s32 pid = 1 << 23; pid < (1 << 23) + 500; pid++) {
		cr_assert(object__image(add(set, "/proc/self/exe", pid, 0)));
		cr_assert(object__image(add(set, "[vdso]", pid, 0)));
		cr_assert_eq(add(set, "//anon", pid, 0)->kind, OBJECT_JIT);
	}
	cr_expect_eq(object_set__count(set), 3);
}

Test(objects, inodes_and_jit_processes_stay_apart_and_can_be_found_again)
{
	AUTO(object_set) *set = object_set__new(NULL, NULL);
	AUTO(object_set) *other = object_set__new(NULL, NULL);
	struct object *objects[] = { add(set, "/no/such:file", 1, 10),
				     add(set, "/no/such:file", 1, 11), add(set, "//anon", 1, 0),
				     add(set, "[heap]", 2, 0) };

	cr_expect_eq(add(set, "/no/such:file", 2, 10), objects[0]);
	cr_expect_eq(add(set, "[stack]", 1, 0), objects[2]);
	cr_expect_str_eq(objects[3]->name, "[JIT] tid 2");
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
		const char *identity = object__identity(objects[i]);
		struct object *again =
			object_set__add_by_identity(other, objects[i]->path, identity, false);

		cr_expect_str_eq(object__identity(again), identity);
		cr_expect_eq(again->index, i);
	}
}
