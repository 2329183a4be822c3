// SPDX-License-Identifier: GPL-2.0-only
#include "util/unwind/tables.h"

#include "util/base/intern.h"
#include "util/base/once.h"
#include "util/unwind/generated.h"

struct tables_by_object {
	struct object *object;

	struct object_tables *tables;
};

typedef INTERN(struct tables_by_object) tables_map;

struct unwind_tables {
	struct diag *diag;
	/* A bit for each enum walk_source. */
	unsigned int ignored;
	GMutex lock;
	/* The tables of a forgotten object are NULL. */
	tables_map by_object;
	u64 nr_forgotten;
	/* Serves for every object whose own tables could not be allocated. */
	struct object_tables fallback;
};

static void free_object_tables(struct object_tables *tables)
{
	if (!tables)
		return;
	if (tables->sframe)
		sframe__free(tables->sframe);
	cfi_table__free(tables->eh_frame);
	cfi_table__free(tables->debug_frame);
	free(tables->code_table);
	generated_code__free(tables->generated);
	pthread_mutex_destroy(&tables->lock);
	free(tables);
}

struct unwind_tables *unwind_tables__new(struct diag *diag)
{
	struct unwind_tables *tables = g_new0(struct unwind_tables, 1);

	tables->diag = diag;
	g_mutex_init(&tables->lock);
	tables->fallback = (struct object_tables){ .unusable = WALK_NO_FILE, .opened = true };
	return tables;
}

void unwind_tables__ignore(struct unwind_tables *tables, enum walk_source source)
{
	tables->ignored |= 1 << source;
}

void unwind_tables__forget(struct unwind_tables *tables, struct object *object)
{
	u32 index =
		intern__find_by(&tables->by_object, tables, &(struct tables_by_object){ object });

	if (index == NO_ID)
		return;
	g_clear_pointer(&tables->by_object.at[index].tables, free_object_tables);
	tables->nr_forgotten++;
}

/* If memory runs out, the empty entries stay. */
void unwind_tables__compact(struct unwind_tables *tables)
{
	tables_map kept = {};

	vec__for_each(entry, &tables->by_object) {
		if (entry->tables && intern_by(&kept, tables, entry) == NO_ID) {
			intern__release(&kept);
			return;
		}
	}
	intern__release(&tables->by_object);
	tables->by_object = kept;
}

u64 unwind_tables__nr_forgotten(const struct unwind_tables *tables)
{
	return tables->nr_forgotten;
}

void unwind_tables__free(struct unwind_tables *tables)
{
	vec__for_each(entry, &tables->by_object)
		free_object_tables(entry->tables);
	intern__release(&tables->by_object);
	g_mutex_clear(&tables->lock);
	g_free(tables);
}

struct machine_code image__code(const struct image *image, u64 address)
{
	for (u32 i = 0; i < image->nr_segments; i++) {
		const struct segment *segment = &image->segments[i];

		if (segment__is_code(segment) && address - segment->address < segment->bytes.size)
			return (struct machine_code){ segment->bytes, segment->address };
	}
	return (struct machine_code){};
}

struct sframe_source image__sframe_source(const struct image *image)
{
	const struct section *section = image__section(image, ".sframe");
	const struct segment *segment = image__segment(image, SFRAME_SEGMENT_TYPE);
	struct sframe_source source = {};

	if (section)
		source = (struct sframe_source){ section->stored, section->address };
	else if (segment)
		source = (struct sframe_source){ segment->bytes, segment->address, true };
	source.code_start = UINT64_MAX;
	for (segment = image->segments; segment && segment < image->segments + image->nr_segments;
	     segment++) {
		if (!segment__is_code(segment))
			continue;
		source.code_start = MIN(source.code_start, segment->address);
		source.code_end = MAX(source.code_end, segment->address + segment->bytes.size);
	}
	return source;
}

static void open_sframe(struct object_tables *tables)
{
	struct sframe_source source = image__sframe_source(tables->image);
	g_autoptr(GError) err = NULL;

	if (!source.bytes.size)
		return;
	tables->sframe = sframe__open(&source, &err);
	if (tables->sframe && sframe__is_for(tables->sframe, tables->image->machine, &err))
		return;
	diag__warn(tables->diag, "%s: %s; using DWARF instead", tables->object->path, err->message);
	g_clear_pointer(&tables->sframe, sframe__free);
}

static void find_plts(struct object_tables *tables)
{
	static const char *const names[MAX_PLTS] = { ".plt", ".plt.got", ".plt.sec", ".iplt" };

	for (int i = 0; i < MAX_PLTS; i++) {
		const struct section *plt = image__section(tables->image, names[i]);

		if (plt && (plt->flags & SHF_EXECINSTR))
			tables->plts[tables->nr_plts++] =
				(struct machine_code){ plt->stored, plt->address };
	}
}

static void open_image(struct object_tables *tables)
{
	const struct image *image = tables->image;
	struct cfi_sections eh_frame = image__eh_frame(image);

	if (!(tables->ignored & 1 << WALK_SFRAME))
		open_sframe(tables);
	if (!(tables->ignored & 1 << WALK_EH_FRAME))
		tables->eh_frame = cfi_table__new(&eh_frame);
	find_plts(tables);
	tables->code_table = code_table__open(image);
	tables->entry_start = tables->entry_end = image->entry;
	if (image->entry)
		tables->entry_end += tables->arch->entry_size(image__bytes_at(image, image->entry));
}

static enum walk_stop open_object(struct object_tables *tables)
{
	enum object_kind kind = tables->object->kind;
	const struct image *image;

	if (kind == OBJECT_JIT) {
		tables->generated = generated_code__new(tables->object);
		return 0;
	}
	if (kind != OBJECT_FILE && kind != OBJECT_VDSO)
		return WALK_NO_RULE;
	image = object__image(tables->object);
	if (!image)
		return WALK_NO_FILE;
	if (!image->is_64_bit)
		return WALK_32_BIT;
	tables->arch = arch__from_elf(image->machine);
	if (!tables->arch)
		return WALK_UNSUPPORTED_CPU;
	tables->image = image;
	open_image(tables);
	return 0;
}

static struct object_tables *add_object(struct unwind_tables *all, struct object *object)
{
	struct tables_by_object entry = { object, malloc(sizeof(*entry.tables)) };
	u32 index = entry.tables ? intern_by(&all->by_object, tables, &entry) : NO_ID;

	if (index == NO_ID) {
		free(entry.tables);
		diag__warn(all->diag, "out of memory: some stacks are cut");
		return &all->fallback;
	}
	*entry.tables =
		(struct object_tables){ object, all->diag, .lock = PTHREAD_MUTEX_INITIALIZER,
					.ignored = all->ignored };
	return all->by_object.at[index].tables = entry.tables;
}

struct object_tables *unwind_tables__get(struct unwind_tables *all, struct object *object)
{
	struct object_tables *tables;
	u32 index;

	g_mutex_lock(&all->lock);
	index = intern__find_by(&all->by_object, tables, &(struct tables_by_object){ object });
	tables = (index == NO_ID ? NULL : all->by_object.at[index].tables) ?:
									     add_object(all, object);
	g_mutex_unlock(&all->lock);

	/* Open the tables under their own lock, so that a slow object delays no other walks. */
	if (once__begin(&tables->opened, &tables->lock)) {
		tables->unusable = open_object(tables);
		once__end(&tables->opened, &tables->lock);
	}
	return tables;
}

const struct cfi_table *object_tables__debug_frame(struct object_tables *tables)
{
	/* A runtime's DWARF omits the ends of stacks and the switches between them. */
	if (tables->code_table || (tables->ignored & 1 << WALK_DEBUG_FRAME))
		return NULL;
	if (once__begin(&tables->debug_frame_opened, &tables->lock)) {
		tables->debug_frame = cfi_table__new(&(struct cfi_sections){
			.frames = object__section(tables->object, ".debug_frame", NULL),
			.is_debug_frame = true,
			.swap = tables->image->swap });
		once__end(&tables->debug_frame_opened, &tables->lock);
	}
	return tables->debug_frame;
}
