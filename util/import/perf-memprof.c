// SPDX-License-Identifier: GPL-2.0-only
/* Makes memprof's tables of a recording, with a location for each line that allocates or frees. */
#include "util/import/memprof-tables.h"
#include "util/import/perf-heap.h"
#include "util/sample/reader.h"

struct heap_line {
	const char *file;
	u32 function, line;
};

struct memprof_loader {
	struct memprof *result;
	struct profile *profile;
	struct sample_namer *namer;
	/* Each has the index of its location. */
	INTERN(struct heap_line) lines;
	struct heap_replay replay;
};

static const char *keep_text(struct memprof *result, const char *text)
{
	return string_pool__add(&result->strings, text, strlen(text));
}

static bool add_location(struct memprof_loader *loader, const struct heap_line *line)
{
	const struct function *function = &loader->profile->functions.at[line->function];
	g_autofree char *name =
		line->line ? g_strdup_printf("%s (%s:%u)", function->name, line->file, line->line) :
			     g_strdup(function->name);
	g_autofree char *id = g_strdup_printf("frame:%u", loader->result->locations.nr);
	struct lua_location location = {
		.line = line->line,
		.id = keep_text(loader->result, id),
		.name = keep_text(loader->result, name),
		.function = keep_text(loader->result, function->name),
		.file = keep_text(loader->result, line->file),
	};

	return location.id && location.name && location.function && location.file &&
	       vec__push(&loader->result->locations, location);
}

static u32 locate(struct memprof_loader *loader, const struct resolved *resolved)
{
	u32 stack =
		sample_namer__stack(loader->namer, sample_namer__intern(loader->namer, resolved));
	const struct frame *frame =
		&loader->profile->frames.at[stack__position(loader->profile, stack)];
	struct heap_line line = { frame->file, frame->function, frame->line };
	u32 id = intern(&loader->lines, &line);

	return id == loader->result->locations.nr && !add_location(loader, &line) ? NO_ID : id;
}

static bool replay_recording(struct memprof_loader *loader, struct sample_reader *reader,
			     const struct read_options *options, GError **err)
{
	for (const struct resolved *next; (next = sample_reader__next(reader, err));) {
		const struct sample *sample = &next->record.sample;
		enum heap_event kind = event__heap_event(sample->event);
		struct replayed_event event;

		if (kind == NOT_A_HEAP_EVENT || heap_event__is_of_mapping(kind) ||
		    heap_sample__is_left_out(sample, options) ||
		    (kind == HEAP_EVENT_END && !loader->lines.nr))
			continue;
		event = heap_sample__event(sample,
					   kind == HEAP_EVENT_END ? 0 : locate(loader, next));
		if (!heap_replay__add(&loader->replay, &event, err))
			return false;
	}
	return !stream__failed(sample_reader__stream(reader)) &&
	       profile__check(loader->profile, err);
}

struct memprof *memprof__load_recording(struct source *source, const struct read_options *options,
					GError **err)
{
	AUTO(sample_reader) *reader = sample_reader__open(source, options, 0, err);
	struct stream *stream = reader ? sample_reader__stream(reader) : NULL;
	AUTO(memprof) *result = g_new0(struct memprof, 1);
	AUTO(profile) *profile = profile__new();
	AUTO(sample_namer) *namer = NULL;
	struct read_options naming = *options;
	struct memprof_loader loader;
	bool ok;

	if (!reader || (!profile && !fail_memory(err)))
		return NULL;
	if (!recording__allocations(stream__recording(stream))) {
		fail(err, "%s has no allocations: record with --heap", source->name);
		return NULL;
	}
	naming.frames = naming.frames ?: FRAMES_MIXED;
	namer = sample_namer__new(profile, stream, &naming, true);
	loader = (struct memprof_loader){ result, profile, namer };
	ok = replay_recording(&loader, reader, options, err) &&
	     memprof__make_tables(result, &loader.replay, err);
	gaps__warn(stream__gaps(stream), options->diag);
	intern__release(&loader.lines);
	heap_replay__release(&loader.replay);
	return ok ? g_steal_pointer(&result) : NULL;
}
