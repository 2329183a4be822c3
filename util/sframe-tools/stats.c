// SPDX-License-Identifier: GPL-2.0-only
#include "util/sframe-tools/stats.h"

#include <elf.h>

#define BAR_WIDTH 40

struct stats_gatherer {
	struct sframe_stats *stats;
	const struct image *image;
	/* Room for every function is reserved in advance. */
	VEC(u32) row_counts;
};

static u64 bucket_top(int bucket)
{
	return bucket ? UINT64_C(1) << (bucket - 1) : 0;
}

static u64 bucket_bottom(int bucket)
{
	return bucket ? bucket_top(bucket - 1) + 1 : 0;
}

static void count_table(const struct sframe_table *table, void *context)
{
	struct sframe_stats *stats = ((struct stats_gatherer *)context)->stats;

	stats->version = stats->version ?: table->version;
	stats->sframe_bytes += table->size;
	stats->tables++;
}

static void count_function(const struct sframe_function *function, u32 index, void *context)
{
	struct stats_gatherer *gatherer = context;
	struct sframe_stats *stats = gatherer->stats;
	int bucket = 0;

	while (bucket_top(bucket) < function->nr_rows)
		bucket++;
	stats->histogram[bucket]++;
	stats->functions++;
	stats->flexible_functions += function->flexible;
	if (gatherer->image->type == ET_REL ||
	    (function->start && image__code(gatherer->image, function->start).bytes.size))
		stats->covered_bytes += function->size;
	gatherer->row_counts.at[gatherer->row_counts.nr++] = function->nr_rows;
}

static void count_row(const struct sframe_function *function, const struct sframe_row *row,
		      void *context)
{
	struct sframe_stats *stats = ((struct stats_gatherer *)context)->stats;

	stats->rows++;
	stats->offset_widths[row->word_size / 2]++;
	stats->start_widths[function->start_width / 2]++;
}

static int compare_counts(const void *a, const void *b, void *context)
{
	return COMPARE(*(const u32 *)a, *(const u32 *)b);
}

static void find_percentiles(struct stats_gatherer *gatherer)
{
	struct sframe_stats *stats = gatherer->stats;
	u64 count = gatherer->row_counts.nr;

	if (!count)
		return;
	vec__sort(&gatherer->row_counts, compare_counts, NULL);
	stats->mean = (double)stats->rows / count;
	stats->median = gatherer->row_counts.at[(count - 1) / 2];
	stats->p99 = gatherer->row_counts.at[(count * 99 - 1) / 100];
	stats->max = gatherer->row_counts.at[count - 1];
}

/* Sections are preferred, because an executable segment may hold constants too. */
static u64 code_size(const struct image *image)
{
	u64 in_sections = 0, in_segments = 0;

	for (u32 i = 0; i < image->nr_sections; i++)
		if (image->sections[i].flags & SHF_EXECINSTR)
			in_sections += image->sections[i].stored.size;
	for (u32 i = 0; i < image->nr_segments; i++)
		if (segment__is_code(&image->segments[i]))
			in_segments += image->segments[i].bytes.size;
	return in_sections ?: in_segments;
}

static u64 section_size(const struct image *image, const char *name)
{
	const struct section *section = image__section(image, name);

	return section ? section->stored.size : 0;
}

bool sframe_stats__gather(struct sframe_stats *stats, const struct inspected_file *input,
			  GError **err)
{
	static const struct sframe_visitor visitor = { count_table, count_function, count_row };
	struct stats_gatherer gatherer = { stats, input->image };
	u64 functions = 0;
	bool ok;

	*stats = (struct sframe_stats){
		.eh_frame_bytes = section_size(input->image, ".eh_frame"),
		.eh_frame_hdr_bytes = section_size(input->image, ".eh_frame_hdr"),
		.code_bytes = code_size(input->image),
	};
	vec__for_each(table, &input->sframe->tables)
		functions += table->nr_functions;
	if (!vec__reserve(&gatherer.row_counts, functions))
		return fail_memory(err);
	ok = sframe__visit(input->sframe, &visitor, &gatherer, err);
	find_percentiles(&gatherer);
	vec__release(&gatherer.row_counts);
	return ok;
}

static double share(u64 part, u64 whole)
{
	return whole ? (double)part / whole : 0;
}

static void write_widths(const char *title, const u64 *counts, FILE *out)
{
	fprintf(out, "  %-17s1 byte: %" PRIu64 ", 2 bytes: %" PRIu64 ", 4 bytes: %" PRIu64 "\n",
		title, counts[0], counts[1], counts[2]);
}

static void write_histogram(const struct sframe_stats *stats, FILE *out)
{
	for (int bucket = 0; bucket < SFRAME_BUCKETS; bucket++) {
		u64 count = stats->histogram[bucket];

		if (!count)
			continue;
		fprintf(out, "    %5" PRIu64 " to %-5" PRIu64 " %7" PRIu64 " ",
			bucket_bottom(bucket), bucket_top(bucket), count);
		for (u64 i = 0; i * stats->functions < count * BAR_WIDTH; i++)
			fputc('#', out);
		fputc('\n', out);
	}
}

static void write_rows(const struct sframe_stats *stats, FILE *out)
{
	fprintf(out, "  version          %u, in %" PRIu64 " table%s\n", stats->version,
		stats->tables, stats->tables == 1 ? "" : "s");
	fprintf(out, "  functions        %" PRIu64 " (%" PRIu64 " flexible)\n", stats->functions,
		stats->flexible_functions);
	fprintf(out, "  rows             %" PRIu64 "\n", stats->rows);
	fprintf(out, "  rows a function  mean %.1f, median %u, p99 %u, max %u\n", stats->mean,
		stats->median, stats->p99, stats->max);
	write_histogram(stats, out);
	write_widths("stack offsets", stats->offset_widths, out);
	write_widths("start offsets", stats->start_widths, out);
}

void sframe_stats__write(const struct sframe_stats *stats, const char *name, FILE *out)
{
	u64 dwarf = stats->eh_frame_bytes + stats->eh_frame_hdr_bytes;

	fprintf(out, "%s:%s\n", name, stats->tables ? "" : " no SFrame data");
	if (stats->tables)
		write_rows(stats, out);
	fprintf(out, "  .sframe          %" PRIu64 " bytes", stats->sframe_bytes);
	if (dwarf)
		fprintf(out, ", %.1f%% of .eh_frame with its header",
			100 * share(stats->sframe_bytes, dwarf));
	fprintf(out, "\n  .eh_frame        %" PRIu64 " bytes, and %" PRIu64 " in .eh_frame_hdr\n",
		stats->eh_frame_bytes, stats->eh_frame_hdr_bytes);
	fprintf(out, "  code covered     %.1f%% (%" PRIu64 " of %" PRIu64 " bytes)\n",
		100 * share(stats->covered_bytes, stats->code_bytes), stats->covered_bytes,
		stats->code_bytes);
}

static void write_widths_json(struct json_writer *json, const char *name, const u64 *counts)
{
	json__begin_object(json, name);
	json__count(json, "1", counts[0]);
	json__count(json, "2", counts[1]);
	json__count(json, "4", counts[2]);
	json__end_object(json);
}

static void write_distribution_json(struct json_writer *json, const struct sframe_stats *stats)
{
	json__begin_object(json, "rows_per_function");
	json__real(json, "mean", stats->mean);
	json__count(json, "median", stats->median);
	json__count(json, "p99", stats->p99);
	json__count(json, "max", stats->max);
	json__begin_array(json, "histogram");
	for (int bucket = 0; bucket < SFRAME_BUCKETS; bucket++) {
		if (!stats->histogram[bucket])
			continue;
		json__begin_object(json, NULL);
		json__count(json, "min", bucket_bottom(bucket));
		json__count(json, "max", bucket_top(bucket));
		json__count(json, "functions", stats->histogram[bucket]);
		json__end_object(json);
	}
	json__end_array(json);
	json__end_object(json);
}

void sframe_stats__write_json(const struct sframe_stats *stats, const char *name,
			      struct json_writer *json)
{
	json__begin_object(json, NULL);
	json__text(json, "file", name);
	if (stats->version)
		json__count(json, "version", stats->version);
	else
		json__text(json, "version", NULL);
	json__count(json, "tables", stats->tables);
	json__count(json, "functions", stats->functions);
	json__count(json, "flexible_functions", stats->flexible_functions);
	json__count(json, "rows", stats->rows);
	write_distribution_json(json, stats);
	write_widths_json(json, "offset_widths", stats->offset_widths);
	write_widths_json(json, "start_widths", stats->start_widths);
	json__count(json, "sframe_bytes", stats->sframe_bytes);
	json__count(json, "eh_frame_bytes", stats->eh_frame_bytes);
	json__count(json, "eh_frame_hdr_bytes", stats->eh_frame_hdr_bytes);
	json__count(json, "code_bytes", stats->code_bytes);
	json__count(json, "covered_bytes", stats->covered_bytes);
	json__real(json, "coverage", share(stats->covered_bytes, stats->code_bytes));
	json__end_object(json);
}
