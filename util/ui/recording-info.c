// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/recording-info.h"

#include "util/analyze/select/slice.h"
#include "util/base/limits.h"
#include "util/base/text.h"
#include "util/perfdata/attr-text.h"
#include "util/sample/reader.h"
#include "util/stream/stream.h"

static void print_fact(FILE *out, const char *name, const char *value)
{
	g_autofree char *text = text__printable(value ?: "");

	if (*text)
		fprintf(out, "# %s : %s\n", name, text);
}

static void print_number(FILE *out, const char *name, u64 value, const char *unit)
{
	if (value)
		fprintf(out, "# %s : %" PRIu64 "%s\n", name, value, unit);
}

static void print_event(FILE *out, const struct event *event)
{
	g_autoptr(GString) line = g_string_new("name = ");

	g_string_append(line, event->name);
	for (u32 i = 0; i < event->ids.nr; i++)
		g_string_append_printf(line, "%s%" PRIu64 "%s", i ? ", " : ", id = { ",
				       event->ids.at[i], i + 1 < event->ids.nr ? "" : " }");
	attr__append_text(g_string_append(line, ", "), &event->attr, " = ");
	print_fact(out, "event", line->str);
}

void recording_info__append_group(GString *line, const struct recording *recording,
				  const struct event *leader)
{
	const char *before = "{";

	if (strcmp(leader->group_name, "{anon_group}") != 0)
		text__append_printable(line, leader->group_name);
	vec__for_each(event, &recording->events) {
		if ((*event)->leader != leader->index)
			continue;
		text__append_printable(g_string_append(line, before), (*event)->name);
		before = ",";
	}
	g_string_append_c(line, '}');
}

static void print_groups(FILE *out, const struct recording *recording)
{
	vec__for_each(leader, &recording->events) {
		g_autoptr(GString) line = NULL;

		if (!(*leader)->group_name)
			continue;
		line = g_string_new(NULL);
		recording_info__append_group(line, recording, *leader);
		fprintf(out, "# group: %s\n", line->str);
	}
}

static void print_times(FILE *out, u64 first, u64 last)
{
	if (!last)
		return;
	fprintf(out, "# time of first sample : %" PRIu64 ".%06" PRIu64 "\n", first / NSEC_PER_SEC,
		first % NSEC_PER_SEC / 1000);
	fprintf(out, "# time of last sample : %" PRIu64 ".%06" PRIu64 "\n", last / NSEC_PER_SEC,
		last % NSEC_PER_SEC / 1000);
	fprintf(out, "# sample duration : %10.3f ms\n", (double)(last - first) / 1e6);
}

void recording_info__print_header(FILE *out, const struct stream *stream, bool topology)
{
	const struct recording *recording = stream__recording(stream);
	const struct reader_stats *stats = stream__stats(stream);
	g_autoptr(GString) command = g_string_new(NULL);

	vec__for_each(word, &recording->command_line)
		g_string_append_printf(command, "%s ", *word);
	fprintf(out, "# ========\n");
	print_number(out, "data offset   ", stats->data_offset, "");
	print_number(out, "data size     ", stats->data_size, "");
	print_fact(out, "hostname", recording->hostname);
	print_fact(out, "os release", recording->os_release);
	print_fact(out, "perf version", recording->version);
	print_fact(out, "arch", recording->arch);
	print_number(out, "nrcpus online", recording->cpus_online, "");
	print_number(out, "nrcpus avail", recording->cpus_available, "");
	print_fact(out, "cpudesc", recording->cpu_description);
	print_fact(out, "cpuid", recording->cpuid);
	print_number(out, "total memory", recording->total_memory_kb, " kB");
	print_fact(out, "cmdline", command->str);
	vec__for_each(event, &recording->events)
		print_event(out, *event);
	print_groups(out, recording);
	if (topology)
		recording_info__print_topology(out, recording);
	print_times(out, recording->first_sample_time, recording->last_sample_time);
	fprintf(out, "# ========\n#\n");
}

static bool print_file_header(FILE *out, const char *path, const struct read_options *read,
			      bool topology, bool *printed, GError **err)
{
	AUTO(source) *source = source__open(path, err);
	AUTO(sample_reader) *reader = NULL;

	if (!source || !stream__recognise(source->head))
		return source;
	reader = sample_reader__open(source, read, STREAM_NO_UNWIND, err);
	if (reader)
		recording_info__print_header(out, sample_reader__stream(reader), topology);
	*printed |= !!reader;
	return reader;
}

bool recording_info__print_headers(FILE *out, const char *const *paths,
				   const struct read_options *read, bool topology, bool *printed,
				   GError **err)
{
	for (; *paths; paths++)
		if (g_file_test(*paths, G_FILE_TEST_IS_REGULAR) &&
		    !print_file_header(out, *paths, read, topology, printed, err))
			return false;
	return true;
}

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
