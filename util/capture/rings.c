// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/rings.h"

#include <errno.h>
#include <perf/evlist.h>
#include <perf/evsel.h>
#include <perf/mmap.h>
#include <perf/threadmap.h>
#include <unistd.h>

#include "util/event/libperf.h"
#include "util/event/refusal.h"

#define MIN_SAMPLE_RING (128 << 10)
#define MIN_TRACKING_RING (32 << 10)
#define MAX_TRACKING_RING (1 << 20)
#define MAX_SWITCH_RING (4 << 20)

static struct perf_event_attr owner_attr(enum ring_kind kind, size_t size, clockid_t clock)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.watermark = 1,
		.wakeup_watermark = kind == RING_TRACKING ? 1 : size / 4,
		.use_clockid = 1,
		.clockid = clock,
	};
}

static struct perf_evlist *new_owner(struct perf_event_attr attr)
{
	struct perf_evlist *owner = perf_evlist__new();
	struct perf_evsel *evsel = perf_evsel__new(&attr);
	struct perf_cpu_map *online = perf_cpu_map__new(NULL);
	struct perf_thread_map *self = perf_thread_map__new_array(1, &(pid_t){ getpid() });

	if (owner && evsel && online && self) {
		perf_evlist__add(owner, evsel);
		perf_evlist__set_maps(owner, online, self);
	} else {
		perf_evsel__delete(evsel);
		g_clear_pointer(&owner, perf_evlist__delete);
	}
	perf_cpu_map__put(online);
	perf_thread_map__put(self);
	return owner;
}

static bool list_rings(struct rings *rings, enum ring_kind kind, size_t size)
{
	struct perf_evsel *evsel = perf_evlist__next(rings->owners[kind], NULL);
	struct perf_mmap *map;
	int index = 0;

	perf_evlist__for_each_mmap(rings->owners[kind], map, false)
	{
		struct ring ring = {
			.kind = kind,
			.cpu = perf_cpu_map__cpu(perf_evsel__cpus(evsel), index).cpu,
			.fd = evsel__descriptor(evsel, index),
			.size = size,
			.map = map,
		};

		if (!vec__push(&rings->all, ring))
			return false;
		index++;
	}
	return true;
}

enum map_outcome {
	MAPPED,
	TOO_LARGE,
	FAILED
};

static enum map_outcome map_kind(struct rings *rings, enum ring_kind kind, size_t size,
				 clockid_t clock, GError **err)
{
	struct perf_event_attr attr = owner_attr(kind, size, clock);
	int result;

	rings->owners[kind] = new_owner(attr);
	result = rings->owners[kind] ? perf_evlist__open(rings->owners[kind]) : -ENOMEM;
	if (result) {
		refusal__explain(err, "any event", &attr, REFUSED_OWN_TASK, -result);
		return FAILED;
	}
	if (perf_evlist__mmap(rings->owners[kind], (int)(size / getpagesize())))
		return TOO_LARGE;
	return list_rings(rings, kind, size) || fail_memory(err) ? MAPPED : FAILED;
}

static enum map_outcome map_all(struct rings *rings, size_t size, clockid_t clock, GError **err)
{
	size_t tracking = CLAMP(size / 16, MIN_TRACKING_RING, MAX_TRACKING_RING);
	enum map_outcome outcome = map_kind(rings, RING_SAMPLES, size, clock, err);

	if (outcome == MAPPED)
		outcome = map_kind(rings, RING_TRACKING, MAX(tracking, (size_t)getpagesize()),
				   clock, err);
	if (outcome == MAPPED && rings->has_switches)
		outcome =
			map_kind(rings, RING_SWITCHES,
				 CLAMP(size / 4, MIN_SAMPLE_RING / 2, MAX_SWITCH_RING), clock, err);
	if (outcome != MAPPED)
		rings__release(rings);
	return outcome;
}

static int stay_silent(enum libperf_print_level level, const char *format, va_list args)
{
	return 0;
}

/* The kernel gives EPERM for the limits on locked memory, and ENOMEM for the others. */
static bool explain_too_large(size_t size, GError **err)
{
	if (errno == ENOMEM)
		return fail_errno(err, "cannot map a ring of %zu KiB (-m) for each CPU",
				  size >> 10);
	return fail(
		err,
		"cannot lock a ring of %zu KiB for each CPU: use a smaller -m, raise ulimit -l, or run: sudo sysctl kernel.perf_event_mlock_kb=%zu",
		size >> 10, size >> 9);
}

bool rings__map(struct rings *rings, size_t size, bool exact, clockid_t clock, GError **err)
{
	enum map_outcome outcome;

	libperf_init(stay_silent);
	while ((outcome = map_all(rings, size, clock, err)) == TOO_LARGE) {
		if (exact || size <= MIN_SAMPLE_RING)
			return explain_too_large(size, err);
		size /= 2;
	}
	return outcome == MAPPED;
}

void rings__release(struct rings *rings)
{
	for (int kind = 0; kind < NR_RING_KINDS; kind++) {
		struct perf_evlist *owner = g_steal_pointer(&rings->owners[kind]);
		struct perf_evsel *evsel = owner ? perf_evlist__next(owner, NULL) : NULL;

		if (!evsel)
			continue;
		/* libperf does not drop an event's references to its maps when it deletes it. */
		perf_cpu_map__put(perf_evsel__cpus(evsel));
		perf_thread_map__put(perf_evsel__threads(evsel));
		perf_evlist__delete(owner);
	}
	vec__for_each(ring, &rings->all)
		for (int kind = 0; kind < NR_REPORT_KINDS; kind++)
			vec__release(&ring->reports[kind]);
	vec__release(&rings->all);
}

const struct ring *rings__find(const struct rings *rings, enum ring_kind kind, int cpu)
{
	vec__for_each(ring, &rings->all)
		if (ring->kind == kind && ring->cpu == cpu)
			return ring;
	return NULL;
}

bool ring__start_reading(struct ring *ring)
{
	return !perf_mmap__read_init(ring->map);
}

const union perf_event *ring__read(struct ring *ring, void *spare)
{
	const union perf_event *record = perf_mmap__read_event(ring->map);
	size_t offset = ring->position & (ring->size - 1), before_end = ring->size - offset;

	if (!record)
		return NULL;
	if (!ring->position)
		ring->data = (const u8 *)record;
	ring->position += record->header.size;
	if (record->header.size <= before_end)
		return (const union perf_event *)(ring->data + offset);
	/* libperf's own copy stops at sizeof(union perf_event), which is too short for a stack. */
	memcpy(spare, ring->data + offset, before_end);
	memcpy((u8 *)spare + before_end, ring->data, record->header.size - before_end);
	return spare;
}

void ring__consume(struct ring *ring)
{
	perf_mmap__consume(ring->map);
}
