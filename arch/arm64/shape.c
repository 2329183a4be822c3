// SPDX-License-Identifier: GPL-2.0-only
/*
 * Works out the frame of code that has no unwind table. It runs the code's paths on symbolic
 * values, until one shows where the return address and the caller's frame pointer are.
 */
#include "arch/arm64/arm64.h"

#define MAX_INSTRUCTIONS 600
#define MAX_PATHS 32
#define MAX_STORES 8
/* A search backwards reads this many instructions, in a straight line or to the prologue. */
#define MAX_LOOK_BACK 64
#define MAX_FUNCTION_LENGTH 32768
/* A loop that probes a large frame page by page is no longer than this. */
#define MAX_PROBE_LOOP_SIZE 32
#define MAX_DISTANCE (1 << 28)
#define WORD 8
#define RECORD_SIZE 16
#define STEP ARM64_INSTRUCTION_SIZE

/* Linkers' stubs jump through x16 or x17, and a system call's number is in x8. */
#define IP0 16
#define IP1 17
#define CALL_NUMBER 8
#define LAST_SCRATCH_REGISTER 18
#define SYS_EXIT 93
#define SYS_EXIT_GROUP 94
#define SYS_RT_SIGRETURN 139

/* A base below these is the value that the register of that number has at the start. */
enum {
	BASE_ZERO = ARM64_NO_REG,
	BASE_UNKNOWN,
	/* Each stack pointer that cannot be computed gets the next base from here on. */
	BASE_NEW_SP
};

/* The value is @base plus @offset or, if @loaded, the word that is there at the start. */
struct symbolic_value {
	s32 offset;
	u16 base;
	bool loaded;
};

/* What a path has shown, from the least to the most. */
enum shape_evidence {
	NO_EVIDENCE,
	/* The function has saved its return address somewhere. */
	HAS_FRAME,
	/* It returns, if a call on the way does. */
	RETURNS_AFTER_CALL,
	/* The return address and the frame pointer are certain, but the stack pointer is not. */
	KNOWS_CALLER,
	KNOWS_FRAME,
};

struct a64_path {
	u64 address;
	/* The last one is the zero register. */
	struct symbolic_value regs[ARM64_NO_REG + 1];
	struct {
		struct symbolic_value place, value;
	} stores[MAX_STORES];
	u8 nr_stores;
	bool called;
	/* The path has set up the frame pointer, so the register is still the caller's. */
	bool in_prologue;
	/* The stack pointer was copied from a register that may point to another stack. */
	bool switched;
};

struct a64_search {
	const struct machine_code *code;
	struct a64_path pending[MAX_PATHS];
	u32 nr_pending;
	/* The branches and jumps that some path has passed. */
	u64 seen[MAX_INSTRUCTIONS];
	u32 nr_seen, budget;
	u16 next_base;
	enum shape_evidence evidence;
	struct frame_shape shape;
};

static const struct symbolic_value unknown = { .base = BASE_UNKNOWN };

static bool is_address(struct symbolic_value value)
{
	return !value.loaded && value.base != BASE_UNKNOWN;
}

static bool is_initial(struct symbolic_value value, u8 reg)
{
	return value.base == reg && !value.offset && !value.loaded;
}

static bool is_in_frame(struct symbolic_value value)
{
	return value.base == ARM64_SP || value.base == ARM64_FP;
}

static struct symbolic_value plus(struct symbolic_value value, s64 addend)
{
	if (!addend)
		return value;
	if (!is_address(value) || ABS(value.offset + addend) > MAX_DISTANCE)
		return unknown;
	value.offset += addend;
	return value;
}

static struct symbolic_value load(const struct a64_path *path, struct symbolic_value place)
{
	if (!is_address(place))
		return unknown;
	for (u32 i = path->nr_stores; i--;)
		if (path->stores[i].place.base == place.base &&
		    path->stores[i].place.offset == place.offset)
			return path->stores[i].value;
	place.loaded = true;
	return is_in_frame(place) ? place : unknown;
}

/* Only a store that could be a part of a frame record is kept. False if there are too many. */
static bool store(struct a64_path *path, struct symbolic_value place, u8 reg)
{
	struct symbolic_value value = path->regs[reg];

	if (!is_address(place) ||
	    (reg != ARM64_FP && reg != ARM64_LR && !is_initial(value, ARM64_LR)))
		return true;
	if (path->nr_stores == MAX_STORES)
		return false;
	path->stores[path->nr_stores].place = place;
	path->stores[path->nr_stores++].value = value;
	return true;
}

static void set(struct a64_search *search, struct a64_path *path, u8 reg,
		struct symbolic_value value)
{
	if (reg == ARM64_SP && !is_address(value))
		value = (struct symbolic_value){ .base = search->next_base++ };
	if (reg != ARM64_NO_REG)
		path->regs[reg] = value;
}

static void note(struct a64_search *search, enum shape_evidence evidence, struct frame_shape shape)
{
	if (evidence <= search->evidence)
		return;
	search->evidence = evidence;
	search->shape = shape;
}

/* Sets @offset to the place of @value relative to @cfa, or to 0 if it is still in @reg. */
static bool find_slot(struct symbolic_value value, u8 reg, struct symbolic_value cfa, s32 *offset)
{
	*offset = value.loaded ? value.offset - cfa.offset : 0;
	return value.loaded ? value.base == cfa.base && *offset < 0 : is_initial(value, reg);
}

/* The caller's stack pointer is above the saved registers, and not below the present one. */
static struct symbolic_value lowest_cfa(struct symbolic_value ra, struct symbolic_value fp)
{
	if (!ra.loaded)
		return (struct symbolic_value){ .base = ARM64_SP };
	return (struct symbolic_value){ MAX(ra.offset, fp.loaded ? fp.offset : 0) + WORD, ra.base };
}

/*
 * Notes a frame whose caller has the stack pointer @cfa, which may be unknown.
 *
 * A call that never returns leads the path into the next function. That function saves the link
 * register that the call has overwritten, so its return shows nothing. Still, a frame record that
 * is found behind a call is only tentative, since the frame pointer can confirm it.
 */
static void note_caller(struct a64_search *search, const struct a64_path *path,
			struct symbolic_value cfa, struct symbolic_value ra,
			struct symbolic_value fp)
{
	struct frame_shape shape = { .sp_unknown = !is_in_frame(cfa) };
	bool past_call = path->called && ra.loaded && !path->in_prologue;

	if (shape.sp_unknown)
		cfa = lowest_cfa(ra, fp);
	shape.cfa_offset = cfa.offset;
	shape.from_fp = cfa.base == ARM64_FP;
	if (cfa.offset < 0 || (ra.loaded && ra.offset < 0) ||
	    !find_slot(ra, ARM64_LR, cfa, &shape.ra_offset) ||
	    !find_slot(fp, ARM64_FP, cfa, &shape.fp_offset))
		return;
	shape.tentative = past_call && shape.ra_offset == shape.fp_offset + WORD;
	note(search,
	     past_call	      ? RETURNS_AFTER_CALL :
	     shape.sp_unknown ? KNOWS_CALLER :
				KNOWS_FRAME,
	     shape);
}

static void run_return(struct a64_search *search, const struct a64_path *path, u8 reg)
{
	struct symbolic_value sp = path->regs[ARM64_SP], fp = path->regs[ARM64_FP];

	if (path->switched && !is_in_frame(sp))
		return;
	/* Go's leaves compute the caller's frame pointer, which they also saved at sp - 8. */
	if (!fp.loaded && fp.base == ARM64_SP && sp.base == ARM64_SP &&
	    fp.offset == sp.offset - WORD)
		fp = (struct symbolic_value){ -WORD, ARM64_SP, true };
	note_caller(search, path, sp, path->regs[reg], fp);
}

/*
 * Finds the last instruction before @address that transfers @reg to or from memory or writes it, in
 * code that always runs on into @address.
 */
static bool last_use(const struct machine_code *code, u64 address, u8 reg,
		     struct arm64_instruction *found)
{
	for (int i = 1; i <= MAX_LOOK_BACK && arm64__decode(code, address - i * STEP, found); i++) {
		if (arm64_instruction__may_leave(found) && found->operation != ARM64_BRANCH)
			break;
		if (found->rd == reg || found->rd2 == reg || arm64_instruction__writes(found, reg))
			return true;
	}
	return false;
}

static bool points_fp_at_stack(const struct arm64_instruction *instruction)
{
	return instruction->operation == ARM64_ADD && instruction->rd == ARM64_FP &&
	       instruction->rn == ARM64_SP;
}

/* Tells whether the code before @address has saved x29 at @offset from the stack pointer. */
static bool just_saved_fp(const struct machine_code *code, u64 address, s32 offset)
{
	struct arm64_instruction save;

	return last_use(code, address, ARM64_FP, &save) && save.operation == ARM64_STORE &&
	       save.rd == ARM64_FP && save.immediate - save.writeback == offset;
}

/* Handles x29 = sp + @offset, which is a prologue if x29 was saved at that position. */
static void run_prologue(struct a64_search *search, struct a64_path *path, s32 offset)
{
	struct symbolic_value record = plus(path->regs[ARM64_SP], offset);
	struct symbolic_value fp = path->regs[ARM64_FP], ra = load(path, plus(record, WORD));

	if (path->called || !is_initial(fp, ARM64_FP))
		return;
	if (!is_initial(load(path, record), ARM64_FP) &&
	    !just_saved_fp(search->code, path->address, offset))
		return;
	path->in_prologue = true;
	note_caller(search, path, unknown, ra, fp);
}

static bool has_saved_ra(const struct a64_path *path)
{
	for (u32 i = 0; i < path->nr_stores; i++)
		if (is_initial(path->stores[i].value, ARM64_LR))
			return true;
	return false;
}

/* Code that overwrites the link register must have saved it before. */
static void note_frame(struct a64_search *search, const struct a64_path *path)
{
	if (!path->called && !has_saved_ra(path) && is_initial(path->regs[ARM64_FP], ARM64_FP))
		note(search, HAS_FRAME, (struct frame_shape){});
}

static void run_call(struct a64_search *search, struct a64_path *path)
{
	note_frame(search, path);
	for (u8 reg = 0; reg <= LAST_SCRATCH_REGISTER; reg++)
		path->regs[reg] = unknown;
	path->regs[ARM64_LR] = unknown;
	path->called = true;
}

/* A jump is a tail call if it follows an epilogue, or if it ends a PLT entry or a veneer. */
static bool is_tail_call(const struct a64_search *search, const struct a64_path *path, u8 reg)
{
	struct arm64_instruction before;

	if (path->regs[ARM64_LR].loaded && path->regs[ARM64_FP].loaded)
		return true;
	return (reg == IP0 || reg == IP1) &&
	       arm64__decode(search->code, path->address - STEP, &before) &&
	       before.operation == ARM64_ADD && before.rd == IP0;
}

static bool never_returns(struct symbolic_value number)
{
	return number.base == BASE_ZERO &&
	       (number.offset == SYS_EXIT || number.offset == SYS_EXIT_GROUP ||
		number.offset == SYS_RT_SIGRETURN);
}

static bool is_probe_loop(const struct machine_code *code, u64 start, u64 end)
{
	struct arm64_instruction instruction;

	if (end - start > MAX_PROBE_LOOP_SIZE)
		return false;
	for (u64 at = end - STEP; at >= start && arm64__decode(code, at, &instruction);
	     at -= STEP) {
		if (arm64_instruction__may_leave(&instruction))
			break;
		if (arm64_instruction__writes(&instruction, ARM64_SP))
			return true;
	}
	return false;
}

/* Follows a jump, or keeps a branch's target for later. Each is followed only once. */
static bool run_jump(struct a64_search *search, const struct arm64_instruction *instruction,
		     struct a64_path *path)
{
	u64 target = path->address + instruction->immediate;

	for (u32 i = 0; i < search->nr_seen; i++)
		if (search->seen[i] == path->address)
			return false;
	search->seen[search->nr_seen++] = path->address;
	if (instruction->operation == ARM64_JUMP) {
		path->address = target - STEP;
	} else if (is_probe_loop(search->code, target, path->address)) {
		set(search, path, ARM64_SP, unknown);
	} else if (search->nr_pending < MAX_PATHS) {
		search->pending[search->nr_pending] = *path;
		search->pending[search->nr_pending++].address = target;
	}
	return true;
}

/* The size of a large frame is put into a register first, which may be before the search began. */
static struct symbolic_value addend_in(const struct a64_search *search, const struct a64_path *path,
				       u8 reg)
{
	struct arm64_instruction last;

	if (is_initial(path->regs[reg], reg) && last_use(search->code, path->address, reg, &last) &&
	    last.operation == ARM64_ADD && last.rn == ARM64_NO_REG)
		return (struct symbolic_value){ last.immediate, BASE_ZERO };
	return path->regs[reg];
}

static void run_add(struct a64_search *search, const struct arm64_instruction *instruction,
		    struct a64_path *path)
{
	struct symbolic_value from = path->regs[instruction->rn], by = path->regs[instruction->rm];
	struct symbolic_value sum = unknown;

	if (instruction->rd == ARM64_SP && instruction->rm != ARM64_NO_REG)
		by = addend_in(search, path, instruction->rm);
	if (points_fp_at_stack(instruction))
		run_prologue(search, path, instruction->immediate);
	if (instruction->operation == ARM64_ADD)
		sum = plus(from, instruction->immediate);
	else if (by.base == BASE_ZERO)
		sum = plus(from, (s64)by.offset * instruction->immediate);
	if (instruction->rd == ARM64_SP && instruction->rn != ARM64_SP)
		path->switched |= !is_in_frame(sum) || sum.loaded;
	set(search, path, instruction->rd, sum);
}

/* Handles the instructions that may access memory. */
static bool run_other(struct a64_search *search, const struct arm64_instruction *instruction,
		      struct a64_path *path)
{
	struct symbolic_value base = path->regs[instruction->rn];
	struct symbolic_value place = plus(base, instruction->immediate), next = plus(place, WORD);
	bool loads = instruction->operation == ARM64_LOAD;

	if (instruction->writeback)
		set(search, path, instruction->rn, plus(base, instruction->writeback));
	if (instruction->operation == ARM64_STORE)
		return store(path, place, instruction->rd) && store(path, next, instruction->rd2);
	if (loads && instruction->rn == ARM64_SP && instruction->rd == ARM64_FP &&
	    instruction->rd2 == ARM64_LR)
		note_frame(search, path);
	set(search, path, instruction->rd, loads ? load(path, place) : unknown);
	set(search, path, instruction->rd2, loads ? load(path, next) : unknown);
	return true;
}

/* Returns false at the end of the path. */
static bool run_instruction(struct a64_search *search, const struct arm64_instruction *instruction,
			    struct a64_path *path)
{
	switch (instruction->operation) {
	case ARM64_ADD:
	case ARM64_ADD_REGISTER:
		run_add(search, instruction, path);
		return true;
	case ARM64_CALL:
		run_call(search, path);
		return search->evidence != RETURNS_AFTER_CALL;
	case ARM64_RETURN:
		run_return(search, path, instruction->rn);
		return false;
	case ARM64_JUMP_INDIRECT:
		if (is_tail_call(search, path, instruction->rn))
			run_return(search, path, ARM64_LR);
		return false;
	case ARM64_JUMP:
	case ARM64_BRANCH:
		return run_jump(search, instruction, path);
	case ARM64_SYSTEM_CALL:
		path->regs[0] = unknown;
		return !never_returns(path->regs[CALL_NUMBER]);
	case ARM64_TRAP:
		return false;
	default:
		return run_other(search, instruction, path);
	}
}

static void follow(struct a64_search *search, struct a64_path path)
{
	struct arm64_instruction instruction;

	for (; search->budget && arm64__decode(search->code, path.address, &instruction);
	     path.address += STEP) {
		search->budget--;
		if (!run_instruction(search, &instruction, &path))
			break;
	}
}

/* Where no path leads anywhere, as in an endless loop, the code before may show the frame. */
static void look_back(struct a64_search *search, u64 address)
{
	struct arm64_instruction last;

	if (!last_use(search->code, address, ARM64_FP, &last))
		return;
	if (points_fp_at_stack(&last))
		note(search, HAS_FRAME, (struct frame_shape){});
	else if (last.operation == ARM64_LOAD && last.rn == ARM64_SP && last.rd2 == ARM64_LR)
		note(search, KNOWS_CALLER, (struct frame_shape){ .sp_unknown = true });
}

/* Tells whether the last store of the link register before @address was a part of a record. */
static bool has_saved_record(const struct machine_code *code, u64 address)
{
	struct arm64_instruction save, next;

	for (int i = 0; i < MAX_FUNCTION_LENGTH && arm64__decode(code, address -= STEP, &save);
	     i++) {
		if (save.operation != ARM64_STORE || (save.rd != ARM64_LR && save.rd2 != ARM64_LR))
			continue;
		/* Go stores the two registers one after the other. */
		return save.rd == ARM64_FP ||
		       (arm64__decode(code, address + STEP, &next) &&
			next.operation == ARM64_STORE && next.rd == ARM64_FP);
	}
	return true;
}

/* Without a record, the shape is one that no frame pointer can confirm. */
static struct frame_shape unexplored_frame(bool has_record)
{
	return (struct frame_shape){ .cfa_offset = RECORD_SIZE,
				     .fp_offset = has_record ? -RECORD_SIZE : 0,
				     .ra_offset = -WORD,
				     .from_fp = has_record,
				     .tentative = true,
				     .sp_unknown = true };
}

bool arm64__frame_shape(const struct machine_code *code, u64 address, bool after_call,
			struct frame_shape *shape)
{
	struct a64_search search = {
		.code = code, .nr_pending = 1, .budget = MAX_INSTRUCTIONS, .next_base = BASE_NEW_SP
	};
	struct a64_path *first = &search.pending[0];
	enum shape_evidence best = after_call ? RETURNS_AFTER_CALL : KNOWS_FRAME;

	first->address = address;
	for (int reg = 0; reg <= ARM64_NO_REG; reg++)
		first->regs[reg].base = reg;
	if (after_call)
		run_call(&search, first);
	while (search.nr_pending && search.evidence < best)
		follow(&search, search.pending[--search.nr_pending]);
	if (!search.evidence)
		look_back(&search, address);
	*shape = search.evidence == HAS_FRAME ? unexplored_frame(has_saved_record(code, address)) :
						search.shape;
	return search.evidence;
}

bool arm64__sets_frame_pointer(const struct machine_code *code, u64 start, u64 end)
{
	struct arm64_instruction instruction;

	for (u64 at = start; at < end && arm64__decode(code, at, &instruction); at += STEP)
		if (points_fp_at_stack(&instruction) &&
		    just_saved_fp(code, at, instruction.immediate))
			return true;
	return false;
}

s32 arm64__stack_growth(const struct machine_code *code, u64 start, u64 end)
{
	struct arm64_instruction instruction;
	s64 growth = 0;

	for (u64 at = start; at < end && arm64__decode(code, at, &instruction); at += STEP) {
		if (instruction.rn != ARM64_SP)
			continue;
		growth -= instruction.writeback;
		if (instruction.operation == ARM64_ADD && instruction.rd == ARM64_SP)
			growth -= instruction.immediate;
	}
	return (s32)CLAMP(growth, 0, INT32_MAX);
}
