// SPDX-License-Identifier: GPL-2.0-only
/* The input is a .sframe section. Scans and indexes must agree, and so must its re-encoding. */
#include "util/sframe-tools/dump.h"
#include "util/sframe-tools/inspected-file.h"
#include "util/sframe/writer.h"

#define ADDRESS 0x100000
#define MAX_LOOKUPS 2000

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static struct sframe *open_section(const u8 *data, size_t size, u32 index_threshold)
{
	struct sframe *sframe = sframe__open(
		&(struct sframe_source){ { data, size }, ADDRESS, .code_end = UINT64_MAX }, NULL);

	if (sframe)
		sframe->index_threshold = index_threshold;
	return sframe;
}

static bool same_rule(const struct sframe_rule *a, const struct sframe_rule *b)
{
	if (!sframe_rule__is_set(a))
		return !sframe_rule__is_set(b);
	return a->base == b->base && a->loads == b->loads && a->offset == b->offset &&
	       (a->base != SFRAME_FROM_REG || a->reg == b->reg);
}

static void assert_same_row(const struct sframe_row *a, const struct sframe_row *b)
{
	g_assert(same_rule(&a->cfa, &b->cfa) && same_rule(&a->ra, &b->ra) &&
		 same_rule(&a->fp, &b->fp) && a->ra_signed == b->ra_signed);
}

static void check_round_trip(const struct sframe_match *match, u8 version)
{
	struct sframe_writer writer = { match->function.table->abi, version };
	struct sframe_range range = { 0x1000, 0x1010, .row = match->row };
	AUTO(sframe) *copy = NULL;
	struct sframe_match again;

	if (!sframe_writer__can_express(&writer, &range))
		return;
	g_assert(sframe_writer__add(&writer, &range) &&
		 sframe_writer__finish(&writer, ADDRESS, NULL));
	copy = open_section(writer.out.at, writer.out.nr, UINT32_MAX);
	g_assert(sframe__find(copy, range.start, &again) == SFRAME_FOUND);
	assert_same_row(&match->row, &again.row);
	sframe_writer__release(&writer);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	AUTO(sframe) *scanned = open_section(data, size, UINT32_MAX);
	AUTO(sframe) *indexed = open_section(data, size, 1);
	struct sframe_match a = {}, b;
	FILE *out;
	bool sound;

	if (!scanned)
		return 0;
	out = fopen("/dev/null", "we");
	sound = sframe__dump(scanned, out, NULL);
	fclose(out);
	for (u64 address = 0, i = 0; i < MAX_LOOKUPS && address < UINT64_MAX;
	     address = a.end, i++) {
		enum sframe_result result = sframe__find(scanned, address, &a);

		g_assert(a.end > address);
		g_assert(sframe__find(indexed, address, &b) == result || !sound);
		if (!sound || result != SFRAME_FOUND)
			continue;
		g_assert(a.end == b.end);
		assert_same_row(&a.row, &b.row);
		if (i < 32)
			check_round_trip(&a, 2 + i % 2);
	}
	return 0;
}
