// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/reader.h"

#include "util/perfdata/hybrid.h"
#include "util/perfdata/layout.h"
#include "util/perfdata/order.h"
#include "util/perfdata/parts.h"
#include "util/perfdata/process-record.h"

/* Pages are given back to the kernel each time that this many bytes have been read. */
#define RELEASE_STEP (16 << 20)
/* Pages this far back are given back again, because using an older record reloads its page. */
#define RELEASE_BEHIND (64 << 20)
#define PROGRESS_INTERVAL 4096
#define LOOK_AHEAD 12
/* The fields before a stack copy mostly fit in this many cache lines. */
#define FIELD_LINES 5

struct reader {
	struct source *source;
	struct diag *diag;
	struct recording *recording;
	struct scanner *scanner;
	/* In a directory, these are read once @scanner has ended. */
	struct parts *parts;
	struct reader_stats stats;
	struct data_section data;
	struct order order;
	bool started;
	bool ended;

	/* The records from @first_held on have been given out, and are not released yet. */
	VEC(union perf_event *) held;
	u32 first_held;
	/* The last of @held, which are yet to be given out. */
	u32 nr_ahead;
	/* The amount and the range that were read since pages were last given back. */
	size_t touched, lowest_touched, highest_touched;
};

bool reader__recognise(struct bytes head)
{
	struct cursor cursor = cursor__make(head.data, head.size, false);
	u64 magic = cursor__u64(&cursor);

	return magic == PERF_DATA_MAGIC || magic == __builtin_bswap64(PERF_DATA_MAGIC);
}

static bool is_in_place(const struct reader *reader, const void *raw)
{
	return (uintptr_t)raw - (uintptr_t)reader->source->all.data < reader->source->all.size;
}

static void discard(struct reader *reader, union perf_event *raw)
{
	if (!is_in_place(reader, raw))
		free(raw);
}

/* Samples are most of a file, so they are used in place if possible. The rest is copied. */
static union perf_event *keep(struct reader *reader, const struct scanned *record)
{
	union perf_event *copy;

	if (record->in_place && record->header.type == PERF_RECORD_SAMPLE &&
	    !reader->recording->swapped && !((uintptr_t)record->bytes % sizeof(u64)))
		return (union perf_event *)record->bytes;
	copy = malloc(record->header.size);
	if (!copy)
		return NULL;
	memcpy(copy, record->bytes, record->header.size);
	memcpy(copy, &record->header, sizeof(record->header));
	return copy;
}

/* If mappings have no times, sorting the samples would separate them from their mappings. */
static u64 time_for_order(const struct recording *recording, const union perf_event *raw)
{
	struct process_record process;
	u64 time;

	if (raw->header.type == PERF_RECORD_HEADER_EVENT_TYPE &&
	    process_record__decode(&process, raw))
		return process.time;
	return record__time(recording, raw, &time) && recording->events.at[0]->attr.sample_id_all ?
		       time :
		       0;
}

/* Once the samples of a file have begun, no record may change its events. */
static bool describes_recording(const struct reader *reader, u32 type)
{
	if (reader->started && !reader->stats.is_pipe)
		return type == PERF_RECORD_HEADER_BUILD_ID;
	return type >= PERF_RECORD_USER_TYPE_START;
}

static bool admit(struct reader *reader, const struct scanned *record, GError **err)
{
	union perf_event *raw = keep(reader, record);
	u32 type = record->header.type;

	if (!raw)
		return fail_memory(err);
	if (reader->recording->swapped && !record__swap(reader->recording, raw)) {
		diag__warn(reader->diag,
			   "%s: damaged records were left out, so costs may be too low",
			   reader->source->name);
		discard(reader, raw);
		return true;
	}
	if (describes_recording(reader, type) &&
	    !header__apply_record(reader->recording, raw, record->payload, err)) {
		discard(reader, raw);
		return false;
	}
	if (!order__push(&reader->order, time_for_order(reader->recording, raw), raw)) {
		discard(reader, raw);
		return fail_memory(err);
	}
	if (reader->parts)
		order__advance(&reader->order, parts__safe_time(reader->parts));
	else if (type == PERF_RECORD_FINISHED_ROUND && !reader->source->parts.nr)
		order__end_round(&reader->order);
	reader->started |= type == PERF_RECORD_SAMPLE ||
			   (type == PERF_RECORD_FINISHED_INIT && reader->stats.is_pipe);
	return true;
}

static bool end_data(struct reader *reader, enum scan_result result, GError **err)
{
	reader->recording->is_cut_short |= result != SCAN_END || reader->data.unfinished;
	scanner__warn_of_end(reader->scanner,
			     result == SCAN_END && reader->data.unfinished ? SCAN_CUT_SHORT :
									     result,
			     reader->diag);
	if (reader->source->parts.nr && !reader->parts) {
		reader->parts = parts__open(reader->source, reader->recording, reader->diag, err);
		return reader->parts;
	}
	reader->ended = true;
	order__finish(&reader->order);
	return true;
}

static void touch(struct reader *reader, size_t offset, size_t size)
{
	reader->lowest_touched = reader->touched ? MIN(reader->lowest_touched, offset) : offset;
	reader->highest_touched = reader->touched ? MAX(reader->highest_touched, offset) : offset;
	reader->touched += size;
	if (reader->touched < RELEASE_STEP)
		return;
	source__release(reader->source,
			reader->lowest_touched - MIN(reader->lowest_touched, RELEASE_BEHIND),
			reader->highest_touched);
	reader->touched = 0;
}

static void follow_scan(struct reader *reader, const struct scanned *record)
{
	u64 offset = scanner__offset(reader->scanner);

	touch(reader, offset, record->header.size);
	if (!(reader->order.arrivals % PROGRESS_INTERVAL) && !reader->stats.is_pipe)
		diag__progress(reader->diag, "Reading", offset, reader->source->all.size);
}

static bool scan_one(struct reader *reader, GError **err)
{
	struct scanned record;
	enum scan_result result = reader->parts ? parts__next(reader->parts, &record, err) :
						  scanner__next(reader->scanner, &record, err);

	if (result == SCAN_ERROR)
		return false;
	if (result != SCAN_RECORD)
		return end_data(reader, result, err);
	if (!reader->parts)
		follow_scan(reader, &record);
	reader->stats.records[MIN(record.header.type, NR_RECORD_TYPES - 1)]++;
	if (record.header.type == PERF_RECORD_COMPRESSED ||
	    record.header.type == RECORD_COMPRESSED2)
		return true;
	return admit(reader, &record, err);
}

static bool open_data(struct reader *reader, GError **err)
{
	struct source *source = reader->source;
	struct cursor head = cursor__make(source->head.data, source->head.size, false);
	u8 skipped[PIPE_HEADER_SIZE];

	head.swap = reader->recording->swapped = cursor__u64(&head) != PERF_DATA_MAGIC;
	reader->stats.is_pipe = cursor__u64(&head) == PIPE_HEADER_SIZE;
	if (!reader->stats.is_pipe) {
		if (!source__read_all(source, err) ||
		    !header__read(reader->recording, source, reader->diag, &reader->data, err))
			return false;
		reader->stats.data_offset = reader->data.offset;
		reader->stats.data_size = reader->data.size;
	} else if (source->all.size) {
		reader->data = (struct data_section){ PIPE_HEADER_SIZE,
						      source->all.size - PIPE_HEADER_SIZE };
	} else if (source__read(source, skipped, sizeof(skipped), err) < 0) {
		return false;
	}
	reader->scanner = scanner__new(source, source->all.size ? &reader->data : NULL, head.swap);
	return true;
}

/* Reads up to the first sample. Everything that describes the recording comes before that. */
static bool read_preamble(struct reader *reader, GError **err)
{
	while (!reader->started && !reader->ended)
		if (!scan_one(reader, err))
			return false;
	if (!reader->recording->events.nr)
		return fail(err, "it describes no events");
	return recording__merge_hybrid_events(reader->recording) || fail_memory(err);
}

struct reader *reader__open(struct source *source, struct diag *diag, GError **err)
{
	AUTO(reader) *reader = NULL;

	if (!reader__recognise(source->head)) {
		fail(err, "%s is not a perf recording", source->name);
		return NULL;
	}
	reader = g_new(struct reader, 1);
	*reader = (struct reader){ .source = source, .diag = diag, .recording = recording__new() };
	if (open_data(reader, err) && read_preamble(reader, err))
		return g_steal_pointer(&reader);
	g_prefix_error(err, "%s: ", source->name);
	return NULL;
}

void reader__free(struct reader *reader)
{
	if (!reader)
		return;
	order__finish(&reader->order);
	for (union perf_event *raw; (raw = order__pop(&reader->order));)
		discard(reader, raw);
	for (u32 i = reader->first_held; i < reader->held.nr; i++)
		discard(reader, reader->held.at[i]);
	vec__release(&reader->held);
	order__release(&reader->order);
	scanner__free(reader->scanner);
	parts__free(reader->parts);
	recording__free(reader->recording);
	g_free(reader);
}

struct recording *reader__recording(const struct reader *reader)
{
	return reader->recording;
}

const struct reader_stats *reader__stats(const struct reader *reader)
{
	return &reader->stats;
}

bool reader__is_plain_file(const struct reader *reader)
{
	return !reader->stats.is_pipe && !reader->recording->swapped && !reader->source->parts.nr &&
	       !reader->stats.records[PERF_RECORD_COMPRESSED] &&
	       !reader->stats.records[RECORD_COMPRESSED2];
}

static bool hold(struct reader *reader, union perf_event *raw)
{
	if (reader->first_held > reader->held.nr / 2) {
		reader->held.nr -= reader->first_held;
		memmove(reader->held.at, reader->held.at + reader->first_held,
			reader->held.nr * sizeof(raw));
		reader->first_held = 0;
	}
	return vec__push(&reader->held, raw);
}

/*
 * A sample has fields before and after its stack copy. Finding the latter takes the record's size,
 * so they are fetched for an earlier record, whose header has arrived by now.
 */
static void prefetch_fields(const struct reader *reader)
{
	const union perf_event *halfway =
		reader->held.at[reader->held.nr - 1 - MIN(reader->nr_ahead - 1, LOOK_AHEAD / 2)];

	for (int line = 0; line < FIELD_LINES; line++)
		prefetch((const u8 *)reader->held.at[reader->held.nr - 1] + line * CACHE_LINE);
	prefetch((const u8 *)halfway + halfway->header.size - 2 * sizeof(u64));
}

/* Takes a few records out of the order early, so that they are in the cache when needed. */
static bool look_ahead(struct reader *reader)
{
	for (union perf_event *raw;
	     reader->nr_ahead < LOOK_AHEAD && (raw = order__pop(&reader->order));) {
		if (!hold(reader, raw)) {
			discard(reader, raw);
			return false;
		}
		reader->nr_ahead++;
		prefetch_fields(reader);
	}
	return true;
}

const union perf_event *reader__next(struct reader *reader, GError **err)
{
	union perf_event *raw;

	for (;;) {
		if (!look_ahead(reader)) {
			fail_memory(err);
			return NULL;
		}
		if (reader->nr_ahead)
			break;
		if (reader->ended)
			return NULL;
		if (!scan_one(reader, err)) {
			g_prefix_error(err, "%s: ", reader->source->name);
			return NULL;
		}
	}
	raw = reader->held.at[reader->held.nr - reader->nr_ahead--];
	if (is_in_place(reader, raw))
		touch(reader, (const u8 *)raw - reader->source->all.data, raw->header.size);
	return raw;
}

void reader__release(struct reader *reader)
{
	discard(reader, reader->held.at[reader->first_held++]);
}
