// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>

#include "arch/arch.h"

enum {
	FP = 11,
	LR = 14,
	SP
};

/* The size of the area at the bottom of every frame in which the callee saves registers. */
#define SAVE_AREA 160
#define MAX_ENTRY_SIZE 256

/* DWARF numbers the even floating-point registers of each half before the odd ones. */
static const u8 from_perf[] = { 0,  1,	2,  3,	4,  5,	6,  7,	8,	     9,	     10, 11,
				12, 13, 14, 15, 16, 20, 17, 21, 18,	     22,     19, 23,
				24, 28, 25, 29, 26, 30, 27, 31, ARCH_NO_REG, ARCH_PC };

/* The kernel saves the program status word, whose second half is the pc, and then r0 to r15. */
#define FOUR_SLOTS(first) (first), (first) + 8, (first) + 16, (first) + 24
#define SLOTS(psw)                                                                                 \
	{                                                                                          \
		FOUR_SLOTS((psw) + 16), FOUR_SLOTS((psw) + 48), FOUR_SLOTS((psw) + 80),            \
			FOUR_SLOTS((psw) + 112), [ARCH_PC] = (psw) + 8                             \
	}

/*
 * In the old frame, the registers follow a struct sigcontext. In the rt frame, they follow the
 * trampoline, a siginfo_t and the start of a ucontext_t.
 */
static const u16 slots[ARCH_NR_REGS] = SLOTS(SAVE_AREA + 16);
static const u16 rt_slots[ARCH_NR_REGS] = SLOTS(SAVE_AREA + 8 + 128 + 40);

/* The trampolines are "svc 119" and "svc 173". */
static const struct signal_frame signal_frames[] = {
	{ { (const u8 *)"\x0a\x77", 2 }, slots },
	{ { (const u8 *)"\x0a\xad", 2 }, rt_slots },
	{},
};

static int plt_cfa_offset(const struct machine_code *plt, u64 address)
{
	return SAVE_AREA;
}

/*
 * Start-up code has no branches. It ends with an illegal instruction, or with a jump other than a
 * return.
 */
static u32 entry_size(struct bytes code)
{
	static const u8 lengths[] = { 2, 4, 4, 6 };

	for (u32 at = 0; at + 2 <= MIN(code.size, MAX_ENTRY_SIZE);
	     at += lengths[code.data[at] >> 6]) {
		u16 opcode = code.data[at] << 8 | code.data[at + 1];
		bool jumps = (opcode & 0xfff0) == 0x07f0 && (opcode & 0xf) != LR;

		if (!opcode || jumps)
			return at + 2;
		if ((opcode & 0xff0f) == (0x0700 | LR) || (opcode & 0xff0f) == 0xa704)
			break;
	}
	return 0;
}

const struct arch arch_s390x = {
	.name = "s390x",
	.elf_machine = EM_S390,
	.sample_regs = (UINT64_C(1) << ARRAY_SIZE(from_perf)) - 1,
	.from_perf = from_perf,
	.nr_perf_regs = ARRAY_SIZE(from_perf),
	.sp = SP,
	.fp = FP,
	.ra = LR,
	.has_link_register = true,
	.cfa_bias = SAVE_AREA,
	/* A call preserves r6 to r13 and f8 to f15. */
	.callee_saved = 0xff003fc0,
	.signature_masks = (const u64[]){ 0 },
	.instruction_align = 2,
	.exec_instruction = { (const u8 *)"\x0a\x0b", 2 },
	.signal_frames = signal_frames,
	.plt_cfa_offset = plt_cfa_offset,
	.entry_size = entry_size,
};
