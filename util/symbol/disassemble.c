// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/disassemble.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <elf.h>

#include "util/symbol/disassemble-x86.h"

/* Loading Capstone takes milliseconds, so only the commands that need it do so. */
#define CAPSTONE_LIBRARY "libcapstone.so." G_STRINGIFY(CS_API_MAJOR)
#define CAPSTONE(disassembler, function)                                                           \
	((typeof(function) *)dlsym((disassembler)->library, #function))

struct instruction_set {
	u16 machine;
	cs_arch arch;
	cs_mode mode;
	/* Every instruction's size is a multiple of this. */
	u8 unit;
	/* This sets the instruction's kind and target. */
	void (*classify)(const cs_insn *decoded, struct instruction *instruction);
};

struct disassembler {
	/* If this is set, the other fields are not. */
	struct x86_decoder *x86;
	void *library;
	const struct instruction_set *set;
	csh handle;
	cs_insn *decoded;
	typeof(cs_disasm_iter) *decode;
};

static bool in_group(const cs_insn *decoded, u8 group)
{
	return memchr(decoded->detail->groups, group, decoded->detail->groups_count);
}

static void classify_arm64(const cs_insn *decoded, struct instruction *instruction)
{
	const cs_arm64 *arm64 = &decoded->detail->arm64;
	unsigned int id = decoded->id;
	bool always = arm64->cc == ARM64_CC_INVALID || arm64->cc == ARM64_CC_AL;

	if (id == ARM64_INS_RET)
		instruction->kind = INSTRUCTION_RETURN;
	else if (id == ARM64_INS_BL || id == ARM64_INS_BLR)
		instruction->kind = INSTRUCTION_CALL;
	else if (id == ARM64_INS_BR || (id == ARM64_INS_B && always))
		instruction->kind = INSTRUCTION_JUMP;
	else if (in_group(decoded, CS_GRP_JUMP))
		instruction->kind = INSTRUCTION_CONDITIONAL_JUMP;
	else
		return;
	if (arm64->op_count && arm64->operands[arm64->op_count - 1].type == ARM64_OP_IMM)
		instruction->target = arm64->operands[arm64->op_count - 1].imm;
}

static void classify_s390(const cs_insn *decoded, struct instruction *instruction)
{
	const cs_sysz *s390 = &decoded->detail->sysz;
	unsigned int id = decoded->id;

	if (id == SYSZ_INS_BR && !strcmp(decoded->op_str, "%r14"))
		instruction->kind = INSTRUCTION_RETURN;
	else if (id == SYSZ_INS_BRASL || id == SYSZ_INS_BRAS || id == SYSZ_INS_BASR)
		instruction->kind = INSTRUCTION_CALL;
	else if (id == SYSZ_INS_J || id == SYSZ_INS_JG || id == SYSZ_INS_BR)
		instruction->kind = INSTRUCTION_JUMP;
	/* Capstone's jump group lacks most conditional forms, such as jne, cgije and brct. */
	else if (in_group(decoded, CS_GRP_JUMP) || strchr(decoded->mnemonic, 'j') ||
		 g_str_has_prefix(decoded->mnemonic, "br"))
		instruction->kind = INSTRUCTION_CONDITIONAL_JUMP;
	else
		return;
	if (s390->op_count && s390->operands[s390->op_count - 1].type == SYSZ_OP_IMM)
		instruction->target = s390->operands[s390->op_count - 1].imm;
}

static const struct instruction_set instruction_sets[] = {
	{ EM_AARCH64, CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, 4, classify_arm64 },
	{ EM_S390, CS_ARCH_SYSZ, CS_MODE_BIG_ENDIAN, 2, classify_s390 },
};

static bool start(struct disassembler *self, u16 machine, GError **err)
{
	if (machine == EM_X86_64 || machine == EM_386) {
		self->x86 = x86_decoder__new(machine == EM_X86_64, err);
		return self->x86;
	}
	for (size_t i = 0; i < ARRAY_SIZE(instruction_sets); i++)
		if (instruction_sets[i].machine == machine)
			self->set = &instruction_sets[i];
	if (!self->set)
		return fail(err, "cannot disassemble code for ELF machine %u", machine);
	self->library = dlopen(CAPSTONE_LIBRARY, RTLD_NOW);
	if (!self->library)
		return fail(err,
			    "cannot disassemble without Capstone: %s; install it, or give --no-asm",
			    dlerror());
	if (CAPSTONE(self, cs_open)(self->set->arch, self->set->mode, &self->handle))
		return fail(err, "this build of Capstone lacks ELF machine %u", machine);
	CAPSTONE(self, cs_option)(self->handle, CS_OPT_DETAIL, CS_OPT_ON);
	self->decode = CAPSTONE(self, cs_disasm_iter);
	self->decoded = CAPSTONE(self, cs_malloc)(self->handle);
	return self->decoded || fail_memory(err);
}

struct disassembler *disassembler__new(u16 machine, GError **err)
{
	AUTO(disassembler) *disassembler = g_new0(struct disassembler, 1);

	return start(disassembler, machine, err) ? g_steal_pointer(&disassembler) : NULL;
}

void disassembler__free(struct disassembler *disassembler)
{
	if (disassembler && disassembler->decoded)
		CAPSTONE(disassembler, cs_free)(disassembler->decoded, 1);
	if (disassembler && disassembler->handle)
		CAPSTONE(disassembler, cs_close)(&disassembler->handle);
	if (disassembler)
		g_free(disassembler->x86);
	g_free(disassembler);
}

void disassembler__use_intel_syntax(struct disassembler *disassembler)
{
	if (disassembler->x86)
		x86_decoder__use_intel_syntax(disassembler->x86);
}

static size_t undecoded_size(const struct instruction_set *set, struct bytes code)
{
	if (set->machine == EM_S390)
		return code.data[0] < 0x40 ? 2 : code.data[0] < 0xc0 ? 4 : 6;
	return set->unit;
}

static struct instruction decode(struct disassembler *self, struct bytes code, u64 address)
{
	struct instruction instruction = { address, .size = 1, .kind = INSTRUCTION_UNKNOWN,
					   .mnemonic = "(unknown)", .operands = "" };

	if (self->x86) {
		x86_decoder__decode(self->x86, code, &instruction);
		return instruction;
	}
	if (!self->decode(self->handle, &code.data, &code.size, &address, self->decoded)) {
		instruction.size = MIN(undecoded_size(self->set, code), code.size);
		return instruction;
	}
	instruction.size = self->decoded->size;
	instruction.kind = INSTRUCTION_PLAIN;
	instruction.mnemonic = self->decoded->mnemonic;
	instruction.operands = self->decoded->op_str;
	self->set->classify(self->decoded, &instruction);
	return instruction;
}

void disassembler__run(struct disassembler *disassembler, struct bytes code, u64 address,
		       void (*visit)(const struct instruction *instruction, void *context),
		       void *context)
{
	for (size_t done = 0; done < code.size;) {
		struct instruction instruction =
			decode(disassembler, (struct bytes){ code.data + done, code.size - done },
			       address + done);

		visit(&instruction, context);
		done += instruction.size;
	}
}
