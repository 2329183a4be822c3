/* SPDX-License-Identifier: GPL-2.0-only */
/* Machine code to instructions, for x86, AArch64 and s390x. */
#ifndef PERFSF_SYMBOL_DISASSEMBLE_H
#define PERFSF_SYMBOL_DISASSEMBLE_H

#include "util/base/error.h"

enum instruction_kind {
	INSTRUCTION_PLAIN,
	INSTRUCTION_CALL,
	INSTRUCTION_JUMP,
	INSTRUCTION_CONDITIONAL_JUMP,
	INSTRUCTION_RETURN,
	/* Bytes that could not be decoded. */
	INSTRUCTION_UNKNOWN,
};

struct instruction {
	u64 address;
	u32 size;
	enum instruction_kind kind;
	/* Of a direct call or jump; else 0. */
	u64 target;
	/* Valid during the visit. x86 is in AT&T syntax. */
	const char *mnemonic;
	const char *operands;
};

struct disassembler;

/* @machine is an EM_* value: image->machine. */
struct disassembler *disassembler__new(u16 machine, GError **err);
void disassembler__free(struct disassembler *disassembler);
DEFINE_AUTO(disassembler)

/* Visits the instructions that cover all of @code, which starts at @address. */
void disassembler__run(struct disassembler *disassembler, struct bytes code, u64 address,
		       void (*visit)(const struct instruction *instruction, void *context),
		       void *context);

#endif
