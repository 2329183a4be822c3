// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/build-ids.h"

#include "util/object/cache.h"

struct build_ids {
	struct object_set *objects;
	const struct record_options *options;
	/* For each object, whether a sample of this file or an earlier one has touched it. */
	VEC(bool) touched;
	bool out_of_memory;
	struct arena paths;
	struct recording *recording;
};

struct build_ids *build_ids__new(struct object_set *objects, const struct record_options *options)
{
	struct build_ids *ids = g_new(struct build_ids, 1);

	*ids = (struct build_ids){ objects, options };
	return ids;
}

void build_ids__free(struct build_ids *ids)
{
	vec__release(&ids->touched);
	arena__release(&ids->paths);
	g_free(ids);
}

static const struct mapping *touch(struct build_ids *ids, const struct mapping *map)
{
	if (!map)
		return NULL;
	while (ids->touched.nr <= map->object->index) {
		if (!vec__push(&ids->touched, false)) {
			ids->out_of_memory = true;
			return NULL;
		}
	}
	ids->touched.at[map->object->index] = true;
	return map;
}

bool build_ids__note_sample(struct build_ids *ids, const struct resolved *resolved)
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
	return !ids->out_of_memory;
}

static void list(struct build_ids *ids, const char *path, struct build_id id, bool kernel)
{
	struct recorded_build_id entry = {
		.path = arena__copy(&ids->paths, path, strlen(path)),
		.size = id.size,
		.cpumode = kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
	};

	memcpy(entry.bytes, id.bytes, sizeof(entry.bytes));
	if (id.size && !(entry.path && vec__push(&ids->recording->build_ids, entry)))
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

	return all || (object->index < ids->touched.nr && ids->touched.at[object->index]);
}

void build_ids__store(struct build_ids *ids, struct recording *recording)
{
	bool caching = !ids->options->no_cache;
	g_autoptr(GError) failure = NULL;

	ids->recording = recording;
	recording->build_ids.nr = 0;
	arena__release(&ids->paths);
	for (u32 i = 0; i < object_set__count(ids->objects); i++) {
		struct object *object = object_set__at(ids->objects, i);

		if (!is_wanted(ids, object))
			continue;
		list(ids, object->path, object__build_id(object), object->kernel);
		if (caching)
			cache__store(object, failure ? NULL : &failure);
	}
	if (caching)
		cache__store_jit_files(ids->objects, list_jit_file, ids, failure ? NULL : &failure);
	if (failure)
		diag__warn(ids->options->capture.diag, "%s (-N records without the build-id cache)",
			   failure->message);
}
