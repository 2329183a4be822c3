/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_SFRAME_TOOLS_STATS_H
#define PERFSF_SFRAME_TOOLS_STATS_H

#include "util/base/json.h"
#include "util/sframe-tools/inspected-file.h"

#define SFRAME_BUCKETS 34
#define SFRAME_WIDTHS 3

struct sframe_stats {
	/* The first table's version, or 0 if there is no table. */
	u8 version;
	u64 tables, functions, flexible_functions, rows;
	/* These describe the number of rows in a function. Percentiles are by nearest rank. */
	double mean;
	u32 median, p99, max;
	/* The buckets count functions with 0, 1, 2, up to 4, up to 8 rows, and so on. */
	u64 histogram[SFRAME_BUCKETS];
	/*
	 * These count the rows whose stack offsets, and whose start offsets, take 1, 2 and 4 bytes.
	 */
	u64 offset_widths[SFRAME_WIDTHS], start_widths[SFRAME_WIDTHS];
	u64 sframe_bytes, eh_frame_bytes, eh_frame_hdr_bytes, code_bytes, covered_bytes;
};

/* The file's SFrame section must have been read. */
bool sframe_stats__gather(struct sframe_stats *stats, const struct inspected_file *input,
			  GError **err);
/* @name must be printable. */
void sframe_stats__write(const struct sframe_stats *stats, const char *name, FILE *out);
void sframe_stats__write_json(const struct sframe_stats *stats, const char *name,
			      struct json_writer *json);

#endif
