// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/reused-ranges.h"

#include "util/perfdata/gaps.h"

/* A file that stays loaded can be reported again, as when its protection changes. */
#define REUSES_OF_ONE_FILE 3

void reused_ranges__release(struct reused_ranges *ranges)
{
	pid_map__for_each(entry, &ranges->by_process)
		address_space__put(entry->value);
	pid_map__release(&ranges->by_process, NULL);
}

static void forget(struct reused_ranges *ranges, s32 pid)
{
	address_space__put(pid_map__remove(&ranges->by_process, pid));
}

static bool note_mapping(struct reused_ranges *ranges, const struct machine *machine,
			 const struct perf_record_mmap *mmap, const char *path)
{
	const struct process *process = machine__find_process(machine, (s32)mmap->pid);
	const struct mapping *old =
		process ? address_space__find(process->space, mmap->start) : NULL;
	struct address_space *reused = pid_map__find(&ranges->by_process, (s32)mmap->pid);
	const struct mapping *before = address_space__find(reused, mmap->start);
	struct mapping range = { mmap->start, mmap->start + mmap->len, REUSES_OF_ONE_FILE };

	if (!old || (old->object->kind != OBJECT_FILE && !mapping__is_lost(old)) ||
	    (mmap->header.misc & PERF_RECORD_MISC_MMAP_DATA) || range.end <= range.start)
		return true;
	if (!strcmp(old->object->path, path))
		range.offset = before ? before->offset + 1 : 1;
	return address_space__map(&reused, &range) &&
	       (pid_map__set(&ranges->by_process, (s32)mmap->pid, reused) ||
		(address_space__put(reused), false));
}

struct range_hider {
	struct object *lost;
	struct process *process;
	bool failed;
};

static void hide_range(const struct mapping *range, void *context)
{
	struct range_hider *hider = context;
	const struct mapping lost = { range->start, range->end, range->start, hider->lost };

	if (range->offset >= REUSES_OF_ONE_FILE)
		hider->failed |= !address_space__map(&hider->process->space, &lost);
}

/* A range is noted again when the next file is mapped over its hidden part. */
static bool hide_all(struct reused_ranges *ranges, struct machine *machine,
		     struct object_set *objects)
{
	struct range_hider hider = { object_set__add(
		objects, &(struct object_description){ LOST_MAPPING_PATH }) };

	if (!hider.lost)
		return false;
	pid_map__for_each(entry, &ranges->by_process) {
		hider.process = machine__find_process(machine, (s32)entry->pid);
		if (hider.process)
			address_space__for_each(entry->value, hide_range, &hider);
	}
	reused_ranges__release(ranges);
	return !hider.failed;
}

bool reused_ranges__follow(struct reused_ranges *ranges, struct machine *machine,
			   struct object_set *objects, const union perf_event *raw)
{
	switch (raw->header.type) {
	case PERF_RECORD_MMAP:
		return note_mapping(ranges, machine, &raw->mmap, raw->mmap.filename);
	case PERF_RECORD_MMAP2:
		return note_mapping(ranges, machine, &raw->mmap, raw->mmap2.filename);
	case PERF_RECORD_COMM:
		if (raw->header.misc & PERF_RECORD_MISC_COMM_EXEC)
			forget(ranges, (s32)raw->comm.pid);
		return true;
	case PERF_RECORD_FORK:
		if (raw->fork.pid == raw->fork.tid)
			forget(ranges, (s32)raw->fork.pid);
		return true;
	case PERF_RECORD_LOST:
		return !pid_map__count(&ranges->by_process) || hide_all(ranges, machine, objects);
	default:
		return true;
	}
}
