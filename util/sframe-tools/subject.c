// SPDX-License-Identifier: GPL-2.0-only
#include "util/sframe-tools/subject.h"

#include <elf.h>

struct subject *subject__new(struct object *object, GError **err)
{
	AUTO(subject) *subject = g_new0(struct subject, 1);

	subject->object = object;
	subject->tables = unwind_tables__new(NULL);
	unwind_tables__ignore(subject->tables, WALK_SFRAME);
	subject->dwarf = unwind_tables__get(subject->tables, object);
	subject->image = subject->dwarf->image;
	if (subject->image)
		return g_steal_pointer(&subject);
	fail(err, "SFrame is only for 64-bit x86-64, AArch64 and s390x files");
	return NULL;
}

void subject__free(struct subject *subject)
{
	if (subject->sframe)
		sframe__free(subject->sframe);
	unwind_tables__free(subject->tables);
	free(subject->relocated);
	g_free(subject);
}

static u64 symbol_value(const struct image *image, u32 table, u32 index)
{
	struct bytes bytes =
		table < image->nr_sections ? image->sections[table].stored : (struct bytes){};
	struct cursor cursor = cursor__make(bytes.data, bytes.size, image->swap);

	cursor__take(&cursor, (u64)index * sizeof(Elf64_Sym) + offsetof(Elf64_Sym, st_value));
	return cursor__u64(&cursor);
}

/* Every relocation is a function's start, pc-relative, of the size that the version gives. */
static void relocate(const struct image *image, const struct section *relocations, u8 *bytes,
		     size_t size)
{
	struct cursor cursor =
		cursor__make(relocations->stored.data, relocations->stored.size, image->swap);
	unsigned int width = size > 2 && bytes[2] == 3 ? 8 : 4;

	while (cursor__left(&cursor) >= sizeof(Elf64_Rela)) {
		u64 offset = cursor__u64(&cursor), info = cursor__u64(&cursor);
		u64 value = symbol_value(image, relocations->link, ELF64_R_SYM(info)) +
			    cursor__u64(&cursor) - offset;

		for (unsigned int i = 0; offset < size && width <= size - offset && i < width; i++)
			bytes[offset + i] = value >> 8 * (image->big_endian ? width - 1 - i : i);
	}
}

bool subject__read_sframe(struct subject *subject, GError **err)
{
	const struct section *relocations = image__section(subject->image, ".rela.sframe");
	struct sframe_source source = image__sframe_source(subject->image);

	if (subject->image->type == ET_REL && relocations && source.bytes.size) {
		subject->relocated = malloc(source.bytes.size);
		if (!subject->relocated)
			return fail_memory(err);
		source.bytes.data =
			memcpy(subject->relocated, source.bytes.data, source.bytes.size);
		relocate(subject->image, relocations, subject->relocated, source.bytes.size);
	}
	subject->sframe = sframe__open(&source, err);
	return subject->sframe;
}

bool subject__need_sframe(struct subject *subject, GError **err)
{
	return subject__read_sframe(subject, err) &&
	       (subject->sframe->tables.nr || fail(err, "no SFrame data"));
}

bool subject__need_eh_frame(const struct subject *subject, GError **err)
{
	if (subject->image->type != ET_EXEC && subject->image->type != ET_DYN)
		return fail(err, "not a linked program or library");
	return subject->dwarf->eh_frame || fail(err, "no .eh_frame");
}

static bool visit_rows(const struct sframe_function *function, const struct sframe_visitor *visitor,
		       void *context)
{
	struct cursor rows = function->rows;
	struct sframe_row row;
	s64 previous = -1;

	for (u32 i = 0; i < function->nr_rows; i++, previous = row.start) {
		if (!sframe_function__read_row(function, &rows, &row) || row.start <= previous)
			return false;
		if (visitor->row)
			visitor->row(function, &row, context);
	}
	return true;
}

static bool visit_table(const struct sframe_table *table, const struct sframe_visitor *visitor,
			void *context, GError **err)
{
	u64 nr_rows = 0, previous = 0;

	for (u32 index = 0; index < table->nr_functions; index++) {
		struct sframe_function function;

		if (!sframe_table__function(table, index, &function))
			return fail(err, "SFrame function %u is damaged", index);
		if ((table->flags & SFRAME_SORTED) && function.start < previous)
			return fail(err, "SFrame function %u is out of order", index);
		previous = function.start;
		nr_rows += function.nr_rows;
		if (nr_rows > MIN(table->nr_rows, table->rows.size))
			return fail(err, "the SFrame table has more rows than its header says");
		if (visitor->function)
			visitor->function(&function, index, context);
		if (!visit_rows(&function, visitor, context))
			return fail(err, "a row of SFrame function %u is damaged", index);
	}
	return true;
}

bool sframe__visit(const struct sframe *sframe, const struct sframe_visitor *visitor, void *context,
		   GError **err)
{
	vec__for_each(table, &sframe->tables) {
		if (visitor->table)
			visitor->table(table, context);
		if (!visit_table(table, visitor, context, err))
			return false;
	}
	return true;
}

static struct true_range find_range(const struct subject *subject, struct lookup *lookup,
				    u64 address, u64 limit)
{
	lookup__find(lookup, subject->dwarf, address, PLT_AND_EH_FRAME);
	return (struct true_range){
		.start = address,
		.end = MIN(lookup->end, limit),
		.function = lookup->row ? lookup->function_start : address,
		.row = lookup->row,
		.key_b = lookup->origin == ROW_EH_FRAME && lookup->rows.entry.key_b,
		.damaged = lookup->origin == ROW_DAMAGED,
	};
}

bool subject__for_each_range(const struct subject *subject,
			     bool (*visit)(const struct true_range *range, void *context),
			     void *context)
{
	struct true_range range = {};
	struct lookup lookup;

	lookup__init(&lookup);
	for (u32 i = 0; i < subject->image->nr_segments; i++) {
		const struct segment *segment = &subject->image->segments[i];
		u64 end = segment->address + segment->bytes.size;

		if (!segment__is_code(segment))
			continue;
		for (u64 at = MAX(range.end, segment->address); at < end; at = range.end) {
			range = find_range(subject, &lookup, at, end);
			if (!visit(&range, context))
				return false;
		}
	}
	return true;
}
