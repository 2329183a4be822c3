// SPDX-License-Identifier: GPL-2.0-only
/* Whatever is read must be written, and be read again with the same costs. */
#include "util/analyze/table/query.h"
#include "util/export/export.h"
#include "util/import/import.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static struct profile *load(const void *data, size_t size)
{
	const struct import_options options = { &(struct read_options){}, .lines = true,
						.jumps = true };
	AUTO(source) *source = source__from_memory("input", (struct bytes){ data, size }, NULL);
	AUTO(profile) *profile = profile__new();

	if (!source || !callgrind_importer.recognise(source->head) ||
	    !callgrind_importer.load(profile, source, &options, NULL))
		return NULL;
	return g_steal_pointer(&profile);
}

static void check_round_trip(struct profile *profile, bool no_compress)
{
	g_autofree char *text = NULL;
	size_t size = 0;
	struct export_job job = { profile,
				  { .weight = EXPORT_WEIGHT_PERIOD, .no_compress = no_compress },
				  .out = open_memstream(&text, &size) };
	AUTO(profile) *again = NULL;

	g_assert(callgrind_exporter.write(&job, NULL));
	fclose(job.out);
	again = load(text, size);
	g_assert(again && again->metrics.at[0].total_value == profile->metrics.at[0].total_value);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	AUTO(profile) *profile = load(data, size);

	if (!profile)
		return 0;
	check_round_trip(profile, size & 1);
	for (enum query_verb verb = QUERY_LIST; verb <= QUERY_JUMPS; verb++) {
		bool of_file = verb >= QUERY_LINES;
		struct query query = { verb, of_file ? QUERY_FILE : QUERY_FUNCTION,
				       of_file ? "a.c" : "main", profile->metrics.at[0].name };
		AUTO(query_answer) *answer = query__answer(&query, profile, NULL);
	}
	return 0;
}
