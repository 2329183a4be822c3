// SPDX-License-Identifier: GPL-2.0-only
/* Finds LuaJIT's machine in a file, and names its functions and traces as memprof does. */
#include <elf.h>

#include "util/cfi/image.h"
#include "util/runtime/interpreter.h"
#include "util/runtime/runtime.h"

/*
 * The forks of LuaJIT differ in their global state, so its offsets are read from the instructions
 * that use them. Each counts from the dispatch table in r14. In a pattern, ? stands for any byte.
 */
#define ENTER_TRACE                                                                                \
	"\x49\x8b\x8e????\x48\x8b\x04\xc1\x48\x8b\x40\x58\x48\x8b\x6c\x24\x10\x49\x89\x96"
#define FIND_DISPATCH "\x4c\x8b\x75\x10\x49\x81\xc6"
#define SET_INTERPRETING "\x41\xc7\x86????\xff\xff\xff\xff"
#define OPCODE_SIZE 3

/* Returns NULL unless the pattern is there, with a number after it. */
static const u8 *find_pattern(struct bytes code, const char *pattern)
{
	size_t size = strlen(pattern);

	for (size_t at = 0; at + size + sizeof(s32) <= code.size; at++) {
		size_t same = 0;

		while (same < size &&
		       (pattern[same] == '?' || (u8)pattern[same] == code.data[at + same]))
			same++;
		if (same == size)
			return code.data + at;
	}
	return NULL;
}

static u32 number_at(const u8 *code)
{
	u32 number;

	memcpy(&number, code, sizeof(number));
	return number;
}

static void read_layout(struct bytes machine, struct interpreter *found)
{
	const u8 *enter = find_pattern(machine, ENTER_TRACE);
	const u8 *add = find_pattern(machine, FIND_DISPATCH);
	const u8 *set = find_pattern(machine, SET_INTERPRETING);
	u32 dispatch = add ? number_at(add + strlen(FIND_DISPATCH)) : 0;

	if (enter && add && set)
		found->layout = (struct interpreter_layout){
			INTERPRETER_LUAJIT,
			1,
			{ found->loop[0].start, found->loop[0].end },
			.luajit = { dispatch + number_at(set + OPCODE_SIZE),
				    dispatch + number_at(enter + strlen(ENTER_TRACE)),
				    dispatch + number_at(enter + OPCODE_SIZE) },
		};
}

/* The machine has no symbol in a stripped file, but one entry of the unwind table covers it. */
static struct code_range function_at(const struct image *image, u64 address)
{
	const struct cfi_sections sections = image__eh_frame(image);
	AUTO(cfi_table) *table = cfi_table__new(&sections);
	struct code_range function = {};

	cfi_table__bounds(table, address, &function.start, &function.end);
	return function;
}

static bool find_luajit(const struct image *image, struct interpreter *found)
{
	const struct section *text = image__section(image, ".text");
	struct bytes machine;
	const u8 *enter;

	if (!interpreter__symbol(image, "luaJIT_setmode").start)
		return false;
	enter = text && image->machine == EM_X86_64 ? find_pattern(text->stored, ENTER_TRACE) :
						      NULL;
	if (!enter)
		return true;
	found->loop[0] = function_at(image, text->address + (enter - text->stored.data));
	found->has_traces = true;
	machine = image__bytes_at(image, found->loop[0].start);
	machine.size = MIN(machine.size, found->loop[0].end - found->loop[0].start);
	read_layout(machine, found);
	return true;
}

/* Built-ins that are written in bytecode have the line -1. */
static char *name_function(const struct script_code *code, struct source_memo *memo)
{
	if ((s32)code->first_line < 0)
		return g_strdup(code->file);
	return g_strdup_printf("%s:%u", code->file, code->first_line);
}

static const char *path_of(const struct script_code *code)
{
	return code->file + (*code->file == '@');
}

/* Each instruction but the first has its distance from the function's line. */
static u32 line_at(const struct script_code *code, u32 position)
{
	u64 offset = ((u64)position - 1) * code->line_width;
	u32 distance = 0;

	if ((s32)code->first_line < 0 || code->line_width > sizeof(distance) ||
	    (position && offset + code->line_width > code->lines.size))
		return 0;
	if (position)
		memcpy(&distance, code->lines.data + offset, code->line_width);
	return code->first_line + distance;
}

static char *name_trace(const struct script_code *code, u32 number, u32 line)
{
	return g_strdup_printf("TRACE [%u] started at %s:%u", number, code->file, line);
}

const struct runtime runtime_luajit = {
	.name = "luajit",
	.files = (const char *const[]){ "luajit*", "libluajit*", NULL },
	.interpreter = &(const struct interpreter_ops){ find_luajit, name_function, path_of,
							line_at, name_trace },
};
