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
	if (location.map)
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

static void write_object(struct object *object, FILE *out, struct string_pool *written)
{
	struct diag *diag = object_set__options(object__set(object))->diag;

	if (!cache__write_to_archive(object, out, written))
		diag__warn(diag, "%s was not found, so the archive cannot name its code",
			   object->path);
	else if (split_dwarf__write_to_archive(object, out, written))
		diag__warn(
			diag,
			"%s: .dwo files are missing or of another build, so the archive lacks some inlined functions",
			object->path);
}

static void write_objects(struct object_set *objects, struct touched_objects *touched, FILE *out)
{
	struct string_pool written = {};

	for (u32 i = 0; i < object_set__count(objects); i++) {
		struct object *object = object_set__at(objects, i);

		if (intern__find(&touched->set, &object) != NO_ID && object->kind != OBJECT_OTHER &&
		    object->kind != OBJECT_KERNEL_SYMBOL)
			write_object(object, out, &written);
	}
	string_pool__release(&written);
}

static bool write_archive(struct source *source, const struct read_options *options,
			  struct touched_objects *touched, FILE *out, GError **err)
{
	AUTO(sample_reader) *reader =
		source__read_all(source, err) ? sample_reader__open(source, options, 0, err) : NULL;
	AUTO(archive) *archived = NULL;
	AUTO(source) *member = NULL;

	if (!reader || !find_touched(reader, touched, err))
		return false;
	if (archive__recognise(source->head) &&
	    !((archived = archive__open(source, err)) &&
	      (member = archive__open_recording(archived, err))))
		return false;
	archive__write_start(out, member ?: source);
	write_objects(stream__objects(sample_reader__stream(reader)), touched, out);
	archive__write_end(out);
	return true;
}

bool export__archive(struct source *source, const struct read_options *options, FILE *out,
		     GError **err)
{
	struct touched_objects touched = {};
	bool ok = write_archive(source, options, &touched, out, err);

	intern__release(&touched.set);
	return ok;
}
