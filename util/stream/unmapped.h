/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel does not report munmap, so a library that was closed and deleted would seem to be in
 * use for as long as its process runs. This finds such mappings through /proc, and removes them.
 */
#ifndef PERFSF_STREAM_UNMAPPED_H
#define PERFSF_STREAM_UNMAPPED_H

#include "util/base/intern.h"
#include "util/object/object.h"
#include "util/process/machine.h"

struct gone_mapping {
	s64 pid;
	u64 start, end;
};

/* The mappings that were found to be gone last time. Zeroed is empty. */
typedef INTERN(struct gone_mapping) gone_mappings;

/*
 * Records come late, so a mapping is removed only at the second call that misses it. All records
 * from before the previous call must have been applied.
 */
void unmapped__remove(gone_mappings *gone, struct machine *machine, struct object_set *objects);

#endif
