/* SPDX-License-Identifier: GPL-2.0-only */
/* Records for what was there before a file began: the kernel, threads and mappings. */
#ifndef PERFSF_CAPTURE_SYNTHESIZE_H
#define PERFSF_CAPTURE_SYNTHESIZE_H

#include "util/object/object.h"
#include "util/perfdata/record.h"
#include "util/process/machine.h"

/* Takes a record that has no sample_id_all fields, and is valid only during the call. */
typedef bool record_sink(void *context, const struct record *record, GError **err);

struct synthesizer {
	record_sink *sink;
	void *context;
	/* Gives the build-ids of files; NULL to leave them out. */
	struct object_set *objects;
	/* Mappings that are not executable too. */
	bool data_mappings;
	u64 time;
};

/* The kernel and its modules, unless their addresses are hidden from the user. */
bool synthesize__kernel(const struct synthesizer *to, GError **err);
bool synthesize__name(const struct synthesizer *to, pid_t pid, pid_t tid, const char *name,
		      GError **err);
/* From /proc. A process that has gone, or is closed to the user, gives no records and no error. */
bool synthesize__process(const struct synthesizer *to, pid_t pid, GError **err);
/* The threads and user mappings that @machine holds. */
bool synthesize__machine(const struct synthesizer *to, struct machine *machine, GError **err);

#endif
