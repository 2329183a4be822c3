// SPDX-License-Identifier: GPL-2.0-only
/* An object's identity, and its addresses. */
#include "util/object/internal.h"

/* Where _text lies in a kernel that was not shifted. */
#define X86_64_KERNEL_AREA UINT64_C(0xffffffff80000000)
#define X86_64_KERNEL_TEXT UINT64_C(0xffffffff81000000)
#define ARM64_KERNEL_AREA UINT64_C(0xffff000000000000)
#define ARM64_KERNEL_TEXT UINT64_C(0xffff800080000000)

void object__settle(struct object_state *state, enum part part,
		    void (*find)(struct object_state *state))
{
	if (likely(__atomic_load_n(&state->settled, __ATOMIC_ACQUIRE) & 1 << part))
		return;
	pthread_mutex_lock(&state->lock);
	if (!(__atomic_load_n(&state->settled, __ATOMIC_RELAXED) & 1 << part)) {
		find(state);
		__atomic_or_fetch(&state->settled, 1 << part, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&state->lock);
}

static void find_image(struct object_state *state)
{
	object__find_image(state, &state->described);
}

const struct image *object__image(struct object *object)
{
	object__settle(state_of(object), PART_IMAGE, find_image);
	return __atomic_load_n(&state_of(object)->images[PART_IMAGE], __ATOMIC_ACQUIRE);
}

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
	if (object->kind == OBJECT_MODULE && state->set->live) {
		g_autofree char *name = g_strndup(object->name + 1, strcspn(object->name, "]") - 1);

		return build_id__of_running_kernel(name);
	}
	image = object->kernel ? NULL : object__image(object);
	return image ? image->build_id : (struct build_id){};
}

static void find_identity(struct object_state *state)
{
	const char *path = state->object.path;
	u64 inode = state->object.kind == OBJECT_FILE ? state->described.inode : 0;

	state->build_id = object__recorded_build_id(state);
	if (!state->build_id.size)
		state->build_id = learn_build_id(state);
	if (state->build_id.size)
		state->identity = g_strdup(build_id__text(&state->build_id).hex);
	else
		state->identity =
			inode ? g_strdup_printf("%s:%" PRIu64, path, inode) : g_strdup(path);
}

struct build_id object__build_id(struct object *object)
{
	object__settle(state_of(object), PART_IDENTITY, find_identity);
	return state_of(object)->build_id;
}

const char *object__identity(struct object *object)
{
	object__settle(state_of(object), PART_IDENTITY, find_identity);
	return state_of(object)->identity;
}

struct bytes object__section(struct object *object, const char *name, u64 *address)
{
	const struct image *image = object__image(object);
	const struct section *section = image ? image__section(image, name) : NULL;

	if (!section && (image = object__debug_image(object)))
		section = image__section(image, name);
	if (!section)
		return (struct bytes){};
	if (address)
		*address = section->address;
	return image__section_bytes(image, section);
}

u64 object__mapped_size(const struct object *object)
{
	return state_of(object)->described.size;
}

struct kernel_anchor object__kernel_anchor(const struct object *object)
{
	const struct object_description *described = &state_of(object)->described;
	struct kernel_anchor anchor = { described->path + strlen(KERNEL_NAME), described->offset };

	if (!*anchor.symbol || !anchor.address)
		return (struct kernel_anchor){};
	if (!strcmp(anchor.symbol, "_text") && anchor.address >= ARM64_KERNEL_AREA)
		anchor.address = anchor.address >= X86_64_KERNEL_AREA ? X86_64_KERNEL_TEXT :
									ARM64_KERNEL_TEXT;
	return anchor;
}

/* An offset less its address, for objects whose offsets are run-time addresses. */
static u64 shift_of(const struct object *object)
{
	const struct object_description *described = &state_of(object)->described;
	struct kernel_anchor anchor;

	if (object->kind == OBJECT_MODULE || object->kind == OBJECT_KERNEL_SYMBOL)
		return described->start;
	if (object->kind != OBJECT_KERNEL)
		return 0;
	anchor = object__kernel_anchor(object);
	return anchor.symbol ? described->offset - anchor.address : 0;
}

u64 object__address(struct object *object, u64 offset)
{
	const struct image *image;
	u64 address;

	if (object->absolute)
		return offset - shift_of(object);
	image = object__image(object);
	return image && image__address_of(image, offset, &address) ? address : offset;
}

u64 object__offset(struct object *object, u64 address)
{
	const struct image *image;
	u64 offset;

	if (object->absolute)
		return address + shift_of(object);
	image = object__image(object);
	return image && image__offset_of(image, address, &offset) ? offset : address;
}
