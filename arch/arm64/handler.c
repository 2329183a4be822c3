// SPDX-License-Identifier: GPL-2.0-only
/* Finds the instructions with which libgcc enters an exception's handler. */
#include "arch/arm64/arm64.h"

#define WORD ARM64_INSTRUCTION_SIZE
#define PROLOGUE_SIZE (16 * WORD)
#define SAVE_X0_X1 0xa90107e0
#define COMPARE_W0_WITH_7 0x71001c1f

/* Returns the address of the first @wanted before @end, or else @end. */
static u64 find_word(const struct machine_code *function, u32 wanted, u64 end)
{
	u64 at = function->address;

	while (at < end && arm64__word_at(function, at) != wanted)
		at += WORD;
	return MIN(at, end);
}

static bool ends_run(const struct arm64_instruction *instruction)
{
	return instruction->operation == ARM64_JUMP || instruction->operation == ARM64_RETURN ||
	       instruction->operation == ARM64_JUMP_INDIRECT;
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
		struct arm64_instruction last = {};

		ranges[i].start = ranges[i].end = at;
		while (!ends_run(&last) && arm64__decode(function, ranges[i].end, &last))
			ranges[i].end += WORD;
		if (last.operation != ARM64_JUMP)
			return;
		at = ranges[i].end - WORD + last.immediate;
	}
}
