// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/parts.h"

#include "util/perfdata/layout.h"

/* This many records are read from one file before the next file is chosen. */
#define CHUNK_RECORDS 64
#define RELEASE_STEP (256 << 10)

struct part {
	struct source *source;
	/* NULL once the file has ended. */
	struct scanner *scanner;
	/* For each chunk, the oldest time in it or in any later one. */
	VEC(u64) oldest;
	u64 nr_read, released;
};

struct parts {
	struct recording *recording;
	struct diag *diag;
	VEC(struct part) files;
	/* The file that is being read, or NULL between chunks. */
	struct part *current;
	u64 safe_time;
	union {
		union perf_event record;
		u64 words[MAX_RECORD_SIZE / sizeof(u64) + 1];
	} copy;
};

static void rewind_part(const struct parts *parts, struct part *part)
{
	scanner__free(part->scanner);
	part->scanner =
		scanner__new(part->source, &(struct data_section){ 0, part->source->all.size },
			     parts->recording->swapped);
	part->nr_read = part->released = 0;
}

static enum scan_result scan(struct part *part, struct scanned *record, GError **err)
{
	u64 offset = scanner__offset(part->scanner);

	if (offset - part->released >= RELEASE_STEP) {
		source__release(part->source, part->released, offset);
		part->released = offset;
	}
	part->nr_read++;
	return scanner__next(part->scanner, record, err);
}

static u64 time_of(struct parts *parts, const struct scanned *record)
{
	const union perf_event *raw = (const union perf_event *)record->bytes;
	bool swapped = parts->recording->swapped;
	u64 time;

	if (swapped || (uintptr_t)raw % sizeof(u64)) {
		raw = memcpy(&parts->copy, record->bytes, record->header.size);
		parts->copy.record.header = record->header;
	}
	if (swapped && !record__swap(parts->recording, &parts->copy.record))
		return UINT64_MAX;
	return record__time(parts->recording, raw, &time) && time ? time : UINT64_MAX;
}

static bool note_times(struct parts *parts, struct part *part, GError **err)
{
	struct scanned record;
	enum scan_result result;

	rewind_part(parts, part);
	do {
		u64 *oldest;

		if (!(part->nr_read % CHUNK_RECORDS) && !vec__push(&part->oldest, UINT64_MAX))
			return fail_memory(err);
		oldest = &part->oldest.at[part->oldest.nr - 1];
		result = scan(part, &record, err);
		if (result == SCAN_RECORD) {
			u64 time = time_of(parts, &record);

			*oldest = MIN(*oldest, time);
		}
	} while (result == SCAN_RECORD);
	for (u32 i = part->oldest.nr - 1; i; i--)
		part->oldest.at[i - 1] = MIN(part->oldest.at[i - 1], part->oldest.at[i]);
	rewind_part(parts, part);
	return result != SCAN_ERROR;
}

/* perf makes a file for each ring, and numbers them from 0. An archive keeps no numbers. */
static void check_numbers(const struct source *source, struct recording *recording,
			  struct diag *diag)
{
	if (!source->end_of_parts ||
	    source->first_missing_part >= MAX(source->end_of_parts, recording->nr_rings))
		return;
	recording->is_cut_short = true;
	diag__warn(diag, "%s lacks its file data.%" PRIu64 ", so costs may be too low: restore it",
		   source->name, source->first_missing_part);
}

struct parts *parts__open(struct source *source, struct recording *recording, struct diag *diag,
			  GError **err)
{
	AUTO(parts) *parts = g_new0(struct parts, 1);

	parts->recording = recording;
	parts->diag = diag;
	check_numbers(source, recording, diag);
	vec__for_each(file, &source->parts) {
		if (!vec__push(&parts->files, (struct part){ *file })) {
			fail_memory(err);
			return NULL;
		}
		if (!note_times(parts, &parts->files.at[parts->files.nr - 1], err))
			return NULL;
	}
	return g_steal_pointer(&parts);
}

void parts__free(struct parts *parts)
{
	if (!parts)
		return;
	vec__for_each(part, &parts->files) {
		scanner__free(part->scanner);
		vec__release(&part->oldest);
	}
	vec__release(&parts->files);
	g_free(parts);
}

/* A file that was rewritten since the first pass may have more chunks than it had then. */
static u64 oldest_to_come(const struct part *part)
{
	return part->oldest.at[MIN(part->nr_read / CHUNK_RECORDS, part->oldest.nr - 1)];
}

static struct part *choose_part(struct parts *parts)
{
	struct part *chosen = NULL;

	vec__for_each(part, &parts->files)
		if (part->scanner && (!chosen || oldest_to_come(part) < oldest_to_come(chosen)))
			chosen = part;
	if (chosen)
		parts->safe_time = oldest_to_come(chosen);
	return chosen;
}

enum scan_result parts__next(struct parts *parts, struct scanned *record, GError **err)
{
	for (;;) {
		struct part *part = parts->current ?: choose_part(parts);
		enum scan_result result = part ? scan(part, record, err) : SCAN_END;

		parts->current =
			result == SCAN_RECORD && part->nr_read % CHUNK_RECORDS ? part : NULL;
		/* The reader knows only its own source's bounds, so it must copy the record. */
		record->in_place = false;
		if (!part || result == SCAN_RECORD || result == SCAN_ERROR)
			return result;
		parts->recording->is_cut_short |= result != SCAN_END;
		scanner__warn_of_end(part->scanner, result, parts->diag);
		g_clear_pointer(&part->scanner, scanner__free);
	}
}

u64 parts__safe_time(const struct parts *parts)
{
	return parts->safe_time;
}
