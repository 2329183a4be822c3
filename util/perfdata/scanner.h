/* SPDX-License-Identifier: GPL-2.0-only */
/* Cuts a recording's data into records, in file order, decompressing as it goes. */
#ifndef PERFSF_PERFDATA_SCANNER_H
#define PERFSF_PERFDATA_SCANNER_H

#include "util/perfdata/header.h"

struct scanned {
	/* The header is in host byte order. */
	struct perf_event_header header;
	/* The whole record as the producer wrote it, perhaps not aligned. */
	const u8 *bytes;
	/* The tracing data that follows a TRACING_DATA record. */
	struct bytes payload;
	/*
	 * @bytes stays valid as long as the source does. Otherwise it is valid until the next scan.
	 */
	bool in_place;
};

enum scan_result {
	SCAN_RECORD,
	SCAN_END,
	/* These two results also end the data. */
	SCAN_CUT_SHORT,
	SCAN_DAMAGED,
	SCAN_ERROR,
};

struct scanner;

/* If @data is NULL, the scanner reads on from a pipe. */
struct scanner *scanner__new(struct source *source, const struct data_section *data, bool swapped);
void scanner__free(struct scanner *scanner);
/* A compressed record is returned first, and then each of the records in it. */
enum scan_result scanner__next(struct scanner *scanner, struct scanned *record, GError **err);
/* Warns if @result, which ended the data, says that some is missing. */
void scanner__warn_of_end(const struct scanner *scanner, enum scan_result result,
			  struct diag *diag);
/* The offset in the source of the record that was scanned last. */
u64 scanner__offset(const struct scanner *scanner);

#endif
