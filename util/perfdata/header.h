/* SPDX-License-Identifier: GPL-2.0-only */
/* Fills a recording from a file's header, or from the records that replace the header in a pipe. */
#ifndef PERFSF_PERFDATA_HEADER_H
#define PERFSF_PERFDATA_HEADER_H

#include "util/base/source.h"
#include "util/perfdata/record.h"

/* "PERFILE2", as a little-endian machine writes it. */
#define PERF_DATA_MAGIC UINT64_C(0x32454c4946524550)
#define PIPE_HEADER_SIZE 16

struct data_section {
	u64 offset;
	u64 size;
	/* The header was never completed, or promises more than the file has. */
	bool unfinished;
};

/* Reads the header of a file that is all in memory, and is not in pipe form. */
bool header__read(struct recording *recording, const struct source *source, struct diag *diag,
		  struct data_section *data, GError **err);
/* Applies what @raw says about the recording, if anything. @payload is the data after it. */
bool header__apply_record(struct recording *recording, const union perf_event *raw,
			  struct bytes payload, GError **err);

#endif
