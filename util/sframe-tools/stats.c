// SPDX-License-Identifier: GPL-2.0-only
#include "util/sframe-tools/stats.h"

#include <elf.h>

#define BAR_WIDTH 40

struct gathering {
	struct sframe_stats *stats;
	const struct image *image;
	/* Has room for every function. */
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
	struct sframe_stats *stats = ((struct gathering *)context)->stats;

	stats->version = stats->version ?: table->version;
	stats->sframe_bytes += table->size;
	stats->tables++;
}

static void count_function(const struct sframe_function *function, u32 index, void *context)
{
	struct gathering *gathering = context;
	struct sframe_stats *stats = gathering->stats;
	int bucket = 0;

	while (bucket_top(bucket) < function->nr_rows)
		bucket++;
	stats->histogram[bucket]++;
	stats->functions++;
	stats->flexible_functions += function->flexible;
	if (gathering->image->type == ET_REL ||
	    (function->start && image__code(gathering->image, function->start).bytes.size))
		stats->covered_bytes += function->size;
	gathering->row_counts.at[gathering->row_counts.nr++] = function->nr_rows;
}

static void count_row(const struct sframe_function *function, const struct sframe_row *row,
		      void *context)
{
	struct sframe_stats *stats = ((struct gathering *)context)->stats;

	stats->rows++;
	stats->offset_widths[row->word_size / 2]++;
	stats->start_widths[function->start_width / 2]++;
}

static int compare_counts(const void *a, const void *b, void *context)
{
	return COMPARE(*(const u32 *)a, *(const u32 *)b);
}

static void find_percentiles(struct gathering *gathering)
{
	struct sframe_stats *stats = gathering->stats;
	u64 count = gathering->row_counts.nr;

	if (!count)
		return;
	vec__sort(&gathering->row_counts, compare_counts, NULL);
	stats->mean = (double)stats->rows / count;
	stats->median = gathering->row_counts.at[(count - 1) / 2];
	stats->p99 = gathering->row_counts.at[(count * 99 - 1) / 100];
	stats->max = gathering->row_counts.at[count - 1];
}

/* Sections say it best, since a segment may hold constants too. */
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

bool sframe_stats__gather(struct sframe_stats *stats, const struct subject *subject, GError **err)
{
	static const struct sframe_visitor visitor = { count_table, count_function, count_row };
	struct gathering gathering = { stats, subject->image };
	u64 functions = 0;
	bool ok;

	*stats = (struct sframe_stats){
		.eh_frame_bytes = section_size(subject->image, ".eh_frame"),
		.eh_frame_hdr_bytes = section_size(subject->image, ".eh_frame_hdr"),
		.code_bytes = code_size(subject->image),
	};
	vec__for_each(table, &subject->sframe->tables)
		functions += table->nr_functions;
	if (!vec__reserve(&gathering.row_counts, functions))
		return fail_memory(err);
	ok = sframe__visit(subject->sframe, &visitor, &gathering, err);
	find_percentiles(&gathering);
	vec__release(&gathering.row_counts);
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

static json_t *widths_json(const u64 *counts)
{
	return json_pack("{so so so}", "1", json_integer(counts[0]), "2", json_integer(counts[1]),
			 "4", json_integer(counts[2]));
}

static json_t *distribution_json(const struct sframe_stats *stats)
{
	json_t *histogram = json_array();

	for (int bucket = 0; bucket < SFRAME_BUCKETS; bucket++)
		if (stats->histogram[bucket])
			json_array_append_new(
				histogram,
				json_pack("{so so so}", "min", json_integer(bucket_bottom(bucket)),
					  "max", json_integer(bucket_top(bucket)), "functions",
					  json_integer(stats->histogram[bucket])));
	return json_pack("{sf so so so so}", "mean", stats->mean, "median",
			 json_integer(stats->median), "p99", json_integer(stats->p99), "max",
			 json_integer(stats->max), "histogram", histogram);
}

json_t *sframe_stats__json(const struct sframe_stats *stats, const char *name)
{
	const struct {
		const char *key;
		json_t *value;
	} fields[] = {
		{ "file", json_string(name) },
		{ "version", stats->version ? json_integer(stats->version) : json_null() },
		{ "tables", json_integer(stats->tables) },
		{ "functions", json_integer(stats->functions) },
		{ "flexible_functions", json_integer(stats->flexible_functions) },
		{ "rows", json_integer(stats->rows) },
		{ "rows_per_function", distribution_json(stats) },
		{ "offset_widths", widths_json(stats->offset_widths) },
		{ "start_widths", widths_json(stats->start_widths) },
		{ "sframe_bytes", json_integer(stats->sframe_bytes) },
		{ "eh_frame_bytes", json_integer(stats->eh_frame_bytes) },
		{ "eh_frame_hdr_bytes", json_integer(stats->eh_frame_hdr_bytes) },
		{ "code_bytes", json_integer(stats->code_bytes) },
		{ "covered_bytes", json_integer(stats->covered_bytes) },
		{ "coverage", json_real(share(stats->covered_bytes, stats->code_bytes)) },
	};
	json_t *object = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		json_object_set_new(object, fields[i].key, fields[i].value);
	return object;
}
