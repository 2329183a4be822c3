// SPDX-License-Identifier: GPL-2.0-only
/* Any callgrind file, with its odd names and impossible costs, can be exported and compared. */
#include "util/export/html.h"
#include "util/import/import.h"
#include "util/ui/diff-output.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void compare_with_itself(struct profile *profile, bool shares, FILE *out)
{
	AUTO(diff) *diff =
		diff__new(profile, profile, &(struct diff_options){ .shares = shares }, NULL);
	const char *const runs[] = { "input", NULL };
	const struct diff_output output = {
		out, { "before", "after" }, { runs, runs }, &(struct gate){}
	};

	g_assert(diff && !diff->total.change);
	diff__print_table(diff, &output);
	diff__print_json(diff, &output);
	g_assert(html__write_diff(&(struct html_comparison){ diff, output.names }, out, NULL));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const struct exporter *const exporters[] = { &folded_exporter, &html_exporter,
							    &pprof_exporter, &speedscope_exporter };
	const struct import_options options = { &(struct read_options){}, .lines = true };
	AUTO(source) *source = source__from_memory("input", (struct bytes){ data, size }, NULL);
	AUTO(profile) *profile = profile__new();
	FILE *out;

	if (!source || !callgrind_importer.recognise(source->head) ||
	    !callgrind_importer.load(profile, source, &options, NULL))
		return 0;
	out = fopen("/dev/null", "we");
	for (size_t i = 0; i < ARRAY_SIZE(exporters); i++)
		g_assert(export__write(exporters[i], profile, &(struct export_options){}, out,
				       NULL));
	compare_with_itself(profile, size & 1, out);
	fclose(out);
	return 0;
}
