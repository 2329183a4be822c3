// SPDX-License-Identifier: GPL-2.0-only
/* The groups and fields are those of the Arm Architecture Reference Manual's A64 encoding index. */
#include "arch/arm64/arm64.h"
#include "util/base/cursor.h"

#define NONE ARM64_NO_REG

static u32 field(u32 word, u8 lowest, u8 width)
{
	return word >> lowest & ((1u << width) - 1);
}

static s32 signed_field(u32 word, u8 lowest, u8 width)
{
	return (s32)(word << (32 - lowest - width)) >> (32 - width);
}

static u8 register_or_sp(u32 word, u8 lowest)
{
	return field(word, lowest, 5);
}

static u8 register_or_zero(u32 word, u8 lowest)
{
	return field(word, lowest, 5) == ARM64_SP ? NONE : field(word, lowest, 5);
}

static void decode_with_immediate(u32 word, struct arm64_instruction *instruction)
{
	bool is_add = (word & 0xbf800000) == 0x91000000;
	bool is_logical = field(word, 23, 6) == 0x24 && field(word, 29, 2) != 3;
	bool is_other_add = field(word, 24, 6) == 0x11;

	instruction->rd =
		is_logical || is_other_add ? register_or_sp(word, 0) : register_or_zero(word, 0);
	if (is_add) {
		instruction->operation = ARM64_ADD;
		instruction->rn = register_or_sp(word, 5);
		instruction->immediate = field(word, 10, 12) << 12 * field(word, 22, 1);
		instruction->immediate *= field(word, 30, 1) ? -1 : 1;
	} else if ((word & 0x7fe00000) == 0x52800000) {
		/* This is movz without a shift. */
		instruction->operation = ARM64_ADD;
		instruction->immediate = field(word, 5, 16);
	}
}

static void decode_with_registers(u32 word, struct arm64_instruction *instruction)
{
	bool is_extended_add = (word & 0x3fe00000) == 0x0b200000;

	/* Signing or authenticating a pointer leaves its address as it is. */
	if ((word & 0xffff8000) == 0xdac10000)
		return;
	instruction->rd = is_extended_add ? register_or_sp(word, 0) : register_or_zero(word, 0);
	if ((word & 0xffe0ffe0) == 0xaa0003e0) {
		instruction->operation = ARM64_ADD;
		instruction->rn = register_or_zero(word, 16);
	} else if ((word & 0xbfe0fc00) == 0x8b206000) {
		instruction->operation = ARM64_ADD_REGISTER;
		instruction->rn = register_or_sp(word, 5);
		instruction->rm = register_or_zero(word, 16);
		instruction->immediate = field(word, 30, 1) ? -1 : 1;
	}
}

static void decode_pair(u32 word, struct arm64_instruction *instruction)
{
	bool is_vector = field(word, 26, 1), loads = field(word, 22, 1);
	u32 size = field(word, 30, 2), indexing = field(word, 23, 2);
	/* With size 1, an integer load is ldpsw, and a store is stgp. */
	u32 scale = is_vector ? 4 << size : size == 2 ? 8 : size == 1 && !loads ? 16 : 4;
	s32 offset = signed_field(word, 15, 7) * (s32)scale;

	instruction->immediate = indexing == 1 ? 0 : offset;
	instruction->writeback = indexing & 1 ? offset : 0;
	if (is_vector || (size != 2 && !loads))
		return;
	instruction->rd = register_or_zero(word, 0);
	instruction->rd2 = register_or_zero(word, 10);
	if (size == 2)
		instruction->operation = loads ? ARM64_LOAD : ARM64_STORE;
}

static void decode_single(u32 word, struct arm64_instruction *instruction)
{
	bool is_scaled = field(word, 24, 1), is_whole = field(word, 30, 2) == 3;
	u32 indexing = field(word, 10, 2), kind = field(word, 22, 2);

	if (is_scaled) {
		instruction->immediate = field(word, 10, 12) * sizeof(u64);
	} else if (field(word, 21, 1)) {
		/* The offset is in a register, or the access is atomic. */
		if (!field(word, 26, 1) && (kind || indexing != 2))
			instruction->rd = register_or_zero(word, 0);
		return;
	} else {
		instruction->immediate = indexing == 1 ? 0 : signed_field(word, 12, 9);
		instruction->writeback = indexing & 1 ? signed_field(word, 12, 9) : 0;
	}
	if (field(word, 26, 1) || (is_whole ? kind > 1 : !kind))
		return;
	instruction->rd = register_or_zero(word, 0);
	if (is_whole)
		instruction->operation = kind ? ARM64_LOAD : ARM64_STORE;
}

static void decode_memory_access(u32 word, struct arm64_instruction *instruction)
{
	bool advances_over_vectors = (word & 0xbe800000) == 0x0c800000;
	bool advances_over_tags = (word & 0xff200400) == 0xd9200400;

	instruction->rn = register_or_sp(word, 5);
	if (field(word, 28, 2) == 2)
		decode_pair(word, instruction);
	else if (field(word, 28, 2) == 3)
		decode_single(word, instruction);
	else if (advances_over_vectors || advances_over_tags)
		instruction->rd = instruction->rn;
	else if (!field(word, 26, 1))
		instruction->rd = register_or_zero(word, 0);
}

static void decode_register_branch(u32 word, struct arm64_instruction *instruction)
{
	static const u8 operations[] = { ARM64_JUMP_INDIRECT, ARM64_CALL, ARM64_RETURN };
	u32 kind = field(word, 21, 3);

	instruction->operation = kind < ARRAY_SIZE(operations) ? operations[kind] : ARM64_TRAP;
	/* A return that authenticates has no operand. */
	instruction->rn = instruction->operation == ARM64_RETURN && field(word, 11, 1) ?
				  ARM64_LR :
				  register_or_zero(word, 5);
}

static void decode_branch_or_system(u32 word, struct arm64_instruction *instruction)
{
	if (field(word, 26, 5) == 0x05) {
		instruction->operation = field(word, 31, 1) ? ARM64_CALL : ARM64_JUMP;
		instruction->immediate = signed_field(word, 0, 26) * ARM64_INSTRUCTION_SIZE;
	} else if (field(word, 26, 5) == 0x0d || field(word, 24, 8) == 0x54) {
		instruction->operation = ARM64_BRANCH;
		instruction->immediate = signed_field(word, 5, field(word, 25, 1) ? 14 : 19) *
					 ARM64_INSTRUCTION_SIZE;
	} else if (field(word, 25, 7) == 0x6b) {
		decode_register_branch(word, instruction);
	} else if ((word & 0xffe0001f) == 0xd4000001) {
		instruction->operation = ARM64_SYSTEM_CALL;
	} else if (field(word, 24, 8) != 0xd5) {
		instruction->operation = ARM64_TRAP;
	} else if (field(word, 21, 1)) {
		instruction->rd = register_or_zero(word, 0);
	}
}

/*
 * Few vector instructions write a general register, and they are not told from the others. Code
 * that uses x29 or x30 for their results loads the register again before it returns.
 */
static void decode_vector(u32 word, struct arm64_instruction *instruction)
{
	bool adds_vector_length = (word & 0xffa0f000) == 0x04205000;

	if (adds_vector_length || field(word, 0, 5) < ARM64_FP)
		instruction->rd = register_or_sp(word, 0);
}

u32 arm64__word_at(const struct machine_code *code, u64 address)
{
	/* Instructions are little-endian even where data is not. */
	struct cursor cursor = cursor__make(code->bytes.data, code->bytes.size, HOST_BIG_ENDIAN);

	cursor__take(&cursor, address - code->address);
	return cursor__u32(&cursor);
}

bool arm64__decode(const struct machine_code *code, u64 address,
		   struct arm64_instruction *instruction)
{
	u32 word = arm64__word_at(code, address);

	if (!word || address % ARM64_INSTRUCTION_SIZE)
		return false;
	*instruction = (struct arm64_instruction){ ARM64_OTHER, NONE, NONE, NONE, NONE };
	if (field(word, 26, 3) == 4)
		decode_with_immediate(word, instruction);
	else if (field(word, 26, 3) == 5)
		decode_branch_or_system(word, instruction);
	else if ((word & 0x0a000000) == 0x08000000)
		decode_memory_access(word, instruction);
	else if (field(word, 25, 3) == 5)
		decode_with_registers(word, instruction);
	else if (field(word, 25, 7))
		decode_vector(word, instruction);
	else
		instruction->operation = ARM64_TRAP;
	return true;
}

bool arm64__follows_call(const struct machine_code *code, u64 address)
{
	struct arm64_instruction call;

	return arm64__decode(code, address - ARM64_INSTRUCTION_SIZE, &call) &&
	       call.operation == ARM64_CALL;
}
