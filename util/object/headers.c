// SPDX-License-Identifier: GPL-2.0-only
#include "util/object/headers.h"

#include <elf.h>
#include <stdlib.h>

#include "util/base/cursor.h"

/* Besides one for each segment, these are the null section, .dynstr, .dynsym and .rela.dyn. */
#define EXTRA_SECTIONS 4

static struct cursor cursor_at(const struct image *image, u64 address)
{
	struct bytes bytes = address ? image__bytes_at(image, address) : (struct bytes){};

	return cursor__make(bytes.data, bytes.size, image->swap);
}

static u64 dynamic_value(const struct image *image, u64 wanted)
{
	const struct segment *dynamic = image__segment(image, PT_DYNAMIC);
	struct bytes bytes = dynamic ? dynamic->bytes : (struct bytes){};
	struct cursor entries = cursor__make(bytes.data, bytes.size, image->swap);

	for (u64 tag; (tag = cursor__u64(&entries)) != DT_NULL;) {
		u64 value = cursor__u64(&entries);

		if (tag == wanted)
			return value;
	}
	return 0;
}

/* The last symbol ends the chain that starts last, and its entry there is odd. */
static u64 count_by_gnu_hash(struct cursor table)
{
	u32 nr_buckets = cursor__u32(&table), first = cursor__u32(&table);
	u32 nr_filters = cursor__u32(&table), last = 0;

	cursor__take(&table, sizeof(u32) + (u64)nr_filters * sizeof(u64));
	for (; nr_buckets && !table.overrun; nr_buckets--) {
		u32 start = cursor__u32(&table);

		last = MAX(last, start);
	}
	if (last < first)
		return first;
	cursor__take_array(&table, last - first, sizeof(u32));
	while (!table.overrun && !(cursor__u32(&table) & 1))
		last++;
	return (u64)last + 1;
}

static u64 count_symbols(const struct image *image)
{
	struct cursor table = cursor_at(image, dynamic_value(image, DT_HASH));

	cursor__u32(&table);
	return cursor__u32(&table) ?:
		       count_by_gnu_hash(cursor_at(image, dynamic_value(image, DT_GNU_HASH)));
}

static struct section *add_section(struct image *image, const char *name, u32 type, u64 address,
				   u64 size)
{
	struct section *section = &image->sections[image->nr_sections++];

	*section = (struct section){ name, type, SHF_ALLOC, address };
	if (address)
		section->stored = image__bytes_at(image, address);
	section->size = section->stored.size = MIN(size, section->stored.size);
	return section;
}

bool image__infer_sections(struct image *image)
{
	if (image->nr_sections || !image->nr_segments || !image->is_64_bit)
		return true;
	free(image->sections);
	free(image->inflated);
	image->sections = calloc(image->nr_segments + EXTRA_SECTIONS, sizeof(*image->sections));
	image->inflated = calloc(image->nr_segments + EXTRA_SECTIONS, sizeof(*image->inflated));
	if (!image->sections || !image->inflated)
		return false;
	image->has_inferred_sections = true;
	add_section(image, "", SHT_NULL, 0, 0);
	add_section(image, ".dynstr", SHT_STRTAB, dynamic_value(image, DT_STRTAB),
		    dynamic_value(image, DT_STRSZ));
	add_section(image, ".dynsym", SHT_DYNSYM, dynamic_value(image, DT_SYMTAB),
		    count_symbols(image) * sizeof(Elf64_Sym))
		->link = 1;
	add_section(image, ".rela.dyn", SHT_RELA, dynamic_value(image, DT_RELA),
		    dynamic_value(image, DT_RELASZ));
	for (u32 i = 0; i < image->nr_segments; i++) {
		const struct segment *segment = &image->segments[i];

		if (segment->type == PT_LOAD && (segment->flags & PF_X))
			image->sections[image->nr_sections++] =
				(struct section){ "",
						  SHT_PROGBITS,
						  SHF_ALLOC | SHF_EXECINSTR,
						  segment->address,
						  segment->bytes.size,
						  .stored = segment->bytes };
	}
	return true;
}

/* The files that perf inject makes of generated code are mapped, but have no segments. */
bool image__infer_segments(struct image *image)
{
	const struct section *text = image__section(image, ".text");

	if (image->nr_segments || image->type != ET_DYN || !text)
		return true;
	free(image->segments);
	image->segments = malloc(sizeof(*image->segments));
	if (!image->segments)
		return false;
	image->segments[image->nr_segments++] =
		(struct segment){ PT_LOAD,	 PF_R | PF_X, text->stored.data - image->file.data,
				  text->address, text->size,  text->stored };
	return true;
}
