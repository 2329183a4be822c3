// SPDX-License-Identifier: GPL-2.0-only
/* Recognises PLT stubs and entry points, which often have no unwind table or a wrong one. */
#include "arch/x86/x86.h"

/* After the PLT's header, every linker starts an instruction at each multiple of this. */
#define STUB_ALIGN 16
#define MAX_PLT_HEADER_SIZE 32
#define MAX_STUB_INSTRUCTIONS 10
#define MAX_ENTRY_SIZE 256
#define WORD 8
#define PUSH_MEMORY_SIZE 6

static bool is_push(const struct x86_instruction *instruction)
{
	return instruction->opcode == 0x68 || (instruction->opcode & ~7) == 0x50 ||
	       (instruction->opcode == 0xff && instruction->reg == 6);
}

static u64 operand_address(const struct x86_instruction *instruction, u64 address)
{
	return address + instruction->size + instruction->displacement;
}

/*
 * Returns how many words lie on top of the return address when the stub leaves through @jump. The
 * lazy resolver takes two. It is recognised by its GOT slot, which follows the slot pushed last.
 */
static int words_at_exit(const struct machine_code *plt, const struct x86_instruction *jump,
			 u64 address)
{
	struct x86_instruction push;

	if (!x86__decode(plt, address - PUSH_MEMORY_SIZE, &push) || !is_push(&push) ||
	    push.base != X86_RIP || push.size != PUSH_MEMORY_SIZE)
		return 0;
	return operand_address(jump, address) == address + push.displacement + WORD ? 2 : 1;
}

/* Moves @address to the start of its instruction or, from padding, to the jump before that. */
static bool find_instruction(const struct machine_code *plt, u64 *address)
{
	u64 offset = *address - plt->address, found = 0;
	u64 at = plt->address + (offset < MAX_PLT_HEADER_SIZE ? 0 : offset & -STUB_ALIGN);
	struct x86_instruction instruction;

	for (; at <= *address; at += instruction.size) {
		if (!x86__decode(plt, at, &instruction))
			return false;
		if (!found || (instruction.opcode != 0x90 && instruction.opcode != 0xcc &&
			       instruction.opcode != (X86_0F | 0x1f)))
			found = at;
	}
	*address = found;
	return true;
}

/* Follows the stub to its end, and subtracts the words that it has yet to push. */
int x86__plt_cfa_offset(const struct machine_code *plt, u64 address)
{
	struct x86_instruction instruction;
	int pushes = 0, words;

	if (!find_instruction(plt, &address))
		return -1;
	for (int i = 0; i < MAX_STUB_INSTRUCTIONS && x86__decode(plt, address, &instruction); i++) {
		if (instruction.flow == X86_JUMP_INDIRECT) {
			words = words_at_exit(plt, &instruction, address) - pushes;
			return words < 0 ? -1 : WORD * (words + 1);
		}
		if (instruction.flow != X86_NEXT && instruction.flow != X86_JUMP)
			break;
		pushes += is_push(&instruction);
		address += instruction.size +
			   (instruction.flow == X86_JUMP ? instruction.immediate : 0);
	}
	return -1;
}

/* Start-up code has no branches, and ends with a jump or a halt. */
u32 x86__entry_size(struct bytes bytes)
{
	const struct machine_code code = { bytes };
	struct x86_instruction instruction;

	for (u32 size = 0; size < MAX_ENTRY_SIZE && x86__decode(&code, size, &instruction);) {
		size += instruction.size;
		if (instruction.flow == X86_RETURN || instruction.flow == X86_BRANCH)
			break;
		if (instruction.flow != X86_NEXT && instruction.flow != X86_CALL)
			return size;
	}
	return 0;
}
