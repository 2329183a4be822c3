/* SPDX-License-Identifier: GPL-2.0-only */
/* Decodes enough x86-64 machine code to follow the stack pointer without an unwind table. */
#ifndef PERFSF_ARCH_X86_H
#define PERFSF_ARCH_X86_H

#include "arch/arch.h"

/* These are the register numbers that instructions use, which differ from DWARF's. */
#define X86_RSP 4
#define X86_RBP 5
#define X86_RIP 16
#define X86_NO_REG 17

/*
 * One of these is added to an opcode that follows an escape. VEX and EVEX count as X86_OTHER_MAP.
 */
#define X86_0F 0x100
#define X86_OTHER_MAP 0x200

#define X86_DIRECT_CALL_SIZE 5

enum x86_flow {
	X86_NEXT,
	X86_CALL,
	X86_RETURN,
	X86_JUMP,
	X86_BRANCH,
	X86_JUMP_INDIRECT,
	X86_TRAP,
};

struct x86_instruction {
	u16 opcode;
	u8 size;
	u8 flow;
	/* The operands have 64 bits. */
	bool wide;
	bool has_modrm;
	/* The ModRM byte's middle field, or the register in the opcode. */
	u8 reg;
	/* The register of the other operand. If @in_memory, it is the base of the address. */
	u8 base;
	bool in_memory, indexed;
	s32 displacement;
	/* For a direct jump or call, this is the distance from the next instruction. */
	s64 immediate;
};

/* Returns false if @address is outside @code, or if the bytes there are not an instruction. */
bool x86__decode(const struct machine_code *code, u64 address, struct x86_instruction *instruction);

int x86__plt_cfa_offset(const struct machine_code *plt, u64 address);
bool x86__may_start_thread(const struct machine_code *code, u64 address);
u32 x86__entry_size(struct bytes code);
struct instruction_effect x86__instruction_effect(const struct machine_code *code, u64 address);
bool x86__next_direct_call(const struct machine_code *code, struct code_range *range, u64 *target);
bool x86__may_jump_out(const struct machine_code *code, struct code_range function);
bool x86__follows_call(const struct machine_code *code, u64 address);
bool x86__follows_indirect_call(const struct machine_code *code, u64 address);
s32 x86__stack_growth(const struct machine_code *code, u64 start, u64 end);
s32 x86__frame_pointer_distance(const struct machine_code *code, u64 start, u64 end);
enum stack_end x86__stack_end(const struct machine_code *code, u64 address, bool may_return);
void x86__find_handler_entry(const struct machine_code *function, struct code_range *ranges);
bool x86__frame_shape(const struct machine_code *code, u64 address, bool after_call,
		      struct frame_shape *shape);

#endif
