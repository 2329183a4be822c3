// SPDX-License-Identifier: GPL-2.0-only
/* Finds the pclntab in a file, and the runtime's description of the module, which points at it. */
#include <elf.h>
#include <stdlib.h>

#include "util/runtime/go/table.h"
#include "util/runtime/runtime.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define WORD 8
/* These count the words of the description. Releases have added some before the function data. */
#define MODULE_TEXT 22
#define FIRST_FUNCTION_DATA 38
#define LAST_FUNCTION_DATA 48
#define FUNCTIONS_TO_TRY 8

static u64 word_at(const struct image *image, struct bytes bytes, u64 offset)
{
	struct cursor cursor = cursor__make(bytes.data, bytes.size, image->swap);

	cursor__take(&cursor, offset);
	return cursor__u64(&cursor);
}

/* Searches the relocations for one whose word @known is @value, and returns its word @wanted. */
static u64 search_relocations(const struct image *image, size_t known, u64 value, size_t wanted)
{
	for (u32 i = 0; i < image->nr_sections; i++) {
		struct bytes entries = image->sections[i].stored;

		for (u64 at = 0; image->sections[i].type == SHT_RELA && at < entries.size;
		     at += sizeof(Elf64_Rela))
			if (word_at(image, entries, at + known) == value)
				return word_at(image, entries, at + wanted);
	}
	return 0;
}

/* Some linkers leave a pointer that will be relocated at 0. */
static u64 pointer_at(const struct image *image, u64 address)
{
	return word_at(image, image__bytes_at(image, address), 0) ?:
		       search_relocations(image, offsetof(Elf64_Rela, r_offset), address,
					  offsetof(Elf64_Rela, r_addend));
}

/* The description starts with pointers to the header and to the names. Returns 0 if not found. */
static u64 find_module(const struct image *image, u64 header, u64 names)
{
	u64 module;

	for (u32 i = 0; i < image->nr_segments; i++) {
		const struct segment *segment = &image->segments[i];

		if (segment->type != PT_LOAD || !(segment->flags & PF_W))
			continue;
		for (u64 at = -segment->address % WORD; at < segment->bytes.size; at += WORD)
			if (word_at(image, segment->bytes, at) == header &&
			    word_at(image, segment->bytes, at + WORD) == names)
				return segment->address + at;
	}
	module = search_relocations(image, offsetof(Elf64_Rela, r_addend), header,
				    offsetof(Elf64_Rela, r_offset));
	return module && pointer_at(image, module + WORD) == names ? module : 0;
}

static bool has_valid_inlined_calls(const struct go_table *table)
{
	struct go_inlined_call call;
	struct go_function function;
	u32 tried = 0;

	for (u32 i = 0; i < table->nr_functions && tried < FUNCTIONS_TO_TRY; i++) {
		if (!go_table__function(table, i, &function) || function.inline_tree == UINT32_MAX)
			continue;
		if (!go_table__inlined_call(table, &function, 0, &call))
			return false;
		tried++;
	}
	return true;
}

static void find_function_data(struct go_table *table, u64 module)
{
	for (u64 word = FIRST_FUNCTION_DATA; word <= LAST_FUNCTION_DATA; word++) {
		table->function_data = image__bytes_at(
			table->image, pointer_at(table->image, module + word * WORD));
		if (has_valid_inlined_calls(table))
			return;
	}
	table->function_data = (struct bytes){};
}

static bool read_header(struct go_table *table, u64 address)
{
	const struct image *image = table->image;
	struct bytes bytes = image__bytes_at(image, address);
	struct cursor header = cursor__make(bytes.data, bytes.size, image->swap);
	struct bytes *parts[] = { &table->names, &table->units, &table->files, &table->programs,
				  &table->functions };
	u32 magic = cursor__u32(&header);
	u64 count, names = 0, module;

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor__u16(&header))
		return false;
	table->has_start_lines = magic == MAGIC_1_20;
	table->quantum = cursor__u8(&header);
	if (cursor__u8(&header) != WORD)
		return false;
	count = cursor__u64(&header);
	cursor__take(&header, 2 * sizeof(u64));
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		u64 start = address + cursor__u64(&header);

		names = names ?: start;
		*parts[i] = image__bytes_at(image, start);
	}
	table->nr_functions = MIN(MIN(count, table->functions.size / WORD), INT32_MAX);
	module = table->nr_functions ? find_module(image, address, names) : 0;
	if (!module)
		return false;
	table->text = pointer_at(image, module + (u64)MODULE_TEXT * WORD);
	find_function_data(table, module);
	return true;
}

static bool is_built_by_go(const struct image *image)
{
	static const char note_name[] = "Go\0";

	for (u32 i = 0; i < image->nr_segments; i++) {
		struct bytes notes = image->segments[i].bytes;

		if (image->segments[i].type == PT_NOTE && notes.size &&
		    memmem(notes.data, notes.size, note_name, sizeof(note_name)))
			return true;
	}
	return image__section(image, ".go.buildinfo");
}

/* An external linker may merge the table into another section. */
static bool search_header(struct go_table *table)
{
	const struct image *image = table->image;
	u32 tries = 0;

	for (u32 i = 0; i < image->nr_segments; i++) {
		const struct segment *segment = &image->segments[i];

		for (u64 at = -segment->address % WORD;
		     segment->type == PT_LOAD && at < segment->bytes.size; at += WORD) {
			u64 word = word_at(image, segment->bytes, at);

			if ((word & ~UINT64_C(0x00ff000000000001)) ==
				    ((u64)WORD << 56 | MAGIC_1_18) &&
			    tries++ < FUNCTIONS_TO_TRY && read_header(table, segment->address + at))
				return true;
		}
	}
	return false;
}

struct code_table *go_table__open(const struct image *image)
{
	const struct section *section = image__section(image, ".gopclntab") ?:
						image__section(image, ".data.rel.ro.gopclntab");
	struct go_table table = { { runtime_go.code_table },
				  image,
				  arch__from_elf(image->machine) };
	struct go_table *copy;

	if (!(section && read_header(&table, section->address)) &&
	    !(is_built_by_go(image) && search_header(&table)))
		return NULL;
	copy = malloc(sizeof(*copy));
	if (copy)
		*copy = table;
	return (struct code_table *)copy;
}
