/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Follows the frames of LuaJIT 2.1 on x86-64, with 64-bit references. Each entry into its machine
 * has a native frame, called the record here, that points to a coroutine and is pointed back to.
 */
#ifndef PERFSF_RUNTIME_LUAJIT_WALK_H
#define PERFSF_RUNTIME_LUAJIT_WALK_H

#include "util/runtime/script-state.h"

#define LUA_SLOT 8
#define LUA_POINTER_BITS 47
#define LUA_FUNCTION_TAG 0x1fff7
#define LUA_INSTRUCTION 4
/* A record is looked for this far up the stack, in pieces. */
#define LUA_SEARCH_SIZE 32768
#define LUA_SEARCH_STEP 128
/* A helper pushes the registers that it must keep within this many words. */
#define LUA_PUSHED_WORDS 6

/* "mov %rbx,-8(%rdx)" links a new frame, and "mov %rbp,%rdx" restores the base after a helper. */
#define LUA_STORE_LINK 0xf85a8948
#define LUA_RESTORE_BASE 0xea8948

enum luajit_field {
	LUA_RECORD_RESULTS = 8,
	LUA_RECORD_THREAD = 16,
	LUA_RECORD_PC = 24,
	LUA_RECORD_PREVIOUS = 32,
	LUA_RECORD_SIZE = 80,
	LUA_THREAD_GLOBAL = 16,
	LUA_THREAD_BASE = 32,
	LUA_THREAD_STACK_END = 48,
	LUA_THREAD_STACK = 56,
	LUA_THREAD_RECORD = 80,
	LUA_FUNCTION_BUILTIN = 10,
	LUA_FUNCTION_BYTECODE = 32,
	LUA_PROTOTYPE_TYPE = 9,
	LUA_PROTOTYPE_LENGTH = 12,
	LUA_PROTOTYPE_CHUNK = 64,
	LUA_PROTOTYPE_FIRST_LINE = 72,
	LUA_PROTOTYPE_NR_LINES = 76,
	LUA_PROTOTYPE_LINES = 80,
	LUA_PROTOTYPE_SIZE = 104,
	LUA_STRING_LENGTH = 20,
	LUA_STRING_DATA = 24,
	LUA_TRACE_PROTOTYPE = 64,
	LUA_TRACE_PC = 72,
};

#define LUA_TYPE_PROTOTYPE 7
/* The low bits of a pointer to a record are flags, and this one says that it resumed. */
#define LUA_RECORD_FLAGS 3ull
#define LUA_RECORD_RESUMES 1

/* The low bits of a frame's link. That of a call from Lua is a pc, and any other is a distance. */
enum luajit_link {
	LUA_LINK_C = 1,
	LUA_LINK_CONTINUATION = 2,
	LUA_LINK_VARARG = 3,
	LUA_LINK_KINDS = 3,
	LUA_LINK_BITS = 7,
};

/* A continuation has this in the place of its code if C has called back through the FFI. */
#define LUA_CONTINUES_CALLBACK 1

enum luajit_stage {
	LUA_FIND_INNERMOST,
	LUA_FIND_RESUMER,
	LUA_AT_TOP,
	LUA_IN_FRAMES,
};

/* These are in walk->at.flags. The first says that the pc must lie in the frame's function. */
#define LUA_PC_IS_PROOF 2
#define LUA_IS_RESUMED 4

script_step bool luajit__is_pointer(__u64 word)
{
	return word >> 12 && !(word >> LUA_POINTER_BITS) && !(word % LUA_INSTRUCTION);
}

script_step bool luajit__in_machine(const struct script_walk *walk, __u64 pc)
{
	return pc >= walk->layout.addresses[0] && pc < walk->layout.addresses[1];
}

/* Returns the prototype of the function of the frame at @base, 1 for a built-in, or 0 for none. */
script_step __u64 luajit__prototype(struct script_walk *walk, __u64 base)
{
	__u64 function = word_at(walk, base - 2 * LUA_SLOT);

	if (function >> LUA_POINTER_BITS != LUA_FUNCTION_TAG ||
	    !script_walk__read(walk, walk->other, LUA_FUNCTION_BYTECODE + LUA_SLOT,
			       function & ((1ull << LUA_POINTER_BITS) - 1)))
		return 0;
	if ((__u8)field(walk->other, LUA_FUNCTION_BUILTIN))
		return 1;
	return field(walk->other, LUA_FUNCTION_BYTECODE) - LUA_PROTOTYPE_SIZE;
}

/* The result's detail is the number of instructions. Returns NULL if it is no prototype. */
script_step struct recent_code *luajit__identify(struct script_walk *walk, __u64 prototype)
{
	struct recent_code *known = recent_code(walk, prototype);
	__u64 chunk, lines, length, width;

	if (prototype && known->address == prototype)
		return known;
	if (!script_walk__read(walk, walk->block, LUA_PROTOTYPE_SIZE, prototype) ||
	    (__u8)field(walk->block, LUA_PROTOTYPE_TYPE) != LUA_TYPE_PROTOTYPE)
		return 0;
	chunk = field(walk->block, LUA_PROTOTYPE_CHUNK);
	lines = field(walk->block, LUA_PROTOTYPE_LINES);
	length = field(walk->block, LUA_PROTOTYPE_LENGTH);
	width = field(walk->block, LUA_PROTOTYPE_NR_LINES);
	width = width >> 16 ? 4 : width >> 8 ? 2 : 1;
	begin_code(walk, field(walk->block, LUA_PROTOTYPE_FIRST_LINE));
	walk->code.sizes[CODE_NAME] = 0;
	if (!add_code_part(walk, CODE_FILE, chunk + LUA_STRING_DATA,
			   (__u32)word_at(walk, chunk + LUA_STRING_LENGTH), 1) ||
	    !add_code_part(walk, CODE_LINES, lines, lines ? (length - 1) * width : 0, width))
		return 0;
	*known = (struct recent_code){ prototype, walk->code.id, length };
	return known;
}

/* Looks at one piece of the stack. A thread without a record is running no script. */
script_step enum script_walk_end luajit__search(struct script_walk *walk)
{
	__u64 start = walk->at.record ?: (walk->registers.sp + 15) & -16ull;
	__u32 found = 0;

	walk->at.limit = walk->at.limit ?: start + LUA_SEARCH_SIZE;
	walk->at.record = start + LUA_SEARCH_STEP;
	if (start >= walk->at.limit ||
	    !script_walk__read(walk, walk->block, LUA_SEARCH_STEP + LUA_RECORD_PREVIOUS, start))
		return SCRIPT_WALK_WHOLE;
	for (; found < LUA_SEARCH_STEP; found += 16) {
		__u64 previous = field(walk->block, found + LUA_RECORD_PREVIOUS);

		if (luajit__is_pointer(field(walk->block, found + LUA_RECORD_THREAD)) &&
		    (!previous || previous - start < 1 << 24))
			break;
	}
	if (found == LUA_SEARCH_STEP)
		return SCRIPT_WALK_ON;
	walk->at.record = start + found + 16;
	walk->at.thread = field(walk->block, found + LUA_RECORD_THREAD);
	walk->at.pc = word_at(walk, walk->at.thread + LUA_THREAD_RECORD);
	if ((walk->at.pc & ~LUA_RECORD_FLAGS) != start + found)
		return SCRIPT_WALK_ON;
	walk->at.flags = walk->at.pc & LUA_RECORD_RESUMES ? LUA_IS_RESUMED : 0;
	walk->at.record = start + found;
	walk->at.frame = word_at(walk, walk->at.thread + LUA_THREAD_BASE);
	walk->at.limit = word_at(walk, walk->at.thread + LUA_THREAD_STACK);
	walk->at.pc = 0;
	walk->at.stage = walk->at.stage == LUA_FIND_INNERMOST ? LUA_AT_TOP : LUA_IN_FRAMES;
	return SCRIPT_WALK_ON;
}

script_step void luajit__leave_record(struct script_walk *walk)
{
	__u64 previous = word_at(walk, walk->at.record + LUA_RECORD_PREVIOUS);

	walk->at.pc = 0;
	if (previous) {
		walk->at.record = previous & ~LUA_RECORD_FLAGS;
		walk->at.flags = previous & LUA_RECORD_RESUMES ? LUA_IS_RESUMED : 0;
		return;
	}
	walk->at.record += LUA_RECORD_SIZE;
	walk->at.frame = walk->at.limit = 0;
	walk->at.stage = LUA_FIND_RESUMER;
}

/* Moves to the frame that @link leads to, which is the link of the current one. */
script_step enum script_walk_end luajit__follow(struct script_walk *walk, __u64 link)
{
	__u64 base = walk->at.frame, distance = link & ~(__u64)LUA_LINK_BITS;
	bool is_from_c = (link & LUA_LINK_KINDS) == LUA_LINK_C;

	walk->at.flags &= ~LUA_PC_IS_PROOF;
	walk->at.pc = 0;
	if (!(link & LUA_LINK_KINDS)) {
		/* The call's first operand is the slot of the function. */
		distance = ((__u8)(word_at(walk, link - LUA_INSTRUCTION) >> 8) + 2) * LUA_SLOT;
		walk->at.pc = link;
		walk->at.flags |= LUA_PC_IS_PROOF;
	} else if ((link & LUA_LINK_BITS) == LUA_LINK_CONTINUATION) {
		walk->at.pc = word_at(walk, base - 3 * LUA_SLOT);
		is_from_c = word_at(walk, base - 4 * LUA_SLOT) == LUA_CONTINUES_CALLBACK;
	}
	if (!distance || distance > base - walk->at.limit)
		return SCRIPT_WALK_FAILED;
	walk->at.frame = base - distance;
	if (!is_from_c)
		return SCRIPT_WALK_ON;
	set_anchor(walk, walk->at.record | 1);
	luajit__leave_record(walk);
	return walk->at.frame || (walk->at.flags & LUA_IS_RESUMED) ? SCRIPT_WALK_ON :
								     SCRIPT_WALK_WHOLE;
}

/* The compiler and the parser run under a record of their own, which may have no frames. */
script_step bool luajit__is_empty_record(struct script_walk *walk)
{
	__s32 results = word_at(walk, walk->at.record + LUA_RECORD_RESULTS);

	return results < 0 && walk->at.frame - LUA_SLOT < walk->at.limit - results;
}

script_step enum script_walk_end luajit__next_frame(struct script_walk *walk)
{
	__u64 prototype, link, position;
	struct recent_code *known;

	if (!lacks_anchor(walk) && luajit__is_empty_record(walk)) {
		luajit__leave_record(walk);
		return walk->at.frame ? SCRIPT_WALK_ON : SCRIPT_WALK_WHOLE;
	}
	link = word_at(walk, walk->at.frame - LUA_SLOT);
	/* A function with varying arguments has a second frame, which repeats it. */
	if ((link & LUA_LINK_BITS) == LUA_LINK_VARARG) {
		walk->at.frame -= link & ~(__u64)LUA_LINK_BITS;
		return walk->at.frame > walk->at.limit ? SCRIPT_WALK_ON : SCRIPT_WALK_FAILED;
	}
	prototype = luajit__prototype(walk, walk->at.frame);
	if (prototype == 1)
		return luajit__follow(walk, link);
	known = luajit__identify(walk, prototype);
	if (!known)
		return SCRIPT_WALK_FAILED;
	/* A pc points to the next instruction. */
	position = ((walk->at.pc ?: word_at(walk, walk->at.record + LUA_RECORD_PC)) - prototype -
		    LUA_PROTOTYPE_SIZE) /
		   LUA_INSTRUCTION;
	if (position > known->detail && (walk->at.flags & LUA_PC_IS_PROOF))
		return SCRIPT_WALK_FAILED;
	return add_call(walk, known->id, position > known->detail ? POSITION_UNKNOWN : position - !!position) ?:
		       luajit__follow(walk, link);
}

script_step enum script_walk_end luajit__start_on_trace(struct script_walk *walk, __u64 global)
{
	const struct luajit_layout *layout = &walk->layout.luajit;
	__s32 number = word_at(walk, global + layout->state);
	__u64 trace =
		word_at(walk, word_at(walk, global + layout->traces) + number * sizeof(__u64));
	__u64 prototype = number > 0 ? word_at(walk, trace + LUA_TRACE_PROTOTYPE) : 0;
	struct recent_code *known = luajit__identify(walk, prototype);

	walk->report.trace_frame_end = walk->at.record + LUA_RECORD_SIZE;
	/* Any pc that is not 0 keeps the record's, which is outdated, from being used. */
	walk->at.pc = 1;
	if (!known) {
		walk->code.id = 0;
		return SCRIPT_WALK_ON;
	}
	walk->at.pc = word_at(walk, trace + LUA_TRACE_PC) + LUA_INSTRUCTION;
	walk->report.trace_number = number;
	walk->report.trace = (struct script_call){
		known->id, (walk->at.pc - prototype - LUA_PROTOTYPE_SIZE) / LUA_INSTRUCTION - 1
	};
	return SCRIPT_WALK_ON;
}

/*
 * While a function is entered or left, the pc is its frame's link, and its slot may hold a result.
 */
script_step enum script_walk_end luajit__start_at(struct script_walk *walk, __u64 base, __u64 pc)
{
	if (base <= walk->at.limit || base > word_at(walk, walk->at.thread + LUA_THREAD_STACK_END))
		return SCRIPT_WALK_FAILED;
	walk->at.frame = base;
	if (pc == word_at(walk, base - LUA_SLOT) ||
	    (__u32)word_at(walk, walk->registers.pc) == LUA_STORE_LINK)
		return (pc & LUA_LINK_BITS) == LUA_LINK_VARARG ? SCRIPT_WALK_FAILED :
								 luajit__follow(walk, pc);
	walk->at.pc = pc;
	walk->at.flags |= LUA_PC_IS_PROOF;
	return pc ? SCRIPT_WALK_ON : SCRIPT_WALK_FAILED;
}

/* Some helpers are called with the base in rbp alone. They push it, and the pc, or leave them. */
script_step enum script_walk_end luajit__start_in_helper(struct script_walk *walk)
{
	__u64 first = walk->at.record - (LUA_PUSHED_WORDS + 1) * LUA_SLOT;
	__u64 base = walk->registers.rbp, pc = walk->registers.rbx;

	if (!script_walk__read(walk, walk->block, LUA_PUSHED_WORDS * LUA_SLOT, first))
		return SCRIPT_WALK_FAILED;
	/* Compilers push rbx last, and rbp first or just before it. */
	for (int i = 1; i < LUA_PUSHED_WORDS; i++)
		if (first + (i - 1) * LUA_SLOT >= walk->registers.sp &&
		    walk->block[i] - walk->at.limit < 1 << 20) {
			base = walk->block[i];
			pc = walk->block[i - 1];
		}
	return luajit__start_at(walk, base, pc);
}

script_step bool luajit__restores_base(struct script_walk *walk, __u64 address)
{
	__u64 code = word_at(walk, address);

	return (code & 0xffffff) == LUA_RESTORE_BASE || (code >> 24 & 0xffffff) == LUA_RESTORE_BASE;
}

/* The machine keeps its base and pc in registers, and stores the base for most calls of C code. */
script_step enum script_walk_end luajit__start(struct script_walk *walk)
{
	__u64 global = word_at(walk, walk->at.thread + LUA_THREAD_GLOBAL);
	__u64 trace_base = word_at(walk, global + walk->layout.luajit.trace_base);
	__u64 caller = word_at(walk, walk->at.record - LUA_SLOT);
	bool in_machine = luajit__in_machine(walk, walk->registers.pc);
	__u64 depth = walk->at.record - walk->registers.sp;

	walk->at.stage = LUA_IN_FRAMES;
	/* The machine's one unwind rule is wrong in its subroutines. */
	if (in_machine && (trace_base || depth == LUA_SLOT))
		walk->report.leaf_sp = walk->at.record;
	if (trace_base && depth) {
		walk->at.frame = trace_base;
		return luajit__start_on_trace(walk, global);
	}
	if (in_machine && depth <= LUA_SLOT)
		return luajit__start_at(walk, walk->registers.rdx, walk->registers.rbx);
	if (luajit__in_machine(walk, caller) && luajit__restores_base(walk, caller))
		return luajit__start_in_helper(walk);
	return SCRIPT_WALK_ON;
}

script_step enum script_walk_end luajit__step(struct script_walk *walk)
{
	if (walk->at.stage == LUA_IN_FRAMES)
		return luajit__next_frame(walk);
	return walk->at.stage == LUA_AT_TOP ? luajit__start(walk) : luajit__search(walk);
}

#endif
