// SPDX-License-Identifier: GPL-2.0-only
/*
 * Works out the frame of code that has no unwind table, by following its paths until one returns or
 * sets up a frame pointer. A path is abandoned at any instruction that might move the stack pointer
 * in a way that this file does not model.
 */
#include "arch/x86/x86.h"

#define MAX_INSTRUCTIONS 2000
#define MAX_PATHS 128
#define WORD 8
#define RECORD_SIZE 16
#define MAX_DISTANCE (1 << 28)
#define NOWHERE INT64_MIN

enum fp_state {
	FP_KEPT,
	FP_LOADED,
	FP_LOST
};
enum shape_outcome {
	GO_ON,
	GIVE_UP,
	FOUND
};

/* Positions on the stack are relative to the stack pointer at the start of the path. */
struct code_path {
	u64 address;
	s64 sp;
	enum fp_state fp;
	/*
	 * The position that rbp was loaded from, and the one where its original value was stored.
	 */
	s64 loaded_from, stored_at;
	/* The highest position that the path pushed to, and its highest stack pointer at a call. */
	s64 pushed_at, called_at;
	/* Its last instruction raised the stack pointer. */
	bool has_popped;
};

struct shape_search {
	const struct machine_code *code;
	struct code_path pending[MAX_PATHS];
	u32 nr_pending;
	/* The branches and jumps that some path has passed. */
	u64 seen[MAX_INSTRUCTIONS];
	u32 nr_seen, budget;
};

static enum shape_outcome found_cfa(const struct code_path *path, s64 cfa,
				    struct frame_shape *shape)
{
	s64 fp_offset = path->fp == FP_LOADED ? path->loaded_from - cfa : 0;

	if (path->fp == FP_LOST || cfa < WORD || fp_offset > 0 || path->pushed_at >= cfa - WORD)
		return GIVE_UP;
	/*
	 * A function that makes a call has a frame. If there seems to be none, the call never
	 * returns and the path has run into the next function.
	 */
	if (path->called_at != NOWHERE && cfa - path->called_at < RECORD_SIZE)
		return GIVE_UP;
	*shape = (struct frame_shape){ .cfa_offset = cfa,
				       .fp_offset = fp_offset,
				       .tentative = path->called_at != NOWHERE };
	return FOUND;
}

/* The code sets the stack pointer from rbp, so rbp must be a frame pointer. */
static enum shape_outcome leave(const struct code_path *path, struct frame_shape *shape)
{
	if (path->fp != FP_KEPT)
		return GIVE_UP;
	*shape = (struct frame_shape){ RECORD_SIZE, .from_fp = true, .fp_offset = -RECORD_SIZE,
				       .tentative = true };
	return FOUND;
}

static void store_fp(struct code_path *path, s64 place)
{
	if (path->fp == FP_KEPT)
		path->stored_at = place;
}

static void load_fp(struct code_path *path, s64 place)
{
	if (place == path->stored_at)
		path->fp = FP_KEPT;
	else
		path->fp = place >= 0 && place > path->pushed_at ? FP_LOADED : FP_LOST;
	path->loaded_from = place;
}

static bool is_on_stack(const struct x86_instruction *instruction)
{
	return instruction->in_memory && instruction->base == X86_RSP && !instruction->indexed;
}

/* Tells whether the instruction before @address stores rbp at @offset from the stack pointer. */
static bool just_saved_fp(const struct machine_code *code, u64 address, s32 offset)
{
	u8 size = !offset ? 4 : offset == (s8)offset ? 5 : 8;
	struct x86_instruction before;

	if (x86__decode(code, address - size, &before) && before.opcode == 0x89 && before.wide &&
	    before.reg == X86_RBP && is_on_stack(&before) && before.displacement == offset)
		return true;
	/* With a prefix before it, the same opcode pushes r13. */
	if (x86__decode(code, address - 2, &before) && before.size == 2 && before.opcode == 0x55)
		return false;
	return !offset && x86__decode(code, address - 1, &before) && before.opcode == 0x55;
}

/* Handles rbp = rsp + @offset, which is a prologue if rbp was saved at that position. */
static enum shape_outcome point_fp(const struct machine_code *code, struct code_path *path,
				   s32 offset, struct frame_shape *shape)
{
	if (path->stored_at == path->sp + offset || just_saved_fp(code, path->address, offset))
		return found_cfa(path, path->sp + offset + RECORD_SIZE, shape);
	path->fp = FP_LOST;
	return GO_ON;
}

/*
 * Tells whether the instruction may write @reg. The answer is yes when in doubt, and also for a
 * vector register with the same number.
 */
static bool may_write(const struct x86_instruction *instruction, u8 reg)
{
	u16 opcode = instruction->opcode;
	bool in_rm = instruction->has_modrm && !instruction->in_memory && instruction->base == reg;

	switch (opcode) {
	case 0x38 ... 0x3b:
	case 0x84 ... 0x85:
	case 0xd8 ... 0xdf:
	case X86_0F | 0x10 ... X86_0F | 0x29:
		return false;
	case 0x80 ... 0x83:
		return in_rm && (instruction->reg & 7) != 7;
	case 0x88 ... 0x89:
	case 0xc0 ... 0xc1:
	case 0xc6 ... 0xc7:
	case 0xd0 ... 0xd3:
	case 0xf6 ... 0xf7:
	case 0xfe ... 0xff:
	case X86_0F | 0xba:
		return in_rm;
	case 0x8b:
	case 0x8d:
	case 0x58 ... 0x5f:
	case 0x90 ... 0x97:
	case 0xb0 ... 0xbf:
	case X86_0F | 0xc8 ... X86_0F | 0xcf:
		return instruction->reg == reg;
	case 0xc8:
	case X86_0F | 0xa0 ... X86_0F | 0xa1:
	case X86_0F | 0xa8 ... X86_0F | 0xa9:
		return true;
	default:
		return in_rm || (instruction->has_modrm && instruction->reg == reg);
	}
}

/* There the stack pointer's number means ah. */
static bool has_byte_operands(u16 opcode)
{
	switch (opcode) {
	case 0x00 ... 0x3f:
	case 0x80 ... 0x8b:
	case 0xc0 ... 0xc1:
	case 0xc6 ... 0xc7:
	case 0xd0 ... 0xd3:
	case 0xf6 ... 0xf7:
	case 0xfe ... 0xff:
		return opcode % 2 == 0;
	case 0xb0 ... 0xb7:
	case X86_0F | 0x90 ... X86_0F | 0x9f:
		return true;
	default:
		return false;
	}
}

static enum shape_outcome run_other(const struct x86_instruction *instruction,
				    struct code_path *path)
{
	if (may_write(instruction, X86_RBP))
		path->fp = FP_LOST;
	return may_write(instruction, X86_RSP) && !has_byte_operands(instruction->opcode) ?
		       GIVE_UP :
		       GO_ON;
}

/* Handles a 64-bit mov or lea. */
static enum shape_outcome run_move(const struct machine_code *code,
				   const struct x86_instruction *instruction,
				   struct code_path *path, struct frame_shape *shape)
{
	bool to_rm = instruction->opcode == 0x89, is_lea = instruction->opcode == 0x8d;
	u8 to = to_rm ? instruction->base : instruction->reg;
	u8 from = to_rm ? instruction->reg : instruction->base;
	s64 place = path->sp + instruction->displacement;

	if (instruction->in_memory && !is_lea) {
		if (!is_on_stack(instruction) || instruction->reg != X86_RBP)
			return run_other(instruction, path);
		(to_rm ? store_fp : load_fp)(path, place);
		return GO_ON;
	}
	if (instruction->indexed)
		return run_other(instruction, path);
	if (to == X86_RSP && from == X86_RBP)
		return leave(path, shape);
	if (to == X86_RBP && from == X86_RSP)
		return point_fp(code, path, instruction->displacement, shape);
	if (to != X86_RSP || from != X86_RSP)
		return run_other(instruction, path);
	path->sp = place;
	return GO_ON;
}

static enum shape_outcome push(struct code_path *path, bool fp)
{
	path->sp -= WORD;
	path->pushed_at = MAX(path->pushed_at, path->sp);
	if (fp)
		store_fp(path, path->sp);
	return GO_ON;
}

static enum shape_outcome pop(const struct x86_instruction *instruction, struct code_path *path)
{
	enum shape_outcome outcome = run_other(instruction, path);

	if (instruction->opcode == 0x5d && instruction->reg == X86_RBP)
		load_fp(path, path->sp);
	path->sp += WORD;
	return outcome;
}

static enum shape_outcome run_arithmetic(const struct x86_instruction *instruction,
					 struct code_path *path)
{
	enum {
		ADD = 0,
		SUB = 5
	};

	if (!instruction->wide || instruction->in_memory || instruction->base != X86_RSP ||
	    (instruction->reg != ADD && instruction->reg != SUB))
		return run_other(instruction, path);
	path->sp += instruction->reg == ADD ? instruction->immediate : -instruction->immediate;
	return GO_ON;
}

static enum shape_outcome run_plain(const struct machine_code *code,
				    const struct x86_instruction *instruction,
				    struct code_path *path, struct frame_shape *shape)
{
	switch (instruction->opcode) {
	case 0x50 ... 0x57:
		return push(path, instruction->reg == X86_RBP);
	case 0x68:
	case 0x6a:
	case 0x9c:
		return push(path, false);
	case 0xff:
		return instruction->reg == 6 ? push(path, false) : run_other(instruction, path);
	case 0x58 ... 0x5f:
	case 0x8f:
	case 0x9d:
		return pop(instruction, path);
	case 0x81:
	case 0x83:
		return run_arithmetic(instruction, path);
	case 0x89:
	case 0x8b:
	case 0x8d:
		return instruction->wide ? run_move(code, instruction, path, shape) :
					   run_other(instruction, path);
	case 0xc9:
		return leave(path, shape);
	default:
		return run_other(instruction, path);
	}
}

/* Follows a jump, or keeps a branch's target for later. Each is followed only once. */
static enum shape_outcome run_jump(struct shape_search *search,
				   const struct x86_instruction *instruction,
				   struct code_path *path)
{
	struct code_path taken = *path;

	for (u32 i = 0; i < search->nr_seen; i++)
		if (search->seen[i] == path->address)
			return GIVE_UP;
	search->seen[search->nr_seen++] = path->address;
	taken.address += instruction->size + instruction->immediate;
	if (instruction->flow == X86_JUMP)
		path->address += instruction->immediate;
	else if (search->nr_pending < MAX_PATHS)
		search->pending[search->nr_pending++] = taken;
	return GO_ON;
}

/* Other indirect jumps are those of a switch. */
static bool is_tail_call(const struct x86_instruction *jump, const struct code_path *path)
{
	return jump->in_memory ? jump->base == X86_RIP :
				 path->has_popped && path->called_at != NOWHERE;
}

static enum shape_outcome run_instruction(struct shape_search *search,
					  const struct x86_instruction *instruction,
					  struct code_path *path, struct frame_shape *shape)
{
	switch (instruction->flow) {
	case X86_NEXT:
		return run_plain(search->code, instruction, path, shape);
	case X86_CALL:
		path->called_at = MAX(path->called_at, path->sp);
		return GO_ON;
	case X86_RETURN:
		return found_cfa(path, path->sp + WORD, shape);
	case X86_JUMP:
	case X86_BRANCH:
		return run_jump(search, instruction, path);
	case X86_JUMP_INDIRECT:
		return is_tail_call(instruction, path) ? found_cfa(path, path->sp + WORD, shape) :
							 GIVE_UP;
	default:
		return GIVE_UP;
	}
}

static bool follow(struct shape_search *search, struct code_path path, struct frame_shape *shape)
{
	struct x86_instruction instruction;

	while (search->budget && x86__decode(search->code, path.address, &instruction)) {
		s64 sp = path.sp;
		enum shape_outcome outcome = run_instruction(search, &instruction, &path, shape);

		path.has_popped = path.sp > sp;
		search->budget--;
		if (outcome != GO_ON || ABS(path.sp) > MAX_DISTANCE ||
		    (path.fp == FP_LOADED && path.loaded_from > MAX_DISTANCE))
			return outcome == FOUND;
		path.address += instruction.size;
	}
	return false;
}

bool x86__frame_shape(const struct machine_code *code, u64 address, bool after_call,
		      struct frame_shape *shape)
{
	struct shape_search search = { .code = code, .nr_pending = 1, .budget = MAX_INSTRUCTIONS };
	bool has_shape = false;

	search.pending[0] = (struct code_path){ .address = address,
						.stored_at = NOWHERE,
						.pushed_at = NOWHERE,
						.called_at = after_call ? 0 : NOWHERE };
	while (search.nr_pending) {
		struct frame_shape found = {};

		if (!follow(&search, search.pending[--search.nr_pending], &found))
			continue;
		if (!has_shape || !found.tentative)
			*shape = found;
		has_shape = true;
		if (after_call || !found.tentative || found.from_fp)
			break;
	}
	return has_shape;
}

s32 x86__stack_growth(const struct machine_code *code, u64 start, u64 end)
{
	struct code_path path = { start, .stored_at = NOWHERE, .pushed_at = NOWHERE };
	struct x86_instruction instruction;

	for (; path.address < end && x86__decode(code, path.address, &instruction);
	     path.address += instruction.size)
		if (instruction.flow == X86_NEXT)
			run_plain(code, &instruction, &path, &(struct frame_shape){});
	return (s32)CLAMP(-path.sp, 0, MAX_DISTANCE);
}

static bool copies_sp_to_fp(const struct x86_instruction *instruction)
{
	return instruction->opcode == 0x89 && instruction->wide && !instruction->in_memory &&
	       instruction->reg == X86_RSP && instruction->base == X86_RBP;
}

/* The prologue ends at the first jump or call. After that, nothing may lower the stack pointer. */
s32 x86__frame_pointer_distance(const struct machine_code *code, u64 start, u64 end)
{
	struct x86_instruction instruction;
	bool in_body = false;
	s64 distance = -1;

	for (u64 address = start; address < end; address += instruction.size) {
		struct code_path path = { address, .stored_at = NOWHERE, .pushed_at = NOWHERE };

		if (!x86__decode(code, address, &instruction))
			return -1;
		if (distance < 0) {
			distance += copies_sp_to_fp(&instruction);
		} else if (instruction.flow != X86_NEXT) {
			/* A loop that probes the stack lowers it each time round. */
			if (!in_body && instruction.flow == X86_BRANCH && instruction.immediate < 0)
				return -1;
			in_body = true;
		} else if (run_plain(code, &instruction, &path, &(struct frame_shape){}) ==
				   GIVE_UP ||
			   (in_body && path.sp < 0)) {
			return -1;
		} else if (!in_body) {
			distance -= MIN(path.sp, 0);
		}
	}
	return distance < MAX_DISTANCE ? (s32)distance : -1;
}
