// SPDX-License-Identifier: GPL-2.0-only
#include "util/sframe/writer.h"

#include <string.h>

#define MAX_WORDS 6
#define MAX_ROW_SIZE (5 + 4 * MAX_WORDS)
#define MAX_FUNCTION_OVERHEAD 24

struct sframe_pending_function {
	u64 start;
	u32 size, first_row, nr_rows;
	bool flexible, signal, key_b;
};

struct row_words {
	s64 values[MAX_WORDS];
	u8 count;
	/* The base-2 logarithm of the bytes that the widest value needs. */
	u8 width;
};

/* A position in the output. The room after it must already be reserved. */
struct sframe_output {
	u8 *at;
	bool big_endian;
};

static void put(struct sframe_output *output, u64 value, unsigned int size)
{
	for (unsigned int i = 0; i < size; i++)
		*output->at++ = value >> 8 * (output->big_endian ? size - 1 - i : i);
}

static u8 unsigned_width(u32 value)
{
	return value <= UINT8_MAX ? 0 : value <= UINT16_MAX ? 1 : 2;
}

static void add_offset(struct row_words *words, s64 value)
{
	words->values[words->count++] = value;
	words->width = MAX(words->width, value == (s8)value ? 0 : value == (s16)value ? 1 : 2);
}

static s64 cfa_word(const struct sframe_writer *writer, const struct sframe_row *row)
{
	if (writer->abi->id != SFRAME_S390X)
		return row->cfa.offset;
	return ((s64)row->cfa.offset - SFRAME_S390_BIAS) / SFRAME_S390_SCALE;
}

static bool is_plain_slot(const struct sframe_writer *writer, const struct sframe_rule *rule)
{
	bool s390 = writer->abi->id == SFRAME_S390X;

	if (rule->base == SFRAME_FROM_REG)
		return s390 && writer->version == 2 && !rule->loads && !rule->offset;
	return !sframe_rule__is_set(rule) || !s390 || (rule->offset && rule->offset % 2 == 0);
}

static bool is_plain(const struct sframe_writer *writer, const struct sframe_row *row)
{
	const struct sframe_abi *abi = writer->abi;
	bool has_ra = sframe_rule__is_set(&row->ra);

	if (!sframe_rule__is_set(&row->cfa))
		return true;
	if (row->cfa.loads || (row->cfa.reg != abi->sp && row->cfa.reg != abi->fp))
		return false;
	if (abi->fixed_ra ? has_ra :
			    !has_ra && sframe_rule__is_set(&row->fp) && abi->id != SFRAME_S390X)
		return false;
	return is_plain_slot(writer, &row->ra) && is_plain_slot(writer, &row->fp);
}

/* A rule of CFA plus offset cannot be encoded, because its control word means padding. */
static bool has_no_control_word(const struct sframe_rule *rule)
{
	return (rule->base == SFRAME_FROM_CFA && !rule->loads) ||
	       rule->reg > UINT32_MAX >> SFRAME_REG_SHIFT;
}

bool sframe_writer__can_express(const struct sframe_writer *writer,
				const struct sframe_range *range)
{
	const struct sframe_row *row = &range->row;

	if (has_no_control_word(&row->ra) || has_no_control_word(&row->fp) ||
	    range->end - range->start > UINT32_MAX ||
	    (writer->abi->id == SFRAME_S390X && row->cfa.offset % SFRAME_S390_SCALE))
		return false;
	return writer->version == 3 || (!range->signal && is_plain(writer, row));
}

static bool same_rule(const struct sframe_rule *a, const struct sframe_rule *b)
{
	return a->base == b->base && a->loads == b->loads && a->reg == b->reg &&
	       a->offset == b->offset;
}

static bool same_rules(const struct sframe_row *a, const struct sframe_row *b)
{
	return same_rule(&a->cfa, &b->cfa) && same_rule(&a->ra, &b->ra) &&
	       same_rule(&a->fp, &b->fp) && a->ra_signed == b->ra_signed;
}

static struct sframe_pending_function *function_for(struct sframe_writer *writer,
						    const struct sframe_range *range)
{
	const struct sframe_pending_function fresh = { range->start, .first_row = writer->rows.nr,
						       .signal = range->signal,
						       .key_b = range->key_b };

	if (writer->functions.nr && !range->starts_function) {
		struct sframe_pending_function *last =
			&writer->functions.at[writer->functions.nr - 1];

		if (last->start + last->size == range->start && last->nr_rows < UINT16_MAX &&
		    range->end - last->start <= UINT32_MAX)
			return last;
	}
	if (!vec__push(&writer->functions, fresh))
		return NULL;
	return &writer->functions.at[writer->functions.nr - 1];
}

bool sframe_writer__add(struct sframe_writer *writer, const struct sframe_range *range)
{
	struct sframe_pending_function *function = function_for(writer, range);
	struct sframe_row row = range->row;

	if (!function)
		return false;
	function->size = range->end - function->start;
	if (function->nr_rows && same_rules(&row, &writer->rows.at[writer->rows.nr - 1]))
		return true;
	row.start = range->start - function->start;
	function->flexible |= !is_plain(writer, &row);
	function->nr_rows++;
	return vec__push(&writer->rows, row);
}

static void add_plain_slot(struct row_words *words, const struct sframe_rule *rule)
{
	add_offset(words, rule->base == SFRAME_FROM_REG ? rule->reg * 2 + 1 : (s64)rule->offset);
}

static void add_flexible_rule(struct row_words *words, const struct sframe_rule *rule, s64 offset)
{
	u32 control = rule->loads ? SFRAME_LOADS : 0;

	if (rule->base == SFRAME_FROM_REG)
		control |= SFRAME_BASE_IS_REG | rule->reg << SFRAME_REG_SHIFT;
	words->values[words->count++] = control;
	words->width = MAX(words->width, unsigned_width(control));
	if (control)
		add_offset(words, offset);
}

static struct row_words make_words(const struct sframe_writer *writer, const struct sframe_row *row,
				   bool flexible)
{
	bool has_fp = sframe_rule__is_set(&row->fp);
	bool needs_ra = has_fp || sframe_rule__is_set(&row->ra);
	struct row_words words = {};

	if (!sframe_rule__is_set(&row->cfa))
		return words;
	if (flexible) {
		add_flexible_rule(&words, &row->cfa, cfa_word(writer, row));
		if (needs_ra)
			add_flexible_rule(&words, &row->ra, row->ra.offset);
		if (has_fp)
			add_flexible_rule(&words, &row->fp, row->fp.offset);
		return words;
	}
	add_offset(&words, cfa_word(writer, row));
	if (needs_ra && !writer->abi->fixed_ra)
		add_plain_slot(&words, &row->ra);
	if (has_fp)
		add_plain_slot(&words, &row->fp);
	return words;
}

static void put_row(const struct sframe_writer *writer, struct sframe_output *output,
		    const struct sframe_pending_function *function, const struct sframe_row *row)
{
	struct row_words words = make_words(writer, row, function->flexible);
	u8 info = words.count << SFRAME_COUNT_SHIFT | words.width << SFRAME_WIDTH_SHIFT;

	if (words.count && !function->flexible && row->cfa.reg == writer->abi->sp)
		info |= SFRAME_CFA_FROM_SP;
	put(output, row->start, 1 << unsigned_width(function->size));
	put(output, info | (row->ra_signed ? SFRAME_RA_SIGNED : 0), 1);
	for (u8 i = 0; i < words.count; i++)
		put(output, words.values[i], 1 << words.width);
}

static void put_attributes(struct sframe_output *output, u8 version,
			   const struct sframe_pending_function *function)
{
	put(output, function->nr_rows, version == 3 ? 2 : 4);
	put(output,
	    unsigned_width(function->size) | (function->key_b ? SFRAME_KEY_B : 0) |
		    (function->signal ? SFRAME_SIGNAL : 0),
	    1);
	if (version == 3)
		put(output, function->flexible ? SFRAME_TYPE_FLEXIBLE : 0, 1);
	put(output, 0, version == 3 ? 1 : 3);
}

static void put_header(const struct sframe_writer *writer, u32 entries_size, u32 rows_size)
{
	struct sframe_output output = { writer->out.at, writer->abi->big_endian };

	put(&output, SFRAME_MAGIC, 2);
	put(&output, writer->version, 1);
	put(&output, SFRAME_SORTED | SFRAME_PCREL, 1);
	put(&output, writer->abi->id, 1);
	put(&output, 0, 1);
	put(&output, writer->abi->fixed_ra, 1);
	put(&output, 0, 1);
	put(&output, writer->functions.nr, 4);
	put(&output, writer->rows.nr, 4);
	put(&output, rows_size, 4);
	put(&output, 0, 4);
	put(&output, entries_size, 4);
}

bool sframe_writer__finish(struct sframe_writer *writer, u64 address, GError **err)
{
	u64 entries_size = (u64)writer->functions.nr * sframe__entry_size(writer->version);
	struct sframe_output entries = { .big_endian = writer->abi->big_endian }, rows = entries;
	const u8 *first_row;

	if (!vec__reserve(&writer->out, SFRAME_HEADER_SIZE + (u64)writer->rows.nr * MAX_ROW_SIZE +
						(u64)writer->functions.nr * MAX_FUNCTION_OVERHEAD))
		return fail_memory(err);
	entries.at = writer->out.at + SFRAME_HEADER_SIZE;
	first_row = rows.at = entries.at + entries_size;
	vec__for_each(function, &writer->functions) {
		s64 distance = function->start - (address + (entries.at - writer->out.at));

		if (writer->version == 2 && distance != (s32)distance)
			return fail(
				err,
				"the code is too far from the table for SFrame version 2: use --version 3");
		put(&entries, distance, writer->version == 3 ? 8 : 4);
		put(&entries, function->size, 4);
		put(&entries, rows.at - first_row, 4);
		put_attributes(writer->version == 3 ? &rows : &entries, writer->version, function);
		for (u32 i = 0; i < function->nr_rows; i++)
			put_row(writer, &rows, function, &writer->rows.at[function->first_row + i]);
	}
	put_header(writer, entries_size, rows.at - first_row);
	writer->out.nr = rows.at - writer->out.at;
	return true;
}

void sframe_writer__release(struct sframe_writer *writer)
{
	vec__release(&writer->functions);
	vec__release(&writer->rows);
	vec__release(&writer->out);
}
