// SPDX-License-Identifier: GPL-2.0-only
#include "util/export/perf-data.h"

#include "util/perfdata/chains.h"
#include "util/perfdata/process-record.h"
#include "util/perfdata/wall-time.h"
#include "util/perfdata/writer.h"
#include "util/sample/reader.h"

struct perf_data_copy {
	struct sample_reader *reader;
	const struct recording *from;
	struct recording *to;
	struct writer *writer;
	struct diag *diag;
	union perf_event *encoded;
	/* It may be NULL. */
	const struct recording_editor *editor;
};

static bool can_rewrite(const struct recording *from, const struct event *event, GError **err)
{
	if ((event->attr.sample_type & PERF_SAMPLE_TRANSACTION) && !from->chains_version)
		return fail(err, "%s was recorded with --transaction, which cannot be kept",
			    event->name);
	if ((event->attr.sample_type & PERF_SAMPLE_RAW) && from->swapped)
		return fail(err, "%s has raw fields in another byte order, which cannot be kept",
			    event->name);
	return true;
}

static bool copy_event(struct perf_data_copy *rewrite, const struct event *original, GError **err)
{
	struct perf_event_attr attr = original->attr;
	struct event *event;

	if (!can_rewrite(rewrite->from, original, err))
		return false;
	if (chains__copies_stack(&attr))
		attr = chains__stored_attr(&attr);
	/*
	 * Flags from newer kernels make older versions of perf refuse the file. The flag for
	 * deferred chains is not needed, because those chains have been joined.
	 */
	attr.__reserved_1 = 0;
	event = recording__add_event(rewrite->to, &attr, original->name, err);
	if (!event)
		return false;
	event->leader = original->leader;
	event->group_name = original->group_name;
	vec__for_each(id, &original->ids)
		if (!recording__add_id(rewrite->to, event, *id, err))
			return false;
	return true;
}

static bool copy_description(struct perf_data_copy *rewrite, GError **err)
{
	const struct recording *from = rewrite->from;
	struct recording *to = rewrite->to;

	vec__for_each(event, &from->events)
		if (!copy_event(rewrite, *event, err))
			return false;
	for (int feature = 0; feature <= FEATURE_CLOCK_DATA && !from->swapped; feature++)
		if (feature != FEATURE_COMPRESSED && feature != FEATURE_DIR_FORMAT &&
		    feature != FEATURE_AUXTRACE)
			to->features[feature] = from->features[feature];
	to->hostname = from->hostname;
	to->os_release = from->os_release;
	to->version = from->version;
	to->arch = from->arch;
	to->cpu_description = from->cpu_description;
	to->cpuid = from->cpuid;
	to->cpus_available = from->cpus_available;
	to->cpus_online = from->cpus_online;
	to->total_memory_kb = from->total_memory_kb;
	vec__for_each(word, &from->command_line)
		if (!vec__push(&to->command_line, *word))
			return fail_memory(err);
	return true;
}

static bool write_sample(struct perf_data_copy *rewrite, const struct record *record, GError **err)
{
	const struct sample *sample = &record->sample;
	struct recording *to = rewrite->to;

	if (sample->event->index >= to->events.nr)
		return fail(err,
			    "an event is announced after the first sample, and cannot be kept");
	if (!sample__encode(sample, &to->events.at[sample->event->index]->attr,
			    record->raw->header.misc, rewrite->encoded))
		return fail(err, "a sample and its call chain do not fit in one record");
	to->first_sample_time = MIN(to->first_sample_time ?: UINT64_MAX, sample__start(sample));
	to->last_sample_time = MAX(to->last_sample_time, sample->time);
	return writer__add(rewrite->writer, rewrite->encoded, err);
}

static bool write_record(struct perf_data_copy *rewrite, const struct record *record, GError **err)
{
	u32 type = record->raw->header.type;

	if (type == PERF_RECORD_SAMPLE)
		return write_sample(rewrite, record, err);
	if (type == PERF_RECORD_AUXTRACE)
		diag__warn(
			rewrite->diag,
			"hardware trace data is left out, because perf-sf does not decode it: keep the original for perf");
	/*
	 * Records of other types describe the old file's layout, or would make older versions of
	 * perf stop.
	 */
	if ((!type || type > PERF_RECORD_AUX_OUTPUT_HW_ID) &&
	    !gaps__add_record(&(struct gaps){}, record->raw) &&
	    !process_record__decode(&(struct process_record){}, record->raw) &&
	    !chains__read_frame(record->raw, &(struct frame_definition){}))
		return true;
	return writer__add(rewrite->writer, record->raw, err);
}

static bool write_records(struct perf_data_copy *rewrite, GError **err)
{
	const struct recording_editor *editor = rewrite->editor;
	const struct resolved *resolved;

	while ((resolved = sample_reader__next(rewrite->reader, err))) {
		const struct record *record =
			editor ? editor->edit(editor->context, resolved, rewrite->writer, err) :
				 &resolved->record;

		if (!record || !write_record(rewrite, record, err))
			return false;
	}
	return !stream__failed(sample_reader__stream(rewrite->reader));
}

static bool is_among_first(const struct recording *recording, u32 nr,
			   const struct recorded_build_id *entry)
{
	for (u32 i = 0; i < nr; i++)
		if (!strcmp(recording->build_ids.at[i].path, entry->path) &&
		    !memcmp(recording->build_ids.at[i].bytes, entry->bytes, sizeof(entry->bytes)))
			return true;
	return false;
}

static bool write_all(struct perf_data_copy *rewrite, GError **err)
{
	struct perf_record_header_event_type marker = chains__marker(chains__setup(rewrite->from));
	const struct recording_editor *editor = rewrite->editor;
	bool is_whole;
	u32 nr_added;

	if (!writer__add(rewrite->writer, (const union perf_event *)&marker, err))
		return false;
	if (editor)
		editor->begin(editor->context, sample_reader__stream(rewrite->reader), rewrite->to);
	is_whole = write_records(rewrite, err);
	if (editor)
		editor->end(editor->context, is_whole);
	nr_added = rewrite->to->build_ids.nr;
	vec__for_each(entry, &rewrite->from->build_ids)
		if (is_whole && !is_among_first(rewrite->to, nr_added, entry) &&
		    !vec__push(&rewrite->to->build_ids, *entry))
			return fail_memory(err);
	return is_whole && writer__finish(rewrite->writer, err);
}

static bool can_select(const struct selection *selection, GError **err)
{
	for (enum criterion criterion = 0; criterion < NR_CRITERIA; criterion++)
		if (criterion != SELECT_CPUS && criterion != SELECT_TIMES &&
		    selection__uses(selection, criterion))
			return fail(
				err,
				"a perf recording can be narrowed by --cpu and --time only: leave out the other selections, or choose another format");
	return true;
}

bool export__edited_perf_data(struct source *source, const struct read_options *options,
			      const struct recording_editor *editor, struct output *output,
			      GError **err)
{
	struct writer_options destination = { .fd = fileno(output->file),
					      .name = output->path,
					      .pipe = !output->temporary,
					      .diag = options->diag };
	g_autofree union perf_event *encoded = g_malloc(MAX_RECORD_SIZE);
	AUTO(sample_reader) *reader = NULL;
	AUTO(recording) *to = recording__new();
	AUTO(writer) *writer = NULL;
	struct perf_data_copy rewrite = {
		.to = to, .diag = options->diag, .encoded = encoded, .editor = editor
	};

	if (can_select(&options->selection, err))
		reader = sample_reader__open(source, options,
					     STREAM_ALL_RECORDS | STREAM_KEEP_GROUPS, err);
	if (!reader)
		return false;
	rewrite.reader = reader;
	rewrite.from = stream__recording(sample_reader__stream(reader));
	if (!copy_description(&rewrite, err))
		return false;
	rewrite.writer = writer = writer__new(to, &destination, err);
	return writer && write_all(&rewrite, err);
}

bool export__perf_data(struct source *source, const struct read_options *options,
		       struct output *output, GError **err)
{
	return export__edited_perf_data(source, options, NULL, output, err);
}
