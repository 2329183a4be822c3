// SPDX-License-Identifier: GPL-2.0-only
/* Gives each object an identity that is the same across recordings and machines. */
#include "util/object/internal.h"

/* The identity of JIT code is this prefix and then PID:MAP-ID:DUMP-ID:DUMP-PATH. */
#define JIT_PREFIX "jit:"

struct build_id object__recorded_build_id(const struct object_state *state)
{
	const struct object *object = &state->object;
	struct build_id id = state->described.build_id;

	if (id.size || object->kind == OBJECT_JIT)
		return id;
	if (object->kind == OBJECT_VDSO && state->described.start &&
	    state->described.start <= UINT32_MAX) {
		id = object_set__header_build_id(state->set, "[vdso32]");
		if (id.size || object_set__is_of_running_kernel(state->set))
			return id;
	}
	id = object_set__header_build_id(state->set, object->path);
	if (!id.size && object->kind == OBJECT_MODULE)
		id = object_set__header_build_id(state->set, object->name);
	return id;
}

struct build_id object__inode_id(const struct object_state *state)
{
	g_autofree char *text =
		g_strdup_printf("%" PRIu64 ":%" PRIu64 ":%s", state->described.inode,
				state->described.generation, state->object.path);

	return build_id__digest((struct bytes){ (const u8 *)text, strlen(text) });
}

static struct build_id learn_build_id(struct object_state *state)
{
	struct object *object = &state->object;
	const struct image *image;

	if (object->kind == OBJECT_KERNEL && object_set__is_of_running_kernel(state->set))
		return build_id__of_running_kernel(NULL);
	if (object->kind == OBJECT_MODULE && state->set->facts.live) {
		g_autofree char *name = g_strndup(object->name + 1, strcspn(object->name, "]") - 1);

		return build_id__of_running_kernel(name);
	}
	image = object->kernel ? NULL : object__image(object);
	return image ? image->build_id : (struct build_id){};
}

static char *jit_identity(struct object_state *state)
{
	const char *map = state->object.path, *dump = jit__dump_path(state) ?: "";
	struct build_id map_id = jit__file_id(state, map), dump_id = jit__file_id(state, dump);

	return g_strdup_printf(JIT_PREFIX "%d:%s:%s:%s", state->described.pid,
			       build_id__text(&map_id).hex, build_id__text(&dump_id).hex, dump);
}

static void find_identity(struct object_state *state)
{
	const struct object_description *described = &state->described;
	const struct object *object = &state->object;

	state->build_id = object__recorded_build_id(state);
	if (!state->build_id.size)
		state->build_id = learn_build_id(state);
	if (state->build_id.size)
		state->identity = g_strdup(build_id__text(&state->build_id).hex);
	else if (object->kind == OBJECT_JIT)
		state->identity = jit_identity(state);
	else if (object->kind == OBJECT_FILE && described->inode)
		state->identity = g_strdup_printf("%s:%" PRIu64 ":%" PRIu64, object->path,
						  described->inode, described->generation);
	else
		state->identity = g_strdup(object->path);
}

struct build_id object__build_id(struct object *object)
{
	object__find_once(state_of(object), PART_IDENTITY, find_identity);
	return state_of(object)->build_id;
}

const char *object__identity(struct object *object)
{
	object__find_once(state_of(object), PART_IDENTITY, find_identity);
	return state_of(object)->identity;
}

static struct object *add_jit_by_identity(struct object_set *set, const char *path,
					  const char *identity)
{
	g_auto(GStrv) fields = g_strsplit(identity + strlen(JIT_PREFIX), ":", 4);
	struct object_description description = {};

	if (g_strv_length(fields) < 4)
		return NULL;
	object_set__add_build_id(set, path, build_id__parse(fields[1]));
	object_set__add_build_id(set, fields[3], build_id__parse(fields[2]));
	description.pid = strtol(fields[0], NULL, 10);
	description.path = fields[3];
	if (*fields[3] && !object_set__add(set, &description))
		return NULL;
	description.path = "//anon";
	return object_set__add(set, &description);
}

struct object *object_set__add_by_identity(struct object_set *set, const char *path,
					   const char *identity, bool kernel)
{
	struct object_description description = { path, .kernel = kernel };
	const char *arch = set->facts.arch;
	char *rest;

	if (g_str_has_prefix(identity, JIT_PREFIX))
		return add_jit_by_identity(set, path, identity);
	if (!g_str_has_prefix(identity, path)) {
		description.build_id = build_id__parse(identity);
	} else if (identity[strlen(path)] == ':') {
		description.inode = strtoull(identity + strlen(path) + 1, &rest, 10);
		description.generation = *rest ? strtoull(rest + 1, NULL, 10) : 0;
	}
	if (!strcmp(path, KERNEL_NAME)) {
		description.path = KERNEL_NAME "_text";
		description.offset =
			g_strcmp0(arch, "aarch64") ? X86_64_KERNEL_TEXT : ARM64_KERNEL_TEXT;
	}
	return object_set__add(set, &description);
}
