// SPDX-License-Identifier: GPL-2.0-only
#include "util/object/split-dwarf.h"

#include <stdlib.h>

#include "util/base/text.h"
#include "util/object/internal.h"

static struct build_id stored_id(struct object *object, const struct dwo_reference *dwo)
{
	u64 big_endian = dwo ? GUINT64_TO_BE(dwo->id) : 0;
	struct build_id id = dwo ? build_id__make((const u8 *)&big_endian, sizeof(big_endian)) :
				   object__build_id(object);

	return id.size ? id : object__inode_id(state_of(object));
}

static const char *stored_kind(const struct dwo_reference *dwo)
{
	return dwo ? "dwo" : "dwp";
}

/* Adds the places that follow from @path, which is that of the program or of its debug file. */
static void add_places(GPtrArray *places, const char *path, const struct dwo_reference *dwo)
{
	g_autofree char *real = realpath(path, NULL);
	g_autofree char *directory = g_path_get_dirname(real ?: path);

	if (!dwo) {
		g_ptr_array_add(places, g_strconcat(real ?: path, ".dwp", NULL));
		return;
	}
	g_ptr_array_add(places, g_build_filename(directory, dwo->name, NULL));
	g_ptr_array_add(places, g_build_filename(directory, dwo->directory, dwo->name, NULL));
	g_ptr_array_add(places, g_build_filename(directory, text__base_name(dwo->name), NULL));
}

static GPtrArray *list_places(struct object *object, const struct dwo_reference *dwo)
{
	const char *symfs = state_of(object)->set->options.symfs ?: "";
	g_autofree char *program = g_strconcat(symfs, state_of(object)->file_path, NULL);
	const struct image *dwarf = object__dwarf_image(object);
	GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
	const char *directory = dwo && !g_path_is_absolute(dwo->name) ? dwo->directory : "/";

	if (dwo && g_path_is_absolute(directory)) {
		g_ptr_array_add(places, g_build_filename(symfs, directory, dwo->name, NULL));
		g_ptr_array_add(places, g_build_filename(directory, dwo->name, NULL));
	}
	add_places(places, program, dwo);
	if (dwarf && strcmp(dwarf->path, program))
		add_places(places, dwarf->path, dwo);
	return places;
}

struct image *object__next_split_file(struct object *object, const struct dwo_reference *dwo,
				      u32 *position)
{
	g_autoptr(GPtrArray) places = list_places(object, dwo);
	struct object_set *set = state_of(object)->set;
	struct build_id id = stored_id(object, dwo);
	struct image *image = NULL;

	for (; !image && *position <= places->len; ++*position) {
		struct found_file found = {};

		if (*position ? object_set__open_file(set, &found, places->pdata[*position - 1]) :
				object_set__find_stored(set, &id, stored_kind(dwo), &found))
			image = found_file__take_image(&found, NULL);
	}
	return image;
}

void object__archive_split_file(struct object *object, const struct dwo_reference *dwo,
				const struct image *image, FILE *archive,
				struct string_pool *written)
{
	struct build_id id = stored_id(object, dwo);
	g_autofree char *name = cache__entry_name(&id, stored_kind(dwo));

	archive__write_once(archive, name, image->file, written);
}
