// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/build-ids.h"

#include "util/object/cache.h"
#include "util/stream/track.h"

#define JIT_INTERVAL (100 * NSEC_PER_MSEC)
/* Copying a larger file would hold up the recording, so it waits for as long as it can. */
#define MAX_EARLY_COPY (32 << 20)
/* The records of mappings carry the ids too, so the header need not grow with every build. */
#define MAX_LISTED_BUILDS 4096

struct build_ids {
	struct object_set *objects;
	struct recording *recording;
	const struct record_options *options;
	/* NULL if no copies are kept. */
	struct cache *cache;
	/* The number of the current file, from 1. */
	u32 file;
	/* An object has been touched for the first time in this file, since the last tick. */
	bool has_news;
	/* When JIT files were last looked at, by CLOCK_MONOTONIC. */
	u64 followed_at;
	/* The time of the last fork or exec: of all, and of those in earlier files. */
	u64 last_start, last_start_before;
	/* The header's entries, as id and path, and how many are of forgotten builds. */
	struct string_pool listed;
	u32 nr_forgotten;
	bool has_warned;
	struct record record;
	struct perf_record_mmap2 mapping;
};

struct build_ids *build_ids__new(struct object_set *objects, struct recording *recording,
				 const struct record_options *options)
{
	struct build_ids *ids = g_new(struct build_ids, 1);
	bool removes_files = record_options__rotate(options) && options->rotation.max_files;

	*ids = (struct build_ids){ objects, recording, options, .file = 1 };
	if (!options->no_cache)
		ids->cache = cache__new(object_set__options(objects), removes_files);
	return ids;
}

void build_ids__free(struct build_ids *ids)
{
	cache__free(ids->cache);
	string_pool__release(&ids->listed);
	g_free(ids);
}

static const struct mapping *touch(struct build_ids *ids, const struct mapping *map)
{
	if (map && map->object->needed_by_file != ids->file) {
		map->object->needed_by_file = ids->file;
		ids->has_news = true;
	}
	return map;
}

static void note_sample(struct build_ids *ids, const struct resolved *resolved)
{
	const struct sample *sample = &resolved->record.sample;
	const struct mapping *last =
		touch(ids, resolved__locate(resolved, sample->ip, sample->cpumode).map);

	for (u32 i = 0; i < sample->nr_callchain; i++) {
		u64 address = sample->callchain[i];

		/* Most callers are in the same object as their callee. */
		if (address < PERF_CONTEXT_MAX &&
		    (!last || address < last->start || address >= last->end))
			last = touch(ids, resolved__locate_any(resolved, address).map);
	}
	for (u32 i = 0; i < sample->nr_branches; i++) {
		touch(ids, resolved__locate_any(resolved, sample->branches[i].from).map);
		touch(ids, resolved__locate_any(resolved, sample->branches[i].to).map);
	}
}

/* The kernel gives only the inode if a file has no build-id, or if that is not in memory. */
static const struct record *identify(struct build_ids *ids, const struct resolved *resolved)
{
	const struct perf_record_mmap2 *raw = &resolved->record.raw->mmap2;
	const struct mapping *map = address_space__find(resolved->user, raw->start);
	struct object_description file = {};

	if ((raw->header.misc & (PERF_RECORD_MISC_MMAP_BUILD_ID | PERF_RECORD_MISC_MMAP_DATA)) ||
	    !map || map->object->kind != OBJECT_FILE || raw->header.size > sizeof(ids->mapping))
		return &resolved->record;
	object__describe(map->object, true, &file);
	memcpy(&ids->mapping, raw, raw->header.size);
	track__identify_file(&ids->mapping, &file);
	ids->record = resolved->record;
	ids->record.raw = (const union perf_event *)&ids->mapping;
	return &ids->record;
}

const struct record *build_ids__note(struct build_ids *ids, const struct resolved *resolved)
{
	const struct record *record = &resolved->record;

	if (record->raw->header.type == PERF_RECORD_SAMPLE)
		note_sample(ids, resolved);
	else if (record->raw->header.type == PERF_RECORD_MMAP2)
		return identify(ids, resolved);
	else if (track__begins_process(record->raw))
		ids->last_start = MAX(ids->last_start, record->sample.time);
	return record;
}

/* The paths of the last file's header stay valid until that is written. */
static void begin_listing(struct build_ids *ids)
{
	if (!ids->recording->build_ids.nr)
		string_pool__release(&ids->listed);
}

static void list(struct build_ids *ids, const char *path, struct build_id id, bool kernel)
{
	struct build_id_text text = build_id__text(&id);
	g_autofree char *key = g_strconcat(text.hex, path, NULL);
	struct recorded_build_id entry = {
		.size = id.size,
		.cpumode = kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
	};
	const char *kept;
	u32 known;

	if (!id.size)
		return;
	begin_listing(ids);
	known = ids->listed.strings.nr;
	kept = string_pool__add(&ids->listed, key, strlen(key));
	if (kept && ids->listed.strings.nr == known)
		return;
	entry.path = kept ? kept + strlen(text.hex) : NULL;
	memcpy(entry.bytes, id.bytes, sizeof(entry.bytes));
	if (!kept || !vec__push(&ids->recording->build_ids, entry))
		diag__warn(ids->options->capture.diag,
			   "out of memory: some build-ids were left out");
}

static void list_jit_file(const char *path, struct build_id id, void *context)
{
	list(context, path, id, false);
}

static bool is_wanted(const struct build_ids *ids, const struct object *object)
{
	const struct record_options *options = ids->options;
	/* A stack copy that is stored as it is may lead through any object. */
	bool all = options->all_build_ids ||
		   (options->capture.call_graph == CALL_GRAPH_DWARF && !object->kernel);

	return all || object->needed_by_file == ids->file;
}

/* Only the first failure of each file is reported, because the others mostly have its cause. */
static void store(struct build_ids *ids, struct object *object)
{
	g_autoptr(GError) failure = NULL;

	if (object->kind == OBJECT_JIT)
		cache__follow_jit(ids->cache, object, &failure);
	else if (ids->cache && object->cached_for_file != ids->file)
		cache__store(ids->cache, object, &failure);
	object->cached_for_file = ids->file;
	if (failure && !ids->has_warned)
		diag__warn(ids->options->capture.diag, "%s (-N records without the build-id cache)",
			   failure->message);
	ids->has_warned |= failure != NULL;
}

static bool is_urgent(struct object *object)
{
	const struct image *image = object->kind == OBJECT_FILE ? object__image(object) : NULL;

	return object->kind == OBJECT_JIT || (image && image->file.size <= MAX_EARLY_COPY);
}

void build_ids__keep_up(struct build_ids *ids)
{
	u64 now = clock__now(CLOCK_MONOTONIC);
	bool is_time = now - ids->followed_at >= JIT_INTERVAL;

	for (u32 i = 0; (is_time || ids->has_news) && i < object_set__count(ids->objects); i++) {
		struct object *object = object_set__at(ids->objects, i);

		if (is_wanted(ids, object) && is_urgent(object) &&
		    (is_time || object->cached_for_file != ids->file))
			store(ids, object);
	}
	ids->has_news = false;
	if (is_time)
		ids->followed_at = now;
}

static void finish(struct build_ids *ids, struct object *object, bool is_forgotten)
{
	const struct jit_list_request request = { ids->cache, ids->last_start_before, list_jit_file,
						  ids };

	if (!is_wanted(ids, object))
		return;
	store(ids, object);
	if (object->kind == OBJECT_JIT)
		cache__list_jit(object, &request);
	else if (!is_forgotten || object->kind != OBJECT_FILE ||
		 ids->nr_forgotten++ < MAX_LISTED_BUILDS)
		list(ids, object->path, object__build_id(object), object->kernel);
}

void build_ids__finish_object(struct object *object, void *ids)
{
	finish(ids, object, true);
}

void build_ids__end_file(struct build_ids *ids)
{
	for (u32 i = 0; i < object_set__count(ids->objects); i++)
		finish(ids, object_set__at(ids->objects, i), false);
	ids->file++;
	ids->last_start_before = ids->last_start;
	ids->nr_forgotten = 0;
	ids->has_warned = false;
	if (ids->cache)
		cache__next_file(ids->cache);
}

void build_ids__drop_file(struct build_ids *ids, bool deleted)
{
	if (ids->cache)
		cache__drop_file(ids->cache, deleted);
}
