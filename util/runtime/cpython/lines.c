// SPDX-License-Identifier: GPL-2.0-only
/* Decodes the three forms that CPython's table of lines has had. */
#include "util/base/cursor.h"
#include "util/runtime/cpython/cpython.h"

#define INSTRUCTION_SIZE 2
#define NO_LINE (-128)

/* An entry's first byte has its top bit set, one of these kinds, and a length. */
enum location_kind {
	LOCATION_SAME_LINE = 10,
	LOCATION_NO_COLUMNS = 13,
	LOCATION_LONG = 14,
	LOCATION_NONE = 15,
};

/* In 3.9, each pair of bytes says how far on the next line starts, and which it is. */
static u32 line_by_starts(struct cursor table, u32 line, u32 offset)
{
	for (u64 start = 0; cursor__left(&table) >= 2; line += (s8)cursor__u8(&table)) {
		start += cursor__u8(&table);
		if (start > offset)
			break;
	}
	return line;
}

/* In 3.10, each pair has the size of a range and its line. */
static u32 line_by_ranges(struct cursor table, u32 line, u64 offset)
{
	for (u64 end = 0; cursor__left(&table) >= 2;) {
		s8 step;

		end += cursor__u8(&table);
		step = (s8)cursor__u8(&table);
		line += step == NO_LINE ? 0 : step;
		if (end > offset)
			return line;
	}
	return 0;
}

/* A number has six bits in each byte, and its sign in the lowest of them all. */
static s32 take_signed(struct cursor *table)
{
	u32 number = 0, byte = 64;

	for (int shift = 0; (byte & 64) && shift < 32; shift += 6) {
		byte = cursor__u8(table);
		number |= (byte & 63) << shift;
	}
	return number & 1 ? -(s32)(number >> 1) : (s32)(number >> 1);
}

/* An instruction that the compiler added has no line, and counts for the one before. */
static u32 line_by_locations(struct cursor table, u32 line, u32 offset)
{
	for (u64 end = 0; cursor__left(&table);) {
		u32 first = cursor__u8(&table), kind = first >> 3 & 15;

		if (!(first & 128))
			continue;
		if (kind == LOCATION_NO_COLUMNS || kind == LOCATION_LONG)
			line += take_signed(&table);
		else if (kind >= LOCATION_SAME_LINE && kind != LOCATION_NONE)
			line += kind - LOCATION_SAME_LINE;
		end += (u64)((first & 7) + 1) * INSTRUCTION_SIZE;
		if (end > offset)
			return line;
	}
	return 0;
}

u32 cpython__line(const struct script_code *code, u32 position)
{
	struct cursor table = cursor__make(code->lines.data, code->lines.size, false);

	/* A frame that has not started is just before its code. */
	if ((s32)position < 0)
		return code->first_line;
	if (code->version == 9)
		return line_by_starts(table, code->first_line, position);
	if (code->version == 10)
		return line_by_ranges(table, code->first_line, (u64)position * INSTRUCTION_SIZE);
	return line_by_locations(table, code->first_line, position);
}
