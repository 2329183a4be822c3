// SPDX-License-Identifier: GPL-2.0-only
#include "util/script/script.h"

#include "util/base/text.h"
#include "util/perfdata/chains.h"
#include "util/stream/cuts.h"
#include "util/symbol/source-files.h"
#include "util/symbol/disassemble.h"

#define MAX_INSTRUCTION_SIZE 16

struct script {
	const struct script_options *options;
	struct source *source;
	struct sample_reader *reader;
	struct stream *stream;
	struct selector *selector;
	struct symbolizer *symbolizer;
	struct source_files *files;
	struct disassembler *disassembler;
	u16 disassembler_machine;

	bool switched_off;
	u64 samples;
	struct cuts cuts;

	const struct resolved *current;
	/* The frame of the last names that were asked for without details. */
	struct source_frame plain_frame;
	bool has_chain;
	bool left_out_any;
	u32 depth;
	struct location chain[MAX_STACK_DEPTH];
};

static const char *name_kernel_function(void *context, u64 *address)
{
	struct script *script = context;
	struct location location =
		resolved__locate(script->current, *address, PERF_RECORD_MISC_KERNEL);
	struct place place = script__place(script, &location);
	struct place_names names = script__names(script, &place, 0);

	*address -= names.offset;
	return names.function ? names.function->name : NULL;
}

static bool has_name(const struct event *event, const char *name)
{
	return name && (!strcmp(event->name, name) || !strcmp(event->merged_name, name));
}

static bool check_event_name(const struct script *script, const char *name, GError **err)
{
	vec__for_each(event, &stream__recording(script->stream)->events)
		if (has_name(*event, name))
			return true;
	return !name || fail(err, "%s has no event '%s'; perf-sf evlist shows its events",
			     script->source->name, name);
}

struct script *script__open(const struct script_options *options, GError **err)
{
	AUTO(script) *script = g_new0(struct script, 1);
	unsigned int flags = (options->all_records ? STREAM_ALL_RECORDS : 0) |
			     (options->as_stored ? STREAM_NO_UNWIND | STREAM_KEEP_GROUPS : 0);

	script->options = options;
	script->files = source_files__new(NULL, options->read->symfs);
	script->switched_off = options->switch_on;
	script->source = source__open(options->path, err);
	if (!script->source)
		return NULL;
	script->reader = sample_reader__open(script->source, options->read, flags, err);
	if (!script->reader)
		return NULL;
	script->stream = sample_reader__stream(script->reader);
	if (!check_event_name(script, options->switch_on, err) ||
	    !check_event_name(script, options->switch_off, err))
		return NULL;
	script->selector = selector__new(script->source, script->stream, options->read, err);
	if (!script->selector)
		return NULL;
	script->symbolizer = selector__symbolizer(script->selector);
	return g_steal_pointer(&script);
}

void script__free(struct script *script)
{
	g_clear_pointer(&script->disassembler, disassembler__free);
	g_clear_pointer(&script->selector, selector__free);
	g_clear_pointer(&script->reader, sample_reader__free);
	g_clear_pointer(&script->source, source__free);
	source_files__free(script->files);
	g_free(script);
}

const struct script_options *script__options(const struct script *script)
{
	return script->options;
}

struct stream *script__stream(const struct script *script)
{
	return script->stream;
}

const char *script__event_name(const struct script *script, const struct event *event)
{
	enum hybrid_names names = script->options->hybrid_names;
	bool is_ours = stream__recording(script->stream)->chains_version;

	return names == HYBRID_MERGED || (names == HYBRID_AS_RECORDER && is_ours) ?
		       event->merged_name :
		       event->name;
}

const struct tracepoint *script__tracepoint(struct script *script, const struct event *event)
{
	struct tracing_data *tracing = stream__tracing_data(script->stream);
	const struct tracepoint *tracepoint;

	if (event->attr.type != PERF_TYPE_TRACEPOINT)
		return NULL;
	if (tracing)
		tracing_data__set_namer(tracing, name_kernel_function, script);
	tracepoint = tracing_data__find(tracing, event->attr.config);
	if (!tracepoint || !tracepoint->nr_fields)
		diag__warn(script->options->read->diag,
			   "%s does not describe the fields of %s, so they are left out",
			   script->source->name, event->name);
	return tracepoint;
}

static bool chooses_frames(const struct script *script)
{
	return frame_choice__may_remove(script->options->read->frames,
					&script->current->record.sample);
}

struct location script__leaf(struct script *script)
{
	const struct location *chain = NULL;
	u32 nr = 0;

	if (chooses_frames(script))
		chain = script__chain(script, &nr);
	return nr ? *chain : resolved__leaf(script->current);
}

const struct location *script__chain(struct script *script, u32 *nr)
{
	u32 max_stack = MIN(script->options->read->max_stack ?: MAX_STACK_DEPTH, MAX_STACK_DEPTH);

	if (!script->has_chain && chooses_frames(script))
		script->depth = frame_choice__apply(
			script->options->read->frames, script->chain,
			resolved__chain(script->current, script->chain, MAX_STACK_DEPTH));
	else if (!script->has_chain)
		script->depth = resolved__chain(script->current, script->chain, max_stack);
	script->depth = MIN(script->depth, max_stack);
	script->has_chain = true;
	*nr = script->depth;
	return script->chain;
}

struct place script__place(struct script *script, const struct location *location)
{
	return location__place(location, script->symbolizer, script->current->record.sample.time);
}

const char *place__path(const struct place *place)
{
	struct object *object = place->object;

	if (!object)
		return UNKNOWN_NAME;
	return object->kind == OBJECT_MODULE && !object__build_id(object).size ? object->name :
										 object->path;
}

struct place_names script__names(struct script *script, const struct place *place,
				 unsigned int detail)
{
	static const struct source_frame unknown = { UNKNOWN_NAME, "", 0, "" };
	u64 time = script->current->record.sample.time;
	struct place_names names = place__names(place, script->symbolizer, time, 0);
	bool is_shown =
		names.function && (!names.function->unnamed || script->options->name_stripped);

	if (script->options->read->no_inline || !is_shown)
		detail &= ~SOURCE_INLINES;
	if (detail)
		names = place__names(place, script->symbolizer, time, detail);
	if (!is_shown) {
		names.function = NULL;
		names.offset = 0;
	}
	if (!names.frames.nr) {
		script->plain_frame = unknown;
		if (names.function)
			script->plain_frame.name = names.function->name;
		names.frames = (struct source_frames){ &script->plain_frame, 1 };
	}
	return names;
}

char *script__source_line(const struct script *script, const struct source_frame *frame)
{
	const char *file = frame->file;

	if (!*file)
		return NULL;
	return g_strdup_printf("%s:%u",
			       script->options->full_source_path ? file : text__base_name(file),
			       frame->line);
}

struct bytes script__source_text(struct script *script, const struct source_frame *frame)
{
	const struct source_text *text = source_files__get(script->files, frame->file)->text;

	return text ? source_text__bytes(text, frame->line) : (struct bytes){};
}

static void keep_first_size(const struct instruction *instruction, void *context)
{
	s64 *size = context;

	if (*size < 0)
		*size = instruction->kind == INSTRUCTION_UNKNOWN ? 0 : instruction->size;
}

struct bytes script__instruction(struct script *script, const struct place *place)
{
	const struct image *image = place->object ? object__image(place->object) : NULL;
	struct bytes code;
	s64 size = -1;

	if (!image)
		return (struct bytes){};
	if (script->disassembler_machine != image->machine) {
		g_clear_pointer(&script->disassembler, disassembler__free);
		script->disassembler = disassembler__new(image->machine, NULL);
		script->disassembler_machine = image->machine;
	}
	code = symbolizer__code(script->symbolizer, place->object,
				object__address(place->object, place->offset),
				script->current->record.sample.time);
	code.size = MIN(code.size, MAX_INSTRUCTION_SIZE);
	if (script->disassembler)
		disassembler__run(script->disassembler, code, 0, keep_first_size, &size);
	return (struct bytes){ code.data, MAX(size, 0) };
}

static bool is_switched_on(struct script *script, const struct event *event)
{
	const struct script_options *options = script->options;

	if (!has_name(event, script->switched_off ? options->switch_on : options->switch_off))
		return !script->switched_off;
	script->switched_off = !script->switched_off;
	return options->show_switching_events;
}

static void count_sample(struct script *script, const struct sample *sample)
{
	script->samples++;
	if (sample->walk.stop < NR_WALK_STOPS)
		cuts__add(&script->cuts, script->current, sample->walk.stop);
}

static void warn_of_gaps(const struct script *script)
{
	struct diag *diag = script->options->read->diag;
	u64 lost = stream__lost_samples(script->stream);

	if (script->left_out_any && !script->samples)
		diag__warn(diag, NOTHING_SELECTED);
	if (lost)
		diag__warn(diag, "%" PRIu64 " samples were lost while recording", lost);
	gaps__warn(stream__gaps(script->stream), diag);
	for (enum walk_stop stop = 0; stop < NR_WALK_STOPS; stop++) {
		const char *remedy = cuts__remedy(&script->cuts, stop,
						  chains__setup(stream__recording(script->stream)));

		if (script->cuts.counts[stop] && walk_stop__is_cut(stop) &&
		    !script->options->hide_call_graph)
			diag__warn(diag, "%" PRIu64 " of %" PRIu64 " stacks are cut: %s%s%s",
				   script->cuts.counts[stop], script->samples,
				   walk_stop__cause(stop), remedy ? "; " : "", remedy ?: "");
	}
}

const struct resolved *script__next(struct script *script, GError **err)
{
	while ((script->current = sample_reader__next(script->reader, err))) {
		const struct record *record = &script->current->record;
		bool selected;

		script->has_chain = false;
		if (record->raw->header.type != PERF_RECORD_SAMPLE)
			return script->current;
		if (!selector__test(script->selector, script->current, &selected, err))
			return NULL;
		script->left_out_any |= !selected;
		if (selected && is_switched_on(script, record->sample.event)) {
			count_sample(script, &record->sample);
			return script->current;
		}
	}
	if (!stream__failed(script->stream))
		warn_of_gaps(script);
	return NULL;
}
