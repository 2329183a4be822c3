// SPDX-License-Identifier: GPL-2.0-only
/*
 * When libdw opens a real file, it decompresses every debug section, including the large location
 * lists that we never use. It also cannot read zstd, and it opens any path that .gnu_debugaltlink
 * holds. So we give it an ELF descriptor built in memory, which has only the sections that are
 * needed for lines and inlined calls.
 */
#include "util/symbol/dwarf-handle.h"

#include <fcntl.h>
#include <unistd.h>

static const char *const needed_sections[NR_DWARF_SECTIONS] = {
	".debug_info",	   ".debug_abbrev", ".debug_str",    ".debug_str_offsets", ".debug_line",
	".debug_line_str", ".debug_addr",   ".debug_ranges", ".debug_rnglists",
};

static Elf_Data *add_section(struct dwarf_handle *handle, const char *name, u32 type,
			     struct bytes bytes)
{
	Elf_Scn *section = elf_newscn(handle->elf);
	Elf_Data *data = section ? elf_newdata(section) : NULL;
	GElf_Shdr header = { .sh_name = handle->section_names->len,
			     .sh_type = type,
			     .sh_size = bytes.size };

	if (!data || !gelf_update_shdr(section, &header))
		return NULL;
	g_string_append_len(handle->section_names, name, strlen(name) + 1);
	data->d_buf = (void *)bytes.data;
	data->d_size = bytes.size;
	data->d_type = ELF_T_BYTE;
	return data;
}

struct dwarf_sections dwarf_sections__of(const struct image *image, const char *suffix)
{
	struct dwarf_sections sections;

	for (int i = 0; i < NR_DWARF_SECTIONS; i++) {
		g_autofree char *name = g_strconcat(needed_sections[i], suffix, NULL);
		struct bytes bytes = image__section_bytes(image, image__section(image, name));

		/* Drop a last string that has no NUL, because libdw would read past its end. */
		while ((i == DEBUG_STR || i == DEBUG_LINE_STR) && bytes.size &&
		       bytes.data[bytes.size - 1])
			bytes.size--;
		sections.at[i] = bytes;
	}
	return sections;
}

static bool add_sections(struct dwarf_handle *handle)
{
	for (int i = 0; i < NR_DWARF_SECTIONS; i++)
		if (handle->sections.at[i].size &&
		    !add_section(handle, needed_sections[i], SHT_PROGBITS, handle->sections.at[i]))
			return false;
	return true;
}

static bool describe(struct dwarf_handle *handle, const struct image *image)
{
	int class = image->is_64_bit ? ELFCLASS64 : ELFCLASS32;
	GElf_Ehdr header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, class,
					  image->big_endian ? ELFDATA2MSB : ELFDATA2LSB,
					  EV_CURRENT },
			     .e_type = image->type,
			     .e_machine = image->machine,
			     .e_version = EV_CURRENT };
	size_t count;

	if (!gelf_newehdr(handle->elf, class) || !add_sections(handle) ||
	    elf_getshdrnum(handle->elf, &count))
		return false;
	header.e_shnum = count + 1;
	header.e_shstrndx = count;
	/* The table of section names comes last. Its own name is the empty string at its end. */
	return count &&
	       add_section(handle, "", SHT_STRTAB,
			   (struct bytes){ (const u8 *)handle->section_names->str,
					   handle->section_names->len + 1 }) &&
	       gelf_update_ehdr(handle->elf, &header);
}

bool dwarf_handle__open_sections(struct dwarf_handle *handle, const struct image *image,
				 const struct dwarf_sections *sections)
{
	/* libelf wants a descriptor, but never reads or writes it. */
	int fd = open("/", O_PATH | O_CLOEXEC);

	if (fd < 0)
		return false;
	handle->sections = *sections;
	handle->swap = image->swap;
	/* Reserve room for every name, so that the buffer never moves. */
	handle->section_names = g_string_sized_new(32 * ARRAY_SIZE(needed_sections));
	g_string_append_c(handle->section_names, '\0');
	handle->elf = elf_begin(fd, ELF_C_WRITE, NULL);
	if (handle->elf && describe(handle, image))
		handle->dwarf = dwarf_begin_elf(handle->elf, DWARF_C_READ, NULL);
	elf_cntl(handle->elf, ELF_C_FDDONE);
	close(fd);
	return handle->dwarf;
}

bool dwarf_handle__open(struct dwarf_handle *handle, const struct image *image)
{
	struct dwarf_sections sections = dwarf_sections__of(image, "");

	return dwarf_handle__open_sections(handle, image, &sections);
}

void dwarf_handle__release(struct dwarf_handle *handle)
{
	dwarf_end(handle->dwarf);
	elf_end(handle->elf);
	if (handle->section_names)
		g_string_free(handle->section_names, true);
	*handle = (struct dwarf_handle){};
}
