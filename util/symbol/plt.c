// SPDX-License-Identifier: GPL-2.0-only
/*
 * Names PLT stubs. Linkers lay them out in many ways, but each stub jumps through a GOT slot, and
 * the slot's relocation names the function. So we decode the stubs and do not rely on their order.
 */
#include <elf.h>

#include "util/base/cursor.h"
#include "util/base/intern.h"
#include "util/symbol/table.h"

#define X86_STUB_SIZE 16
#define S390_STUB_SIZE 32
#define ARM64_BTI_C 0xd503245f
#define ARM64_BR_X17 0xd61f0220
#define ARM64_LONGEST_STUB 24

struct plt_stub {
	u64 start;
	u64 end;
	u64 slot;
};

struct got_slot {
	u64 address;

	const char *name;
};

struct plt_reader {
	const struct image *image;
	const struct symbol_table *functions;
	struct symbol_table indirect;
	bool has_indirect, out_of_memory;
	VEC(struct plt_stub) stubs;
	INTERN(struct got_slot) slots;
};

static bool is_plt(const struct section *section)
{
	return (section->flags & SHF_EXECINSTR) &&
	       (g_str_has_prefix(section->name, ".plt") || !strcmp(section->name, ".iplt"));
}

bool plt__holds(const struct image *image, u64 address)
{
	for (u32 i = 0; i < image->nr_sections; i++)
		if (address - image->sections[i].address < image->sections[i].size &&
		    is_plt(&image->sections[i]))
			return true;
	return false;
}

static void add_stub(struct plt_reader *plt, u64 start, u64 size, u64 slot)
{
	if (slot && (intern_by(&plt->slots, name, &(struct got_slot){ slot }) == NO_ID ||
		     !vec__push(&plt->stubs, (struct plt_stub){ start, start + size, slot })))
		plt->out_of_memory = true;
}

static bool skip(struct cursor *code, const char *bytes)
{
	return cursor__left(code) >= strlen(bytes) && !memcmp(code->at, bytes, strlen(bytes)) &&
	       cursor__take(code, strlen(bytes));
}

static struct cursor cursor_over(const struct section *section, bool swap)
{
	return section ? cursor__make(section->stored.data, section->stored.size, swap) :
			 cursor__make(NULL, 0, swap);
}

/* With IBT a stub has two parts. The part for lazy binding has only the relocation's number. */
static u64 x86_lazy_slot(const struct image *image, u32 number)
{
	struct cursor relocations = cursor_over(image__section(image, ".rela.plt"), image->swap);

	cursor__take_array(&relocations, number, sizeof(Elf64_Rela));
	return cursor__u64(&relocations);
}

static u64 x86_slot(const struct image *image, struct cursor code, u64 address)
{
	const struct section *got =
		image__section(image, ".got.plt") ?: image__section(image, ".got");
	const u8 *start = code.at;
	s32 operand;

	if (!skip(&code, "\xf3\x0f\x1e\xfa"))	 /* endbr64 */
		skip(&code, "\xf3\x0f\x1e\xfb"); /* endbr32 */
	if (skip(&code, "\x68"))		 /* push $number */
		return x86_lazy_slot(image, cursor__u32(&code));
	if (skip(&code, "\x41\xbb")) /* mov $number, %r11d */
		cursor__u32(&code);
	skip(&code, "\xf2");						/* bnd */
	if (image->machine == EM_386 && got && skip(&code, "\xff\xa3")) /* jmp *n(%ebx) */
		return (u32)(got->address + cursor__u32(&code));
	if (!skip(&code, "\xff\x25")) /* jmp *n(%rip) */
		return 0;
	operand = cursor__u32(&code);
	return image->machine == EM_386 ? (u32)operand : address + (code.at - start) + operand;
}

static void find_x86_stubs(struct plt_reader *plt, const struct section *section)
{
	struct cursor code = cursor_over(section, plt->image->swap), probe = code;
	/* Stubs that are bound at start-up are half the size, unless they begin with endbr. */
	bool small = (!strcmp(section->name, ".plt.got") || section->entry_size == 8 ||
		      (cursor__left(&code) >= 8 && !memcmp(code.at + 6, "\x66\x90", 2))) &&
		     !skip(&probe, "\xf3\x0f\x1e");
	u64 size = small ? X86_STUB_SIZE / 2 : X86_STUB_SIZE;

	for (u64 address = section->address; cursor__left(&code); address += size)
		add_stub(plt, address, size,
			 x86_slot(plt->image, cursor__split(&code, size), address));
}

/* A stub starts with "adrp x16, page" and "ldr x17, [x16, #offset]". */
static u64 arm64_slot(struct cursor *code, u64 address)
{
	u32 adrp = cursor__u32(code), ldr = cursor__u32(code);
	u32 pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	return (address & ~UINT64_C(0xfff)) + (s64)(s32)(pages << 11) * 2 + (ldr >> 10 & 0xfff) * 8;
}

static void find_arm64_stubs(struct plt_reader *plt, const struct section *section)
{
	struct cursor code = cursor_over(section, HOST_BIG_ENDIAN);
	u32 previous = 0;

	for (u64 address = section->address; cursor__left(&code); address += 4) {
		struct cursor stub = cursor__make(
			code.at, MIN(cursor__left(&code), ARM64_LONGEST_STUB), code.swap);
		u64 slot = arm64_slot(&stub, address), landing = previous == ARM64_BTI_C ? 4 : 0;

		while (slot && !stub.overrun && cursor__u32(&stub) != ARM64_BR_X17)
			;
		add_stub(plt, address - landing, stub.at - code.at + landing, slot);
		previous = cursor__u32(&code);
	}
}

static void find_s390_stubs(struct plt_reader *plt, const struct section *section)
{
	struct cursor code = cursor_over(section, plt->image->swap);

	for (u64 address = section->address; cursor__left(&code); address += S390_STUB_SIZE) {
		struct cursor stub = cursor__split(&code, S390_STUB_SIZE);

		if (skip(&stub, "\xc0\x10")) /* larl %r1, slot */
			add_stub(plt, address, S390_STUB_SIZE,
				 address + (s64)(s32)cursor__u32(&stub) * 2);
	}
}

static void find_stubs(struct plt_reader *plt, const struct section *section)
{
	if (plt->image->machine == EM_X86_64 || plt->image->machine == EM_386)
		find_x86_stubs(plt, section);
	else if (plt->image->machine == EM_AARCH64)
		find_arm64_stubs(plt, section);
	else if (plt->image->machine == EM_S390)
		find_s390_stubs(plt, section);
}

static void find_indirect_functions(struct plt_reader *plt)
{
	const struct image *image = plt->image;
	struct elf_symbols symbols = elf_symbols__open(
		image, image__section(image, ".symtab") ?: image__section(image, ".dynsym"));

	for (size_t i = 1; i < symbols.nr; i++) {
		struct elf_symbol symbol = elf_symbols__get(&symbols, i);

		if (symbol.name && ELF64_ST_TYPE(symbol.info) == STT_GNU_IFUNC)
			symbol_table__add(&plt->indirect, symbol.value, symbol.value + 1,
					  (struct raw_symbol){ symbol.name, .binding = STB_GLOBAL,
							       .sized = true });
	}
	symbol_table__seal(&plt->indirect);
	plt->has_indirect = true;
}

static const char *name_at(const struct symbol_table *table, u64 address)
{
	const struct indexed_range *range = symbol_table__find(table, address);

	return range && range->start == address ? table->symbols.at[range->item].name : NULL;
}

/* The relocation of an indirect function has no symbol, only the address of its resolver. */
static const char *resolved_by(struct plt_reader *plt, u64 resolver)
{
	if (!plt->has_indirect)
		find_indirect_functions(plt);
	return name_at(&plt->indirect, resolver) ?: name_at(plt->functions, resolver);
}

static u64 read_word(const struct image *image, struct cursor *cursor)
{
	return image->is_64_bit ? cursor__u64(cursor) : cursor__u32(cursor);
}

static void name_slots(struct plt_reader *plt, const struct section *section)
{
	const struct image *image = plt->image;
	struct cursor cursor = cursor_over(section, image->swap);
	struct elf_symbols symbols = elf_symbols__open(
		image, section->link < image->nr_sections ? &image->sections[section->link] : NULL);

	while (cursor__left(&cursor)) {
		struct got_slot slot = { read_word(image, &cursor) };
		u64 symbol = read_word(image, &cursor) >> (image->is_64_bit ? 32 : 8);
		u64 addend = section->type == SHT_RELA ? read_word(image, &cursor) : 0;
		u32 index = intern__find_by(&plt->slots, name, &slot);

		if (index != NO_ID)
			plt->slots.at[index].name =
				symbol ? elf_symbols__get(&symbols, symbol).name :
					 resolved_by(plt, addend);
	}
}

void symbol_table__add_plt(struct symbol_table *table, const struct image *image,
			   const struct symbol_table *functions)
{
	struct plt_reader plt = { .image = image, .functions = functions };

	for (u32 i = 0; i < image->nr_sections; i++)
		if (is_plt(&image->sections[i]))
			find_stubs(&plt, &image->sections[i]);
	for (u32 i = 0; i < image->nr_sections; i++)
		if (image->sections[i].type == SHT_RELA || image->sections[i].type == SHT_REL)
			name_slots(&plt, &image->sections[i]);
	vec__for_each(stub, &plt.stubs) {
		u32 slot = intern__find_by(&plt.slots, name, &(struct got_slot){ stub->slot });
		struct raw_symbol symbol = { .name = plt.slots.at[slot].name,
					     .binding = STB_GLOBAL,
					     .sized = true,
					     .is_stub = true };

		if (symbol.name)
			symbol_table__add(table, stub->start, stub->end, symbol);
	}
	table->out_of_memory |= plt.out_of_memory || plt.indirect.out_of_memory;
	symbol_table__release(&plt.indirect);
	vec__release(&plt.stubs);
	intern__release(&plt.slots);
}
