// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/disassemble-x86.h"

#if G_BYTE_ORDER == G_BIG_ENDIAN

struct x86_decoder *x86_decoder__new(bool is_64_bit, GError **err)
{
	fail(err, "cannot disassemble x86 here: Zydis runs only on little-endian CPUs");
	return NULL;
}

void x86_decoder__use_intel_syntax(struct x86_decoder *decoder)
{
}

bool x86_decoder__decode(struct x86_decoder *decoder, struct bytes code,
			 struct instruction *instruction)
{
	return false;
}

#else

#include <Zydis/Zydis.h>
#include <dlfcn.h>

#define ZYDIS(decoder, function) ((typeof(function) *)dlsym((decoder)->library, #function))

struct x86_decoder {
	void *library;
	typeof(ZydisDecoderDecodeFull) *decode;
	typeof(ZydisFormatterFormatInstruction) *format;
	typeof(ZydisMnemonicGetString) *name_of;
	ZydisDecoder decoder;
	ZydisFormatter formatter;
	bool is_intel;
	char text[256], mnemonic[64], operands[256];
};

/* Numbers are written as objdump writes them. */
static void set_style(struct x86_decoder *self, ZydisFormatterStyle style)
{
	const ZyanUPointer settings[][2] = {
		{ ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, true },
		{ ZYDIS_FORMATTER_PROP_FORCE_SIZE, style == ZYDIS_FORMATTER_STYLE_INTEL },
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_RELATIVE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
	};
	typeof(ZydisFormatterSetProperty) *set_property = ZYDIS(self, ZydisFormatterSetProperty);

	ZYDIS(self, ZydisFormatterInit)(&self->formatter, style);
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		set_property(&self->formatter, settings[i][0], settings[i][1]);
	self->is_intel = style == ZYDIS_FORMATTER_STYLE_INTEL;
}

struct x86_decoder *x86_decoder__new(bool is_64_bit, GError **err)
{
	g_autofree char *name =
		g_strdup_printf("libZydis.so.%d.%d", ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
				ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
	g_autofree struct x86_decoder *self = g_new0(struct x86_decoder, 1);
	ZydisMachineMode mode =
		is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32;
	ZydisStackWidth width = is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32;

	self->library = dlopen(name, RTLD_NOW);
	if (!self->library) {
		fail(err, "cannot disassemble x86 without Zydis: %s; install it, or give --no-asm",
		     dlerror());
		return NULL;
	}
	self->decode = ZYDIS(self, ZydisDecoderDecodeFull);
	self->format = ZYDIS(self, ZydisFormatterFormatInstruction);
	self->name_of = ZYDIS(self, ZydisMnemonicGetString);
	ZYDIS(self, ZydisDecoderInit)(&self->decoder, mode, width);
	set_style(self, ZYDIS_FORMATTER_STYLE_ATT);
	return g_steal_pointer(&self);
}

void x86_decoder__use_intel_syntax(struct x86_decoder *decoder)
{
	set_style(decoder, ZYDIS_FORMATTER_STYLE_INTEL);
}

static enum instruction_kind kind_of(const ZydisDecodedInstruction *decoded)
{
	/* Zydis counts these among the branches. */
	if (decoded->mnemonic == ZYDIS_MNEMONIC_XBEGIN ||
	    decoded->mnemonic == ZYDIS_MNEMONIC_XEND || decoded->mnemonic == ZYDIS_MNEMONIC_XABORT)
		return INSTRUCTION_PLAIN;
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_RET:
		return INSTRUCTION_RETURN;
	case ZYDIS_CATEGORY_CALL:
		return INSTRUCTION_CALL;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return INSTRUCTION_JUMP;
	case ZYDIS_CATEGORY_COND_BR:
		return INSTRUCTION_CONDITIONAL_JUMP;
	default:
		return INSTRUCTION_PLAIN;
	}
}

/* Compilers and objdump write jne and ja where Zydis has jnz and jnbe. */
static void respell_condition(char *mnemonic, const ZydisDecodedInstruction *decoded)
{
	static const char *const spellings[][2] = { { "nbe", "a" }, { "nle", "g" }, { "nb", "ae" },
						    { "nl", "ge" }, { "nz", "ne" }, { "z", "e" } };
	ZydisInstructionCategory category = decoded->meta.category;

	if (category != ZYDIS_CATEGORY_COND_BR && category != ZYDIS_CATEGORY_CMOV &&
	    category != ZYDIS_CATEGORY_SETCC)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(spellings) && !g_str_has_suffix(mnemonic, "xz"); i++) {
		size_t length = strlen(spellings[i][0]);

		if (g_str_has_suffix(mnemonic, spellings[i][0])) {
			g_strlcpy(mnemonic + strlen(mnemonic) - length, spellings[i][1],
				  length + 1);
			return;
		}
	}
}

/* Zydis gives the size of any memory operand as a suffix, also where AT&T syntax has none. */
static void respell_size(char *mnemonic, const char *name, const ZydisDecodedInstruction *decoded)
{
	char *suffix = mnemonic + strlen(mnemonic) - 1;

	if (g_str_has_suffix(mnemonic, name))
		return;
	if ((strchr("xyz", *suffix) && !strstr(name, "cvt")) ||
	    decoded->mnemonic == ZYDIS_MNEMONIC_MOVSXD) {
		*suffix = '\0';
	} else if (decoded->mnemonic == ZYDIS_MNEMONIC_MOVZX ||
		   decoded->mnemonic == ZYDIS_MNEMONIC_MOVSX) {
		suffix[-1] = *suffix;
		*suffix = decoded->operand_width == 64 ? 'q' :
			  decoded->operand_width == 32 ? 'l' :
							 'w';
	}
}

/* Zydis lists the register that the encoding of a long nop leaves unused. */
static void drop_unused_register(char *operands, bool is_last)
{
	char *comma = strstr(operands, ", ");

	if (comma && is_last)
		*comma = '\0';
	else if (comma)
		memmove(operands, comma + 2, strlen(comma + 2) + 1);
}

/* The mnemonic keeps its prefixes. Zydis leaves out the star of AT&T's indirect branches. */
static void split_text(struct x86_decoder *self, const ZydisDecodedInstruction *decoded,
		       struct instruction *instruction)
{
	const char *name = strstr(self->text, self->name_of(decoded->mnemonic)) ?: self->text;
	const char *end = name + strcspn(name, " "), *operands = end + !!*end;
	bool is_indirect =
		!decoded->raw.imm[0].is_relative &&
		(instruction->kind == INSTRUCTION_CALL || instruction->kind == INSTRUCTION_JUMP);

	g_snprintf(self->mnemonic, sizeof(self->mnemonic), "%.*s", (int)(end - self->text),
		   self->text);
	g_snprintf(self->operands, sizeof(self->operands), "%s%s",
		   is_indirect && !self->is_intel && *operands != '*' ? "*" : "", operands);
	if (decoded->mnemonic == ZYDIS_MNEMONIC_NOP)
		drop_unused_register(self->operands, self->is_intel);
	respell_size(self->mnemonic, self->name_of(decoded->mnemonic), decoded);
	respell_condition(self->mnemonic, decoded);
	instruction->mnemonic = self->mnemonic;
	instruction->operands = self->operands;
}

bool x86_decoder__decode(struct x86_decoder *decoder, struct bytes code,
			 struct instruction *instruction)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;

	if (ZYAN_FAILED(
		    decoder->decode(&decoder->decoder, code.data, code.size, &decoded, operands)) ||
	    ZYAN_FAILED(decoder->format(&decoder->formatter, &decoded, operands,
					decoded.operand_count_visible, decoder->text,
					sizeof(decoder->text), instruction->address, NULL)))
		return false;
	instruction->size = decoded.length;
	instruction->kind = kind_of(&decoded);
	if (instruction->kind != INSTRUCTION_PLAIN && decoded.raw.imm[0].is_relative)
		instruction->target =
			instruction->address + decoded.length + decoded.raw.imm[0].value.s;
	split_text(decoder, &decoded, instruction);
	return true;
}

#endif
