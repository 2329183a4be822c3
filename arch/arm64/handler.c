// SPDX-License-Identifier: GPL-2.0-only
/* Finds the instructions with which libgcc enters an exception's handler. */
#include "arch/arm64/handler.h"

#include "util/base/cursor.h"

#define WORD 4
#define PROLOGUE_SIZE (16 * WORD)
#define SAVE_X0_X1 0xa90107e0
#define COMPARE_W0_WITH_7 0x71001c1f

/* Returns 0, which is no instruction, outside the function. */
static u32 word_at(const struct machine_code *function, u64 address)
{
	u64 offset = MIN(address - function->address, function->bytes.size);
	struct cursor cursor = cursor__make(function->bytes.data + offset,
					    function->bytes.size - offset, HOST_BIG_ENDIAN);

	return cursor__u32(&cursor);
}

/* Returns the address of the first @wanted before @end, or else @end. */
static u64 find_word(const struct machine_code *function, u32 wanted, u64 end)
{
	u64 at = function->address;

	while (at < end && word_at(function, at) != wanted)
		at += WORD;
	return MIN(at, end);
}

static bool is_direct_jump(u32 word)
{
	return word >> 26 == 0x05;
}

/* Tells whether the instruction is a br or a ret of any kind. */
static bool is_indirect_jump(u32 word)
{
	return (word & 0xffbf0000) == 0xd61f0000;
}

/*
 * The overwriting starts after a result is compared with _URC_INSTALL_CONTEXT, which is 7. The code
 * from there runs into the function's epilogue, or jumps to it.
 */
void arm64__find_handler_entry(const struct machine_code *function, struct code_range *ranges)
{
	u64 prologue_end = function->address + PROLOGUE_SIZE;
	u64 at = find_word(function, COMPARE_W0_WITH_7, function->address + function->bytes.size);

	if (find_word(function, SAVE_X0_X1, prologue_end) == prologue_end)
		return;
	for (int i = 0; i < MAX_HANDLER_RANGES; i++) {
		u32 word;

		ranges[i].start = ranges[i].end = at;
		do {
			word = word_at(function, ranges[i].end);
			ranges[i].end += word ? WORD : 0;
		} while (word && !is_direct_jump(word) && !is_indirect_jump(word));
		if (!is_direct_jump(word))
			return;
		at = ranges[i].end - WORD + ((s32)(word << 6) >> 4);
	}
}
