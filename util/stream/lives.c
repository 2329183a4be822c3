// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/lives.h"

#include "util/perfdata/reader.h"
#include "util/stream/track.h"

/* An estimate of the epoch may be this much too late. */
#define EPOCH_DOUBT NSEC_PER_SEC

struct life_entry {
	s64 pid;
	u64 start;

	struct process_life life;
	/* The one that had the pid before, or NO_ID. */
	u32 previous;
	bool has_jit;
};

struct newest_life {
	s32 pid;

	u32 index;
};

struct lives {
	struct source *source;
	struct object_set *objects;
	bool scanned;
	INTERN(struct life_entry) all;
	INTERN(struct newest_life) newest;
};

/*
 * Without a stated epoch there are two estimates, and either may be too late: the file was written
 * after its last sample, and perf's clock is close to the monotonic one until the next boot.
 */
void lives__find_epoch(const struct recording *recording, struct object_facts *facts)
{
	s64 of_this_boot = clock__epoch(CLOCK_MONOTONIC);

	if (recording->has_epoch) {
		facts->earliest_epoch = facts->latest_epoch = recording->epoch;
	} else if (facts->end_time && recording->last_sample_time) {
		facts->latest_epoch = facts->end_time - recording->last_sample_time;
		facts->earliest_epoch = (u64)MIN(facts->latest_epoch, of_this_boot) - EPOCH_DOUBT;
	}
}

/* The result is valid until the next life is added. It is NULL when memory runs out. */
static struct life_entry *begin_life(struct lives *lives, s32 pid, u64 start)
{
	u32 slot = intern_by(&lives->newest, index, &(struct newest_life){ pid, NO_ID }), index;
	struct life_entry entry = { pid, start };

	if (slot == NO_ID)
		return NULL;
	entry.previous = lives->newest.at[slot].index;
	index = intern_by(&lives->all, life, &entry);
	if (index == NO_ID)
		return NULL;
	lives->newest.at[slot].index = index;
	return &lives->all.at[index];
}

static struct life_entry *current_life(struct lives *lives, s32 pid)
{
	u32 slot = intern__find_by(&lives->newest, index, &(struct newest_life){ pid });

	if (slot == NO_ID || lives->newest.at[slot].index == NO_ID)
		return begin_life(lives, pid, 0);
	return &lives->all.at[lives->newest.at[slot].index];
}

/* Programs without generated code write no files, so they are passed over. */
static void note_jit(struct lives *lives, struct life_entry *entry)
{
	u32 index = entry->previous;

	entry->has_jit = true;
	while (index != NO_ID && !lives->all.at[index].has_jit)
		index = lives->all.at[index].previous;
	if (index != NO_ID)
		lives->all.at[index].life.precedes_jit = entry->life.follows_jit = true;
}

static void follow(struct lives *lives, const struct record *record)
{
	const union perf_event *raw = record->raw;
	u32 type = raw->header.type;
	bool is_mapping = type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2;
	struct life_entry *entry;

	if (!is_mapping && type != PERF_RECORD_EXIT && !track__begins_process(raw))
		return;
	entry = current_life(lives, raw->comm.pid);
	if (!entry)
		return;
	if (is_mapping) {
		if (!entry->has_jit && track__maps_generated_code(raw))
			note_jit(lives, entry);
	} else if (type == PERF_RECORD_EXIT) {
		if (entry->life.end || raw->fork.pid == raw->fork.tid)
			entry->life.end = record->sample.time;
	} else if (record->sample.time) {
		entry->life.end = entry->life.end ?: record->sample.time;
		begin_life(lives, raw->comm.pid, record->sample.time);
	}
}

static void scan(struct lives *lives)
{
	AUTO(reader) *reader = reader__open(lives->source, NULL, NULL);
	const struct recording *recording = reader ? reader__recording(reader) : NULL;
	const union perf_event *raw;
	struct record record;

	for (; reader && (raw = reader__next(reader, NULL)); reader__release(reader))
		if (raw->header.type != PERF_RECORD_SAMPLE &&
		    record__parse(&record, recording, raw))
			follow(lives, &record);
	if (reader && reader__stats(reader)->is_pipe)
		track__add_build_ids(lives->objects, recording, 0);
}

static struct process_life find_life(void *context, s32 pid, u64 start)
{
	struct lives *lives = context;
	u32 index;

	if (!lives->scanned)
		scan(lives);
	lives->scanned = true;
	index = intern__find_by(&lives->all, life, &(struct life_entry){ pid, start });
	return index == NO_ID ? (struct process_life){} : lives->all.at[index].life;
}

struct lives *lives__new(struct source *source, struct object_set *objects)
{
	struct lives *lives = g_new(struct lives, 1);

	*lives = (struct lives){ source, objects };
	object_set__read_lives_with(objects, find_life, lives);
	return lives;
}

void lives__free(struct lives *lives)
{
	object_set__read_lives_with(lives->objects, NULL, NULL);
	intern__release(&lives->all);
	intern__release(&lives->newest);
	g_free(lives);
}
