/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's ring buffers, one of each kind for each CPU. Mappings and threads have rings of
 * their own: they wake the reader at once, and a flood of samples cannot crowd them out. So have
 * context switches, if they are wanted. The rings belong to idle events of this process, so they
 * outlive any thread that is recorded.
 */
#ifndef PERFSF_CAPTURE_RINGS_H
#define PERFSF_CAPTURE_RINGS_H

#include <perf/cpumap.h>

#include "util/perfdata/record.h"
#include "util/runtime/script-reader.h"

enum ring_kind {
	RING_SAMPLES,
	RING_TRACKING,
	RING_SWITCHES,
	NR_RING_KINDS
};

struct ring {
	enum ring_kind kind;
	int cpu, fd;
	size_t size;
	/* For finding losses: the time of its last record, and the bytes of the last pass. */
	u64 latest;
	size_t last_taken;
	bool is_being_read;
	/* The id of the BPF program's reports, or 0, and those that wait for their sample. */
	u64 report_id;
	report_list reports[NR_REPORT_KINDS];

	/* Private. */
	struct perf_mmap *map;
	const u8 *data;
	u64 position;
};

struct rings {
	/* The rings for samples come first. */
	VEC(struct ring) all;
	/* Set this before mapping them. */
	bool has_switches;
	/* Private. */
	struct perf_evlist *owners[NR_RING_KINDS];
};

/* Unless @exact is set, the size is halved until the kernel allows it. */
bool rings__map(struct rings *rings, size_t size, bool exact, clockid_t clock, GError **err);
void rings__release(struct rings *rings);
/* NULL for a CPU that is not online. */
const struct ring *rings__find(const struct rings *rings, enum ring_kind kind, int cpu);

/* False if the ring is empty. */
bool ring__start_reading(struct ring *ring);
/*
 * Returns the next record, valid until ring__consume(), or NULL. A record that wraps around the end
 * of the ring is put together in @spare, which must hold MAX_RECORD_SIZE bytes.
 */
const union perf_event *ring__read(struct ring *ring, void *spare);
void ring__consume(struct ring *ring);

#endif
