// SPDX-License-Identifier: GPL-2.0-only
#include "util/sframe-tools/add-section.h"

#include <libelf.h>

#include "util/base/cursor.h"
#include "util/sframe/format.h"

/* The largest page size of any of the CPUs. */
#define SEGMENT_ALIGN 0x10000
#define MAX_PADDING (256 << 20)
#define MAX_ADDRESS (UINT64_C(1) << 56)
#define NEW_HEADERS 3
#define NEW_NAMES "\0.sframe\0.shstrtab"

struct file_layout {
	const struct image *image;
	/* The headers are in host byte order, and the arrays have room for the new ones. */
	Elf64_Ehdr header;
	Elf64_Phdr *segments;
	Elf64_Shdr *sections;
	/* The position of the new segment. */
	u64 offset, address;
	u32 load_index;
};

static u64 align_up(u64 value, u64 alignment)
{
	return (value + alignment - 1) & -alignment;
}

/* Converts between the file's byte order and the host's, in either direction. */
static void convert(const struct image *image, void *items, size_t size, Elf_Type type)
{
	Elf_Data data = { .d_buf = items, .d_type = type, .d_size = size, .d_version = EV_CURRENT };

	elf64_xlatetom(&data, &data, image->big_endian ? ELFDATA2MSB : ELFDATA2LSB);
}

static void *read_headers(const struct image *image, u64 offset, u16 count, size_t size,
			  Elf_Type type)
{
	struct cursor file = cursor__make(image->file.data, image->file.size, false);
	const void *stored;
	void *items;

	cursor__take(&file, count ? offset : 0);
	stored = cursor__take(&file, count * size);
	items = file.overrun ? NULL : g_try_malloc0_n(count + NEW_HEADERS, size);
	if (!items)
		return NULL;
	memcpy(items, stored, count * size);
	convert(image, items, count * size, type);
	return items;
}

static bool read_all_headers(struct file_layout *layout, GError **err)
{
	const struct image *image = layout->image;
	g_autofree Elf64_Ehdr *header = read_headers(image, 0, 1, sizeof(*header), ELF_T_EHDR);

	if (!header)
		return fail(err, "the ELF header is cut short");
	layout->header = *header;
	if (header->e_phnum >= PN_XNUM - NEW_HEADERS ||
	    image->nr_sections >= SHN_LORESERVE - NEW_HEADERS)
		return fail(err, "too many segments or sections");
	layout->segments = read_headers(image, header->e_phoff, header->e_phnum, sizeof(Elf64_Phdr),
					ELF_T_PHDR);
	layout->sections = read_headers(image, header->e_shoff, header->e_shnum, sizeof(Elf64_Shdr),
					ELF_T_SHDR);
	if (!layout->segments || !layout->sections ||
	    header->e_shnum != (image->has_inferred_sections ? 0 : image->nr_sections) ||
	    header->e_shstrndx >= MAX(header->e_shnum, 1))
		return fail(err, "the ELF headers are damaged");
	return true;
}

/*
 * Loaders and Linux before 5.18 look for the program headers at the first segment's base plus their
 * file offset. So pad the file, by at most MAX_PADDING, until offset and address agree.
 */
static bool place_segment(struct file_layout *layout, GError **err)
{
	u64 base = 0, end = 0, file_end = align_up(layout->image->file.size, SEGMENT_ALIGN);

	for (u32 i = 0; i < layout->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &layout->segments[i];

		if (segment->p_type != PT_LOAD)
			continue;
		if (segment->p_vaddr > MAX_ADDRESS || segment->p_memsz > MAX_ADDRESS)
			return fail(err, "a segment lies outside user space");
		if (!layout->load_index)
			base = segment->p_vaddr - MIN(segment->p_offset, segment->p_vaddr);
		end = MAX(end, segment->p_vaddr + segment->p_memsz);
		layout->load_index = i + 1;
	}
	layout->offset = MAX(align_up(end - base, SEGMENT_ALIGN), file_end);
	layout->address = base + layout->offset;
	if (layout->offset - file_end > MAX_PADDING)
		layout->offset = file_end;
	return layout->load_index || fail(err, "it has no loadable segment");
}

/* Returns the program header of @type, and adds one if there is none. */
static Elf64_Phdr *segment_of_type(struct file_layout *layout, u32 type)
{
	for (u32 i = 0; i < layout->header.e_phnum; i++)
		if (layout->segments[i].p_type == type)
			return &layout->segments[i];
	layout->segments[layout->header.e_phnum].p_type = type;
	return &layout->segments[layout->header.e_phnum++];
}

struct file_layout *file_layout__plan(const struct image *image, GError **err)
{
	AUTO(file_layout) *layout = g_new0(struct file_layout, 1);
	Elf64_Phdr *load;

	layout->image = image;
	if (!read_all_headers(layout, err) || !place_segment(layout, err))
		return NULL;
	load = &layout->segments[layout->load_index];
	memmove(load + 1, load, (layout->header.e_phnum++ - layout->load_index) * sizeof(*load));
	load->p_type = PT_LOAD;
	segment_of_type(layout, SFRAME_SEGMENT_TYPE);
	return g_steal_pointer(&layout);
}

void file_layout__free(struct file_layout *layout)
{
	g_free(layout->segments);
	g_free(layout->sections);
	g_free(layout);
}

static u64 segments_size(const struct file_layout *layout)
{
	return layout->header.e_phnum * sizeof(Elf64_Phdr);
}

u64 file_layout__table_address(const struct file_layout *layout)
{
	return layout->address + segments_size(layout);
}

static void set_segment(const struct file_layout *layout, Elf64_Phdr *segment, u64 skip, u64 size,
			u64 align)
{
	*segment = (Elf64_Phdr){ .p_type = segment->p_type,
				 .p_flags = PF_R,
				 .p_offset = layout->offset + skip,
				 .p_vaddr = layout->address + skip,
				 .p_paddr = layout->address + skip,
				 .p_filesz = size,
				 .p_memsz = size,
				 .p_align = align };
}

static void update_segments(struct file_layout *layout, u64 table_size)
{
	u64 size = segments_size(layout);

	/* A larger alignment would change where the whole file is loaded. */
	set_segment(layout, &layout->segments[layout->load_index], 0, size + table_size,
		    MIN(layout->segments[layout->load_index - 1].p_align, SEGMENT_ALIGN));
	set_segment(layout, segment_of_type(layout, SFRAME_SEGMENT_TYPE), size, table_size,
		    SFRAME_ALIGN);
	for (u32 i = 0; i < layout->header.e_phnum; i++)
		if (layout->segments[i].p_type == PT_PHDR)
			set_segment(layout, &layout->segments[i], 0, size, sizeof(u64));
	layout->header.e_phoff = layout->offset;
}

static Elf64_Shdr *sframe_section(struct file_layout *layout)
{
	for (u32 i = 1; i < layout->header.e_shnum; i++)
		if (i != layout->header.e_shstrndx &&
		    !strcmp(layout->image->sections[i].name, ".sframe"))
			return &layout->sections[i];
	return &layout->sections[layout->header.e_shnum++];
}

/* The section names are written after the table: first the old @names, and then NEW_NAMES. */
static void update_sections(struct file_layout *layout, u64 table_size, struct bytes names)
{
	Elf64_Ehdr *header = &layout->header;
	u64 table_offset = layout->offset + segments_size(layout);

	header->e_shnum = MAX(header->e_shnum, 1);
	if (!header->e_shstrndx) {
		header->e_shstrndx = header->e_shnum++;
		layout->sections[header->e_shstrndx] =
			(Elf64_Shdr){ .sh_name = names.size + 1 + sizeof(".sframe"),
				      .sh_type = SHT_STRTAB };
	}
	*sframe_section(layout) = (Elf64_Shdr){ .sh_name = names.size + 1,
						.sh_type = SFRAME_SECTION_TYPE,
						.sh_flags = SHF_ALLOC,
						.sh_addr = file_layout__table_address(layout),
						.sh_offset = table_offset,
						.sh_size = table_size,
						.sh_addralign = SFRAME_ALIGN };
	layout->sections[header->e_shstrndx].sh_offset = table_offset + table_size;
	layout->sections[header->e_shstrndx].sh_size = names.size + sizeof(NEW_NAMES);
	header->e_shentsize = sizeof(Elf64_Shdr);
	header->e_shoff =
		align_up(table_offset + table_size + names.size + sizeof(NEW_NAMES), sizeof(u64));
}

static void write_headers(const struct file_layout *layout, void *items, size_t size, Elf_Type type,
			  FILE *out)
{
	convert(layout->image, items, size, type);
	fwrite(items, 1, size, out);
}

static void write_zeros(u64 count, FILE *out)
{
	static const u8 zeros[4096];

	for (; count; count -= MIN(count, sizeof(zeros)))
		fwrite(zeros, 1, MIN(count, sizeof(zeros)), out);
}

void file_layout__write(struct file_layout *layout, struct bytes table, FILE *out)
{
	const struct image *image = layout->image;
	struct bytes names = { (const u8 *)"" };
	Elf64_Ehdr header;

	if (layout->header.e_shstrndx && image->sections[layout->header.e_shstrndx].stored.size)
		names = image->sections[layout->header.e_shstrndx].stored;
	update_segments(layout, table.size);
	update_sections(layout, table.size, names);
	header = layout->header;
	write_headers(layout, &header, sizeof(header), ELF_T_EHDR, out);
	fwrite(image->file.data + sizeof(header), 1, image->file.size - sizeof(header), out);
	write_zeros(layout->offset - image->file.size, out);
	write_headers(layout, layout->segments, segments_size(layout), ELF_T_PHDR, out);
	fwrite(table.data, 1, table.size, out);
	fwrite(names.data, 1, names.size, out);
	fwrite(NEW_NAMES, 1, sizeof(NEW_NAMES), out);
	write_zeros(-(table.size + names.size + sizeof(NEW_NAMES)) % sizeof(u64), out);
	write_headers(layout, layout->sections, layout->header.e_shnum * sizeof(Elf64_Shdr),
		      ELF_T_SHDR, out);
}
