// SPDX-License-Identifier: GPL-2.0-only
/* Keeps a live set from growing with every build and process that it has seen. */
#include "util/object/jit.h"

/* A program that is run again and again should not be opened each time. */
#define IDLE_ROUNDS_OF_A_FILE 10

u32 *object__holders(struct object *object)
{
	return object__set(object)->facts.forgets ? &state_of(object)->holders : NULL;
}

bool object__is_deleted(struct object *object)
{
	const struct object_state *state = state_of(object);
	const struct image *image = state->images[PART_IMAGE];
	struct stat status;

	/* A link in /proc still leads to a file that has no name left. */
	return object->kind == OBJECT_FILE && image &&
	       (stat(image->path, &status) || !status.st_nlink ||
		nanoseconds(status.st_mtim) != nanoseconds(state->image_modified));
}

/* The next program with its pid must learn of it, or would take its last file for its own. */
static bool may_meet_successor(const struct object_state *state)
{
	return state->jit->end && state->set->known_until < state->jit->end + NSEC_PER_SEC;
}

static bool is_needed(struct object_state *state)
{
	struct object *object = &state->object;

	if (state->holders || object->kind == OBJECT_SCRIPT)
		return true;
	/* A process may map its jitdump long before it generates any code. */
	if (object->kind == OBJECT_JIT)
		return (!state->jit->replaced && jit_process__is_running(state)) ||
		       may_meet_successor(state);
	return ++state->idle_rounds < IDLE_ROUNDS_OF_A_FILE && !object__is_deleted(object);
}

static bool move_string(struct string_pool *pool, const char **text, bool commit)
{
	const char *copy = *text ? string_pool__add(pool, *text, strlen(*text)) : NULL;

	if (commit)
		*text = copy;
	return copy || !*text;
}

static bool move_strings_of(struct string_pool *pool, struct object_state *state, bool commit)
{
	return move_string(pool, &state->object.path, commit) &&
	       move_string(pool, &state->object.name, commit) &&
	       move_string(pool, &state->described.path, commit) &&
	       move_string(pool, &state->file_path, commit);
}

/* The tables whose keys hold strings are made anew, because they compare those by address. */
static bool copy_tables(struct object_set *to, const struct object_set *from)
{
	vec__for_each(old, &from->objects) {
		struct object_key key = *old;

		if (key.state->is_forgotten)
			continue;
		if (!move_strings_of(&to->strings, key.state, false))
			return false;
		move_string(&to->strings, &key.path, true);
		if (intern_by(&to->objects, state, &key) == NO_ID)
			return false;
	}
	vec__for_each(old, &from->build_ids) {
		struct path_build_id entry = *old;

		if (!move_string(&to->strings, &entry.path, false))
			return false;
		move_string(&to->strings, &entry.path, true);
		if (intern_by(&to->build_ids, id, &entry) == NO_ID)
			return false;
	}
	return move_string(&to->strings, (const char **)&from->facts.kernel_release, false) &&
	       move_string(&to->strings, (const char **)&from->facts.arch, false);
}

static void release_tables(struct object_set *set)
{
	intern__release(&set->objects);
	intern__release(&set->build_ids);
	string_pool__release(&set->strings);
}

static void adopt_tables(struct object_set *set, struct object_set *kept)
{
	vec__for_each(key, &kept->objects) {
		move_strings_of(&kept->strings, key->state, true);
		key->state->object.index = key - kept->objects.at;
	}
	move_string(&kept->strings, &set->facts.kernel_release, true);
	move_string(&kept->strings, &set->facts.arch, true);
	release_tables(set);
	set->objects = kept->objects;
	set->build_ids = kept->build_ids;
	set->strings = kept->strings;
}

/* A parent stays for as long as its child holds it, so it is never freed in the same call. */
static void free_forgotten(struct object_set *set, object_visitor *visit, void *context)
{
	vec__for_each(key, &set->objects)
		if (key->state->is_forgotten)
			visit(&key->state->object, context);
	vec__for_each(key, &set->objects) {
		if (!key->state->is_forgotten)
			continue;
		if (key->state->jit && key->state->jit->parent)
			key->state->jit->parent->holders--;
		object_state__free(key->state);
	}
}

/* All memory is allocated first. If it runs out, nothing is forgotten this time. */
void object_set__forget(struct object_set *set, object_visitor *visit, void *context)
{
	struct object_set kept = {};
	bool any = false;

	vec__for_each(key, &set->objects)
		any |= key->state->is_forgotten = !is_needed(key->state);
	if (!any || !copy_tables(&kept, set)) {
		release_tables(&kept);
		return;
	}
	free_forgotten(set, visit, context);
	adopt_tables(set, &kept);
}
