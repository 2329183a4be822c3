// SPDX-License-Identifier: GPL-2.0-only
/* Decodes the records of functions, and the programs that map their addresses to values. */
#include "util/runtime/go/table.h"

#define FLAG_WRITES_SP 2
/* The indexes of the program and of the data that describe inlining. */
#define INLINED_CALLS_PROGRAM 2
#define INLINE_TREE_DATA 3

static struct cursor cursor_at(const struct go_table *table, struct bytes bytes, u64 offset)
{
	struct cursor cursor = cursor__make(bytes.data, bytes.size, table->image->swap);

	cursor__take(&cursor, offset);
	return cursor;
}

static u32 u32_at(const struct go_table *table, struct bytes bytes, u64 index)
{
	struct cursor cursor = cursor_at(table, bytes, index * sizeof(u32));

	return cursor__u32(&cursor);
}

static const char *string_at(const struct go_table *table, struct bytes bytes, u32 offset)
{
	struct cursor cursor = cursor_at(table, bytes, offset);

	return cursor__string(&cursor);
}

/* The list has an entry and the offset of a record for each function, and then the last's end. */
u64 go_table__entry(const struct go_table *table, u32 index)
{
	return table->text + u32_at(table, table->functions, 2 * (u64)index);
}

u32 go_table__count_before(const struct go_table *table, u64 address)
{
	u32 low = 0, high = table->nr_functions;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (go_table__entry(table, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Consumes a list of @count offsets, and returns one of them. */
static u32 take_offsets(struct cursor *record, u32 count, u32 wanted, u32 absent)
{
	struct cursor list = cursor__split(record, (u64)count * sizeof(u32));

	cursor__take_array(&list, wanted, sizeof(u32));
	return wanted < count ? cursor__u32(&list) : absent;
}

bool go_table__function(const struct go_table *table, u32 index, struct go_function *function)
{
	struct cursor record = cursor_at(table, table->functions,
					 u32_at(table, table->functions, 2 * (u64)index + 1));
	u32 nr_programs;
	u8 nr_data;

	function->range = (struct code_range){ go_table__entry(table, index),
					       go_table__entry(table, index + 1) };
	cursor__u32(&record);
	function->name = string_at(table, table->names, cursor__u32(&record));
	cursor__take(&record, 2 * sizeof(u32));
	function->frame_sizes = cursor__u32(&record);
	function->files = cursor__u32(&record);
	function->lines = cursor__u32(&record);
	nr_programs = cursor__u32(&record);
	function->unit = cursor__u32(&record);
	function->start_line = table->has_start_lines ? cursor__u32(&record) : 0;
	cursor__u8(&record);
	function->writes_sp = cursor__u8(&record) & FLAG_WRITES_SP;
	cursor__u8(&record);
	nr_data = cursor__u8(&record);
	function->inlined_calls = take_offsets(&record, nr_programs, INLINED_CALLS_PROGRAM, 0);
	function->inline_tree = take_offsets(&record, nr_data, INLINE_TREE_DATA, UINT32_MAX);
	return !record.overrun && function->range.start < function->range.end;
}

/* Each step changes the value, in zigzag form, and says for how long the new one holds. */
s32 go_table__value(const struct go_table *table, const struct go_function *function, u32 program,
		    u64 address, u64 *end)
{
	struct cursor steps = cursor_at(table, table->programs, program);
	u64 at = function->range.start;
	u32 value = -1;

	for (bool first = true; program && at < function->range.end; first = false) {
		u32 change = cursor__uleb128(&steps), length = cursor__uleb128(&steps);

		if (steps.overrun || (!change && !first))
			break;
		value += -(change & 1) ^ (change >> 1);
		at += (u64)length * table->quantum;
		if (at <= address)
			continue;
		if (end)
			*end = MIN(at, function->range.end);
		return (s32)value;
	}
	return -1;
}

const char *go_table__file(const struct go_table *table, const struct go_function *function,
			   u64 address)
{
	s32 number = go_table__value(table, function, function->files, address, NULL);

	if (number < 0)
		return "";
	return string_at(table, table->files,
			 u32_at(table, table->units, (u64)function->unit + number));
}

bool go_table__inlined_call(const struct go_table *table, const struct go_function *function,
			    s32 index, struct go_inlined_call *call)
{
	u32 words_before = table->has_start_lines ? 1 : 3, words = table->has_start_lines ? 4 : 5;
	struct cursor record =
		cursor_at(table, table->function_data,
			  function->inline_tree + ((u64)(u32)index * words + words_before) * 4);

	call->name = string_at(table, table->names, cursor__u32(&record));
	call->call_site = cursor__u32(&record);
	call->start_line = table->has_start_lines ? cursor__u32(&record) : 0;
	/* A name starts just after the end of another. */
	return index >= 0 && function->inline_tree != UINT32_MAX && !record.overrun &&
	       *call->name && ((const u8 *)call->name == table->names.data || !call->name[-1]) &&
	       call->call_site < function->range.end - function->range.start;
}
