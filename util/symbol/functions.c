// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/functions.h"

#include <elf.h>

#include "util/base/limits.h"
#include "util/base/once.h"
#include "util/cfi/image.h"
#include "util/object/script-frames.h"
#include "util/runtime/runtime.h"
#include "util/symbol/names.h"

/* This is a prime, because the starts of functions are aligned. */
#define NR_UNNAMED_MAPS 1021

struct keyed_function {
	struct shared_map_node node;
	struct found_function function;
};

void object_functions__init(struct object_functions *functions, struct object_set *objects,
			    struct object *object)
{
	*functions = (struct object_functions){ .object = object, .objects = objects };
	pthread_mutex_init(&functions->lock, NULL);
}

void object_functions__release(struct object_functions *functions)
{
	symbol_table__release(&functions->table);
	kernel_symbols__release(&functions->kernel);
	symbol_table__release(&functions->stubs);
	jit_table__release(&functions->jit);
	free(functions->code_table);
	for (size_t i = 0; i < ARRAY_SIZE(functions->frames); i++)
		cfi_table__free(functions->frames[i]);
	arena__release(&functions->arena);
	pthread_mutex_destroy(&functions->lock);
}

static u64 vmlinux_bias(struct object *object)
{
	const struct image *image = object__debug_image(object) ?: object__image(object);
	struct kernel_anchor anchor = object__kernel_anchor(object);
	u64 value = image && anchor.symbol ?
			    image__find_symbol(image, ".symtab", anchor.symbol).value :
			    0;

	return value ? value - anchor.address : 0;
}

static void add_listed_function(const char *name, struct code_range range, void *table)
{
	symbol_table__add(table, range.start, range.end,
			  (struct raw_symbol){ name, .binding = STB_GLOBAL, .sized = true });
}

static bool add_code_table(struct object_functions *functions)
{
	const struct code_table *table = functions->code_table;

	if (table)
		table->ops->for_each_function(table, add_listed_function, &functions->table);
	return table;
}

static void load_elf_functions(struct object_functions *functions)
{
	struct symbol_table *table = &functions->table;
	struct object *object = functions->object;
	const struct image *image = object__image(object);
	u64 bias = functions->elf_bias;

	functions->code_table = code_table__open(image);
	functions->complete =
		symbol_table__add_elf(table, object__debug_image(object), ".symtab", bias) ||
		symbol_table__add_elf(table, image, ".symtab", bias) ||
		symbol_table__add_elf(table, object__mini_debug_image(object), ".symtab", bias) ||
		add_code_table(functions) ||
		(object->kind != OBJECT_VDSO &&
		 symbol_table__add_elf(table, object__fetch_debug_image(object), ".symtab", bias));
	symbol_table__add_elf(table, image, ".dynsym", bias);
}

static void load_kernel_functions(struct object_functions *functions)
{
	struct object *object = functions->object;
	struct kallsyms kallsyms = object__kallsyms(object);

	if (object->kind == OBJECT_KERNEL) {
		functions->elf_bias = vmlinux_bias(object);
		kernel_symbols__open(&functions->kernel, kallsyms.text,
				     object__kernel_anchor(object));
	} else {
		symbol_table__add_module(&functions->table, kallsyms, object->name,
					 object__mapped_size(object));
	}
	if (!functions->kernel.pieces.nr && !functions->table.ranges.nr)
		load_elf_functions(functions);
	functions->complete = functions->kernel.pieces.nr || functions->table.ranges.nr;
}

static bool follows_jit_files(const struct object_functions *functions)
{
	return object_set__options(functions->objects)->follows_jit_files &&
	       object_set__is_live(functions->objects);
}

static void load_jit_functions(struct object_functions *functions)
{
	struct object *object = functions->object;
	struct jit_file file;
	bool intact = true;

	functions->jit.foreign_clock = !object_set__has_monotonic_clock(functions->objects);
	if (follows_jit_files(functions))
		jit_table__follow(&functions->jit, object, 0);
	for (u32 i = 0; !follows_jit_files(functions) && object__jit_file(object, i, &file); i++)
		intact &= jit_table__load(&functions->jit, &file);
	if (!intact)
		diag__warn(object_set__options(functions->objects)->diag,
			   "%s: its map file or jitdump is damaged, so some names are missing",
			   object->name);
	functions->complete = functions->jit.functions.nr;
}

static void load_functions(struct object_functions *functions)
{
	struct object *object = functions->object;

	functions->complete = true;
	if (object->kind == OBJECT_FILE || object->kind == OBJECT_VDSO)
		load_elf_functions(functions);
	else if (object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE)
		load_kernel_functions(functions);
	else if (object->kind == OBJECT_JIT)
		load_jit_functions(functions);
	else if (object->kind == OBJECT_KERNEL_SYMBOL)
		symbol_table__add(
			&functions->table, 0, object__mapped_size(object),
			(struct raw_symbol){ object->path, .binding = STB_GLOBAL, .sized = true });
	symbol_table__seal(&functions->table);
}

void object_functions__load(struct object_functions *functions)
{
	if (once__begin(&functions->loaded, &functions->lock)) {
		load_functions(functions);
		once__end(&functions->loaded, &functions->lock);
	}
}

static void check_memory(const struct object_functions *functions, bool was_enough)
{
	if (unlikely(!was_enough))
		names__warn_of_memory(functions->object);
}

/* Call with the lock held. */
static void *allocate(struct object_functions *functions, size_t size)
{
	void *memory = arena__alloc(&functions->arena, size);

	check_memory(functions, memory);
	return memory;
}

static const char *keep_text(struct object_functions *functions, const char *text, size_t length)
{
	const char *copy = arena__copy(&functions->arena, text, length);

	check_memory(functions, copy);
	return copy ?: "";
}

/* Call with the lock held. */
static void fill_function(struct object_functions *functions, struct found_function *function,
			  struct symbol symbol, size_t name_length)
{
	symbol.name = keep_text(functions, symbol.name, MIN(name_length, MAX_NAME_LENGTH));
	function->symbol = symbol;
	if (symbol.file)
		function->symbol.file = keep_text(functions, symbol.file, strlen(symbol.file));
	function->plain_frame = (struct source_frame){ symbol.name, .file = "", .decl_file = "" };
}

/* Stores the function in *@slot, unless another thread has stored it meanwhile. */
static struct found_function *store_function(struct object_functions *functions,
					     struct found_function **slot, struct symbol symbol,
					     size_t name_length)
{
	struct found_function *function;

	pthread_mutex_lock(&functions->lock);
	function = *slot;
	if (!function && (function = allocate(functions, sizeof(*function)))) {
		fill_function(functions, function, symbol, name_length);
		__atomic_store_n(slot, function, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&functions->lock);
	return function;
}

static struct found_function *store_generated(struct object_functions *functions,
					      struct found_function **slot, struct symbol symbol,
					      struct bytes name)
{
	g_autofree char *plain = NULL, *file = NULL;
	struct generated_name parsed;

	if (object_set__options(functions->objects)->tiers ||
	    !runtimes__parse_name(name, &parsed)) {
		symbol.name = (const char *)name.data;
		return store_function(functions, slot, symbol, name.size);
	}
	symbol.name = plain = g_strdup_printf("%s%.*s", parsed.prefix,
					      (int)MIN(parsed.rest.size, MAX_NAME_LENGTH),
					      (const char *)parsed.rest.data);
	file = g_strndup((const char *)parsed.file.data ?: "", parsed.file.size);
	symbol.file = file;
	symbol.line = parsed.line;
	symbol.is_compilation = true;
	return store_function(functions, slot, symbol, strlen(plain));
}

/* Demangling is the slow part, so it is done before the lock is taken. */
static struct found_function *name_function(struct object_functions *functions,
					    struct raw_symbol *raw,
					    const struct indexed_range *range)
{
	g_autoptr(GString) name = names__shown(raw->name, raw_symbol__length(raw),
					       object_set__options(functions->objects));
	struct symbol symbol = { .start = range->start, range->end - range->start, raw->binding };

	if (functions->object->is_injected)
		return store_generated(functions, &raw->found, symbol,
				       (struct bytes){ (u8 *)name->str, name->len });
	if (raw->is_stub)
		g_string_append(name, "@plt");
	symbol.name = name->str;
	return store_function(functions, &raw->found, symbol, name->len);
}

static struct found_function *function_for(struct object_functions *functions,
					   struct symbol_table *table,
					   const struct indexed_range *range)
{
	struct raw_symbol *raw = &table->symbols.at[range->item];

	return __atomic_load_n(&raw->found, __ATOMIC_ACQUIRE) ?:
								name_function(functions, raw, range);
}

static struct found_function *jit_function_at(struct object_functions *functions, u64 address,
					      u64 time)
{
	struct jit_function *code;

	if (follows_jit_files(functions))
		jit_table__follow(&functions->jit, functions->object, time);
	check_memory(functions, !functions->jit.out_of_memory);
	code = jit_table__find(&functions->jit, address, time);
	if (!code)
		return NULL;
	return __atomic_load_n(&code->found, __ATOMIC_ACQUIRE) ?:
		       store_generated(functions, &code->found,
				       (struct symbol){ NULL, code->start, code->size, STB_GLOBAL },
				       code->name);
}

static struct found_function *stub_at(struct object_functions *functions, u64 address)
{
	const struct image *image =
		functions->object->kernel ? NULL : object__image(functions->object);
	const struct indexed_range *range;

	if (!image || !plt__holds(image, address))
		return NULL;
	if (once__begin(&functions->has_stubs, &functions->lock)) {
		symbol_table__add_plt(&functions->stubs, image, &functions->table);
		symbol_table__seal(&functions->stubs);
		once__end(&functions->has_stubs, &functions->lock);
	}
	check_memory(functions, !functions->stubs.out_of_memory);
	range = symbol_table__find(&functions->stubs, address);
	return range ? function_for(functions, &functions->stubs, range) : NULL;
}

static void load_frames(struct object_functions *functions)
{
	struct object *object = functions->object;
	const struct image *image = object->kernel ? NULL : object__image(object);
	struct cfi_sections eh, debug = { .is_debug_frame = true };

	if (!image || !image->is_64_bit)
		return;
	functions->unnamed = allocate(functions, NR_UNNAMED_MAPS * sizeof(struct shared_map));
	if (!functions->unnamed)
		return;
	eh = image__eh_frame(image);
	debug.swap = image->swap;
	debug.frames = object__section(object, ".debug_frame", &debug.frames_address);
	functions->frames[0] = cfi_table__new(&eh);
	functions->frames[1] = cfi_table__new(&debug);
}

static bool unwind_entry_at(struct object_functions *functions, u64 address, u64 *start, u64 *end)
{
	if (once__begin(&functions->has_frames, &functions->lock)) {
		load_frames(functions);
		once__end(&functions->has_frames, &functions->lock);
	}
	return cfi_table__bounds(functions->frames[0], address, start, end) ||
	       cfi_table__bounds(functions->frames[1], address, start, end);
}

static struct found_function *add_keyed(struct object_functions *functions, struct shared_map *map,
					u64 key, struct symbol symbol)
{
	struct keyed_function *keyed;

	pthread_mutex_lock(&functions->lock);
	keyed = shared_map__find(map, key);
	if (!keyed && (keyed = allocate(functions, sizeof(*keyed)))) {
		fill_function(functions, &keyed->function, symbol, strlen(symbol.name));
		shared_map__add(map, key, &keyed->node);
	}
	pthread_mutex_unlock(&functions->lock);
	return keyed ? &keyed->function : NULL;
}

static struct found_function *unnamed_function(struct object_functions *functions, u64 start,
					       u64 end)
{
	struct shared_map *map = &functions->unnamed[start % NR_UNNAMED_MAPS];
	struct keyed_function *known = shared_map__find(map, start);
	g_autofree char *name = NULL;

	if (known)
		return &known->function;
	name = g_strdup_printf("%s+0x%" PRIx64, functions->object->name, start);
	return add_keyed(functions, map, start,
			 (struct symbol){ name, start, end - start, STB_LOCAL, true });
}

/* Functions of one name in one file differ by their lines, which so stand in for addresses. */
static struct found_function *script_function_at(struct object_functions *functions, u64 number)
{
	const struct script_frame *frame = object_set__frame(functions->objects, number);
	const struct script_function *function;
	struct keyed_function *known;

	while (frame && frame->host != NO_ID)
		frame = object_set__frame(functions->objects, frame->host);
	if (!frame)
		return NULL;
	function = frame->function;
	known = shared_map__find(&functions->scripted, function->number);
	return known ? &known->function :
		       add_keyed(functions, &functions->scripted, function->number,
				 (struct symbol){ function->name, function->line, 0, STB_GLOBAL,
						  .file = function->file, .line = function->line });
}

static struct found_function *function_at(struct object_functions *functions, u64 address)
{
	struct kernel_symbols *kernel = &functions->kernel;
	struct symbol_table *table =
		kernel->pieces.nr ? kernel_symbols__around(kernel, address, &functions->lock) :
				    &functions->table;
	const struct indexed_range *range = symbol_table__find(table, address);
	struct found_function *stub;
	u64 start, end;

	check_memory(functions, !table->out_of_memory);
	if (range && table->symbols.at[range->item].sized)
		return function_for(functions, table, range);
	stub = stub_at(functions, address);
	if (stub)
		return stub;
	/* A symbol of no size does not reach into a function that starts after it. */
	if (unwind_entry_at(functions, address, &start, &end) && (!range || start > range->start))
		return unnamed_function(functions, start, end);
	return range ? function_for(functions, table, range) : NULL;
}

struct found_function *object_functions__find(struct object_functions *functions, u64 offset,
					      u64 time)
{
	struct object *object = functions->object;
	const struct image *image;
	u64 address;

	if (object->kind == OBJECT_JIT)
		return jit_function_at(functions, offset, time);
	if (object->kind == OBJECT_SCRIPT)
		return script_function_at(functions, offset);
	if (object->absolute)
		return function_at(functions, object__address(object, offset));
	image = object__image(object);
	if (!image || !image__address_of(image, offset, &address))
		return NULL;
	return function_at(functions, address);
}

void object_functions__for_each(struct object_functions *functions,
				void (*visit)(const struct symbol *symbol, void *context),
				void *context)
{
	struct kernel_symbols *kernel = &functions->kernel;

	for (u32 piece = 0; piece < MAX(kernel->pieces.nr, 1); piece++) {
		struct symbol_table *table =
			kernel->pieces.nr ? kernel_symbols__piece(kernel, piece, &functions->lock) :
					    &functions->table;

		check_memory(functions, !table->out_of_memory);
		vec__for_each(range, &table->ranges) {
			const struct found_function *function =
				function_for(functions, table, range);

			if (function)
				visit(&function->symbol, context);
		}
	}
}
