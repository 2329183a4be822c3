/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Describes how CPUs differ. Every descriptor is built in, and a recording or an ELF file selects
 * one.
 */
#ifndef PERFSF_ARCH_ARCH_H
#define PERFSF_ARCH_ARCH_H

#include "arch/shape.h"
#include "util/base/types.h"

/*
 * Registers have their DWARF numbers. Unwinding needs only those below 32, and the pc is given the
 * next number.
 */
#define ARCH_PC 32
#define ARCH_NR_REGS 33
#define ARCH_NO_REG 0xff

/*
 * Describes the code that a signal handler returns to, and the registers that the kernel saved on
 * the stack for it.
 */
struct signal_frame {
	struct bytes code;
	/*
	 * The offset of each saved register from the trampoline's stack pointer, or 0 if it is not
	 * saved.
	 */
	const u16 *slots;
};

/* Machine code, together with its link-time address. */
struct machine_code {
	struct bytes bytes;
	u64 address;
};

struct code_range {
	u64 start, end;
};

#define MAX_HANDLER_RANGES 2

/* What an instruction that has just run did to the pc and the stack pointer, as far as is known. */
struct instruction_effect {
	/* The distance to the next instruction, or 0 for one that jumps. */
	u8 advance;
	/* The bytes that a call has pushed. */
	u8 pushed;
};

struct arch {
	/* The name is spelled as uname(2) spells it. */
	const char *name;
	u16 elf_machine;
	/* The perf_event_attr.sample_regs_user that unwinding needs. */
	u64 sample_regs;
	/* Maps perf's register numbers to DWARF's. */
	const u8 *from_perf;
	u8 nr_perf_regs;

	u8 sp, fp;
	/* The DWARF column of the return address. It is a real register if @has_link_register. */
	u8 ra;
	bool has_link_register;
	/* Subtracting this from the CFA gives the caller's stack pointer. */
	u8 cfa_bias;
	/* A bit for each register that a call preserves. */
	u64 callee_saved;
	/*
	 * The frame pointer points at the caller's frame pointer, followed by the return address.
	 */
	bool has_frame_records;
	/*
	 * The bits that pointer authentication may use, for each size of address space. The list
	 * ends with 0.
	 */
	const u64 *signature_masks;
	/*
	 * The number, in DWARF and in perf, of the register that gives the length of scalable
	 * vectors, or 0. It is the same in every frame.
	 */
	u8 vector_length;

	u8 instruction_align;
	/* The instruction that makes the system call execve. */
	struct bytes exec_instruction;
	/* The list ends with an entry that has no code. */
	const struct signal_frame *signal_frames;
	/*
	 * Returns the CFA's distance from the stack pointer in a PLT, or -1 for code that is not
	 * recognised.
	 */
	int (*plt_cfa_offset)(const struct machine_code *plt, u64 address);
	/*
	 * Returns the size of the start-up code at an entry point, or 0 for an ordinary function.
	 */
	u32 (*entry_size)(struct bytes code);
	/*
	 * Works out the frame's layout from the code that runs from @address on, and returns false
	 * if it cannot. This and @follows_call are NULL for a CPU whose code is not decoded.
	 */
	bool (*frame_shape)(const struct machine_code *code, u64 address, bool after_call,
			    struct frame_shape *shape);
	bool (*follows_call)(const struct machine_code *code, u64 address);
	/* Returns how far the straight code from @start to @end lowers the stack pointer. */
	s32 (*stack_growth)(const struct machine_code *code, u64 start, u64 end);
	/*
	 * @may_return tells whether @frame_shape found a frame at this return address. May be NULL.
	 */
	enum stack_end (*stack_end)(const struct machine_code *code, u64 address, bool may_return);
	/*
	 * Tells whether @address is between a system call and the branch that takes a result of 0
	 * to the outermost frame of a thread. It is NULL if unknown. DWARF register 0 has the
	 * result.
	 */
	bool (*may_start_thread)(const struct machine_code *code, u64 address);
	/* The register that keeps a system call's number, or 0; and the number of clone. */
	u8 call_number_reg;
	u16 clone_number;
	/*
	 * Tells whether the function in that range points the frame pointer at a frame record. It
	 * is NULL for a CPU on which the record gives the stack pointer.
	 */
	bool (*sets_frame_pointer)(const struct machine_code *code, u64 start, u64 end);
	/*
	 * Returns how far above the stack pointer the frame pointer is at each call of the function
	 * in that range, or -1 unless that is always the same. May be NULL.
	 */
	s32 (*frame_pointer_distance)(const struct machine_code *code, u64 start, u64 end);

	/*
	 * longjmp() and setcontext() describe the frame that they jump to, with a CFA that is the
	 * address of their buffer. This has a bit for each register that they keep it in.
	 */
	u64 jump_buffer_regs;
	/*
	 * The PLT pushes this many bytes, which end in the return address, before it enters the
	 * loader. glibc's table for that code leaves them out of the frame.
	 */
	u8 undescribed_plt_push;
	/*
	 * libgcc enters an exception's handler by overwriting its own saved registers and return
	 * address. If @function is one that does, this sets the ranges in which they may be
	 * overwritten. Such a function also saves DWARF register 0. It is NULL if unknown.
	 */
	void (*find_handler_entry)(const struct machine_code *function,
				   struct code_range ranges[MAX_HANDLER_RANGES]);

	/* These are for precise events, and are not set for a CPU that has none. */
	struct instruction_effect (*instruction_effect)(const struct machine_code *code,
							u64 address);
	/* Finds the first direct call in @range, and starts the range at the call's second byte. */
	bool (*next_direct_call)(const struct machine_code *code, struct code_range *range,
				 u64 *target);
	/* Tells whether a jump may leave @function, as a tail call does. */
	bool (*may_jump_out)(const struct machine_code *code, struct code_range function);
	u8 direct_call_size;
	/* The bits of @sample_regs whose values are -1 if an NMI has interrupted the kernel. */
	u64 nmi_unsaved_regs;
};

extern const struct arch arch_x86_64, arch_arm64, arch_s390x;

/*
 * Finds a CPU by the name that a recording gives, or the host's if @name is NULL. Returns NULL for
 * a CPU that is not supported.
 */
const struct arch *arch__find(const char *name);
const struct arch *arch__from_elf(u16 machine);
/* Returns the bits of a return address that pointer authentication uses on this machine. */
u64 arch__host_signature_mask(void);

/* Returns the DWARF number of perf's register @index, which may be ARCH_PC or ARCH_NO_REG. */
static inline u8 arch__from_perf(const struct arch *arch, unsigned int index)
{
	return index < arch->nr_perf_regs ? arch->from_perf[index] : ARCH_NO_REG;
}

#endif
