// SPDX-License-Identifier: GPL-2.0-only
#include "util/cfi/table.h"

#include <dwarf.h>

#include "util/base/vec.h"

/* Linkers always write the search table as pairs of offsets from its own start. */
#define SEARCH_ENCODING (DW_EH_PE_datarel | DW_EH_PE_sdata4)
#define MAX_AUGMENTATION 16

struct cfi_indexed_entry {
	u64 start;
	u64 offset;
};

struct cfi_table {
	struct cfi_sections sections;
	/* This is the linker's search table. Without one, @index is used. */
	const u8 *pairs;
	VEC(struct cfi_indexed_entry) index;
	u32 nr_entries;
};

/* The part that CIEs and FDEs share. */
struct cfi_record {
	struct cursor body;
	u64 next;
	bool is_cie;
	u64 cie_offset;
};

static u64 read_encoded(struct cursor *cursor, u8 encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_sdata4:
		return (s32)cursor__u32(cursor);
	case DW_EH_PE_udata4:
		return cursor__u32(cursor);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor__u64(cursor);
	case DW_EH_PE_udata2:
		return cursor__u16(cursor);
	case DW_EH_PE_sdata2:
		return (s16)cursor__u16(cursor);
	case DW_EH_PE_uleb128:
		return cursor__uleb128(cursor);
	case DW_EH_PE_sleb128:
		return cursor__sleb128(cursor);
	default:
		cursor->overrun = true;
		return 0;
	}
}

u64 cfi__read_pointer(struct cursor *cursor, u8 encoding, const u8 *base, u64 base_address)
{
	u64 place = base_address + ((uintptr_t)cursor->at - (uintptr_t)base);
	u64 value = read_encoded(cursor, encoding);

	if ((encoding & 0xf0) == DW_EH_PE_pcrel)
		return place + value;
	if (encoding & 0xf0)
		cursor->overrun = true;
	return value;
}

/* Returns false at a terminator, and for a record that does not fit in the section. */
static bool read_record(const struct cfi_sections *sections, u64 offset, struct cfi_record *record)
{
	struct cursor cursor =
		cursor__make(sections->frames.data, sections->frames.size, sections->swap);
	u64 length, id, id_offset;
	bool wide;

	cursor__take(&cursor, offset);
	length = cursor__u32(&cursor);
	wide = length == UINT32_MAX;
	if (wide)
		length = cursor__u64(&cursor);
	id_offset = cursor.at - sections->frames.data;
	record->body = cursor__split(&cursor, length);
	record->next = id_offset + length;
	wide &= sections->is_debug_frame;
	id = wide ? cursor__u64(&record->body) : cursor__u32(&record->body);
	record->is_cie = id == (!sections->is_debug_frame ? 0 : wide ? UINT64_MAX : UINT32_MAX);
	record->cie_offset = sections->is_debug_frame ? id : id_offset - id;
	return !record->body.overrun;
}

/* After an unknown letter, the rest of the data can be skipped but not understood. */
static bool read_augmentation(const char *letters, struct cursor data, struct cfi_entry *entry)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			entry->pointer_encoding = cursor__u8(&data);
		else if (*letters == 'P')
			read_encoded(&data, cursor__u8(&data));
		else if (*letters == 'L')
			cursor__u8(&data);
		else if (*letters == 'S')
			entry->signal = true;
		else if (*letters == 'B')
			entry->key_b = true;
		else if (*letters != 'G')
			return !strchr(letters, 'R');
	}
	return !data.overrun;
}

static bool read_letters(struct cursor *body, char letters[MAX_AUGMENTATION])
{
	for (int i = 0; i < MAX_AUGMENTATION; i++) {
		letters[i] = cursor__u8(body);
		if (!letters[i])
			return true;
	}
	return false;
}

static bool read_cie(u64 offset, struct cfi_entry *entry, bool *has_data)
{
	char letters[MAX_AUGMENTATION];
	struct cfi_record cie;
	struct cursor *body = &cie.body;
	u8 version;

	if (!read_record(entry->sections, offset, &cie) || !cie.is_cie)
		return false;
	version = cursor__u8(body);
	if ((version != 1 && version != 3 && version != 4) || !read_letters(body, letters))
		return false;
	if (version == 4 && (cursor__u8(body) != sizeof(u64) || cursor__u8(body)))
		return false;
	entry->code_align = cursor__uleb128(body);
	entry->data_align = cursor__sleb128(body);
	entry->ra_column = version == 1 ? cursor__u8(body) : cursor__uleb128(body);
	entry->pointer_encoding = DW_EH_PE_absptr;
	entry->signal = entry->key_b = false;
	*has_data = letters[0] == 'z';
	if (!read_augmentation(letters + *has_data,
			       cursor__split(body, *has_data ? cursor__uleb128(body) : 0), entry))
		return false;
	entry->initial_instructions = *body;
	return !body->overrun;
}

static bool read_fde(const struct cfi_sections *sections, const struct cfi_record *fde,
		     struct cfi_entry *entry)
{
	struct cursor body = fde->body;
	bool has_data;

	entry->sections = sections;
	if (fde->is_cie || !read_cie(fde->cie_offset, entry, &has_data))
		return false;
	entry->start = cfi__read_pointer(&body, entry->pointer_encoding, sections->frames.data,
					 sections->frames_address);
	entry->end = entry->start + read_encoded(&body, entry->pointer_encoding);
	if (has_data)
		cursor__take(&body, cursor__uleb128(&body));
	entry->instructions = body;
	return !body.overrun && entry->end >= entry->start;
}

static bool use_search_table(struct cfi_table *table)
{
	const struct cfi_sections *sections = &table->sections;
	struct cursor cursor = cursor__make(sections->search_table.data,
					    sections->search_table.size, sections->swap);
	const u8 *head = cursor__take(&cursor, 4);
	u64 count;

	if (!head || head[0] != 1 || head[3] != SEARCH_ENCODING)
		return false;
	read_encoded(&cursor, head[1]);
	count = read_encoded(&cursor, head[2]);
	if (cursor.overrun || !count || count > MIN(cursor__left(&cursor) / 8, UINT32_MAX))
		return false;
	table->pairs = cursor.at;
	table->nr_entries = count;
	return true;
}

static int compare_entries(const void *left, const void *right, void *context)
{
	const struct cfi_indexed_entry *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->offset, b->offset);
}

static bool build_index(struct cfi_table *table)
{
	struct cfi_entry entry;
	struct cfi_record record;

	for (u64 offset = 0; read_record(&table->sections, offset, &record); offset = record.next) {
		/* The linker gives discarded functions the address 0. */
		if (!read_fde(&table->sections, &record, &entry) || !entry.start ||
		    entry.start == entry.end)
			continue;
		if (!vec__push(&table->index, (struct cfi_indexed_entry){ entry.start, offset }))
			return false;
	}
	vec__sort(&table->index, compare_entries, NULL);
	table->nr_entries = table->index.nr;
	return true;
}

struct cfi_table *cfi_table__new(const struct cfi_sections *sections)
{
	struct cfi_table *table;

	if (!sections->frames.size)
		return NULL;
	table = g_new0(struct cfi_table, 1);
	table->sections = *sections;
	if (use_search_table(table) || build_index(table))
		return table;
	cfi_table__free(table);
	return NULL;
}

void cfi_table__free(struct cfi_table *table)
{
	if (table)
		vec__release(&table->index);
	g_free(table);
}

static inline u64 pair_address(const struct cfi_table *table, u32 index, int half)
{
	u32 value;

	memcpy(&value, table->pairs + (size_t)index * 8 + half * 4, sizeof(value));
	return table->sections.search_table_address +
	       (s32)(table->sections.swap ? __builtin_bswap32(value) : value);
}

static inline u64 start_of(const struct cfi_table *table, u32 index)
{
	return table->pairs ? pair_address(table, index, 0) : table->index.at[index].start;
}

static u64 offset_of(const struct cfi_table *table, u32 index)
{
	return table->pairs ? pair_address(table, index, 1) - table->sections.frames_address :
			      table->index.at[index].offset;
}

/*
 * Counts the entries that start at or below @address. The loop compiles without branches, so the
 * CPU does not guess ahead, and the entries that the step after next may read are prefetched.
 */
static u32 count_below(const struct cfi_table *table, u64 address)
{
	u32 first = 0;

	if (!table->nr_entries)
		return 0;
	for (u32 left = table->nr_entries; left > 1; left -= left / 2) {
		for (u32 i = 1; table->pairs && i < 8; i += 2)
			prefetch(table->pairs + (first + (u64)left * i / 8) * 8);
		first += start_of(table, first + left / 2) <= address ? left / 2 : 0;
	}
	return first + (start_of(table, first) <= address);
}

static enum cfi_result read_entry(const struct cfi_table *table, u32 index, u64 address,
				  struct cfi_entry *entry)
{
	struct cfi_record record;

	if (!read_record(&table->sections, offset_of(table, index), &record) ||
	    !read_fde(&table->sections, &record, entry) || entry->start != start_of(table, index))
		return CFI_DAMAGED;
	return address < entry->end ? CFI_FOUND : CFI_ABSENT;
}

enum cfi_result cfi_table__find(const struct cfi_table *table, u64 address, struct cfi_entry *entry)
{
	u32 below = table ? count_below(table, address) : 0;
	enum cfi_result result = below ? read_entry(table, below - 1, address, entry) : CFI_ABSENT;
	u64 next = table && below < table->nr_entries ? start_of(table, below) : UINT64_MAX;

	/* An empty entry may be sorted after a real function at the same address. */
	if (result == CFI_ABSENT && below > 1 && entry->start == entry->end)
		result = read_entry(table, below - 2, address, entry);
	if (next <= address && address != UINT64_MAX) {
		result = CFI_DAMAGED;
		next = address + 1;
	}
	entry->end = result == CFI_FOUND ? MIN(entry->end, next) : next;
	return result;
}
