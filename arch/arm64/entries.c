// SPDX-License-Identifier: GPL-2.0-only
/* Recognises the first instructions of a thread. */
#include "arch/arm64/arm64.h"

#define WORD ARM64_INSTRUCTION_SIZE
#define SYSTEM_CALL 0xd4000001
#define COMPARE_X0_WITH_0 0xf100001f
#define BRANCH_IF_EQUAL 0x54000000
#define BRANCH_OFFSET_BITS 0x00ffffe0
#define CLEAR_FRAME_POINTER 0xd280001d

/* glibc's table gives the parent's caller for these instructions, in the child too. */
bool arm64__may_start_thread(const struct machine_code *code, u64 address)
{
	u64 at = address + (arm64__word_at(code, address) == COMPARE_X0_WITH_0 ? WORD : 0);
	struct arm64_instruction branch;

	return arm64__word_at(code, at - WORD - WORD) == SYSTEM_CALL &&
	       arm64__word_at(code, at - WORD) == COMPARE_X0_WITH_0 &&
	       (arm64__word_at(code, at) & ~BRANCH_OFFSET_BITS) == BRANCH_IF_EQUAL &&
	       arm64__decode(code, at, &branch) &&
	       arm64__word_at(code, at + branch.immediate) == CLEAR_FRAME_POINTER;
}
