// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>

#include "arch/arm64/arm64.h"

#define FP ARM64_FP
#define LR ARM64_LR
#define SP ARM64_SP

/* DWARF and perf give the same number to the length of SVE vectors. */
#define VG 46

#define PLT_HEADER_SIZE 32
#define MAX_ENTRY_SIZE 256
#define STP_X16_LR 0xa9bf7bf0
#define BTI_C 0xd503245f

static const u8 from_perf[] = { 0,  1,	2,  3,	4,  5,	6,  7,	8,  9,	10,
				11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
				22, 23, 24, 25, 26, 27, 28, FP, LR, SP, ARCH_PC };

/* The signal frame holds a siginfo_t, and then a ucontext_t with x0 to x30, sp and pc in order. */
#define SLOT(reg) (312 + 8 * (reg))
#define FOUR_SLOTS(reg) SLOT(reg), SLOT((reg) + 1), SLOT((reg) + 2), SLOT((reg) + 3)

static const u16 slots[ARCH_NR_REGS] = {
	FOUR_SLOTS(0),	FOUR_SLOTS(4),	FOUR_SLOTS(8),	FOUR_SLOTS(12), FOUR_SLOTS(16),
	FOUR_SLOTS(20), FOUR_SLOTS(24), FOUR_SLOTS(28), SLOT(ARCH_PC),
};

/* The trampoline is "mov x8, #139; svc #0". */
static const struct signal_frame signal_frames[] = {
	{ { (const u8 *)"\x68\x11\x80\xd2\x01\0\0\xd4", 8 }, slots },
	{},
};

/* Only the PLT's header moves the stack pointer, and a static program has no header. */
static int plt_cfa_offset(const struct machine_code *plt, u64 address)
{
	u64 push = plt->address + (arm64__word_at(plt, plt->address) == BTI_C ? 4 : 0);
	bool pushed = address > push && address - plt->address < PLT_HEADER_SIZE;

	return pushed && arm64__word_at(plt, push) == STP_X16_LR ? 16 : 0;
}

/* Start-up code has no branches. It ends with a jump, or with two calls, the second to abort(). */
static u32 entry_size(struct bytes bytes)
{
	const struct machine_code code = { bytes };
	struct arm64_instruction instruction;

	for (u32 at = 0; at < MAX_ENTRY_SIZE && arm64__decode(&code, at, &instruction);
	     at += ARM64_INSTRUCTION_SIZE) {
		u8 operation = instruction.operation;

		if (operation == ARM64_RETURN || operation == ARM64_BRANCH)
			break;
		if (operation == ARM64_JUMP || operation == ARM64_JUMP_INDIRECT ||
		    (operation == ARM64_CALL && arm64__follows_call(&code, at)))
			return at + ARM64_INSTRUCTION_SIZE;
	}
	return 0;
}

const struct arch arch_arm64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.sample_regs = ((UINT64_C(1) << ARRAY_SIZE(from_perf)) - 1) | UINT64_C(1) << VG,
	.from_perf = from_perf,
	.nr_perf_regs = ARRAY_SIZE(from_perf),
	.sp = SP,
	.fp = FP,
	.ra = LR,
	.has_link_register = true,
	/* A call preserves x19 to x29. */
	.callee_saved = 0x3ff80000,
	.has_frame_records = true,
	.vector_length = VG,
	.signature_masks = (const u64[]){ UINT64_MAX << 52, UINT64_MAX << 48, UINT64_MAX << 47,
					  UINT64_MAX << 42, UINT64_MAX << 39, 0 },
	.instruction_align = 4,
	.exec_instruction = { (const u8 *)"\x01\0\0\xd4", 4 },
	.signal_frames = signal_frames,
	/* The buffer is in x0. */
	.jump_buffer_regs = 1,
	.undescribed_plt_push = 16,
	.may_start_thread = arm64__may_start_thread,
	.call_number_reg = 8,
	.clone_number = 220,
	.find_handler_entry = arm64__find_handler_entry,
	.plt_cfa_offset = plt_cfa_offset,
	.entry_size = entry_size,
	.frame_shape = arm64__frame_shape,
	.stack_growth = arm64__stack_growth,
	.follows_call = arm64__follows_call,
	.sets_frame_pointer = arm64__sets_frame_pointer,
};
