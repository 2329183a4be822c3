// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>

#include "arch/arch.h"
#include "arch/arm64/handler.h"
#include "util/base/cursor.h"

enum {
	FP = 29,
	LR,
	SP
};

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

/* Instructions are little-endian even where data is not. */
static struct cursor instructions(struct bytes code)
{
	return cursor__make(code.data, code.size, HOST_BIG_ENDIAN);
}

/* Only the PLT's header moves the stack pointer, and a static program has no header. */
static int plt_cfa_offset(const struct machine_code *plt, u64 address)
{
	struct cursor cursor = instructions(plt->bytes);
	u64 offset = address - plt->address, pushed_at = 4;
	u32 first = cursor__u32(&cursor);

	if (first == BTI_C) {
		first = cursor__u32(&cursor);
		pushed_at += 4;
	}
	return first == STP_X16_LR && offset >= pushed_at && offset < PLT_HEADER_SIZE ? 16 : 0;
}

static bool returns_or_decides(u32 word)
{
	return (word & 0xfffff000) == 0xd65f0000 || (word & 0xff000000) == 0x54000000 ||
	       (word & 0x7c000000) == 0x34000000;
}

/* Start-up code has no branches. It ends with a jump, or with two calls, the second to abort(). */
static u32 entry_size(struct bytes code)
{
	struct cursor cursor = instructions(code);
	bool after_call = false;

	for (u32 size = 4; size <= MAX_ENTRY_SIZE; size += 4) {
		u32 word = cursor__u32(&cursor);
		bool call = word >> 26 == 0x25;

		if (cursor.overrun || returns_or_decides(word))
			break;
		if (word >> 26 == 0x05 || (word & 0xfffffc1f) == 0xd61f0000 || (call && after_call))
			return size;
		after_call = call;
	}
	return 0;
}

const struct arch arch_arm64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.sample_regs = (UINT64_C(1) << ARRAY_SIZE(from_perf)) - 1,
	.from_perf = from_perf,
	.nr_perf_regs = ARRAY_SIZE(from_perf),
	.sp = SP,
	.fp = FP,
	.ra = LR,
	.has_link_register = true,
	/* A call preserves x19 to x29. */
	.callee_saved = 0x3ff80000,
	.has_frame_records = true,
	.signature_masks = (const u64[]){ UINT64_MAX << 52, UINT64_MAX << 48, UINT64_MAX << 47,
					  UINT64_MAX << 42, UINT64_MAX << 39, 0 },
	.instruction_align = 4,
	.exec_instruction = { (const u8 *)"\x01\0\0\xd4", 4 },
	.signal_frames = signal_frames,
	/* The buffer is in x0. */
	.jump_buffer_regs = 1,
	.find_handler_entry = arm64__find_handler_entry,
	.plt_cfa_offset = plt_cfa_offset,
	.entry_size = entry_size,
};
