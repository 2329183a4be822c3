// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/functions.h"

#include <elf.h>

#include "util/base/limits.h"
#include "util/cfi/table.h"
#include "util/symbol/names.h"
#include "util/symbol/once.h"

/* This is a prime, because the starts of functions are aligned. */
#define NR_UNNAMED_MAPS 1021

struct unnamed_function {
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
	for (size_t i = 0; i < ARRAY_SIZE(functions->frames); i++)
		cfi_table__free(functions->frames[i]);
	arena__release(&functions->arena);
	pthread_mutex_destroy(&functions->lock);
}

static u64 vmlinux_bias(struct object *object)
{
	const struct image *image = object__debug_image(object) ?: object__image(object);
	struct kernel_anchor anchor = object__kernel_anchor(object);
	struct elf_symbols symbols;

	if (!image || !anchor.symbol)
		return 0;
	symbols = elf_symbols__open(image, image__section(image, ".symtab"));
	for (size_t i = 1; i < symbols.nr; i++) {
		struct elf_symbol symbol = elf_symbols__get(&symbols, i);

		if (symbol.name && !strcmp(symbol.name, anchor.symbol))
			return symbol.value - anchor.address;
	}
	return 0;
}

static void load_elf_functions(struct object_functions *functions)
{
	struct symbol_table *table = &functions->table;
	struct object *object = functions->object;
	const struct image *image = object__image(object);
	u64 bias = functions->elf_bias;

	functions->complete =
		symbol_table__add_elf(table, object__debug_image(object), ".symtab", bias) ||
		symbol_table__add_elf(table, image, ".symtab", bias) ||
		symbol_table__add_elf(table, object__mini_debug_image(object), ".symtab", bias) ||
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

static void load_jit_functions(struct object_functions *functions)
{
	struct object *object = functions->object;
	struct jit_file file;
	bool intact = true;

	functions->jit.foreign_clock = !object_set__has_monotonic_clock(functions->objects);
	for (u32 i = 0; object__jit_file(object, i, &file); i++)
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

/* Call with the lock held. */
static void fill_function(struct object_functions *functions, struct found_function *function,
			  struct symbol symbol, size_t name_length)
{
	symbol.name =
		arena__copy(&functions->arena, symbol.name, MIN(name_length, MAX_NAME_LENGTH)) ?:
												 "";
	function->symbol = symbol;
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
	if (!function && (function = arena__alloc(&functions->arena, sizeof(*function)))) {
		fill_function(functions, function, symbol, name_length);
		__atomic_store_n(slot, function, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&functions->lock);
	return function;
}

/* Demangling is the slow part, so it is done before the lock is taken. */
static struct found_function *name_function(struct object_functions *functions,
					    struct raw_symbol *raw,
					    const struct indexed_range *range)
{
	g_autoptr(GString) name = names__shown(raw->name, raw_symbol__length(raw),
					       object_set__options(functions->objects));

	if (raw->is_stub)
		g_string_append(name, "@plt");
	return store_function(
		functions, &raw->found,
		(struct symbol){ name->str, range->start, range->end - range->start, raw->binding },
		name->len);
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
	struct jit_function *code = jit_table__find(&functions->jit, address, time);

	if (!code)
		return NULL;
	return __atomic_load_n(&code->found, __ATOMIC_ACQUIRE) ?:
		       store_function(functions, &code->found,
				      (struct symbol){ (const char *)code->name.data, code->start,
						       code->size, STB_GLOBAL },
				      code->name.size);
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
	range = symbol_table__find(&functions->stubs, address);
	return range ? function_for(functions, &functions->stubs, range) : NULL;
}

static void load_frames(struct object_functions *functions)
{
	struct object *object = functions->object;
	const struct image *image = object->kernel ? NULL : object__image(object);
	struct cfi_sections eh = {}, debug = { .is_debug_frame = true };

	if (!image || !image->is_64_bit)
		return;
	functions->unnamed =
		arena__alloc(&functions->arena, NR_UNNAMED_MAPS * sizeof(struct shared_map));
	if (!functions->unnamed)
		return;
	eh.swap = debug.swap = image->swap;
	eh.frames = object__section(object, ".eh_frame", &eh.frames_address);
	eh.search_table = object__section(object, ".eh_frame_hdr", &eh.search_table_address);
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

static struct shared_map *unnamed_map(const struct object_functions *functions, u64 start)
{
	return &functions->unnamed[start % NR_UNNAMED_MAPS];
}

static struct unnamed_function *add_unnamed(struct object_functions *functions, u64 start, u64 end)
{
	g_autofree char *name = g_strdup_printf("%s+0x%" PRIx64, functions->object->name, start);
	struct unnamed_function *unnamed;

	pthread_mutex_lock(&functions->lock);
	unnamed = shared_map__find(unnamed_map(functions, start), start);
	if (!unnamed && (unnamed = arena__alloc(&functions->arena, sizeof(*unnamed)))) {
		fill_function(functions, &unnamed->function,
			      (struct symbol){ name, start, end - start, STB_LOCAL, true },
			      strlen(name));
		shared_map__add(unnamed_map(functions, start), start, &unnamed->node);
	}
	pthread_mutex_unlock(&functions->lock);
	return unnamed;
}

static struct found_function *unnamed_function(struct object_functions *functions, u64 start,
					       u64 end)
{
	struct unnamed_function *unnamed = shared_map__find(unnamed_map(functions, start), start) ?:
						   add_unnamed(functions, start, end);

	return unnamed ? &unnamed->function : NULL;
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

		vec__for_each(range, &table->ranges) {
			const struct found_function *function =
				function_for(functions, table, range);

			if (function)
				visit(&function->symbol, context);
		}
	}
}
