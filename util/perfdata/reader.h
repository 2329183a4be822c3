/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a perf.data file or pipe, and gives its records in time order. */
#ifndef PERFSF_PERFDATA_READER_H
#define PERFSF_PERFDATA_READER_H

#include "util/base/source.h"
#include "util/perfdata/record.h"

/* Types from here up are counted together, in the last slot. */
#define NR_RECORD_TYPES 128

struct reader_stats {
	/* The number of records of each type, after decompression. */
	u64 records[NR_RECORD_TYPES];
	/* Where the data section lies in a file. Both are 0 for a pipe. */
	u64 data_offset, data_size;
	bool is_pipe;
};

struct reader;

bool reader__recognise(struct bytes head);
/* @source must outlive the reader. Events and features are known on return, for a pipe too. */
struct reader *reader__open(struct source *source, struct diag *diag, GError **err);
void reader__free(struct reader *reader);
DEFINE_AUTO(reader)

struct recording *reader__recording(const struct reader *reader);
const struct reader_stats *reader__stats(const struct reader *reader);
/* Whether reading never blocks, never changes an event, and never copies a sample. */
bool reader__is_plain_file(const struct reader *reader);

/*
 * The next record, or NULL at the end or on an error. Data that is cut short or damaged ends
 * early with a warning, and is no error. Records stay valid until reader__release() is called
 * for them, once for each and in order.
 */
const union perf_event *reader__next(struct reader *reader, GError **err);
void reader__release(struct reader *reader);

#endif
