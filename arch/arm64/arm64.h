/* SPDX-License-Identifier: GPL-2.0-only */
/* Decodes enough A64 machine code to follow the stack pointer without an unwind table. */
#ifndef PERFSF_ARCH_ARM64_H
#define PERFSF_ARCH_ARM64_H

#include "arch/arch.h"

#define ARM64_INSTRUCTION_SIZE 4

/* Instructions use DWARF's numbers, but 31 may also be the zero register. That is ARM64_NO_REG. */
enum {
	ARM64_FP = 29,
	ARM64_LR,
	ARM64_SP,
	ARM64_NO_REG
};

enum arm64_operation {
	/* The instruction gives @rd, and @rd2, a value that is not modelled. */
	ARM64_OTHER,
	/* @rd = @rn + @immediate. Without @rn, it is the constant. */
	ARM64_ADD,
	/* @rd = @rn + @immediate * @rm, where the factor is 1 or -1. */
	ARM64_ADD_REGISTER,
	/* @rd, and @rd2 after it, are whole registers at @rn + @immediate. */
	ARM64_LOAD,
	ARM64_STORE,
	/* The operations from here on may leave the straight line of code. */
	ARM64_CALL,
	/* These two go to @rn. */
	ARM64_RETURN,
	ARM64_JUMP_INDIRECT,
	/* These two go @immediate bytes from their own address. */
	ARM64_JUMP,
	ARM64_BRANCH,
	ARM64_SYSTEM_CALL,
	ARM64_TRAP,
};

struct arm64_instruction {
	u8 operation;
	u8 rd, rd2, rn, rm;
	s32 immediate;
	/* A memory access adds this to @rn afterwards. */
	s32 writeback;
};

/* Returns the instruction at @address, or 0, which is no instruction, outside @code. */
u32 arm64__word_at(const struct machine_code *code, u64 address);
/* Returns false if @address is outside @code or is not aligned. */
bool arm64__decode(const struct machine_code *code, u64 address,
		   struct arm64_instruction *instruction);

static inline bool arm64_instruction__may_leave(const struct arm64_instruction *instruction)
{
	return instruction->operation >= ARM64_CALL;
}

static inline bool arm64_instruction__writes(const struct arm64_instruction *instruction, u8 reg)
{
	if (instruction->writeback && instruction->rn == reg)
		return true;
	return instruction->operation != ARM64_STORE &&
	       (instruction->rd == reg || instruction->rd2 == reg);
}

void arm64__find_handler_entry(const struct machine_code *function, struct code_range *ranges);
bool arm64__may_start_thread(const struct machine_code *code, u64 address);
s32 arm64__stack_growth(const struct machine_code *code, u64 start, u64 end);
bool arm64__follows_call(const struct machine_code *code, u64 address);
bool arm64__sets_frame_pointer(const struct machine_code *code, u64 start, u64 end);
bool arm64__frame_shape(const struct machine_code *code, u64 address, bool after_call,
			struct frame_shape *shape);

#endif
