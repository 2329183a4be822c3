// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/pack.h"

#include "util/base/limits.h"
#include "util/object/cache.h"
#include "util/stream/stream.h"

static void note_location(GHashTable *touched, struct location location)
{
	if (location.map)
		g_hash_table_add(touched, location.map->object);
}

static void note_sample(GHashTable *touched, const struct resolved *resolved,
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

static bool find_touched(struct stream *stream, GHashTable *touched, GError **err)
{
	g_autofree struct location *chain = g_new(struct location, MAX_STACK_DEPTH);
	const struct resolved *resolved;

	while ((resolved = stream__next(stream, err)))
		note_sample(touched, resolved, chain);
	return !stream__failed(stream);
}

static void pack_objects(struct object_set *objects, GHashTable *touched, FILE *out)
{
	g_autoptr(GHashTable) written =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (u32 i = 0; i < object_set__count(objects); i++) {
		struct object *object = object_set__at(objects, i);

		if (g_hash_table_contains(touched, object) && object->kind != OBJECT_OTHER &&
		    object->kind != OBJECT_KERNEL_SYMBOL && !cache__pack(object, out, written))
			diag__warn(object_set__options(objects)->diag,
				   "%s was not found, so the archive cannot name its code",
				   object->path);
	}
}

bool pack__recording(struct source *source, const struct read_options *options, FILE *out,
		     GError **err)
{
	AUTO(stream) *stream =
		source__read_all(source, err) ? stream__open(source, options, 0, err) : NULL;
	g_autoptr(GHashTable) touched = g_hash_table_new(NULL, NULL);
	AUTO(archive) *packed = NULL;

	if (!stream || !find_touched(stream, touched, err))
		return false;
	if (archive__recognise(source->head) && !(packed = archive__open(source->all, err)))
		return false;
	archive__write_start(out, packed ? archive__recording(packed) : source->all);
	pack_objects(stream__objects(stream), touched, out);
	archive__write_end(out);
	return true;
}
