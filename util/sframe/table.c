// SPDX-License-Identifier: GPL-2.0-only
#include "util/sframe/table.h"

/* Version 1 does not record the size of a stub, and was only used for the stubs of AMD64. */
#define V1_STUB_SIZE 16

static bool check_kind(const struct sframe_table *table, u8 abi, GError **err)
{
	static const u8 known_flags[] = {
		[1] = SFRAME_SORTED | SFRAME_FRAME_POINTER,
		[2] = SFRAME_SORTED | SFRAME_FRAME_POINTER | SFRAME_PCREL,
		[3] = SFRAME_SORTED | SFRAME_PCREL,
	};

	if (!table->version || table->version >= ARRAY_SIZE(known_flags))
		return fail(err, "SFrame version %u is not known", table->version);
	if (table->flags & ~known_flags[table->version])
		return fail(err, "SFrame flags %#x are not known", table->flags);
	if (!table->abi)
		return fail(err, "SFrame ABI %u is not known", abi);
	if (table->abi->big_endian != (table->swap != HOST_BIG_ENDIAN))
		return fail(err, "the SFrame table's byte order is not that of its ABI");
	return true;
}

static bool read_layout(struct sframe_table *table, struct cursor *header, GError **err)
{
	u64 extra = cursor__u8(header), entries_offset, rows_offset;
	const u8 *body;

	table->nr_functions = cursor__u32(header);
	table->nr_rows = cursor__u32(header);
	table->rows.size = cursor__u32(header);
	entries_offset = extra + cursor__u32(header);
	rows_offset = extra + cursor__u32(header);
	body = cursor__take(header, rows_offset + table->rows.size);
	if (header->overrun)
		return fail(err, "the SFrame table is cut short");
	if (entries_offset + (u64)table->nr_functions * sframe__entry_size(table->version) >
	    rows_offset)
		return fail(err, "the SFrame table's functions run into its rows");
	table->entries = body + entries_offset;
	table->entries_address = table->address + SFRAME_HEADER_SIZE + entries_offset;
	table->rows.data = body + rows_offset;
	table->size = SFRAME_HEADER_SIZE + rows_offset + table->rows.size;
	return true;
}

bool sframe_table__open(struct sframe_table *table, struct bytes bytes, u64 address, GError **err)
{
	struct cursor header = cursor__make(bytes.data, bytes.size, false);
	u16 magic = cursor__u16(&header);
	u8 abi;

	if (magic != SFRAME_MAGIC && magic != __builtin_bswap16(SFRAME_MAGIC))
		return fail(err, "the SFrame magic number is missing");
	if (bytes.size < SFRAME_HEADER_SIZE)
		return fail(err, "the SFrame table is cut short");
	header.swap = magic != SFRAME_MAGIC;
	*table = (struct sframe_table){ .address = address, .swap = header.swap };
	table->version = cursor__u8(&header);
	table->flags = cursor__u8(&header);
	abi = cursor__u8(&header);
	table->abi = sframe_abi__from_id(abi);
	table->fixed_fp = cursor__u8(&header);
	table->fixed_ra = cursor__u8(&header);
	/* A linker that does not sort the table leaves its relocations pc-relative. */
	table->pc_relative = (table->flags & SFRAME_PCREL) || !(table->flags & SFRAME_SORTED);
	return check_kind(table, abi, err) && read_layout(table, &header, err);
}

/* In version 3 the attributes come before the rows. In earlier versions they end the entry. */
static bool read_attributes(struct sframe_function *function, struct cursor *attributes)
{
	u8 version = function->table->version, info, type;

	function->nr_rows = version == 3 ? cursor__u16(attributes) : cursor__u32(attributes);
	info = cursor__u8(attributes);
	type = version == 3 ? cursor__u8(attributes) & SFRAME_TYPE_MASK : 0;
	function->stub_size = version == 1 ? V1_STUB_SIZE : cursor__u8(attributes);
	if (!(info & SFRAME_REPEATS))
		function->stub_size = 0;
	else if (!function->stub_size)
		return false;
	if ((info & SFRAME_START_WIDTH_MASK) > 2 || type > SFRAME_TYPE_FLEXIBLE)
		return false;
	function->start_width = 1 << (info & SFRAME_START_WIDTH_MASK);
	function->flexible = type == SFRAME_TYPE_FLEXIBLE;
	function->signal = version == 3 && (info & SFRAME_SIGNAL);
	function->key_b = info & SFRAME_KEY_B;
	return true;
}

bool sframe_table__function(const struct sframe_table *table, u32 index,
			    struct sframe_function *function)
{
	u32 size = sframe__entry_size(table->version);
	struct cursor entry = cursor__make(table->entries + (u64)index * size, size, table->swap);
	struct cursor *rows = &function->rows;

	cursor__take(&entry, table->version == 3 ? sizeof(u64) : sizeof(u32));
	function->table = table;
	function->start = sframe_table__function_start(table, index);
	function->size = cursor__u32(&entry);
	*rows = cursor__make(table->rows.data, table->rows.size, table->swap);
	cursor__take(rows, cursor__u32(&entry));
	return read_attributes(function, table->version == 3 ? rows : &entry) && !rows->overrun &&
	       function->start + function->size >= function->start &&
	       function->nr_rows <= MAX(function->size, 1) &&
	       function->nr_rows <= cursor__left(rows) / (function->start_width + 1);
}

static s32 read_signed(struct cursor *words, u8 width)
{
	unsigned int unused = 32 - 8 * width;

	return (s32)(sframe__read_unsigned(words, width) << unused) >> unused;
}

static struct sframe_rule read_slot(const struct sframe_table *table, struct cursor *words,
				    u8 width, bool is_ra)
{
	s32 word = read_signed(words, width);

	if (table->abi->id == SFRAME_S390X && is_ra && !word)
		return (struct sframe_rule){ .base = SFRAME_PADDING };
	if (table->abi->id == SFRAME_S390X && table->version == 2 && (word & 1))
		return (struct sframe_rule){ .base = SFRAME_FROM_REG, .reg = (u32)word >> 1 };
	return (struct sframe_rule){ .base = SFRAME_FROM_CFA, .loads = true, .offset = word };
}

static void read_plain_rules(const struct sframe_table *table, struct cursor *words, u8 info,
			     struct sframe_row *row)
{
	row->cfa.base = SFRAME_FROM_REG;
	row->cfa.reg = info & SFRAME_CFA_FROM_SP ? table->abi->sp : table->abi->fp;
	row->cfa.offset = read_signed(words, row->word_size);
	if (!table->fixed_ra && cursor__left(words))
		row->ra = read_slot(table, words, row->word_size, true);
	if (!table->fixed_fp && cursor__left(words))
		row->fp = read_slot(table, words, row->word_size, false);
}

static struct sframe_rule read_flexible_rule(struct cursor *words, u8 width)
{
	u32 control;

	if (!cursor__left(words))
		return (struct sframe_rule){};
	control = sframe__read_unsigned(words, width);
	if (!control)
		return (struct sframe_rule){ .base = SFRAME_PADDING };
	words->overrun |= !!(control & SFRAME_RESERVED_CONTROL);
	return (struct sframe_rule){
		.base = control & SFRAME_BASE_IS_REG ? SFRAME_FROM_REG : SFRAME_FROM_CFA,
		.loads = control & SFRAME_LOADS,
		.reg = control >> SFRAME_REG_SHIFT,
		.offset = read_signed(words, width),
	};
}

static bool read_rules(const struct sframe_function *function, struct cursor *words, u8 info,
		       struct sframe_row *row)
{
	if (function->flexible) {
		row->cfa = read_flexible_rule(words, row->word_size);
		row->ra = read_flexible_rule(words, row->word_size);
		row->fp = read_flexible_rule(words, row->word_size);
	} else {
		read_plain_rules(function->table, words, info, row);
	}
	if (function->table->abi->id == SFRAME_S390X &&
	    __builtin_add_overflow((s64)row->cfa.offset * SFRAME_S390_SCALE, SFRAME_S390_BIAS,
				   &row->cfa.offset))
		return false;
	return row->cfa.base == SFRAME_FROM_REG && !words->overrun && !cursor__left(words);
}

bool sframe_function__read_row(const struct sframe_function *function, struct cursor *rows,
			       struct sframe_row *row)
{
	u32 start = sframe__read_unsigned(rows, function->start_width);
	u8 info = cursor__u8(rows);
	struct cursor words = cursor__split(rows, sframe__words_size(info));

	*row = (struct sframe_row){ .start = start,
				    .ra_signed = info & SFRAME_RA_SIGNED,
				    .word_size = 1 << (info >> SFRAME_WIDTH_SHIFT & 3),
				    .nr_words = info >> SFRAME_COUNT_SHIFT & 0xf };
	if (rows->overrun || row->word_size > sizeof(u32))
		return false;
	return !row->nr_words || read_rules(function, &words, info, row);
}
