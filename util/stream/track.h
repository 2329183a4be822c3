/* SPDX-License-Identifier: GPL-2.0-only */
/* Applies the records that change threads and mappings. */
#ifndef PERFSF_STREAM_TRACK_H
#define PERFSF_STREAM_TRACK_H

#include "util/object/object.h"
#include "util/perfdata/record.h"
#include "util/process/machine.h"

/* False when memory runs out. */
bool track__apply(struct machine *machine, struct object_set *objects, const struct record *record);
/* Adds the build-ids of @recording from the one at @first on. */
void track__add_build_ids(struct object_set *objects, const struct recording *recording, u32 first);

static inline bool track__is_exec(const union perf_event *raw)
{
	return raw->header.type == PERF_RECORD_COMM &&
	       (raw->header.misc & PERF_RECORD_MISC_COMM_EXEC);
}

/* Other threads of the process may still run. */
static inline bool track__ends_leader(const union perf_event *raw)
{
	return raw->header.type == PERF_RECORD_EXIT && raw->fork.pid == raw->fork.tid;
}

/* Tells whether @raw is the fork of a process, or an exec. */
bool track__begins_process(const union perf_event *raw);
/* @raw is an MMAP or MMAP2 record. */
bool track__maps_generated_code(const union perf_event *raw);
/* Writes the fields of @description that identify a file to @mmap2. */
void track__identify_file(struct perf_record_mmap2 *mmap2,
			  const struct object_description *description);

/* Whether @mapping only hides others that may have been replaced. It may be NULL. */
bool mapping__is_lost(const struct mapping *mapping);

#endif
