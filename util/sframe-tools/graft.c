// SPDX-License-Identifier: GPL-2.0-only
#include "util/sframe-tools/graft.h"

#include <libelf.h>

#include "util/base/cursor.h"
#include "util/sframe/format.h"

/* The largest page size of any of the CPUs. */
#define SEGMENT_ALIGN 0x10000
#define MAX_PADDING (256 << 20)
#define MAX_ADDRESS (UINT64_C(1) << 56)
#define NEW_HEADERS 3
#define NEW_NAMES "\0.sframe\0.shstrtab"

struct graft {
	const struct image *image;
	/* In host byte order, with room for the new ones. */
	Elf64_Ehdr header;
	Elf64_Phdr *segments;
	Elf64_Shdr *sections;
	/* The new segment. */
	u64 offset, address;
	u32 load_index;
};

static u64 align_up(u64 value, u64 alignment)
{
	return (value + alignment - 1) & -alignment;
}

/* Between the file's byte order and the host's, which is the same work in both directions. */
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
	if (file.overrun)
		return NULL;
	items = memcpy(g_malloc0_n(count + NEW_HEADERS, size), stored, count * size);
	convert(image, items, count * size, type);
	return items;
}

static bool read_all_headers(struct graft *graft, GError **err)
{
	const struct image *image = graft->image;
	g_autofree Elf64_Ehdr *header = read_headers(image, 0, 1, sizeof(*header), ELF_T_EHDR);

	if (!header)
		return fail(err, "the ELF header is cut short");
	graft->header = *header;
	if (header->e_phnum >= PN_XNUM - NEW_HEADERS ||
	    image->nr_sections >= SHN_LORESERVE - NEW_HEADERS)
		return fail(err, "too many segments or sections");
	graft->segments = read_headers(image, header->e_phoff, header->e_phnum, sizeof(Elf64_Phdr),
				       ELF_T_PHDR);
	graft->sections = read_headers(image, header->e_shoff, header->e_shnum, sizeof(Elf64_Shdr),
				       ELF_T_SHDR);
	if (!graft->segments || !graft->sections || header->e_shnum != image->nr_sections ||
	    header->e_shstrndx >= MAX(header->e_shnum, 1))
		return fail(err, "the ELF headers are damaged");
	return true;
}

/*
 * Loaders and Linux before 5.18 look for the program headers at the first segment's base plus
 * their file offset. So the file is padded, within reason, until offset and address agree.
 */
static bool place_segment(struct graft *graft, GError **err)
{
	u64 base = 0, end = 0, file_end = align_up(graft->image->file.size, SEGMENT_ALIGN);

	for (u32 i = 0; i < graft->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &graft->segments[i];

		if (segment->p_type != PT_LOAD)
			continue;
		if (segment->p_vaddr > MAX_ADDRESS || segment->p_memsz > MAX_ADDRESS)
			return fail(err, "a segment lies outside user space");
		if (!graft->load_index)
			base = segment->p_vaddr - MIN(segment->p_offset, segment->p_vaddr);
		end = MAX(end, segment->p_vaddr + segment->p_memsz);
		graft->load_index = i + 1;
	}
	graft->offset = MAX(align_up(end - base, SEGMENT_ALIGN), file_end);
	graft->address = base + graft->offset;
	if (graft->offset - file_end > MAX_PADDING)
		graft->offset = file_end;
	return graft->load_index || fail(err, "no loadable segment");
}

/* A new header, or the one of @type that is there. */
static Elf64_Phdr *segment_of_type(struct graft *graft, u32 type)
{
	for (u32 i = 0; i < graft->header.e_phnum; i++)
		if (graft->segments[i].p_type == type)
			return &graft->segments[i];
	graft->segments[graft->header.e_phnum].p_type = type;
	return &graft->segments[graft->header.e_phnum++];
}

struct graft *graft__plan(const struct image *image, GError **err)
{
	AUTO(graft) *graft = g_new0(struct graft, 1);
	Elf64_Phdr *load;

	elf_version(EV_CURRENT);
	graft->image = image;
	if (!read_all_headers(graft, err) || !place_segment(graft, err))
		return NULL;
	load = &graft->segments[graft->load_index];
	memmove(load + 1, load, (graft->header.e_phnum++ - graft->load_index) * sizeof(*load));
	load->p_type = PT_LOAD;
	segment_of_type(graft, SFRAME_SEGMENT_TYPE);
	return g_steal_pointer(&graft);
}

void graft__free(struct graft *graft)
{
	g_free(graft->segments);
	g_free(graft->sections);
	g_free(graft);
}

static u64 segments_size(const struct graft *graft)
{
	return graft->header.e_phnum * sizeof(Elf64_Phdr);
}

u64 graft__address(const struct graft *graft)
{
	return graft->address + segments_size(graft);
}

static void set_segment(const struct graft *graft, Elf64_Phdr *segment, u64 skip, u64 size,
			u64 align)
{
	*segment = (Elf64_Phdr){ .p_type = segment->p_type,
				 .p_flags = PF_R,
				 .p_offset = graft->offset + skip,
				 .p_vaddr = graft->address + skip,
				 .p_paddr = graft->address + skip,
				 .p_filesz = size,
				 .p_memsz = size,
				 .p_align = align };
}

static void update_segments(struct graft *graft, u64 table_size)
{
	u64 size = segments_size(graft);

	/* A larger alignment would change where the whole file is loaded. */
	set_segment(graft, &graft->segments[graft->load_index], 0, size + table_size,
		    MIN(graft->segments[graft->load_index - 1].p_align, SEGMENT_ALIGN));
	set_segment(graft, segment_of_type(graft, SFRAME_SEGMENT_TYPE), size, table_size,
		    SFRAME_ALIGN);
	for (u32 i = 0; i < graft->header.e_phnum; i++)
		if (graft->segments[i].p_type == PT_PHDR)
			set_segment(graft, &graft->segments[i], 0, size, sizeof(u64));
	graft->header.e_phoff = graft->offset;
}

static Elf64_Shdr *sframe_section(struct graft *graft)
{
	for (u32 i = 1; i < graft->image->nr_sections; i++)
		if (i != graft->header.e_shstrndx &&
		    !strcmp(graft->image->sections[i].name, ".sframe"))
			return &graft->sections[i];
	return &graft->sections[graft->header.e_shnum++];
}

/* The names follow the table: the old ones, @names, and then NEW_NAMES. */
static void update_sections(struct graft *graft, u64 table_size, struct bytes names)
{
	Elf64_Ehdr *header = &graft->header;
	u64 table_offset = graft->offset + segments_size(graft);

	header->e_shnum = MAX(header->e_shnum, 1);
	if (!header->e_shstrndx) {
		header->e_shstrndx = header->e_shnum++;
		graft->sections[header->e_shstrndx] =
			(Elf64_Shdr){ .sh_name = names.size + 1 + sizeof(".sframe"),
				      .sh_type = SHT_STRTAB };
	}
	*sframe_section(graft) = (Elf64_Shdr){ .sh_name = names.size + 1,
					       .sh_type = SFRAME_SECTION_TYPE,
					       .sh_flags = SHF_ALLOC,
					       .sh_addr = graft__address(graft),
					       .sh_offset = table_offset,
					       .sh_size = table_size,
					       .sh_addralign = SFRAME_ALIGN };
	graft->sections[header->e_shstrndx].sh_offset = table_offset + table_size;
	graft->sections[header->e_shstrndx].sh_size = names.size + sizeof(NEW_NAMES);
	header->e_shentsize = sizeof(Elf64_Shdr);
	header->e_shoff =
		align_up(table_offset + table_size + names.size + sizeof(NEW_NAMES), sizeof(u64));
}

static void write_headers(const struct graft *graft, void *items, size_t size, Elf_Type type,
			  FILE *out)
{
	convert(graft->image, items, size, type);
	fwrite(items, 1, size, out);
}

static void write_zeros(u64 count, FILE *out)
{
	static const u8 zeros[4096];

	for (; count; count -= MIN(count, sizeof(zeros)))
		fwrite(zeros, 1, MIN(count, sizeof(zeros)), out);
}

void graft__write(struct graft *graft, struct bytes table, FILE *out)
{
	const struct image *image = graft->image;
	struct bytes names = { (const u8 *)"" };
	Elf64_Ehdr header;

	if (graft->header.e_shstrndx && image->sections[graft->header.e_shstrndx].stored.size)
		names = image->sections[graft->header.e_shstrndx].stored;
	update_segments(graft, table.size);
	update_sections(graft, table.size, names);
	header = graft->header;
	write_headers(graft, &header, sizeof(header), ELF_T_EHDR, out);
	fwrite(image->file.data + sizeof(header), 1, image->file.size - sizeof(header), out);
	write_zeros(graft->offset - image->file.size, out);
	write_headers(graft, graft->segments, segments_size(graft), ELF_T_PHDR, out);
	fwrite(table.data, 1, table.size, out);
	fwrite(names.data, 1, names.size, out);
	fwrite(NEW_NAMES, 1, sizeof(NEW_NAMES), out);
	write_zeros(-(table.size + names.size + sizeof(NEW_NAMES)) % sizeof(u64), out);
	write_headers(graft, graft->sections, graft->header.e_shnum * sizeof(Elf64_Shdr),
		      ELF_T_SHDR, out);
}
