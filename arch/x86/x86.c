// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>

#include "arch/x86/x86.h"

enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	RIP
};

#define NONE ARCH_NO_REG

/* The flags and six segment registers lie between the pc and r8. */
static const u8 from_perf[] = { RAX,	 RBX,  RCX,  RDX,  RSI,	 RDI,  RBP,  RSP,
				ARCH_PC, NONE, NONE, NONE, NONE, NONE, NONE, NONE,
				R8,	 R9,   R10,  R11,  R12,	 R13,  R14,  R15 };

/* In a trampoline, the stack pointer points at a ucontext_t. */
static const u16 slots[ARCH_NR_REGS] = {
	[R8] = 40,   [R9] = 48,	  [R10] = 56,  [R11] = 64,  [R12] = 72,	     [R13] = 80,
	[R14] = 88,  [R15] = 96,  [RDI] = 104, [RSI] = 112, [RBP] = 120,     [RBX] = 128,
	[RDX] = 136, [RAX] = 144, [RCX] = 152, [RSP] = 160, [ARCH_PC] = 168,
};

/* The trampolines call rt_sigreturn, and load its number into either rax or eax. */
static const struct signal_frame signal_frames[] = {
	{ { (const u8 *)"\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9 }, slots },
	{ { (const u8 *)"\xb8\x0f\0\0\0\x0f\x05", 7 }, slots },
	{},
};

const struct arch arch_x86_64 = {
	.name = "x86_64",
	.elf_machine = EM_X86_64,
	.sample_regs = 0xff01ff,
	.from_perf = from_perf,
	.nr_perf_regs = ARRAY_SIZE(from_perf),
	.sp = RSP,
	.fp = RBP,
	.ra = RIP,
	.callee_saved = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
	.has_frame_records = true,
	.signature_masks = (const u64[]){ 0 },
	.instruction_align = 1,
	.exec_instruction = { (const u8 *)"\x0f\x05", 2 },
	.signal_frames = signal_frames,
	.plt_cfa_offset = x86__plt_cfa_offset,
	.entry_size = x86__entry_size,
	.frame_shape = x86__frame_shape,
	.follows_call = x86__follows_call,
	.stack_growth = x86__stack_growth,
	.frame_pointer_distance = x86__frame_pointer_distance,
	.stack_end = x86__stack_end,
	.may_start_thread = x86__may_start_thread,
	.instruction_effect = x86__instruction_effect,
	.next_direct_call = x86__next_direct_call,
	.may_jump_out = x86__may_jump_out,
	.direct_call_size = X86_DIRECT_CALL_SIZE,
	/* These are rbx, and r12 to r15. */
	.nmi_unsaved_regs = 0xf00002,
	.jump_buffer_regs = 1 << RDI | 1 << RDX,
	.find_handler_entry = x86__find_handler_entry,
};
