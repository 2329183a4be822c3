// SPDX-License-Identifier: GPL-2.0-only
/* Finds separate debug information in the places that GDB's manual lists. */
#include <libdeflate.h>

#include "util/base/cursor.h"
#include "util/object/decompress.h"
#include "util/object/internal.h"

#define DEBUG_ROOT "/usr/lib/debug"

static const char *symfs_of(const struct object_state *state)
{
	return state->set->options.symfs ?: "";
}

static struct image *open_with_id(const struct object_state *state, const char *path,
				  const struct build_id *id)
{
	struct found_file found = {};

	return object_set__open_file(state->set, &found, path) ?
		       found_file__take_image(&found, id) :
		       NULL;
}

static struct image *find_by_id(const struct object_state *state, const struct build_id *id)
{
	struct build_id_text text = build_id__text(id);
	g_autofree char *path = g_strdup_printf("%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug",
						symfs_of(state), text.hex, text.hex + 2);
	struct image *image = id->size ? open_with_id(state, path, id) : NULL;
	struct found_file found = {};

	if (!image && object_set__find_stored(state->set, id, "debug", &found))
		image = found_file__take_image(&found, id);
	return image;
}

static struct cursor section_cursor(const struct image *image, const char *name)
{
	struct bytes bytes = image__section_bytes(image, image__section(image, name));

	return cursor__make(bytes.data, bytes.data ? bytes.size : 0, image->swap);
}

static struct image *take_linked(struct found_file *found, const struct image *image, u32 crc)
{
	AUTO(image) *debug =
		found_file__take_image(found, image->build_id.size ? &image->build_id : NULL);

	/* A link may carry the name of the stripped file itself. */
	if (!debug || !(image__section(debug, ".symtab") || image__section(debug, ".debug_info")))
		return NULL;
	if (!image->build_id.size && libdeflate_crc32(0, debug->file.data, debug->file.size) != crc)
		return NULL;
	return g_steal_pointer(&debug);
}

static struct image *find_by_link(const struct object_state *state, const struct image *image)
{
	static const char *const places[] = { "%s%s/%s", "%s%s/.debug/%s",
					      "%s" DEBUG_ROOT "%s/%s" };
	struct cursor link = section_cursor(image, ".gnu_debuglink");
	const char *name = cursor__string(&link);
	g_autofree char *directory = g_path_get_dirname(state->file_path);
	struct build_id id = object__substitute_id(state);
	struct image *debug = NULL;
	struct found_file found = {};
	u32 crc;

	/* A link holds no directory, so it cannot lead to a file elsewhere. */
	if (strchr(name, '/'))
		return NULL;
	cursor__take(&link, -(strlen(name) + 1) % 4);
	crc = cursor__u32(&link);
	for (size_t i = 0; *name && !debug && i < ARRAY_SIZE(places); i++) {
		g_autofree char *path =
			g_strdup_printf(places[i], symfs_of(state), directory, name);

		if (object_set__open_file(state->set, &found, path))
			debug = take_linked(&found, image, crc);
	}
	if (*name && !debug && object_set__find_stored(state->set, &id, "debug", &found))
		debug = take_linked(&found, image, crc);
	return debug;
}

static void find_debug(struct object_state *state)
{
	const struct image *image = object__image(&state->object);
	struct build_id id = image ? image->build_id : object__build_id(&state->object);

	/* A debug file alone is of no use, because it cannot turn file offsets into addresses. */
	if (!image && !state->object.kernel)
		return;
	state->images[PART_DEBUG] = find_by_id(state, &id);
	if (!state->images[PART_DEBUG] && image)
		state->images[PART_DEBUG] = find_by_link(state, image);
}

const struct image *object__debug_image(struct object *object)
{
	object__find_once(state_of(object), PART_DEBUG, find_debug);
	return state_of(object)->images[PART_DEBUG];
}

static struct image *fetch(const struct object_state *state, const struct build_id *id)
{
	struct found_file found = {};

	if (state->set->facts.live || !debuginfod__fetch(id, "debuginfo", &found))
		return NULL;
	return found_file__take_image(&found, id);
}

static void fetch_debug(struct object_state *state)
{
	const struct image *image = object__image(&state->object);

	if (image)
		state->images[PART_FETCHED_DEBUG] = fetch(state, &image->build_id);
}

const struct image *object__fetch_debug_image(struct object *object)
{
	if (object__debug_image(object))
		return object__debug_image(object);
	object__find_once(state_of(object), PART_FETCHED_DEBUG, fetch_debug);
	return state_of(object)->images[PART_FETCHED_DEBUG];
}

const struct image *object__dwarf_image(struct object *object)
{
	const struct image *image = object__image(object);

	if (!image || !image__section(image, ".debug_info"))
		image = object__fetch_debug_image(object);
	return image && image__section(image, ".debug_info") ? image : NULL;
}

static char *supplement_path(const struct object_state *state, const struct image *dwarf,
			     const char *name)
{
	g_autofree char *real = NULL, *directory = NULL;

	if (g_path_is_absolute(name))
		return g_strconcat(symfs_of(state), name, NULL);
	real = realpath(dwarf->path, NULL);
	directory = g_path_get_dirname(real ?: state->file_path);
	return g_build_filename(directory, name, NULL);
}

static void find_supplement(struct object_state *state)
{
	const struct image *dwarf = object__dwarf_image(&state->object);
	g_autofree char *path = NULL;
	struct cursor link;
	struct build_id id;

	if (!dwarf)
		return;
	link = section_cursor(dwarf, ".gnu_debugaltlink");
	path = supplement_path(state, dwarf, cursor__string(&link));
	id = build_id__make(link.at, cursor__left(&link));
	if (id.size)
		state->images[PART_SUPPLEMENT] = open_with_id(state, path, &id) ?:
							 find_by_id(state, &id) ?:
										  fetch(state, &id);
}

const struct image *object__dwarf_supplement(struct object *object)
{
	object__find_once(state_of(object), PART_SUPPLEMENT, find_supplement);
	return state_of(object)->images[PART_SUPPLEMENT];
}

static void decompress_mini_debug(struct object_state *state)
{
	const struct image *image = object__image(&state->object);
	const struct section *compressed = image ? image__section(image, ".gnu_debugdata") : NULL;

	if (compressed)
		state->images[PART_MINI_DEBUG] = image__new(
			image->path, decompress__xz(compressed->stored), IMAGE_ALLOCATED, NULL);
}

const struct image *object__mini_debug_image(struct object *object)
{
	object__find_once(state_of(object), PART_MINI_DEBUG, decompress_mini_debug);
	return state_of(object)->images[PART_MINI_DEBUG];
}
