/* SPDX-License-Identifier: GPL-2.0-only */
/* Applies a row's rules, including expressions, to a frame's registers and stack. */
#ifndef PERFSF_CFI_EVALUATE_H
#define PERFSF_CFI_EVALUATE_H

#include "util/cfi/row.h"

#define CFI_MAX_OPERANDS 64
#define CFI_MAX_OPERATIONS 1024

struct registers {
	u64 values[ARCH_NR_REGS];
	/* A bit for each value that is known. */
	u64 known;
};

/* A copy of a process's memory, starting at @address. */
struct memory {
	struct bytes bytes;
	u64 address;
	bool swap;
};

struct cfi_context {
	const struct arch *arch;
	const struct registers *registers;
	const struct memory *memory;
	/* The sections that hold the row's expressions. */
	const struct cfi_sections *sections;
	/* The value of arch->vector_length, or 0 if the sample lacks it. */
	u64 vector_length;
	u64 cfa;
};

enum cfi_value {
	CFI_KNOWN,
	CFI_LOST_REGISTER,
	CFI_NO_VECTOR_LENGTH,
	/* The value is then the address that could not be read. */
	CFI_UNREADABLE,
	CFI_BAD_RULE,
};

static inline bool registers__has(const struct registers *registers, u64 reg)
{
	return reg < ARCH_NR_REGS && (registers->known >> reg & 1);
}

static inline void registers__set(struct registers *registers, u8 reg, u64 value)
{
	registers->values[reg] = value;
	registers->known |= UINT64_C(1) << reg;
}

static inline bool memory__read(const struct memory *memory, u64 address, u64 *value)
{
	u64 offset = address - memory->address, word;

	if (unlikely(offset >= memory->bytes.size || memory->bytes.size - offset < sizeof(word)))
		return false;
	memcpy(&word, memory->bytes.data + offset, sizeof(word));
	*value = unlikely(memory->swap) ? __builtin_bswap64(word) : word;
	return true;
}

/* Sets context->cfa. */
enum cfi_value cfi__find_cfa(struct cfi_context *context, struct cfi_rule rule);
/*
 * Computes the caller's value of @reg. The CFA must have been found. An unset rule keeps the value.
 */
enum cfi_value cfi__recover(const struct cfi_context *context, struct cfi_rule rule, u8 reg,
			    u64 *value);

#endif
