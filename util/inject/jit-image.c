// SPDX-License-Identifier: GPL-2.0-only
#include "util/inject/jit-image.h"

#include <dwarf.h>
#include <elf.h>

#define DWARF_VERSION 4
#define put(out, ...) g_byte_array_append(out, (const u8 *)&(__VA_ARGS__), sizeof(__VA_ARGS__))
#define put_bytes(out, ...) put(out, (u8[]){ __VA_ARGS__ })

enum jit_section {
	JIT_TEXT = 1,
	JIT_NOTE,
	JIT_SYMBOLS,
	JIT_STRINGS,
	JIT_INFO,
	JIT_ABBREV,
	JIT_LINES,
	NR_JIT_SECTIONS
};

/* One table of strings serves the sections and the symbol. */
static const struct {
	const char *name;
	u32 type;
} jit_sections[NR_JIT_SECTIONS] = {
	{ "", SHT_NULL },
	{ ".text", SHT_PROGBITS },
	{ ".note.gnu.build-id", SHT_NOTE },
	{ ".symtab", SHT_SYMTAB },
	{ ".strtab", SHT_STRTAB },
	{ ".debug_info", SHT_PROGBITS },
	{ ".debug_abbrev", SHT_PROGBITS },
	{ ".debug_line", SHT_PROGBITS },
};

static u32 put_string(GByteArray *out, const char *text)
{
	u32 offset = out->len;

	g_byte_array_append(out, (const u8 *)text, strlen(text) + 1);
	return offset;
}

/* A number that is not negative reads the same as unsigned LEB128. */
static void put_leb128(GByteArray *out, s64 value)
{
	for (; value < -64 || value > 63; value >>= 7)
		put_bytes(out, (u8)value | 0x80);
	put_bytes(out, value & 0x7f);
}

static void put_opcode(GByteArray *out, u8 opcode, s64 operand)
{
	put_bytes(out, opcode);
	put_leb128(out, operand);
}

static void put_with_length(GByteArray *out, const GByteArray *content)
{
	put(out, content->len);
	g_byte_array_append(out, content->data, content->len);
}

/* Adds a row wherever the position changes, and the names of the rows' files to @files. */
static void put_rows(GByteArray *out, const struct jit_image *image, GPtrArray *files)
{
	u64 start = object__offset(image->place.object, image->place.jit_function->start), at = 0;
	struct source_frame last = { .file = "", .line = 1 };

	put_bytes(out, 0, 1 + sizeof(u64), DW_LNE_set_address);
	put(out, (u64){ JIT_IMAGE_CODE });
	for (u64 i = 0; i < image->code.size; i++) {
		struct source_frame row =
			*symbolizer__source(image->symbolizer, image->place.object, start + i,
					    image->time, SOURCE_LINES)
				 .at;
		guint file = files->len;

		if (!*row.file || (row.line == last.line && !strcmp(row.file, last.file)))
			continue;
		if (!g_ptr_array_find_with_equal_func(files, row.file, g_str_equal, &file))
			g_ptr_array_add(files, (char *)row.file);
		put_opcode(out, DW_LNS_set_file, file + 1);
		put_opcode(out, DW_LNS_advance_line, (s64)row.line - last.line);
		put_opcode(out, DW_LNS_advance_pc, (s64)(i - at));
		put_bytes(out, DW_LNS_copy);
		last = row;
		at = i;
	}
	put_opcode(out, DW_LNS_advance_pc, (s64)(image->code.size - at));
	put_bytes(out, 0, 1, DW_LNE_end_sequence);
}

static void put_lines(GByteArray *out, const struct jit_image *image, GPtrArray *files)
{
	g_autoptr(GByteArray) unit = g_byte_array_new();
	g_autoptr(GByteArray) header = g_byte_array_new();
	g_autoptr(GByteArray) rows = g_byte_array_new();

	put_rows(rows, image, files);
	/* The sizes of steps, is_stmt, the range of lines, and the operands of standard opcodes. */
	put_bytes(header, 1, 1, true, 0, 1, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1);
	/* There are no directories, and a file has no directory, time or size. */
	put_bytes(header, 0);
	for (guint i = 0; i < files->len; i++) {
		put_string(header, files->pdata[i]);
		put_bytes(header, 0, 0, 0);
	}
	put_bytes(header, 0);
	put(unit, (u16){ DWARF_VERSION });
	put_with_length(unit, header);
	g_byte_array_append(unit, rows->data, rows->len);
	put_with_length(out, unit);
}

static void put_dwarf(GByteArray **sections, const struct jit_image *image)
{
	g_autoptr(GByteArray) unit = g_byte_array_new();
	g_autoptr(GPtrArray) files = g_ptr_array_new();

	put_lines(sections[JIT_LINES], image, files);
	put_bytes(sections[JIT_ABBREV], 1, DW_TAG_compile_unit, DW_CHILDREN_no, DW_AT_name,
		  DW_FORM_string, DW_AT_stmt_list, DW_FORM_sec_offset, DW_AT_low_pc, DW_FORM_addr,
		  DW_AT_high_pc, DW_FORM_data8, 0, 0, 0);
	put(unit, (u16){ DWARF_VERSION });
	put(unit, (u32){ 0 });
	put_bytes(unit, sizeof(u64), 1);
	put_string(unit, files->len ? files->pdata[0] : "");
	put(unit, (u32){ 0 });
	put(unit, (u64[]){ JIT_IMAGE_CODE, image->code.size });
	put_with_length(sections[JIT_INFO], unit);
}

static void fill_sections(GByteArray **sections, const struct jit_image *image)
{
	Elf64_Sym symbols[2] = { {},
				 { .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
				   .st_shndx = JIT_TEXT,
				   .st_value = JIT_IMAGE_CODE,
				   .st_size = image->code.size } };

	g_byte_array_append(sections[JIT_TEXT], image->code.data, image->code.size);
	put(sections[JIT_NOTE], (Elf64_Nhdr){ sizeof("GNU"), BUILD_ID_SIZE, NT_GNU_BUILD_ID });
	put_string(sections[JIT_NOTE], "GNU");
	put(sections[JIT_NOTE], image->id.bytes);
	symbols[1].st_name = put_string(sections[JIT_STRINGS], image->place.jit_function->name);
	put(sections[JIT_SYMBOLS], symbols);
	put_dwarf(sections, image);
}

static void put_headers(GByteArray *file, const struct jit_image *image, const Elf64_Shdr *headers)
{
	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
			     HOST_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = image->machine,
		.e_version = EV_CURRENT,
		.e_phoff = sizeof(header),
		.e_shoff = file->len,
		.e_ehsize = sizeof(header),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = 1,
		.e_shentsize = sizeof(*headers),
		.e_shnum = NR_JIT_SECTIONS,
		.e_shstrndx = JIT_STRINGS,
	};
	u64 end = JIT_IMAGE_CODE + image->code.size;
	const Elf64_Phdr segment = { PT_LOAD, PF_R | PF_X, .p_filesz = end, .p_memsz = end,
				     .p_align = 1 };

	memcpy(file->data, &header, sizeof(header));
	memcpy(file->data + sizeof(header), &segment, sizeof(segment));
	g_byte_array_append(file, (const u8 *)headers, NR_JIT_SECTIONS * sizeof(*headers));
}

GByteArray *jit_image__build(const struct jit_image *image)
{
	GByteArray *file = g_byte_array_new(), *sections[NR_JIT_SECTIONS];
	Elf64_Shdr headers[NR_JIT_SECTIONS] = {
		[JIT_TEXT] = { .sh_flags = SHF_ALLOC | SHF_EXECINSTR, .sh_addr = JIT_IMAGE_CODE },
		[JIT_NOTE] = { .sh_addralign = 4 },
		[JIT_SYMBOLS] = { .sh_link = JIT_STRINGS,
				  .sh_info = 1,
				  .sh_entsize = sizeof(Elf64_Sym) },
	};

	for (int i = 0; i < NR_JIT_SECTIONS; i++)
		sections[i] = g_byte_array_new();
	for (int i = 0; i < NR_JIT_SECTIONS; i++)
		headers[i].sh_name = put_string(sections[JIT_STRINGS], jit_sections[i].name);
	fill_sections(sections, image);
	put(file, (u8[JIT_IMAGE_CODE]){});
	for (int i = 0; i < NR_JIT_SECTIONS; i++) {
		headers[i].sh_type = jit_sections[i].type;
		headers[i].sh_offset = i ? file->len : 0;
		headers[i].sh_size = sections[i]->len;
		g_byte_array_append(file, sections[i]->data, sections[i]->len);
		g_byte_array_append(file, (u8[8]){}, -file->len % 8);
		g_byte_array_unref(sections[i]);
	}
	put_headers(file, image, headers);
	return file;
}
