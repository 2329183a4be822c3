// SPDX-License-Identifier: GPL-2.0-only
#include "util/bpf/shapes.h"

#include "util/unwind/cache.h"

static void close_reader(struct shape_reader *reader)
{
	g_clear_pointer(&reader->tables, unwind_tables__free);
	g_clear_pointer(&reader->file, keyed_file__free);
}

static struct shape_reader *get_reader(struct bpf_shapes *shapes, const struct bpf_code *code,
				       const struct bpf_request *request)
{
	struct shape_reader *reader;
	struct keyed_file *file;

	for (reader = shapes->readers; reader < shapes->readers + OPEN_SHAPE_FILES; reader++)
		if (reader->file && file_key__equal(&reader->file->key, &request->file))
			return reader;
	file = keyed_file__open_requested(code, request);
	if (!file)
		return NULL;
	reader = &shapes->readers[shapes->nr_opened++ % OPEN_SHAPE_FILES];
	close_reader(reader);
	reader->file = file;
	reader->tables = unwind_tables__new(NULL);
	return reader;
}

void bpf_shapes__serve(struct bpf_shapes *shapes, struct bpf_code *code,
		       const struct bpf_request *request)
{
	struct shape_reader *reader = get_reader(shapes, code, request);
	struct shape_entry entry = { .key = request->shape };
	struct lookup lookup;

	if (!reader)
		return;
	lookup__init(&lookup);
	code_shape__find(&entry.code, &lookup,
			 unwind_tables__get(reader->tables, reader->file->object), entry.key.offset,
			 entry.key.after_call);
	if (keyed_file__is_unchanged(reader->file))
		bpf_code__change(code, MAP_SHAPES, MAP_ADD, &entry.key, &entry);
}

void bpf_shapes__close_deleted(struct bpf_shapes *shapes)
{
	for (int i = 0; i < OPEN_SHAPE_FILES; i++) {
		const struct keyed_file *file = shapes->readers[i].file;

		if (file && !file_key__is_at(&file->key, object__image(file->object)->path))
			close_reader(&shapes->readers[i]);
	}
}

void bpf_shapes__release(struct bpf_shapes *shapes)
{
	for (int i = 0; i < OPEN_SHAPE_FILES; i++)
		close_reader(&shapes->readers[i]);
}
