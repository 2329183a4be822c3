// SPDX-License-Identifier: GPL-2.0-only
#include "util/unwind/generated.h"

#include "util/process/memory.h"
#include "util/runtime/jit-table.h"
#include "util/runtime/runtime.h"
#include "util/runtime/walker.h"

#define WINDOW_STEP 4096
#define NR_WINDOWS 64

/* A copy of the code around an address. It serves on after its process has ended. */
struct code_window {
	u64 number, read_at, start;
	size_t size;
	u8 bytes[2 * WINDOW_STEP];
};

struct generated_code {
	struct object *object;
	/* The lock guards the remaining fields. */
	GMutex lock;
	struct jit_table table;
	bool is_loaded;
	struct code_window *windows[NR_WINDOWS];
	const struct frame_walker_ops *ops;
	struct frame_walker *walker;
};

struct generated_code *generated_code__new(struct object *object)
{
	struct generated_code *code = g_new0(struct generated_code, 1);

	code->object = object;
	code->table.for_unwinding = true;
	code->table.foreign_clock = !object_set__has_monotonic_clock(object__set(object));
	return code;
}

void generated_code__free(struct generated_code *code)
{
	if (!code)
		return;
	if (code->walker)
		code->ops->free(code->walker);
	for (int i = 0; i < NR_WINDOWS; i++)
		g_free(code->windows[i]);
	jit_table__release(&code->table);
	g_free(code);
}

static void catch_up(struct generated_code *code, u64 time)
{
	struct jit_file file;

	if (object_set__is_live(object__set(code->object))) {
		jit_table__follow(&code->table, code->object, time);
		return;
	}
	for (u32 i = 0; !code->is_loaded && object__jit_file(code->object, i, &file); i++)
		jit_table__load(&code->table, &file);
	code->is_loaded = true;
}

/* The result has no size if no file says anything of the frames there. */
static struct jit_function function_at(struct unwinder *unwinder, struct object *object,
				       u64 address, u64 time)
{
	struct jit_function function = {};

	for (int i = 0; object && !function.size && i < MAX_JIT_GENERATIONS; i++) {
		struct generated_code *code = unwinder__tables(unwinder, object)->generated;
		const struct jit_function *found;

		if (!code)
			break;
		g_mutex_lock(&code->lock);
		catch_up(code, time);
		found = jit_table__find(&code->table, address, time);
		function = found ? *found : function;
		g_mutex_unlock(&code->lock);
		object = object__jit_parent(object);
	}
	return function;
}

static const struct runtime *runtime_of(const struct generated_code *code)
{
	return runtimes__first(__atomic_load_n(&code->object->runtimes, __ATOMIC_RELAXED));
}

/* Call with the lock held. Returns NULL if the code has never been readable. */
static const struct code_window *window_at(struct generated_code *code,
					   const struct stack_walk *walk)
{
	u64 number = *walk->frame / WINDOW_STEP,
	    start = MAX(number * WINDOW_STEP, walk->map->start);
	struct code_window **slot = &code->windows[number % NR_WINDOWS];
	struct code_window *window = *slot = *slot ?: g_new0(struct code_window, 1);
	size_t size;

	if (window->number == number && window->read_at >= code->table.read_at)
		return window;
	size = process__read_some(walk->sample->live_pid, start, window->bytes,
				  MIN(sizeof(window->bytes), walk->map->end - start));
	if (size) {
		window->number = number;
		window->start = start;
		window->size = size;
	}
	window->read_at = code->table.read_at;
	return window->number == number ? window : NULL;
}

/* A runtime may write its files late, or none at all. */
static void read_running_code(struct stack_walk *walk, struct code_shape *shape)
{
	struct generated_code *code =
		unwinder__tables(walk->unwinder, walk->map->object)->generated;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) held = code ? g_mutex_locker_new(&code->lock) : NULL;
	const struct code_window *window;

	if (!code || !walk->sample->live_pid ||
	    (runtime_of(code) && runtime_of(code)->keeps_frame_pointers))
		return;
	window = window_at(code, walk);
	if (window)
		code_shape__read(
			shape, walk->arch,
			&(struct machine_code){ { window->bytes, window->size }, window->start },
			walk->regs.values[ARCH_PC], !walk->exact);
}

/* Call with the lock held. */
static bool has_walker_for(struct generated_code *code, const struct unwind_sample *sample,
			   u64 address)
{
	const struct runtime *runtime = runtime_of(code);
	struct object_set *set = object__set(code->object);

	if (!code->walker && sample->live_pid && runtime && runtime->walker) {
		code->ops = runtime->walker;
		code->walker =
			code->ops->open(&(struct walked_process){ sample->live_pid, sample->arch,
								  set, object_set__clock(set) },
					sample->space);
	}
	return code->walker && code->ops->owns(code->walker, address);
}

/* Returns false if no walker knows the code. */
static bool step_by_walker(struct stack_walk *walk, enum walk_stop *stop)
{
	struct generated_code *code =
		unwinder__tables(walk->unwinder, walk->map->object)->generated;
	struct walked_frame frame = { &walk->regs, &walk->stack, walk->sample->time, walk->exact,
				      NO_ID };
	G_GNUC_UNUSED g_autoptr(GMutexLocker) held = code ? g_mutex_locker_new(&code->lock) : NULL;

	if (!code || !has_walker_for(code, walk->sample, *walk->frame))
		return false;
	*stop = code->ops->step(code->walker, &frame);
	if (*stop == WALK_COPY_TOO_SMALL)
		*stop = stack_walk__why_unreadable(walk, frame.unreadable);
	if (walk->frames)
		walk->frames[walk->frame - walk->chain].name = frame.name;
	walk->next_source = WALK_RUNTIME;
	walk->choice = frame.is_unproven ? CHOICE_TENTATIVE_STEP : CHOICE_STEP;
	walk->exact = walk->sp_unknown = false;
	return true;
}

/* Returns false if the function's .eh_frame does not cover the address. */
static bool step_by_records(struct stack_walk *walk, const struct jit_function *function,
			    enum walk_stop *stop)
{
	const struct cfi_sections sections = { function->frames,
					       jit_function__frames_address(function),
					       .swap = walk->stack.swap };
	AUTO(cfi_table) *table = cfi_table__new(&sections);
	struct cfi_rows *rows = &walk->unwinder->lookup.rows;

	lookup__init(&walk->unwinder->lookup);
	if (walk->sp_unknown || cfi_table__find(table, *walk->frame, &rows->entry) != CFI_FOUND)
		return false;
	walk->next_source = WALK_EH_FRAME;
	if (!cfi_rows__start(rows, walk->arch) || !cfi_rows__seek(rows, *walk->frame))
		*stop = WALK_BAD_RULE;
	else if (rows->row.regs[ARCH_PC].form == CFI_UNDEFINED)
		*stop = WALK_WHOLE;
	else
		*stop = stack_walk__step_by_row(walk, &rows->row, &sections);
	return true;
}

static enum walk_stop step_to_known_end(struct stack_walk *walk)
{
	const struct unwind_rule rule = { walk->sample->generated_frame_end - sp_of(walk),
					  -FRAME_RECORD_SIZE, -STACK_WORD, RULE_FROM_SP };

	walk->next_source = WALK_RUNTIME;
	return stack_walk__step_by_rule(walk, &rule);
}

enum walk_stop stack_walk__step_in_generated(struct stack_walk *walk)
{
	struct code_shape shape = { .may_follow_call = true };
	struct jit_function function;
	enum walk_stop stop;

	if (sp_of(walk) < walk->sample->generated_frame_end)
		return step_to_known_end(walk);
	if (step_by_walker(walk, &stop))
		return stop;
	function = function_at(walk->unwinder, walk->map->object, *walk->frame, walk->sample->time);
	if (function.frames.size && step_by_records(walk, &function, &stop))
		return stop;
	if (function.code) {
		shape.has_code = true;
		code_shape__read(
			&shape, walk->arch,
			&(struct machine_code){ { function.code, function.size }, function.start },
			walk->regs.values[ARCH_PC], !walk->exact);
	} else {
		read_running_code(walk, &shape);
	}
	return stack_walk__step_by_shape(walk, shape);
}

static bool ends_trampoline(const struct jit_function *function, u64 address)
{
	u64 offset = address - function->start;

	return function->code && offset + TRAMPOLINE_END_SIZE <= function->size &&
	       !memcmp(function->code + offset, TRAMPOLINE_END, TRAMPOLINE_END_SIZE);
}

/* The BPF program follows frame pointers until it has heard what a process's runtime is. */
static bool was_misread(struct unwinder *unwinder, const struct unwind_sample *sample,
			struct object *object, u64 address, bool is_leaf)
{
	struct generated_code *code = unwinder__tables(unwinder, object)->generated;
	struct jit_function function = function_at(unwinder, object, address, sample->time);
	G_GNUC_UNUSED g_autoptr(GMutexLocker) held = code ? g_mutex_locker_new(&code->lock) : NULL;

	if (!is_leaf && ends_trampoline(&function, address + 1))
		return false;
	return function.frames.size || (is_leaf && function.code) ||
	       (code && has_walker_for(code, sample, address));
}

u32 unwinder__review(struct unwinder *unwinder, const struct unwind_sample *sample, u64 *chain,
		     struct unwound_frame *frames, u32 nr, u32 max, struct walk_status *status)
{
	const struct mapping *map = NULL;

	if (unwinder->arch != sample->arch)
		unwinder__use_arch(unwinder, sample->arch);
	for (u32 i = 0; i < nr; i++) {
		map = contains(map, chain[i]) ? map : address_space__find(sample->space, chain[i]);
		if (map && map->object->kind == OBJECT_JIT &&
		    was_misread(unwinder, sample, map->object, chain[i], !i)) {
			*status = (struct walk_status){ .stop = WALK_NO_RULE };
			return i + 1;
		}
	}
	if (!status->steps[WALK_RUNTIME])
		return nr;
	return unwinder__add_hidden_callers(unwinder, sample, chain, frames, nr, max, status);
}
