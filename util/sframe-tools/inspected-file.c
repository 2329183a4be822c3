// SPDX-License-Identifier: GPL-2.0-only
#include "util/sframe-tools/inspected-file.h"

#include <elf.h>

#include "util/object/elf-symbols.h"

struct inspected_file *inspected_file__new(struct object *object, GError **err)
{
	AUTO(inspected_file) *input = g_new0(struct inspected_file, 1);

	input->object = object;
	input->tables = unwind_tables__new(NULL);
	unwind_tables__ignore(input->tables, WALK_SFRAME);
	input->dwarf = unwind_tables__get(input->tables, object);
	input->image = input->dwarf->image;
	if (input->image)
		return g_steal_pointer(&input);
	fail(err, "SFrame is only for 64-bit x86-64, AArch64 and s390x files");
	return NULL;
}

void inspected_file__free(struct inspected_file *input)
{
	if (input->sframe)
		sframe__free(input->sframe);
	unwind_tables__free(input->tables);
	free(input->relocated);
	g_free(input);
}

/* Every relocation gives a function's pc-relative start. Its size depends on the version. */
static void relocate(const struct image *image, const struct section *relocations, u8 *bytes,
		     size_t size)
{
	struct cursor cursor =
		cursor__make(relocations->stored.data, relocations->stored.size, image->swap);
	struct elf_symbols symbols = elf_symbols__open(image, image__section(image, ".symtab"));
	unsigned int width = size > 2 && bytes[2] == 3 ? 8 : 4;

	while (cursor__left(&cursor) >= sizeof(Elf64_Rela)) {
		u64 offset = cursor__u64(&cursor), info = cursor__u64(&cursor);
		u64 value = elf_symbols__get(&symbols, ELF64_R_SYM(info)).value +
			    cursor__u64(&cursor) - offset;

		for (unsigned int i = 0; offset < size && width <= size - offset && i < width; i++)
			bytes[offset + i] = value >> 8 * (image->big_endian ? width - 1 - i : i);
	}
}

bool inspected_file__read_sframe(struct inspected_file *input, GError **err)
{
	const struct section *relocations = image__section(input->image, ".rela.sframe");
	struct sframe_source source = image__sframe_source(input->image);

	if (input->image->type == ET_REL && relocations && source.bytes.size) {
		input->relocated = malloc(source.bytes.size);
		if (!input->relocated)
			return fail_memory(err);
		source.bytes.data = memcpy(input->relocated, source.bytes.data, source.bytes.size);
		relocate(input->image, relocations, input->relocated, source.bytes.size);
	}
	input->sframe = sframe__open(&source, err);
	return input->sframe;
}

bool inspected_file__need_sframe(struct inspected_file *input, GError **err)
{
	return inspected_file__read_sframe(input, err) &&
	       (input->sframe->tables.nr ||
		fail(err, "it has no SFrame data; perf-sf sframe generate adds it to a copy"));
}

bool inspected_file__need_eh_frame(const struct inspected_file *input, GError **err)
{
	if (input->image->type != ET_EXEC && input->image->type != ET_DYN)
		return fail(err, "it is not a linked program or library: link it first");
	return input->dwarf->eh_frame ||
	       fail(err, "it has no .eh_frame: build it with -fasynchronous-unwind-tables");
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

static struct reference_range find_range(const struct inspected_file *input, struct lookup *lookup,
					 u64 address, u64 limit)
{
	lookup__find(lookup, input->dwarf, address, PLT_AND_EH_FRAME);
	return (struct reference_range){
		.start = address,
		.end = MIN(lookup->end, limit),
		.function = lookup->row ? lookup->function_start : address,
		.row = lookup->row,
		.key_b = lookup->origin == ROW_EH_FRAME && lookup->rows.entry.key_b,
		.damaged = lookup->origin == ROW_DAMAGED,
	};
}

bool inspected_file__for_each_range(const struct inspected_file *input,
				    bool (*visit)(const struct reference_range *range,
						  void *context),
				    void *context)
{
	struct reference_range range = {};
	struct lookup lookup;

	lookup__init(&lookup);
	for (u32 i = 0; i < input->image->nr_segments; i++) {
		const struct segment *segment = &input->image->segments[i];
		u64 end = segment->address + segment->bytes.size;

		if (!segment__is_code(segment))
			continue;
		for (u64 at = MAX(range.end, segment->address); at < end; at = range.end) {
			range = find_range(input, &lookup, at, end);
			if (!visit(&range, context))
				return false;
		}
	}
	return true;
}
