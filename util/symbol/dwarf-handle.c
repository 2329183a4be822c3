// SPDX-License-Identifier: GPL-2.0-only
/*
 * When libdw opens a real file, it decompresses every debug section, including the large location
 * lists that we never use. It also cannot read zstd, and it opens any path that .gnu_debugaltlink
 * holds. So we give it an ELF descriptor built in memory, which has only the sections that are
 * needed for lines and inlined calls.
 */
#include "util/symbol/dwarf-handle.h"

#include <dwarf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/base/file.h"

static const char *const needed_sections[] = {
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

static bool add_sections(struct dwarf_handle *handle, const struct image *image)
{
	for (size_t i = 0; i < ARRAY_SIZE(needed_sections); i++) {
		const char *name = needed_sections[i];
		struct bytes bytes = image__section_bytes(image, image__section(image, name));

		/* Drop a last string that has no NUL, because libdw would read past its end. */
		while (g_str_has_suffix(name, "_str") && bytes.size && bytes.data[bytes.size - 1])
			bytes.size--;
		if (bytes.size && !add_section(handle, name, SHT_PROGBITS, bytes))
			return false;
	}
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

	if (!gelf_newehdr(handle->elf, class) || !add_sections(handle, image) ||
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

/* The descriptor is never read or written. libdw uses it only to find the file's directory. */
static int open_place(struct dwarf_handle *handle, const struct image *image)
{
	g_autofree char *path = realpath(image->path, NULL);

	handle->directory = g_path_get_dirname(path ?: "/");
	return open(path ?: "/", O_PATH | O_CLOEXEC);
}

bool dwarf_handle__open(struct dwarf_handle *handle, const struct image *image)
{
	int fd = open_place(handle, image);

	if (fd < 0)
		return false;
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

void dwarf_handle__release(struct dwarf_handle *handle)
{
	dwarf_end(handle->dwarf);
	elf_end(handle->elf);
	if (handle->section_names)
		g_string_free(handle->section_names, true);
	g_free(handle->directory);
}

const char *dwarf_handle__split_name(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &attribute) ?:
					dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute));
}

static bool is_special_file(const char *base, const char *directory, const char *name)
{
	g_autofree char *path = g_path_is_absolute(name) ?
					g_strdup(name) :
					g_build_filename(g_path_is_absolute(directory) ? "" : base,
							 directory, name, NULL);
	struct stat status;

	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

bool dwarf_handle__split_unit(const struct dwarf_handle *handle, Dwarf_Die *skeleton,
			      Dwarf_Die *split)
{
	const char *name = dwarf_handle__split_name(skeleton);

	if (!name || is_special_file(handle->directory, "", name) ||
	    is_special_file(handle->directory, die__string(skeleton, DW_AT_comp_dir) ?: "", name))
		return false;
	return !dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, split, NULL, NULL, NULL) &&
	       split->addr;
}
