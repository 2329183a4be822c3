// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>

#include "util/object/jit.h"
#include "util/object/lifetime.h"
#include "util/object/script-frames.h"

static struct object *add(struct object_set *set, const char *path, s32 pid, u64 inode)
{
	return object_set__add(set, &(struct object_description){ path, .inode = inode, .pid = pid,
								  .start = (u64)pid << 32 });
}

static void count_object(struct object *object, void *count)
{
	++*(u32 *)count;
}

Test(objects, a_live_set_does_not_grow_with_processes)
{
	const struct object_facts facts = { .live = true, .forgets = true };
	AUTO(object_set) *set = object_set__new(NULL, &facts);
	u32 forgotten = 0;

	/* This is larger than any real pid. */
	for (s32 pid = 1 << 23; pid < (1 << 23) + 500; pid++) {
		cr_assert_eq(add(set, "//anon", pid, 0)->kind, OBJECT_JIT);
		cr_assert(object__image(add(set, "/proc/self/exe", pid, 0)));
		cr_assert(object__image(add(set, "[vdso]", pid, 0)));
		object_set__forget(set, count_object, &forgotten);
		cr_assert_eq(object_set__count(set), 2);
	}
	cr_expect_eq(forgotten, 500);
}

Test(objects, only_objects_without_mappings_are_forgotten)
{
	const struct object_facts facts = { .live = true, .forgets = true };
	AUTO(object_set) *set = object_set__new(NULL, &facts);
	struct object *held = (add(set, "/no/such/file", 1, 10), add(set, "/no/such/other", 1, 11));
	u32 forgotten = 0;

	++*object__holders(held);
	for (int round = 0; round < 100; round++)
		object_set__forget(set, count_object, &forgotten);
	cr_expect_eq(forgotten, 1);
	cr_expect_eq(object_set__at(set, held->index), held);
	cr_expect_eq(add(set, "/no/such/other", 2, 11), held);
	cr_expect_str_eq(held->name, "other");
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

Test(jit_version, a_rewritten_file_has_not_merely_grown)
{
	static u8 content[20000];

	for (size_t size = 10; size <= sizeof(content) / 2; size *= 10) {
		struct found_file file = { .bytes = { content, size } };
		struct jit_version before = jit_version__of(&file);

		file.bytes.size *= 2;
		cr_assert(jit_version__is_start_of(&before, &file));
		content[size - 1]++;
		cr_assert_not(jit_version__is_start_of(&before, &file), "%zu bytes", size);
	}
}

Test(script_frames, inlined_frames_on_other_lines_have_other_addresses)
{
	AUTO(object_set) *set = object_set__new(NULL, NULL);
	const struct script_function *outer =
		object_set__add_function(set, &(struct script_function){ "[java]", "outer", "" });
	const struct script_function *inner =
		object_set__add_function(set, &(struct script_function){ "[java]", "inner", "" });
	g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);

	for (u32 call = 1; call <= 16; call++) {
		for (u32 line = 1; line <= 16; line++) {
			u32 host = object_set__add_frame(set, outer, call, NO_ID);
			const struct script_frame *frame = object_set__frame(
				set, object_set__add_frame(set, inner, line, host));

			cr_assert(g_hash_table_add(seen, (void *)&frame->address));
		}
	}
}
