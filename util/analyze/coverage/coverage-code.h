/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the instructions of an object that its line table covers. */
#ifndef PERFSF_ANALYZE_COVERAGE_COVERAGE_CODE_H
#define PERFSF_ANALYZE_COVERAGE_COVERAGE_CODE_H

#include "util/base/intern.h"
#include "util/symbol/disassemble.h"
#include "util/symbol/symbol.h"

struct code_instruction {
	u64 address;
	const char *file;
	/* Only a conditional jump has its mnemonic. */
	const char *mnemonic;
	u32 line;
	u8 size;
	u8 kind;
};

struct code_function {
	const char *name;
	u64 start;
	/* The function is defined at this file and line. */
	const char *file;
	u32 line;
	/* These are indices in code->instructions. */
	u32 first;
	u32 end;
};

struct object_code {
	VEC(struct code_function) functions;
	/* The instructions are in address order. */
	VEC(struct code_instruction) instructions;
	/* This many functions were left out because they are outside .text. */
	u32 nr_left_out;
};

/* Names and paths are stored in @strings. */
struct object_code *object_code__read(struct symbolizer *symbolizer, struct object *object,
				      struct string_pool *strings, GError **err);
void object_code__free(struct object_code *code);
DEFINE_AUTO(object_code)

/* Tells whether @address lies inside an instruction, and not at its start. */
bool object_code__splits_instruction(const struct object_code *code, u64 address);

#endif
