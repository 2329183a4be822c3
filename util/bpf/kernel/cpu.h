/* SPDX-License-Identifier: GPL-2.0-only */
/* How CPUs differ for the program. The layouts of the registers are fixed by each one's ABI. */
#ifndef PERFSF_BPF_KERNEL_CPU_H
#define PERFSF_BPF_KERNEL_CPU_H

#include "util/bpf/kernel/types.h"

struct user_registers {
#ifdef BPF_FOR_AARCH64
	__u64 x[29], fp, lr, sp, pc, mode;
#else
	__u64 r15, r14, r13, r12, fp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, orig_ax;
	/* The mode is the code segment's selector. */
	__u64 pc, mode, flags, sp, ss;
#endif
};

#ifdef BPF_FOR_AARCH64

#define HAS_LINK_REGISTER true
/* The bits of pstate that give the exception level and the instruction set. */
#define MODE_BITS 0x1f
#define MODE_AARCH32 0x10

static __always_inline bool is_64_bit_user_mode(__u64 mode)
{
	return !(mode & MODE_BITS);
}

static __always_inline bool is_user_mode(__u64 mode)
{
	return is_64_bit_user_mode(mode) || (mode & MODE_AARCH32);
}

#define link_register(registers) ((registers)->lr)
#define thread_pointer(task) ((task)->thread.uw.tp_value)
#define x86_register(registers, name) 0
#define copy_other_registers(to, from) ((to)->lr = (from)->lr)
#define argument_1(registers) ((registers)->x[0])
#define argument_2(registers) ((registers)->x[1])
#define argument_3(registers) ((registers)->x[2])
#define return_value(registers) ((registers)->x[0])

/* The order is that of HEAP_REGISTER_MASK. */
static __always_inline void copy_preserved_registers(__u64 *to, const struct user_registers *from)
{
	bpf_probe_read_kernel(
		to, offsetof(struct user_registers, mode) - offsetof(struct user_registers, x[19]),
		&from->x[19]);
}

/* This is an ASID with its generation, so no other address space ever has it. */
#define address_space_id(mm) ((mm)->context.id.counter)

#else

#define HAS_LINK_REGISTER false
#define USER_CS_64_BIT 0x33
#define PRIVILEGE_BITS 3

static __always_inline bool is_64_bit_user_mode(__u64 mode)
{
	return (__u16)mode == USER_CS_64_BIT;
}

static __always_inline bool is_user_mode(__u64 mode)
{
	return mode & PRIVILEGE_BITS;
}

#define link_register(registers) 0
#define thread_pointer(task) ((task)->thread.fsbase)
#define x86_register(registers, name) ((registers)->name)
#define copy_other_registers(to, from) ((to)->dx = (from)->dx, (to)->bx = (from)->bx)
#define address_space_id(mm) ((mm)->context.ctx_id)
#define argument_1(registers) ((registers)->di)
#define argument_2(registers) ((registers)->si)
#define argument_3(registers) ((registers)->dx)
#define return_value(registers) ((registers)->ax)

static __always_inline void copy_preserved_registers(__u64 *to, const struct user_registers *from)
{
	*to++ = from->bx, *to++ = from->fp, *to++ = from->sp, *to++ = from->pc;
	*to++ = from->r12, *to++ = from->r13, *to++ = from->r14, *to = from->r15;
}

#endif

struct bpf_perf_event_data {
	struct user_registers regs;
	__u64 sample_period;
	__u64 addr;
};

#endif
