// SPDX-License-Identifier: GPL-2.0-only
/* A recording or a callgrind file, through branch views, estimates and trees to a text report. */
#include "util/import/import.h"
#include "util/ui/text.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void report(struct profile *profile, const char *keys, enum chain_mode mode, bool bottom_up)
{
	struct text_options text = { .chains = { mode, .bottom_up = bottom_up, .threshold = 0.5 },
				     .abridge = true };
	struct sort_order order = {};
	struct table_options options = { &order, .children = profile->branch_view != BRANCH_PAIRS,
					 .trees = mode != CHAIN_CALLS,
					 .graph = mode == CHAIN_CALLS };
	FILE *out = fopen("/dev/null", "we");
	AUTO(report_table) *table = NULL;

	sort_order__add(&order, keys, NULL);
	table = report_table__new(profile, (struct id_range){ &(u32){ 0 }, 1 }, &options, NULL);
	if (table)
		text__print_table(out, table, &text, NULL);
	fclose(out);
}

/* The size picks the options, so that the input stays a plain file. */
int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct read_options read = { .threads = 1,
				     .symfs = "/dev/null",
				     .buildid_dir = "/dev/null" };
	struct import_options options = {
		.read = &read, .lines = true, .jumps = true, .branch_view = size % 3
	};
	AUTO(source) *source = source__from_memory("input", (struct bytes){ data, size }, NULL);
	AUTO(profile) *profile = profile__new();
	const struct importer *importer;

	if (!source)
		return 0;
	importer = perf_importer.recognise(source->head) ? &perf_importer : &callgrind_importer;
	if (!importer->load(profile, source, &options, NULL) || !profile->metrics.nr)
		return 0;
	report(profile, "dso,sym", CHAIN_CALLS, false);
	report(profile,
	       profile->branch_view == BRANCH_PAIRS ? "tid,sym_from,addr_to,cycles" : "pid,srcline",
	       CHAIN_GRAPH + size / 3 % 4, size / 12 % 2);
	return 0;
}
