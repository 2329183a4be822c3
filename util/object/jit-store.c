// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows the JIT files of a live process into the cache. Each has one entry, which grows with it,
 * and each recording lists how much of that entry it may use.
 */
#include <fcntl.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/object/cache.h"
#include "util/object/jit.h"

#define MAX_UNWATCHED_TIME (250 * NSEC_PER_MSEC)

struct jit_update {
	/* This is NULL if no copies are kept. */
	struct cache *cache;
	struct object_state *state;
	enum jit_kind kind;
	struct jit_copy *copy;
	/* This is by the clock of the records. */
	u64 began_at;
	struct found_file found;
};

static void refuse(struct jit_update *update, const char *why)
{
	/* What was copied while the file was the process's own stays good. */
	if (!update->copy->version.size || update->state->jit->shares_map)
		update->copy->refused = true;
	jit_process__refuse(update->state, update->kind, why);
}

/* A program that we have not heard of yet cannot have written a file that is old enough. */
static bool may_be_unknown_programs(const struct jit_update *update)
{
	const struct object_set *set = update->state->set;

	return set->known_until != UINT64_MAX && !jit_process__is_known_to_run(update->state) &&
	       nanoseconds(update->found.status.st_mtim) + FILE_TIME_LAG >=
		       object_set__earliest_time(set, set->known_until);
}

/* Returns why the file cannot be the process's, or NULL. */
static const char *objection_to(const struct jit_update *update, const struct jit_version *left)
{
	const struct jit_process *process = update->state->jit;
	u64 modified = nanoseconds(update->found.status.st_mtim);
	u64 end = object_set__latest_time(update->state->set, process->end);

	if (update->kind == JIT_MAP && process->shares_map)
		return "is also that of a process in another pid namespace";
	if (jit__is_older(modified, process->began) ||
	    (process->has_predecessor && modified < process->began) ||
	    (left && left->modified == modified && left->size == update->found.bytes.size))
		return JIT_IS_OLDER;
	/* What the next program writes just after this one's end may seem older. */
	if (end && (process->has_successor || process->end < update->state->set->lost_until))
		end -= FILE_TIME_LAG;
	return end && modified > end ? JIT_IS_NEWER : NULL;
}

static char *entry_path(const struct jit_update *update, const struct build_id *id)
{
	return cache__path(update->cache, id, jit_kind_names[update->kind]);
}

static bool is_stored(const struct jit_update *update)
{
	g_autofree char *path = NULL;
	struct stat status;

	if (!update->cache)
		return true;
	path = entry_path(update, &update->copy->id);
	return update->copy->id.size && !stat(path, &status) &&
	       (u64)status.st_size >= update->copy->version.size;
}

static bool write_at(const char *path, off_t offset, int whence, struct bytes content, GError **err)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	bool written = fd >= 0 && lseek(fd, offset, whence) >= 0 &&
		       file__write_all(fd, content.data, content.size);

	if (fd >= 0 && close(fd))
		written = false;
	return written || fail_errno(err, "cannot write %s", path);
}

static bool write_from(const struct jit_update *update, const struct build_id *id, u64 offset,
		       GError **err)
{
	g_autofree char *origin = jit_process__path(update->state, update->kind);
	g_autofree char *path = entry_path(update, id);
	struct bytes content = update->found.bytes;

	return cache__claim(update->cache, origin, id, err) &&
	       write_at(path, offset, SEEK_SET,
			(struct bytes){ content.data + offset, content.size - offset }, err);
}

/*
 * A map has no times, so it cannot tell which code had a reused address when. The new lines were
 * written since the last look, and the last of them while the file's time was current.
 */
static bool write_times(const struct jit_update *update, const struct jit_copy *next, GError **err)
{
	const u8 *map = update->found.bytes.data;
	const u8 *newline = next->to ? memrchr(map, '\n', next->to - 1) : NULL;
	g_autofree char *path = cache__path(update->cache, &next->id, JIT_TIMES), *text = NULL;
	s64 epoch = clock__epoch(update->state->set->facts.clock);
	u64 modified = next->version.modified - epoch;
	u64 latest = clock__coarse_until(next->version.modified) - epoch;

	text = g_strdup_printf("%tx %" PRIx64 " %" PRIx64 "\n%" PRIx64 " %" PRIx64 " %" PRIx64 "\n",
			       newline ? newline + 1 - map : 0, next->looked_at, latest, next->to,
			       next->to == next->version.size ? modified : next->looked_at, latest);
	return write_at(path, 0, SEEK_END, (struct bytes){ (u8 *)text, strlen(text) }, err);
}

/* Half a line would give half a name. */
static u64 usable_size(const struct jit_update *update)
{
	struct bytes content = update->found.bytes;
	const u8 *newline;

	if (update->kind != JIT_MAP || update->state->jit->end)
		return content.size;
	newline = memrchr(content.data, '\n', content.size);
	return newline ? newline + 1 - content.data : 0;
}

static struct jit_copy new_copy(const struct jit_update *update, const struct jit_version *left)
{
	struct jit_copy copy = {};

	if (update->cache) {
		g_autofree char *unique = g_uuid_string_random();

		copy.id = build_id__digest_text("%s", unique);
	}
	/* A runtime that appends to its map leaves the lines of the earlier process in front. */
	if (left && update->kind == JIT_MAP && left->size < update->found.bytes.size)
		copy.from = left->size;
	return copy;
}

static void discard(const struct jit_update *update, const struct jit_copy *copy)
{
	if (copy->id.size && !copy->listed)
		cache__remove(update->cache, &copy->id, NULL);
}

static bool take_version(struct jit_update *update, const struct jit_version *left, GError **err)
{
	struct jit_copy *copy = update->copy;
	bool grew = jit_version__is_start_of(&copy->version, &update->found) && is_stored(update);
	struct jit_copy next = grew ? *copy : new_copy(update, left);
	u64 known = next.version.size;

	next.version = jit_version__of(&update->found);
	next.to = usable_size(update);
	next.refused = next.is_behind = false;
	if (update->cache && (!write_from(update, &next.id, known, err) ||
			      (update->kind == JIT_MAP && !write_times(update, &next, err)))) {
		if (!grew)
			discard(update, &next);
		return false;
	}
	if (!grew)
		discard(update, copy);
	*copy = next;
	copy->looked_at = update->began_at;
	return true;
}

static bool has_changed(const struct jit_update *update)
{
	const struct jit_copy *copy = update->copy;
	struct stat status;

	return jit_process__stat(update->state, update->kind, &status) && status.st_size &&
	       (status.st_ino != copy->version.inode || (u64)status.st_size != copy->version.size ||
		nanoseconds(status.st_mtim) != copy->version.modified ||
		(update->state->jit->end && copy->to != copy->version.size) ||
		update->state->jit->shares_map || !is_stored(update));
}

/*
 * Of a file that a later program has replaced, only a long time without a look is held against it.
 */
static bool may_have_grown(const struct jit_update *update)
{
	return jit_version__is_start_of(&update->copy->version, &update->found) ||
	       update->state->jit->end > update->copy->looked_at + MAX_UNWATCHED_TIME;
}

static bool update_copy(struct cache *cache, struct object_state *state, enum jit_kind kind,
			GError **err)
{
	struct jit_update update = { cache, state, kind, &state->jit->copies[kind],
				     clock__now(state->set->facts.clock) };
	const struct jit_version *left;
	const char *objection;
	bool ok = true;

	if (!has_changed(&update)) {
		update.copy->looked_at = update.began_at;
		return true;
	}
	if (!jit_process__open(state, kind, &update.found))
		return true;
	left = jit_process__leftover(state, &update.found);
	objection = objection_to(&update, left);
	update.copy->is_behind = may_have_grown(&update);
	if (objection)
		refuse(&update, objection);
	else if (update.found.bytes.size && !may_be_unknown_programs(&update))
		ok = take_version(&update, left, err);
	found_file__release(&update.found);
	return ok;
}

bool cache__follow_jit(struct cache *cache, struct object *object, GError **err)
{
	struct object_state *state = state_of(object);

	for (u32 i = 0; state && i < MAX_JIT_GENERATIONS; i++, state = state->jit->parent)
		for (enum jit_kind kind = 0; kind < NR_JIT_KINDS; kind++)
			if (!update_copy(cache, state, kind, err))
				return false;
	return true;
}

static void list_entry(const struct jit_list_request *request, const struct object_state *user,
		       enum jit_kind kind, struct build_id id, const char *what)
{
	u64 start = user->described.process_start;
	g_autofree char *path =
		g_strdup_printf(JIT_LISTING_PREFIX "%d@%" PRIu64 " %s %s", user->described.pid,
				start > request->since ? start : 0, jit_kind_names[kind], what);

	request->list(path, id.size ? id : build_id__digest_text("%s", path), request->context);
}

/* A reader can trust a file that appears later only if nothing that we saw next could deny it. */
static bool may_write_later(const struct object_state *state)
{
	return state->set->known_until == UINT64_MAX && !state->jit->end;
}

static void list_copies(const struct jit_list_request *request, const struct object_state *user,
			const struct object_state *owner, u32 generation)
{
	if (owner->jit->parent && generation + 1 < MAX_JIT_GENERATIONS)
		list_copies(request, user, owner->jit->parent, generation + 1);
	for (enum jit_kind kind = 0; kind < NR_JIT_KINDS; kind++) {
		struct jit_copy *copy = &owner->jit->copies[kind];
		g_autofree char *origin = jit_process__path(owner, kind);
		g_autofree char *range =
			g_strdup_printf("%" PRIu64 "-%" PRIu64 " %s %" PRIu64, copy->from, copy->to,
					generation ? "inherited" : "own",
					copy->is_behind && !generation ? copy->looked_at : 0);

		if (copy->refused && !generation)
			list_entry(request, user, kind, (struct build_id){}, "refused own");
		else if (!copy->version.size && !generation && !may_write_later(owner))
			list_entry(request, user, kind, (struct build_id){}, "none own");
		if (copy->refused || !copy->id.size)
			continue;
		cache__claim(request->cache, origin, &copy->id, NULL);
		list_entry(request, user, kind, copy->id, range);
		copy->listed = true;
	}
}

void cache__list_jit(struct object *object, const struct jit_list_request *request)
{
	const struct object_state *state = state_of(object);
	const struct jit_process *process = state->jit;

	/* The file does not know the process, and would take its entries for a later one's. */
	if (process->end && process->end <= request->since &&
	    (process->replaced || !jit_process__is_running(state)))
		return;
	list_copies(request, state, state, 0);
	if (process->is_foreign[JIT_MAP] || process->own_pid != state->described.pid)
		list_entry(request, state, JIT_MAP, (struct build_id){}, "elsewhere own");
}
