// SPDX-License-Identifier: GPL-2.0-only
/* Unwinds HotSpot's compiled, interpreted and stub frames. */
#include <elf.h>

#include "util/process/proc.h"
#include "util/runtime/hotspot/jvm.h"
#include "util/runtime/runtime.h"

#define WORD 8
#define RECORD_SIZE 16
#define MAX_STUB_FRAME 8192
#define MAX_INTERPRETED_FRAME (1 << 20)
/* The JVM decides what is kept of it, so it must not be able to fill the memory. */
#define MAX_KEPT_SIZE (256 << 20)
#define WALK_ON WALK_UNKNOWN

/* How the interpreter uses a CPU. Slots count in words below the frame pointer. */
struct interpreter_abi {
	u8 caller_sp_slot, method_slot, bytecode_slot, nr_slots;
	/*
	 * These are registers. While a method is being entered, the second holds the caller's sp.
	 */
	u8 bytecode, caller_sp, method, return_address;
};

static const struct interpreter_abi x86_abi = { 1, 3, 8, 9, 13, 13, 3, 0 };
static const struct interpreter_abi arm64_abi = { 1, 3, 9, 10, 22, ARCH_NO_REG, 12, 30 };

struct java_step {
	struct frame_walker *jvm;
	struct walked_frame *frame;
	const struct arch *arch;
	const struct interpreter_abi *abi;
	u64 pc, sp, fp;
	bool is_unreadable;
};

static u64 stack_word(struct java_step *step, u64 address)
{
	u64 word = 0;

	if (!memory__read(step->frame->stack, address, &word) && !step->is_unreadable) {
		step->frame->unreadable = address;
		step->is_unreadable = true;
	}
	return word;
}

/* Returns 0 for a register that is not known. */
static u64 register_value(const struct java_step *step, u8 reg)
{
	return registers__has(step->frame->regs, reg) ? step->frame->regs->values[reg] : 0;
}

static bool is_deoptimised(const struct frame_walker *jvm, const struct code_blob *blob, u64 pc)
{
	return blob->kind == BLOB_METHOD &&
	       pc == ((u64)code_blob__field(blob, jvm->layout.deopt, sizeof(u64)) ?:
			      blob->address + code_blob__field(blob, jvm->layout.deopt_offset, 4));
}

/*
 * The interpreter pushes its own return addresses. Code outside the JVM's is checked by the walk.
 */
static bool may_return_to(struct java_step *step, u64 pc)
{
	struct code_blob *blob;
	const struct code_site *site;

	if (!jvm__heap_at(step->jvm, pc))
		return pc;
	/* Code that has gone is a caller still, and the next step says so. */
	blob = jvm__blob(step->jvm, pc, step->frame->time);
	if (!blob || blob->kind == BLOB_INTERPRETER || is_deoptimised(step->jvm, blob, pc))
		return blob || !step->frame->exact;
	site = jvm__site(step->jvm, blob, pc, false);
	return site ? site->follows_call : !step->frame->exact;
}

static enum walk_stop go_to(struct java_step *step, u64 pc, u64 sp, u64 fp)
{
	struct registers *regs = step->frame->regs;

	pc &= ~arch__host_signature_mask();
	if (step->is_unreadable)
		return WALK_COPY_TOO_SMALL;
	if (sp < step->sp + !step->frame->exact || !may_return_to(step, pc))
		return WALK_NO_RULE;
	step->frame->is_unproven = !jvm__heap_at(step->jvm, pc);
	regs->known = 0;
	registers__set(regs, ARCH_PC, pc);
	registers__set(regs, step->arch->sp, sp);
	registers__set(regs, step->arch->fp, fp);
	return WALK_ON;
}

/* Every frame ends with a frame record, though compiled code does not point at it. */
static enum walk_stop leave_frame(struct java_step *step, u64 end, u64 caller_sp)
{
	u64 fp = stack_word(step, end - RECORD_SIZE);

	return go_to(step, stack_word(step, end - WORD), caller_sp, fp);
}

/*
 * The code has lowered the stack pointer by @built bytes, and has not changed any other register.
 */
static enum walk_stop leave_prologue(struct java_step *step, u64 built)
{
	if (step->arch->has_link_register)
		return go_to(step, register_value(step, step->arch->ra), step->sp + built,
			     step->fp);
	return go_to(step, stack_word(step, step->sp + built), step->sp + built + WORD, step->fp);
}

static enum walk_stop leave_by_shape(struct java_step *step, struct frame_shape shape)
{
	u64 cfa = (shape.from_fp ? step->fp : step->sp) + shape.cfa_offset;
	u64 fp = shape.fp_offset ? stack_word(step, cfa + shape.fp_offset) : step->fp;

	if (!step->arch->has_link_register)
		shape.ra_offset = -WORD;
	return go_to(step,
		     shape.ra_offset ? stack_word(step, cfa + shape.ra_offset) :
				       register_value(step, step->arch->ra),
		     cfa, fp);
}

static bool points_into_frame(const struct java_step *step, u64 size)
{
	return step->fp % WORD == 0 && step->fp - step->sp <= size;
}

/* A stub that states no size has either no frame or a frame pointer. */
static enum walk_stop leave_stub(struct java_step *step, const struct code_blob *blob)
{
	bool has_no_frame = strstr(blob->name, "table") || strstr(blob->name, "adapters") ||
			    strstr(blob->name, "InlineCache");
	u64 end = step->fp + RECORD_SIZE;

	if (has_no_frame && step->frame->exact)
		return leave_prologue(step, 0);
	if (has_no_frame || !points_into_frame(step, MAX_STUB_FRAME))
		return WALK_NO_RULE;
	/* The barrier at a method's entry pushes this word before it makes its frame. */
	if (stack_word(step, end - WORD) == UINT64_MAX)
		return go_to(step, stack_word(step, end), end + WORD, stack_word(step, step->fp));
	return leave_frame(step, end, end);
}

static u32 name_stub(struct frame_walker *jvm, const char *name)
{
	return object_set__add_frame(
		jvm->process.objects,
		object_set__add_function(jvm->process.objects,
					 &(struct script_function){ JAVA_MODULE, name, "" }),
		0, NO_ID);
}

static enum walk_stop step_compiled(struct java_step *step, struct code_blob *blob)
{
	struct frame_walker *jvm = step->jvm;
	s64 size = code_blob__field(blob, jvm->layout.blob_frame_size, sizeof(u32)) * WORD;
	bool exact = step->frame->exact;
	struct code_site *found, site;
	u64 pc = step->pc;

	/* A frame that waits to be deoptimised keeps its real pc in a slot. */
	if (!exact && is_deoptimised(jvm, blob, pc))
		pc = stack_word(step,
				step->sp + code_blob__field(blob, jvm->layout.original_pc, 4));
	found = pc - blob->address < blob->size ? jvm__site(jvm, blob, pc, exact) : NULL;
	if (!found)
		return step->is_unreadable ? WALK_COPY_TOO_SMALL : WALK_CODE_GONE;
	if (found->name == NO_ID)
		found->name = blob->kind == BLOB_METHOD ?
				      jvm__name_compiled(jvm, blob, pc, exact, step->frame->time) :
				      name_stub(jvm, blob->name);
	site = *found;
	step->frame->name = site.name;
	if (site.built >= 0)
		return leave_prologue(step, site.built);
	if (site.has_frame && !site.frame.tentative)
		return leave_by_shape(step, site.frame);
	if (size <= 0)
		return leave_stub(step, blob);
	return leave_frame(step, step->sp + size, step->sp + size);
}

static u64 slot(struct java_step *step, u8 number)
{
	return stack_word(step, step->fp - (u64)number * WORD);
}

/*
 * A method's entry moves the return address above its local variables, and then links its frame.
 * Until that is complete, a register has the caller's stack pointer.
 */
static enum walk_stop step_entering(struct java_step *step, u64 caller_sp)
{
	const struct java_method *method =
		jvm__method(step->jvm, register_value(step, step->abi->method), step->frame->time);
	u64 places[] = { stack_word(step, step->sp), stack_word(step, step->sp + WORD),
			 register_value(step, step->abi->return_address) };

	if (method)
		step->frame->name = jvm__frame(step->jvm, method, 0, NO_ID);
	if (step->fp >= step->sp && step->fp < caller_sp)
		return leave_frame(step, step->fp + RECORD_SIZE, caller_sp);
	for (size_t i = 0; method && i < ARRAY_SIZE(places); i++)
		if (jvm__heap_at(step->jvm, places[i]) && may_return_to(step, places[i]))
			return go_to(step, places[i], caller_sp, step->fp);
	return WALK_NO_RULE;
}

/*
 * A method that returns to compiled code restores a frame pointer that may be an outer interpreted
 * frame's. That frame's call is then still on the stack.
 */
static bool has_callee(struct java_step *step, const struct code_blob *interpreter)
{
	u64 end = step->fp - (u64)step->abi->nr_slots * WORD;

	for (u64 at = step->sp + WORD; at < end && !step->is_unreadable; at += WORD)
		if (stack_word(step, at) - interpreter->address < interpreter->size)
			return true;
	return false;
}

static enum walk_stop step_interpreted(struct java_step *step, const struct code_blob *blob)
{
	const struct interpreter_abi *abi = step->abi;
	u64 caller_sp = register_value(step, abi->caller_sp), index;
	const struct java_method *method;

	if (step->frame->exact && caller_sp - step->sp < MAX_INTERPRETED_FRAME)
		return step_entering(step, caller_sp);
	if (!points_into_frame(step, MAX_INTERPRETED_FRAME) ||
	    step->fp - step->sp < (u64)abi->method_slot * WORD ||
	    (step->frame->exact && has_callee(step, blob)))
		return WALK_NO_RULE;
	method = jvm__method(step->jvm, slot(step, abi->method_slot), step->frame->time);
	if (!method)
		return step->is_unreadable ? WALK_COPY_TOO_SMALL :
		       step->frame->exact  ? WALK_NO_RULE :
					     leave_frame(step, step->fp + RECORD_SIZE,
							 slot(step, abi->caller_sp_slot));
	index = register_value(step, abi->bytecode) - method->bytecode;
	if (!step->frame->exact || index >= method->bytecode_size)
		index = slot(step, abi->bytecode_slot) - method->bytecode;
	step->frame->name = jvm__frame(step->jvm, method,
				       index < method->bytecode_size ? (s64)index : -1, NO_ID);
	return leave_frame(step, step->fp + RECORD_SIZE, slot(step, abi->caller_sp_slot));
}

static void forget_all(struct frame_walker *jvm)
{
	g_hash_table_remove_all(jvm->blobs);
	g_hash_table_remove_all(jvm->blobs_by_segment);
	g_hash_table_remove_all(jvm->methods);
	jvm->kept_size = 0;
}

static enum walk_stop step_from(struct frame_walker *jvm, struct walked_frame *frame)
{
	const struct arch *arch = jvm->process.arch;
	struct java_step step = { jvm,
				  frame,
				  arch,
				  arch->elf_machine == EM_X86_64 ? &x86_abi : &arm64_abi,
				  frame->regs->values[ARCH_PC],
				  frame->regs->values[arch->sp] };
	struct code_blob *blob;

	if (jvm->is_closed)
		return jvm->has_ended ? WALK_CODE_GONE : WALK_NO_ACCESS;
	if (jvm->kept_size > MAX_KEPT_SIZE)
		forget_all(jvm);
	if (frame->time >= jvm->now) {
		jvm->now = clock__now(jvm->process.clock);
		jvm__count_collections(jvm);
	}
	step.fp = register_value(&step, arch->fp);
	if (step.pc == jvm->call_stub_return && points_into_frame(&step, MAX_INTERPRETED_FRAME)) {
		frame->name = name_stub(jvm, "call_stub");
		return leave_frame(&step, step.fp + RECORD_SIZE, step.fp + RECORD_SIZE);
	}
	blob = jvm__blob(jvm, step.pc, frame->time);
	if (!blob)
		return WALK_CODE_GONE;
	return blob->kind == BLOB_INTERPRETER ? step_interpreted(&step, blob) :
						step_compiled(&step, blob);
}

static bool owns(const struct frame_walker *jvm, u64 address)
{
	return jvm->is_closed ? !jvm->keeps_frame_pointers : jvm__heap_at(jvm, address) != NULL;
}

static void free_jvm(struct frame_walker *jvm)
{
	g_hash_table_unref(jvm->blobs);
	g_hash_table_unref(jvm->blobs_by_segment);
	g_hash_table_unref(jvm->methods);
	g_free(jvm);
}

static bool was_told_to_keep_frame_pointers(pid_t pid)
{
	static const char flag[] = "-XX:+PreserveFramePointer";
	gsize size;
	g_autofree char *words = proc__read(pid, "cmdline", &size);

	return words && memmem(words, size, flag, sizeof(flag));
}

static const struct mapping *find_library(const struct address_space *space)
{
	const struct mapping *map = address_space__next(space, 0);

	while (map && !(runtimes__of_file(map->object->path) & runtime__bit(&runtime_hotspot)))
		map = address_space__next(space, map->start);
	return map;
}

static struct frame_walker *open_jvm(const struct walked_process *process,
				     const struct address_space *space)
{
	const struct mapping *library = find_library(space);
	struct frame_walker *jvm;

	if (!library || !process->arch->stack_growth)
		return NULL;
	jvm = g_new0(struct frame_walker, 1);
	jvm->process = *process;
	jvm->blobs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, code_blob__free);
	jvm->blobs_by_segment = g_hash_table_new(NULL, NULL);
	jvm->methods =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, java_method__free);
	jvm->is_closed = !jvm__read(jvm, library->start, &(u8){ 0 }, 1) ||
			 !jvm_layout__read(&jvm->layout, process->pid, library);
	jvm->keeps_frame_pointers = jvm->is_closed && was_told_to_keep_frame_pointers(process->pid);
	if (jvm->is_closed || jvm__find_heaps(jvm))
		return jvm;
	free_jvm(jvm);
	return NULL;
}

const struct runtime runtime_hotspot = {
	.name = "hotspot",
	.files = (const char *const[]){ "libjvm.so*", NULL },
	.walker = &(const struct frame_walker_ops){ JAVA_MODULE, open_jvm, free_jvm, owns,
						    step_from },
};
