// SPDX-License-Identifier: GPL-2.0-only
/* Gives access to an object's image, and converts its addresses. */
#include "util/object/internal.h"

void object__find_once(struct object_state *state, enum object_part part,
		       void (*find)(struct object_state *state))
{
	if (once__begin(&state->searched[part], &state->lock)) {
		find(state);
		once__end(&state->searched[part], &state->lock);
	}
}

static void find_image(struct object_state *state)
{
	object__find_image(state, &state->described);
}

const struct image *object__image(struct object *object)
{
	object__find_once(state_of(object), PART_IMAGE, find_image);
	return __atomic_load_n(&state_of(object)->images[PART_IMAGE], __ATOMIC_ACQUIRE);
}

struct object_set *object__set(const struct object *object)
{
	return state_of(object)->set;
}

/* The image counts most. An archive may also hold the debug file, or the kernel's symbols. */
static int rank_by_files(struct object *object)
{
	return 2 * !!object__image(object) + !!object__set(object)->archive;
}

bool object__has_more_files(struct object *object, struct object *other)
{
	return rank_by_files(object) > rank_by_files(other);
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

u64 object__build_time(struct object *object)
{
	return object__image(object) ? nanoseconds(state_of(object)->image_modified) : 0;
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
	else if (!strcmp(anchor.symbol, "_stext") && anchor.address >= ARM64_KERNEL_AREA &&
		 anchor.address < X86_64_KERNEL_AREA)
		anchor.address = ARM64_KERNEL_TEXT + ARM64_HEAD_SIZE;
	return anchor;
}

/* Returns the difference between an offset and its address, for an absolute object. */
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
