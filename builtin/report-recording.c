// SPDX-License-Identifier: GPL-2.0-only
/* --header and --stats: what a recording holds, without its profile. */
#include "builtin/report.h"
#include "util/sample/reader.h"

#include "util/base/text.h"
#include "util/stream/stream.h"

static void print_fact(const char *name, const char *value)
{
	g_autofree char *text = text__printable(value ?: "");

	if (*text)
		printf("# %s : %s\n", name, text);
}

static void print_number(const char *name, u64 value, const char *unit)
{
	if (value)
		printf("# %s : %" PRIu64 "%s\n", name, value, unit);
}

static void append_sample_type(GString *line, u64 sample_type)
{
	/* By bit, as in enum perf_event_sample_format. */
	static const char names[] =
		"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER "
		"STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "
		"DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT";
	g_auto(GStrv) words = g_strsplit(names, " ", -1);
	const char *before = ", sample_type = ";

	for (int bit = 0; words[bit]; bit++) {
		if (!(sample_type & (UINT64_C(1) << bit)))
			continue;
		g_string_append_printf(line, "%s%s", before, words[bit]);
		before = "|";
	}
}

static void append_setting(GString *line, const char *format, u64 value)
{
	if (value)
		g_string_append_printf(line, format, value);
}

static void print_event(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	g_autoptr(GString) line = g_string_new("name = ");

	g_string_append(line, event->name);
	for (u32 i = 0; i < event->ids.nr; i++)
		g_string_append_printf(line, "%s%" PRIu64 "%s", i ? ", " : ", id = { ",
				       event->ids.at[i], i + 1 < event->ids.nr ? "" : " }");
	append_setting(line, ", type = %" PRIu64, attr->type);
	append_setting(line, ", config = %#" PRIx64, attr->config);
	append_setting(line, ", { sample_period, sample_freq } = %" PRIu64, attr->sample_period);
	append_sample_type(line, attr->sample_type);
	append_setting(line, ", inherit = %" PRIu64, attr->inherit);
	append_setting(line, ", exclude_user = %" PRIu64, attr->exclude_user);
	append_setting(line, ", exclude_kernel = %" PRIu64, attr->exclude_kernel);
	append_setting(line, ", freq = %" PRIu64, attr->freq);
	append_setting(line, ", precise_ip = %" PRIu64, attr->precise_ip);
	append_setting(line, ", branch_sample_type = %#" PRIx64, attr->branch_sample_type);
	append_setting(line, ", sample_stack_user = %" PRIu64, attr->sample_stack_user);
	print_fact("event", line->str);
}

static void print_groups(const struct recording *recording)
{
	vec__for_each(leader, &recording->events) {
		const char *name = (*leader)->group_name, *before = "{";
		g_autoptr(GString) line = NULL;

		if (!name)
			continue;
		line = g_string_new(NULL);
		text__append_printable(line, strcmp(name, "{anon_group}") ? name : "");
		vec__for_each(event, &recording->events) {
			if ((*event)->leader != (*leader)->index)
				continue;
			text__append_printable(g_string_append(line, before), (*event)->name);
			before = ",";
		}
		printf("# group: %s}\n", line->str);
	}
}

static void print_times(u64 first, u64 last)
{
	if (!last)
		return;
	printf("# time of first sample : %" PRIu64 ".%06" PRIu64 "\n", first / NSEC_PER_SEC,
	       first % NSEC_PER_SEC / 1000);
	printf("# time of last sample : %" PRIu64 ".%06" PRIu64 "\n", last / NSEC_PER_SEC,
	       last % NSEC_PER_SEC / 1000);
	printf("# sample duration : %10.3f ms\n", (double)(last - first) / 1e6);
}

void report__describe(const struct stream *stream)
{
	const struct recording *recording = stream__recording(stream);
	const struct reader_stats *stats = stream__stats(stream);
	g_autoptr(GString) command = g_string_new(NULL);

	vec__for_each(word, &recording->command_line)
		g_string_append_printf(command, "%s ", *word);
	printf("# ========\n");
	print_number("data offset   ", stats->data_offset, "");
	print_number("data size     ", stats->data_size, "");
	print_fact("hostname", recording->hostname);
	print_fact("os release", recording->os_release);
	print_fact("perf version", recording->version);
	print_fact("arch", recording->arch);
	print_number("nrcpus online", recording->cpus_online, "");
	print_number("nrcpus avail", recording->cpus_available, "");
	print_fact("cpudesc", recording->cpu_description);
	print_fact("cpuid", recording->cpuid);
	print_number("total memory", recording->total_memory_kb, " kB");
	print_fact("cmdline", command->str);
	vec__for_each(event, &recording->events)
		print_event(*event);
	print_groups(recording);
	print_times(recording->first_sample_time, recording->last_sample_time);
	printf("# ========\n#\n");
}

bool report__print_header(const struct report *report, const char *path, bool *printed,
			  GError **err)
{
	AUTO(source) *source = source__open(path, err);
	AUTO(sample_reader) *reader = NULL;

	if (!source || !stream__recognise(source->head))
		return source;
	reader = sample_reader__open(source, &report->input->read, STREAM_NO_UNWIND, err);
	if (reader)
		report__describe(sample_reader__stream(reader));
	*printed = reader;
	return reader;
}

struct event_counts {
	u64 samples;
	u64 lost;
};

static void count_record(GArray *counts, const struct record *record)
{
	const struct event *event = record->sample.event;
	struct event_counts *own;

	if (!event)
		return;
	if (counts->len <= event->index)
		g_array_set_size(counts, event->index + 1);
	own = &g_array_index(counts, struct event_counts, event->index);
	if (record->raw->header.type == PERF_RECORD_SAMPLE)
		own->samples++;
	else if (record->raw->header.type == PERF_RECORD_LOST_SAMPLES)
		own->lost += record->raw->lost_samples.lost;
}

static void print_record_counts(const struct reader_stats *stats)
{
	u64 total = 0;

	for (u32 type = 0; type < NR_RECORD_TYPES; type++)
		total += stats->records[type];
	printf("\nAggregated stats:\n%16s events: %10" PRIu64 "\n", "TOTAL", total);
	for (u32 type = 0; type < NR_RECORD_TYPES; type++) {
		g_autofree char *unknown = g_strdup_printf("UNKNOWN_%u", type);

		if (stats->records[type])
			printf("%16s events: %10" PRIu64 "  (%4.1f%%)\n",
			       record__type_name(type) ?: unknown, stats->records[type],
			       percent_of(stats->records[type], total));
	}
}

static void print_event_counts(const struct recording *recording, const GArray *counts)
{
	for (guint i = 0; i < counts->len; i++) {
		struct event_counts own = g_array_index(counts, struct event_counts, i);
		g_autofree char *name = text__printable(recording->events.at[i]->name);

		if (own.samples || own.lost)
			printf("%s stats:\n", name);
		if (own.samples)
			printf("%16s events: %10" PRIu64 "\n", "SAMPLE", own.samples);
		if (own.lost)
			printf("%16s events: %10" PRIu64 "\n", "LOST_SAMPLES", own.lost);
	}
}

bool report__print_stats(const struct report *report, const char *path, GError **err)
{
	g_autoptr(GArray) counts = g_array_new(FALSE, TRUE, sizeof(struct event_counts));
	AUTO(source) *source = source__open(path, err);
	AUTO(sample_reader) *reader = NULL;
	const struct resolved *resolved;
	struct stream *stream;

	if (!source)
		return false;
	if (!stream__recognise(source->head))
		return fail(err, "%s is not a perf recording, which --stats needs", source->name);
	reader = sample_reader__open(source, &report->input->read,
				     STREAM_ALL_RECORDS | STREAM_NO_UNWIND, err);
	if (!reader)
		return false;
	stream = sample_reader__stream(reader);
	while ((resolved = sample_reader__next(reader, err)))
		count_record(counts, &resolved->record);
	diag__progress_end(report->input->read.diag);
	if (stream__failed(stream))
		return false;
	print_record_counts(stream__stats(stream));
	print_event_counts(stream__recording(stream), counts);
	return true;
}
