// SPDX-License-Identifier: GPL-2.0-only
#include "util/object/cache-upkeep.h"

#include <stdlib.h>

#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/object/kcore.h"

static void print_build(const struct cache_upkeep *upkeep, const char *prefix, struct build_id id,
			const char *path)
{
	g_autofree char *shown = text__printable(path);

	fprintf(upkeep->out, "%s%s %s\n", prefix, id.size ? build_id__text(&id).hex : "-", shown);
}

static void print_item(const struct cache_upkeep *upkeep, const struct cache_item *item)
{
	g_autoptr(GDateTime) used = g_date_time_new_from_unix_local(item->used / NSEC_PER_SEC);
	g_autofree char *time = used ? g_date_time_format(used, "%F %T") : NULL;
	g_autofree char *details = g_strdup_printf("%s %10" PRIu64 " ", time ?: "?", item->size);

	print_build(upkeep, upkeep->verbose ? details : "", item->id, item->origin);
}

static bool remove_item(const struct cache_upkeep *upkeep, const struct cache_item *item,
			GError **err)
{
	if (!upkeep->dry_run && !cache__remove_item(upkeep->cache, item, err))
		return false;
	if (upkeep->dry_run || upkeep->verbose)
		print_build(upkeep, upkeep->dry_run ? "Would remove " : "Removed ", item->id,
			    item->origin);
	return true;
}

/* Removes the entries that have @id and @origin. Either may be NULL, which any entry has. */
static bool remove_matching(const struct cache_upkeep *upkeep, const struct build_id *id,
			    const char *origin, GError **err)
{
	AUTO_CACHE_LISTING listing = {};

	if (!cache__list(upkeep->cache, &listing, err))
		return false;
	vec__for_each(item, &listing)
		if ((!id || build_id__equal(id, &item->id)) &&
		    (!origin || !strcmp(origin, item->origin)) && !remove_item(upkeep, item, err))
			return false;
	return true;
}

bool cache_upkeep__purge_all(const struct cache_upkeep *upkeep, GError **err)
{
	return remove_matching(upkeep, NULL, NULL, err);
}

bool cache_upkeep__prune(const struct cache_upkeep *upkeep, GError **err)
{
	u64 now = clock__now(CLOCK_REALTIME), size = 0;
	AUTO_CACHE_LISTING listing = {};

	if (!cache__list(upkeep->cache, &listing, err))
		return false;
	vec__for_each(item, &listing)
		size += item->size;
	vec__for_each(item, &listing) {
		if (size <= upkeep->max_size && now - MIN(item->used, now) <= upkeep->max_age)
			break;
		if (!remove_item(upkeep, item, err))
			return false;
		size -= item->size;
	}
	return true;
}

bool cache_upkeep__list(const struct cache_upkeep *upkeep, GError **err)
{
	AUTO_CACHE_LISTING listing = {};

	if (!cache__list(upkeep->cache, &listing, err))
		return false;
	vec__for_each(item, &listing)
		print_item(upkeep, item);
	return true;
}

void cache_upkeep__print_if_missing(struct object *object, void *context)
{
	const struct cache_upkeep *upkeep = context;

	if (!cache__has(upkeep->cache, object))
		print_build(upkeep, "", cache__id_of(object), object->path);
}

bool cache_upkeep__add_kcore(const struct cache_upkeep *upkeep, const char *path, GError **err)
{
	g_autofree char *copy = cache__store_kcore(upkeep->cache, path, upkeep->options.force, err);

	if (copy && upkeep->verbose)
		fprintf(upkeep->out, "The kernel's code is in %s\n", copy);
	return copy;
}

/* Returns the path under which the cache files @name. The file need not exist any more. */
static char *origin_of(const struct cache_upkeep *upkeep, const char *name)
{
	if (*name == '[')
		return g_strdup(name);
	if (upkeep->target)
		return g_canonicalize_filename(name, "/");
	return realpath(name, NULL) ?: g_canonicalize_filename(name, NULL);
}

bool cache_upkeep__change(const struct cache_upkeep *upkeep, enum cache_change change,
			  const char *name, GError **err)
{
	AUTO(object_set) *objects = object_set__new(&upkeep->options, NULL);
	g_autofree char *origin = origin_of(upkeep, name);
	g_autofree char *inside = g_strdup_printf("/proc/%d/root%s", upkeep->target, origin);
	struct object *object;
	struct build_id id;

	if (change == CACHE_PURGE)
		return remove_matching(upkeep, NULL, origin, err);
	object = cache__open_file(objects, upkeep->target ? inside : origin, origin, err);
	if (!object)
		return false;
	id = cache__id_of(object);
	if (change == CACHE_REMOVE)
		return remove_matching(upkeep, &id, NULL, err);
	if (!(change == CACHE_UPDATE ? cache__replace : cache__improve)(upkeep->cache, object, err))
		return false;
	if (upkeep->verbose)
		print_build(upkeep, change == CACHE_UPDATE ? "Updated " : "Added ", id, origin);
	return true;
}
