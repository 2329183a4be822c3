/* SPDX-License-Identifier: GPL-2.0-only */
/* Decodes x86 with Zydis, because Capstone 4 lacks much of AVX-512 and all that came after it. */
#ifndef PERFSF_SYMBOL_DISASSEMBLE_X86_H
#define PERFSF_SYMBOL_DISASSEMBLE_X86_H

#include "util/symbol/disassemble.h"

struct x86_decoder;

/* Free the result with g_free(). */
struct x86_decoder *x86_decoder__new(bool is_64_bit, GError **err);
void x86_decoder__use_intel_syntax(struct x86_decoder *decoder);
/* Fills in @instruction, whose address is set, from the start of @code. False if that is none. */
bool x86_decoder__decode(struct x86_decoder *decoder, struct bytes code,
			 struct instruction *instruction);

#endif
