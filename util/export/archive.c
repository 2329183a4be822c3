// SPDX-License-Identifier: GPL-2.0-only
#include "util/export/archive.h"

#include "util/base/intern.h"
#include "util/object/cache.h"
#include "util/sample/reader.h"
#include "util/symbol/dwarf-split.h"

struct touched_objects {
	INTERN(struct object *) set;
	bool out_of_memory;
};

static void note_location(struct touched_objects *touched, struct location location)
{
	/* The recording itself holds the names of script frames. */
	if (location.map && location.map->object->kind != OBJECT_SCRIPT)
		touched->out_of_memory |= intern(&touched->set, &location.map->object) == NO_ID;
}

static void note_sample(struct touched_objects *touched, const struct resolved *resolved,
			struct location *chain)
{
	const struct sample *sample = &resolved->record.sample;
	u32 depth = resolved__chain(resolved, chain, MAX_STACK_DEPTH);

	note_location(touched, resolved__locate(resolved, sample->ip, sample->cpumode));
	for (u32 i = 0; i < depth; i++)
		note_location(touched, chain[i]);
	for (u32 i = 0; i < sample->nr_branches; i++) {
		note_location(touched, resolved__locate_any(resolved, sample->branches[i].from));
		note_location(touched, resolved__locate_any(resolved, sample->branches[i].to));
	}
}

static bool find_touched(struct sample_reader *reader, struct touched_objects *touched,
			 GError **err)
{
	g_autofree struct location *chain = g_new(struct location, MAX_STACK_DEPTH);
	const struct resolved *resolved;

	while ((resolved = sample_reader__next(reader, err)))
		note_sample(touched, resolved, chain);
	return !stream__failed(sample_reader__stream(reader)) &&
	       (!touched->out_of_memory || fail_memory(err));
}

static void visit_touched(struct object_set *objects, struct touched_objects *touched,
			  object_visitor *visit, void *context)
{
	for (u32 i = 0; i < object_set__count(objects); i++) {
		struct object *object = object_set__at(objects, i);

		if (intern__find(&touched->set, &object) != NO_ID && object->kind != OBJECT_OTHER &&
		    object->kind != OBJECT_KERNEL_SYMBOL)
			visit(object, context);
	}
}

bool export__visit_needed(struct source *source, const struct read_options *options,
			  object_visitor *visit, void *context, GError **err)
{
	AUTO(sample_reader) *reader = sample_reader__open(source, options, 0, err);
	struct touched_objects touched = {};
	bool ok = reader && find_touched(reader, &touched, err);

	if (ok)
		visit_touched(stream__objects(sample_reader__stream(reader)), &touched, visit,
			      context);
	intern__release(&touched.set);
	return ok;
}

struct archive_writer {
	FILE *out;
	const struct source *recording;
	bool started;
	struct string_pool written;
};

/* Nothing is written until the whole recording has been read without an error. */
static void start(struct archive_writer *writer)
{
	if (!writer->started)
		archive__write_start(writer->out, writer->recording);
	writer->started = true;
}

static void write_object(struct object *object, void *context)
{
	struct archive_writer *writer = context;
	struct diag *diag = object_set__options(object__set(object))->diag;

	start(writer);
	if (!cache__write_to_archive(object, writer->out, &writer->written))
		diag__warn(
			diag,
			"%s was not found, so the archive cannot name its code: make the archive where it was recorded, or give --symfs",
			object->path);
	else if (split_dwarf__write_to_archive(object, writer->out, &writer->written))
		diag__warn(
			diag,
			"%s: .dwo files are missing or of another build, so the archive lacks some inlined functions",
			object->path);
}

bool export__archive(struct source *source, const struct read_options *options, FILE *out,
		     GError **err)
{
	struct archive_writer writer = { out };
	AUTO(archive) *archived = NULL;
	AUTO(source) *member = NULL;
	bool ok;

	if (!source__read_all(source, err) ||
	    (archive__recognise(source->head) &&
	     !((archived = archive__open(source, err)) &&
	       (member = archive__open_recording(archived, err)))))
		return false;
	writer.recording = member ?: source;
	ok = export__visit_needed(source, options, write_object, &writer, err);
	string_pool__release(&writer.written);
	if (!ok)
		return false;
	start(&writer);
	archive__write_end(out);
	return true;
}
