/* SPDX-License-Identifier: GPL-2.0-only */
/* Decodes machine code for x86, AArch64 and s390x. */
#ifndef PERFSF_SYMBOL_DISASSEMBLE_H
#define PERFSF_SYMBOL_DISASSEMBLE_H

#include "util/base/error.h"

enum instruction_kind {
	INSTRUCTION_PLAIN,
	INSTRUCTION_CALL,
	INSTRUCTION_JUMP,
	INSTRUCTION_CONDITIONAL_JUMP,
	INSTRUCTION_RETURN,
	/* These bytes could not be decoded. */
	INSTRUCTION_UNKNOWN,
};

struct instruction {
	u64 address;
	u32 size;
	enum instruction_kind kind;
	/* The target of a direct call or jump. It is 0 for other instructions. */
	u64 target;
	/* These strings are valid only during the visit. */
	const char *mnemonic;
	const char *operands;
};

struct disassembler;

/* @machine is one of ELF's EM_* values, as in image->machine. */
struct disassembler *disassembler__new(u16 machine, GError **err);
void disassembler__free(struct disassembler *disassembler);
DEFINE_AUTO(disassembler)

/* x86 is in AT&T syntax unless this is called. */
void disassembler__use_intel_syntax(struct disassembler *disassembler);
/* Visits the instructions that cover all of @code, which starts at @address. */
void disassembler__run(struct disassembler *disassembler, struct bytes code, u64 address,
		       void (*visit)(const struct instruction *instruction, void *context),
		       void *context);

#endif
