// SPDX-License-Identifier: GPL-2.0-only
#include "util/import/luajit.h"

#include "util/import/import.h"
#include "util/ui/memprof.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_tables(struct bytes input)
{
	AUTO(source) *source = source__from_memory("input", input, NULL);
	AUTO(memprof) *memprof = memprof__load(source, &(struct read_options){}, NULL);
	g_autofree char *text = NULL;
	u64 held = 0, held_at_peak = 0;
	size_t size;
	FILE *out;

	if (!memprof)
		return;
	vec__for_each(holder, &memprof->heap)
		held += holder->bytes;
	vec__for_each(holder, &memprof->peak)
		held_at_peak += holder->bytes;
	g_assert(held == memprof->heap_bytes && held_at_peak == memprof->peak_bytes);
	out = open_memstream(&text, &size);
	memprof__print(memprof, &(struct memprof_print_options){ .human_readable = true }, out);
	fclose(out);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	AUTO(source) *source = source__from_memory("input", (struct bytes){ data, size }, NULL);
	AUTO(profile) *profile = profile__new();

	if (source && luajit_importer.recognise(source->head) &&
	    luajit_importer.load(profile, source,
				 &(struct import_options){ &(struct read_options){} }, NULL))
		check_tables(source->all);
	return 0;
}
