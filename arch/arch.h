/* SPDX-License-Identifier: GPL-2.0-only */
/* What differs between CPUs. Every descriptor is built in; a recording or an ELF file picks one. */
#ifndef PERFSF_ARCH_ARCH_H
#define PERFSF_ARCH_ARCH_H

#include "util/base/types.h"

/* Registers have their DWARF numbers. Those that matter are below 32, and the pc comes next. */
#define ARCH_PC 32
#define ARCH_NR_REGS 33
#define ARCH_NO_REG 0xff

/* A trampoline that signal handlers return to, and what the kernel left on the stack for it. */
struct signal_frame {
	struct bytes code;
	/* Where each register was saved, from the trampoline's stack pointer; 0 for nowhere. */
	const u16 *slots;
};

/* Instructions at their link-time address. */
struct machine_code {
	struct bytes bytes;
	u64 address;
};

/* What the instructions themselves say of their frame. */
struct frame_shape {
	/* The CFA is this far from the frame pointer or else from the stack pointer. */
	s32 cfa_offset;
	bool from_fp;
	/* The caller's frame pointer is stored this far from the CFA; 0 if still in its register.
	 */
	s32 fp_offset;
	/* True only if a call on the way returns. */
	bool tentative;
};

struct arch {
	/* As uname(2) spells it. */
	const char *name;
	u16 elf_machine;
	/* The perf_event_attr.sample_regs_user that unwinding needs. */
	u64 sample_regs;
	/* By perf's register number. */
	const u8 *from_perf;
	u8 nr_perf_regs;

	u8 sp, fp;
	/* The return address's column: a register if @has_link_register. */
	u8 ra;
	bool has_link_register;
	/* The caller's stack pointer is the CFA less this. */
	u8 cfa_bias;
	/* A bit for each register that a call preserves. */
	u64 callee_saved;
	/* The frame pointer leads to the caller's frame pointer and then the return address. */
	bool has_frame_records;
	/* Bits that pointer authentication may use, at each size of address space. Ends with 0. */
	const u64 *signature_masks;

	u8 instruction_align;
	/* The instruction that makes the system call execve. */
	struct bytes exec_instruction;
	/* Ends with one that has no code. */
	const struct signal_frame *signal_frames;
	/* The CFA's distance from the stack pointer in a PLT section, or -1 for unknown code. */
	int (*plt_cfa_offset)(const struct machine_code *plt, u64 address);
	/* The size of the start-up code at an entry point; 0 if this is an ordinary function. */
	u32 (*entry_size)(struct bytes code);
	/*
	 * Reads the code that runs from @address on; false if that settles nothing. This and the
	 * next are NULL where code is not read.
	 */
	bool (*frame_shape)(const struct machine_code *code, u64 address, bool after_call,
			    struct frame_shape *shape);
	bool (*follows_call)(const struct machine_code *code, u64 address);
};

extern const struct arch arch_x86_64, arch_arm64, arch_s390x;

/* By the name that a recording gives, or the host's for NULL. NULL for any other CPU. */
const struct arch *arch__find(const char *name);
const struct arch *arch__from_elf(u16 machine);

/* The DWARF number of perf's register @index, ARCH_PC, or ARCH_NO_REG. */
static inline u8 arch__from_perf(const struct arch *arch, unsigned int index)
{
	return index < arch->nr_perf_regs ? arch->from_perf[index] : ARCH_NO_REG;
}

#endif
