// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/recording-lists.h"

#include "util/base/text.h"
#include "util/object/jit.h"
#include "util/perfdata/attr-text.h"
#include "util/tracepoint/tracing-data.h"
#include "util/ui/recording-info.h"

static void append_trace_fields(GString *line, const struct stream *stream,
				const struct event *event)
{
	const struct tracepoint *tracepoint = stream__tracepoint(stream, event);
	const char *before = ": trace_fields: ";

	if (!tracepoint)
		g_string_append(line, ": (not a tracepoint)");
	for (u32 i = 0; tracepoint && i < tracepoint->nr_fields; i++) {
		if (tracepoint->fields[i].is_common)
			continue;
		text__append_printable(g_string_append(line, before), tracepoint->fields[i].name);
		before = ",";
	}
}

static void append_event(GString *line, const struct stream *stream, const struct event *event,
			 const struct event_details *details)
{
	text__append_printable(line, event->name);
	if (details->attr)
		attr__append_text(g_string_append(line, ": "), &event->attr, ": ");
	else if (details->rate)
		g_string_append_printf(line, ": sample_%s=%" PRIu64,
				       event->attr.freq ? "freq" : "period",
				       (u64)event->attr.sample_period);
	if (details->trace_fields)
		append_trace_fields(line, stream, event);
}

void recording_list__print_events(FILE *out, const struct stream *stream,
				  const struct event_details *details)
{
	const struct recording *recording = stream__recording(stream);

	vec__for_each(event, &recording->events) {
		g_autoptr(GString) line = g_string_new(NULL);

		if (details->groups && (*event)->group_name)
			recording_info__append_group(line, recording, *event);
		else if (!details->groups || (*event)->leader == (*event)->index)
			append_event(line, stream, *event, details);
		if (line->len)
			fprintf(out, "%s\n", line->str);
	}
}

void recording_list__print_build(FILE *out, struct build_id id, const char *path)
{
	g_autofree char *shown = text__printable(path ?: "");

	if (path)
		fprintf(out, "%-*s %s\n", 2 * BUILD_ID_SIZE, build_id__text(&id).hex, shown);
	else
		fprintf(out, "%s\n", build_id__text(&id).hex);
}

static bool print_hit_builds(FILE *out, struct stream *stream, GError **err)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	const struct resolved *resolved;

	while ((resolved = stream__next(stream, err))) {
		const struct sample *sample = &resolved->record.sample;
		const struct mapping *map =
			resolved__locate(resolved, sample->ip, sample->cpumode).map;

		if (map && g_hash_table_add(seen, map->object) &&
		    object__build_id(map->object).size)
			recording_list__print_build(out, object__build_id(map->object),
						    map->object->path);
	}
	return !stream__failed(stream);
}

bool recording_list__print_builds(FILE *out, struct stream *stream, bool only_hits, GError **err)
{
	const struct recording *recording = stream__recording(stream);

	if (only_hits || !recording->build_ids.nr)
		return print_hit_builds(out, stream, err);
	vec__for_each(entry, &recording->build_ids)
		if (!g_str_has_prefix(entry->path, JIT_LISTING_PREFIX))
			recording_list__print_build(out, build_id__make(entry->bytes, entry->size),
						    entry->path);
	return true;
}
