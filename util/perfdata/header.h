/* SPDX-License-Identifier: GPL-2.0-only */
/* Filling a recording from a file's header, or from the records that stand for one in a pipe. */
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

/* From a whole file that is not in pipe form. */
bool header__read(struct recording *recording, const struct source *source, struct diag *diag,
		  struct data_section *data, GError **err);
/* Takes what @raw says about the recording, if anything. @payload follows some records. */
bool header__apply_record(struct recording *recording, const union perf_event *raw,
			  struct bytes payload, GError **err);

#endif
