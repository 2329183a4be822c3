// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/recording-info.h"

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
