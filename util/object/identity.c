// SPDX-License-Identifier: GPL-2.0-only
/* Gives each object an identity that is the same across recordings and machines. */
#include "util/object/jit.h"

#define DIGEST_PREFIX "content:"
#define SCRIPT_PREFIX "script:"

struct build_id object__recorded_build_id(const struct object_state *state)
{
	const struct object *object = &state->object;
	struct build_id id = state->described.build_id;

	/* The header lists builds by path, and may mean another than the digested one. */
	if (id.size || object->kind == OBJECT_JIT || object->kind == OBJECT_SCRIPT ||
	    (state->described.generation & DIGEST_FLAG))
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
	return build_id__digest_text("%" PRIu64 ":%" PRIu64 ":%s", state->described.inode,
				     state->described.generation, state->object.path);
}

u64 digest__of(struct bytes content)
{
	struct build_id hash = build_id__digest(content);
	u64 head;

	memcpy(&head, hash.bytes, sizeof(head));
	return GUINT64_FROM_BE(head) | DIGEST_FLAG;
}

void object_set__read_ahead(struct object_set *set, const char *path)
{
	struct early_digest early = {};
	AUTO(image) *image = stat(path, &early.status) ? NULL : image__open(path, NULL);

	if (!image || image->build_id.size)
		return;
	early.digest = digest__of(image->file);
	(void)vec__push(&set->early_digests, early);
}

u64 object_set__digest(const struct object_set *set, struct bytes content,
		       const struct stat *status)
{
	vec__for_each(early, &set->early_digests)
		if (early->status.st_dev == status->st_dev &&
		    early->status.st_ino == status->st_ino &&
		    nanoseconds(early->status.st_ctim) == nanoseconds(status->st_ctim))
			return early->digest;
	return digest__of(content);
}

/* The digest is hashed again, because some releases of perf cannot list a cache with a short id. */
struct build_id digest__to_id(u64 digest)
{
	return build_id__digest_text(DIGEST_PREFIX "%" PRIx64, digest);
}

struct build_id object__substitute_id(const struct object_state *state)
{
	return state->digest ? digest__to_id(state->digest) : object__inode_id(state);
}

static struct build_id learn_build_id(struct object_state *state)
{
	struct object *object = &state->object;
	const struct image *image;

	if (object->kind == OBJECT_KERNEL && object_set__is_of_running_kernel(state->set))
		return build_id__of_running_kernel(NULL);
	if (object->kind == OBJECT_MODULE && state->set->facts.live) {
		g_autofree char *name = object__bare_module_name(state);

		return build_id__of_running_kernel(name);
	}
	image = object->kernel ? NULL : object__image(object);
	return image ? image->build_id : (struct build_id){};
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
		state->identity = jit__identity(state);
	else if (object->kind == OBJECT_SCRIPT)
		state->identity = g_strconcat(SCRIPT_PREFIX, object->path, NULL);
	else if (state->digest && state->digest != DIGEST_OF_NOTHING)
		state->identity = g_strdup_printf(DIGEST_PREFIX "%" PRIx64, state->digest);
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

void object__describe(struct object *object, bool by_content,
		      struct object_description *description)
{
	const struct object_state *state = state_of(object);
	const struct image *image;

	if (object->kind != OBJECT_FILE)
		return;
	image = object__image(object);
	description->build_id = by_content && image ? image->build_id : state->described.build_id;
	description->major = state->described.major;
	description->minor = state->described.minor;
	description->inode = state->described.inode;
	description->generation =
		by_content && state->digest ? state->digest : state->described.generation;
}

struct object *object_set__add_by_identity(struct object_set *set, const char *path,
					   const char *identity, bool kernel)
{
	struct object_description description = { path, .kernel = kernel };
	const char *arch = set->facts.arch;
	char *rest;

	if (g_str_has_prefix(identity, JIT_PREFIX))
		return jit__add_by_identity(set, path, identity);
	if (g_str_has_prefix(identity, SCRIPT_PREFIX)) {
		description.script = true;
	} else if (g_str_has_prefix(identity, DIGEST_PREFIX)) {
		description.generation = strtoull(identity + strlen(DIGEST_PREFIX), NULL, 16);
	} else if (!g_str_has_prefix(identity, path)) {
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
