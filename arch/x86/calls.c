// SPDX-License-Identifier: GPL-2.0-only
/* Finds calls and jumps, to check return addresses and the samples of precise events. */
#include <string.h>

#include "arch/x86/x86.h"

#define DIRECT_CALL 0xe8
#define MAX_CALL_SIZE 8

static bool follows_call(const struct machine_code *code, u64 address, bool may_be_direct)
{
	struct x86_instruction call;

	for (u8 size = 2; size <= MAX_CALL_SIZE; size++)
		if (x86__decode(code, address - size, &call) && call.flow == X86_CALL &&
		    call.size == size && (may_be_direct || call.opcode != DIRECT_CALL))
			return true;
	return false;
}

bool x86__follows_call(const struct machine_code *code, u64 address)
{
	return follows_call(code, address, true);
}

bool x86__follows_indirect_call(const struct machine_code *code, u64 address)
{
	return follows_call(code, address, false);
}

bool x86__next_direct_call(const struct machine_code *code, struct code_range *range, u64 *target)
{
	u64 end = MIN(range->end - code->address, code->bytes.size);

	/* A byte within another instruction may look like a call, but hardly one to a function. */
	for (u64 at = range->start - code->address; at < end && end - at >= X86_DIRECT_CALL_SIZE;
	     at++) {
		u32 distance;

		if (code->bytes.data[at] != DIRECT_CALL)
			continue;
		memcpy(&distance, code->bytes.data + at + 1, sizeof(distance));
		range->start = code->address + at + 1;
		*target =
			code->address + at + X86_DIRECT_CALL_SIZE + (s32)GUINT32_FROM_LE(distance);
		return true;
	}
	return false;
}

bool x86__may_jump_out(const struct machine_code *code, struct code_range function)
{
	struct x86_instruction instruction;

	for (u64 at = function.start; at < function.end; at += instruction.size) {
		u64 target;

		if (!x86__decode(code, at, &instruction) || instruction.flow == X86_JUMP_INDIRECT)
			return true;
		target = at + instruction.size + instruction.immediate;
		if ((instruction.flow == X86_JUMP || instruction.flow == X86_BRANCH) &&
		    (target < function.start || target >= function.end))
			return true;
	}
	return false;
}

struct instruction_effect x86__instruction_effect(const struct machine_code *code, u64 address)
{
	struct x86_instruction instruction;
	struct instruction_effect effect = {};

	if (!x86__decode(code, address, &instruction))
		return effect;
	effect.pushed = instruction.flow == X86_CALL ? sizeof(u64) : 0;
	effect.advance = instruction.flow == X86_NEXT ? instruction.size : 0;
	return effect;
}
