// SPDX-License-Identifier: GPL-2.0-only
/* Reads the input as an archive, or else as a program inside one, and looks up its symbols. */
#include <stdlib.h>

#include "tests/fuzz/fuzz.h"
#include "util/symbol/symbol.h"

#define PACKAGE ".build-id/ab/cd/dwp"

static void look_up(struct archive *archive, struct build_id id)
{
	struct object_options options = { .symfs = "/nonexistent",
					  .buildid_dir = "/nonexistent",
					  .short_names = true };
	AUTO(object_set) *set = object_set__new(&options, NULL);
	AUTO(symbolizer) *symbolizer = symbolizer__new(set);
	const struct image *image;
	struct object *object;

	object_set__use_archive(set, archive);
	object = object_set__add(set, &(struct object_description){ "/program", id });
	image = object__image(object);
	for (u32 i = 0; image && i < MIN(image->nr_sections, 64); i++) {
		u64 offset = object__offset(object, image->sections[i].address);

		image__section_bytes(image, &image->sections[i]);
		for (u64 step = 0; step < 64; step += 16) {
			u32 nr = symbolizer__source(symbolizer, object, offset + step, 0,
						    SOURCE_INLINES | SOURCE_LINES)
					 .nr;

			g_assert(nr);
			fuzz__goal("inlining in a package",
				   nr > 1 && archive__find(archive, PACKAGE).size);
		}
	}
}

static void archive_and_look_up(struct bytes program)
{
	AUTO(image) *image = image__new("program", program, IMAGE_BORROWED, NULL);
	struct build_id id = image ? image->build_id : (struct build_id){};
	struct build_id_text text = build_id__text(&id);
	g_autofree char *name = g_strdup_printf(".build-id/%.2s/%s/elf", text.hex, text.hex + 2);
	g_autofree char *archived = NULL;
	AUTO(archive) *archive = fuzz__archive(name, program, &archived);

	g_assert(archive && archive__find(archive, name).size == program.size);
	look_up(archive, id);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct bytes input = { data, size };
	AUTO(archive) *archive = archive__recognise(input) ? fuzz__open_archive(input) : NULL;

	if (archive) {
		struct bytes recording = archive__recording(archive);

		g_assert(recording.data >= data && recording.data + recording.size <= data + size);
		look_up(archive, build_id__parse("abcd"));
	} else if (size) {
		archive_and_look_up(input);
	}
	return 0;
}
