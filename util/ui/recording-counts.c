// SPDX-License-Identifier: GPL-2.0-only
/* Counts a recording's records for --stats, and adds up the counts that it holds of each thread. */
#include "util/analyze/select/slice.h"
#include "util/base/text.h"
#include "util/sample/reader.h"
#include "util/stream/stream.h"
#include "util/ui/recording-info.h"

struct event_record_counts {
	u64 samples;
	u64 lost;
};

static void count_record(struct event_record_counts *counts, const struct record *record)
{
	const struct event *event = record->sample.event;
	struct event_record_counts *own;

	if (!event)
		return;
	own = &counts[event->index];
	if (record->raw->header.type == PERF_RECORD_SAMPLE)
		own->samples++;
	else if (record->raw->header.type == PERF_RECORD_LOST_SAMPLES)
		own->lost += record->raw->lost_samples.lost;
}

static void print_record_counts(FILE *out, const struct reader_stats *stats)
{
	u64 total = 0;

	for (u32 type = 0; type < NR_RECORD_TYPES; type++)
		total += stats->records[type];
	fprintf(out, "\nAggregated stats:\n%16s events: %10" PRIu64 "\n", "TOTAL", total);
	for (u32 type = 0; type < NR_RECORD_TYPES; type++) {
		g_autofree char *unknown = g_strdup_printf("UNKNOWN_%u", type);

		if (stats->records[type])
			fprintf(out, "%16s events: %10" PRIu64 "  (%4.1f%%)\n",
				record__type_name(type) ?: unknown, stats->records[type],
				percent_of(stats->records[type], total));
	}
}

static void print_event_counts(FILE *out, const struct recording *recording,
			       const struct event_record_counts *counts)
{
	for (u32 i = 0; i < recording->events.nr; i++) {
		struct event_record_counts own = counts[i];
		g_autofree char *name = text__printable(recording->events.at[i]->name);

		if (own.samples || own.lost)
			fprintf(out, "%s stats:\n", name);
		if (own.samples)
			fprintf(out, "%16s events: %10" PRIu64 "\n", "SAMPLE", own.samples);
		if (own.lost)
			fprintf(out, "%16s events: %10" PRIu64 "\n", "LOST_SAMPLES", own.lost);
	}
}

static bool print_file_stats(FILE *out, const char *path, const struct read_options *read,
			     GError **err)
{
	g_autofree struct event_record_counts *counts =
		g_new0(struct event_record_counts, MAX_EVENTS);
	AUTO(source) *source = source__open(path, err);
	AUTO(sample_reader) *reader = NULL;
	const struct resolved *resolved;
	struct stream *stream;

	if (!source)
		return false;
	if (!stream__recognise(source->head))
		return fail(err, "%s is not a perf recording, which --stats needs", source->name);
	reader = sample_reader__open(source, read, STREAM_ALL_RECORDS | STREAM_NO_UNWIND, err);
	if (!reader)
		return false;
	stream = sample_reader__stream(reader);
	while ((resolved = sample_reader__next(reader, err)))
		count_record(counts, &resolved->record);
	diag__progress_end(read->diag);
	if (stream__failed(stream))
		return false;
	print_record_counts(out, stream__stats(stream));
	print_event_counts(out, stream__recording(stream), counts);
	return true;
}

bool recording_info__print_stats(FILE *out, const char *const *paths,
				 const struct read_options *read, GError **err)
{
	for (; *paths; paths++)
		if (!print_file_stats(out, *paths, read, err))
			return false;
	return true;
}

struct thread_count {
	s32 pid, tid;
	s64 event;

	u64 value;
};

typedef INTERN(struct thread_count) thread_counts;

static bool read_thread_counts(struct sample_reader *reader, thread_counts *counts, GError **err)
{
	const struct resolved *resolved;

	while ((resolved = sample_reader__next(reader, err))) {
		const struct perf_record_read *read = &resolved->record.raw->read;
		const struct event *event = resolved->record.sample.event;
		u32 id;

		if (read->header.type != PERF_RECORD_READ || !event ||
		    read->header.size < offsetof(typeof(*read), time_enabled) ||
		    (event->attr.read_format & PERF_FORMAT_GROUP))
			continue;
		id = intern_by(
			counts, value,
			&(struct thread_count){ (s32)read->pid, (s32)read->tid, event->index });
		if (id == NO_ID)
			return fail_memory(err);
		counts->at[id].value += read->value;
	}
	return !stream__failed(sample_reader__stream(reader));
}

static int compare_threads(const void *left, const void *right, void *unused)
{
	const struct thread_count *a = left, *b = right;

	return FIRST_DIFFERENCE(COMPARE(a->pid, b->pid), COMPARE(a->tid, b->tid),
				COMPARE(a->event, b->event));
}

static void print_thread_counts(FILE *out, const struct recording *recording, thread_counts *counts)
{
	const struct thread_count *count = counts->at, *end = count + counts->nr;
	g_autofree bool *is_shown = g_new0(bool, recording->events.nr);

	vec__sort(counts, compare_threads, NULL);
	vec__for_each(each, counts)
		is_shown[each->event] = true;
	fprintf(out, "# %7s  %7s", "PID", "TID");
	vec__for_each(event, &recording->events) {
		g_autofree char *name = text__printable((*event)->name);

		if (is_shown[(*event)->index])
			fprintf(out, "  %16s", name);
	}
	while (count < end) {
		struct thread_count thread = *count;

		fprintf(out, "\n  %7d  %7d", thread.pid, thread.tid);
		for (thread.event = 0; thread.event < recording->events.nr; thread.event++) {
			bool is_known = count < end && !compare_threads(count, &thread, NULL);

			if (is_shown[thread.event])
				fprintf(out, "  %16" PRIu64, is_known ? count->value : 0);
			count += is_known;
		}
	}
	fputc('\n', out);
}

bool recording_info__print_threads(FILE *out, const char *path, const struct read_options *read,
				   GError **err)
{
	AUTO(source) *source = source__open(path, err);
	AUTO(sample_reader) *reader =
		source ? sample_reader__open(source, read, STREAM_ALL_RECORDS | STREAM_NO_UNWIND,
					     err) :
			 NULL;
	thread_counts counts = {};
	bool done = reader && read_thread_counts(reader, &counts, err);

	if (done && counts.nr)
		print_thread_counts(out, stream__recording(sample_reader__stream(reader)), &counts);
	else if (done)
		diag__warn(
			read->diag,
			"%s has no counts of threads: record -s stores those of each thread that the target starts",
			source->name);
	intern__release(&counts);
	return done;
}
