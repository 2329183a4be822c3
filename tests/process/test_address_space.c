// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>

#include "util/process/address-space.h"

#define ADDRESSES 512
#define STEPS 400

/* This independent model holds each address's offset plus one. */
struct snapshot {
	struct address_space *space;
	u64 offsets[ADDRESSES];
};

static void check(const struct snapshot *snapshot)
{
	for (u64 address = 0; address < ADDRESSES; address++) {
		const struct mapping *mapping = address_space__find(snapshot->space, address);

		if ((mapping ? mapping__offset_of(mapping, address) + 1 : 0) !=
		    snapshot->offsets[address])
			cr_assert_fail("address %" PRIu64, address);
	}
}

Test(address_space, every_snapshot_stays_equal_to_a_flat_model)
{
	g_autofree struct snapshot *history = g_new0(struct snapshot, STEPS);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int step = 1; step < STEPS; step++) {
		struct mapping mapping = { .start = g_rand_int_range(random, 0, ADDRESSES),
					   .offset = (u64)step * 1000 };
		u64 size = g_rand_int_range(random, 0, step % 10 ? 12 : 200);

		mapping.end = MIN(mapping.start + size, ADDRESSES);
		history[step] = history[step - 1];
		address_space__get(history[step].space);
		cr_assert(address_space__map(&history[step].space, &mapping));
		for (u64 address = mapping.start; address < mapping.end; address++)
			history[step].offsets[address] =
				mapping.offset + address - mapping.start + 1;
	}
	for (int step = 0; step < STEPS; step++) {
		check(&history[step]);
		address_space__put(history[step].space);
	}
}

static void count(const struct mapping *mapping, void *total)
{
	++*(u32 *)total;
}

/* An unbalanced tree would overflow the stack here. */
Test(address_space, holds_a_mapping_split_very_often)
{
	const u32 splits = 50000;
	struct address_space *space = NULL;
	u32 total = 0;
	bool mapped = address_space__map(&space, &(struct mapping){ 0, UINT64_MAX });

	for (u64 i = 0; i < splits; i++)
		mapped &= address_space__map(&space, &(struct mapping){ 2 * i + 1, 2 * i + 2 });
	address_space__for_each(space, count, &total);
	address_space__put(space);
	cr_assert(mapped);
	cr_assert_eq(total, 2 * splits + 1);
}
