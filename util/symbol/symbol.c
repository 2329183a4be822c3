// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/symbol.h"

#include <elf.h>

#include "util/base/limits.h"
#include "util/cfi/table.h"
#include "util/symbol/dwarf.h"
#include "util/symbol/jit.h"
#include "util/symbol/names.h"
#include "util/symbol/table.h"

/* What is known of one object. Each part is loaded when first needed. */
struct object_symbols {
	struct object *object;
	bool has_stubs, has_frames, has_debug_info;
	/* It has more names than those that it exports. */
	bool complete;
	/* An address in its ELF files less ours: not 0 for the kernel alone. */
	u64 elf_bias;
	struct symbol_table functions;
	/* For the kernel, in place of @functions. */
	struct kernel_symbols kernel;
	struct symbol_table stubs;
	struct jit_table jit;
	struct cfi_table *frames[2];
	struct debug_info *debug_info;
};

struct unnamed_function {
	u64 object;
	u64 start;

	const struct symbol *symbol;
};

struct known_source {
	const struct symbol *symbol;
	u64 address;
	u32 object;
	u32 detail;

	struct source_frames frames;
};

struct known_name {
	const char *mangled;

	const char *shown;
};

struct symbolizer {
	struct object_set *objects;
	const struct object_options *options;
	/* By object index. */
	VEC(struct object_symbols *) known;
	INTERN(struct unnamed_function) unnamed;
	INTERN(struct known_source) sources;
	INTERN(struct known_name) inlined_names;
	struct string_pool strings;
	struct arena arena;
	GString *scratch;
};

struct symbolizer *symbolizer__new(struct object_set *objects)
{
	struct symbolizer *symbolizer = g_new0(struct symbolizer, 1);

	symbolizer->objects = objects;
	symbolizer->options = object_set__options(objects);
	symbolizer->scratch = g_string_new(NULL);
	return symbolizer;
}

static void release_known(struct object_symbols *known)
{
	symbol_table__release(&known->functions);
	kernel_symbols__release(&known->kernel);
	symbol_table__release(&known->stubs);
	jit_table__release(&known->jit);
	for (size_t i = 0; i < ARRAY_SIZE(known->frames); i++)
		cfi_table__free(known->frames[i]);
	debug_info__free(known->debug_info);
}

void symbolizer__free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	vec__for_each(known, &symbolizer->known)
		if (*known)
			release_known(*known);
	vec__release(&symbolizer->known);
	intern__release(&symbolizer->unnamed);
	intern__release(&symbolizer->sources);
	intern__release(&symbolizer->inlined_names);
	string_pool__release(&symbolizer->strings);
	arena__release(&symbolizer->arena);
	g_string_free(symbolizer->scratch, true);
	g_free(symbolizer);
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

static void load_elf_functions(struct object_symbols *known)
{
	struct symbol_table *table = &known->functions;
	struct object *object = known->object;
	const struct image *image = object__image(object);
	u64 bias = known->elf_bias;

	known->complete =
		symbol_table__add_elf(table, object__debug_image(object), ".symtab", bias) ||
		symbol_table__add_elf(table, image, ".symtab", bias) ||
		symbol_table__add_elf(table, object__mini_debug_image(object), ".symtab", bias) ||
		(object->kind != OBJECT_VDSO &&
		 symbol_table__add_elf(table, object__fetch_debug_image(object), ".symtab", bias));
	symbol_table__add_elf(table, image, ".dynsym", bias);
}

static void load_kernel_functions(struct object_symbols *known)
{
	struct object *object = known->object;
	struct kallsyms kallsyms = object__kallsyms(object);

	if (object->kind == OBJECT_KERNEL) {
		known->elf_bias = vmlinux_bias(object);
		kernel_symbols__open(&known->kernel, kallsyms.text, object__kernel_anchor(object));
	} else {
		symbol_table__add_module(&known->functions, kallsyms, object->name,
					 object__mapped_size(object));
	}
	if (!known->kernel.pieces.nr && !known->functions.ranges.nr)
		load_elf_functions(known);
	known->complete = known->kernel.pieces.nr || known->functions.ranges.nr;
}

static void load_jit_functions(struct symbolizer *symbolizer, struct object_symbols *known)
{
	struct object *object = known->object;

	if (!jit_table__load(&known->jit, object__jit_map(object), object__jit_dump(object)))
		diag__warn(symbolizer->options->diag,
			   "%s: its map file or jitdump is damaged, so some names are missing",
			   object->name);
	known->jit.foreign_clock |= !object_set__has_monotonic_clock(symbolizer->objects);
	known->complete = known->jit.functions.nr;
}

static void load_functions(struct symbolizer *symbolizer, struct object_symbols *known)
{
	struct object *object = known->object;

	known->complete = true;
	if (object->kind == OBJECT_FILE || object->kind == OBJECT_VDSO)
		load_elf_functions(known);
	else if (object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE)
		load_kernel_functions(known);
	else if (object->kind == OBJECT_JIT)
		load_jit_functions(symbolizer, known);
	else if (object->kind == OBJECT_KERNEL_SYMBOL)
		symbol_table__add(
			&known->functions, 0, object__mapped_size(object),
			(struct raw_symbol){ object->path, .binding = STB_GLOBAL, .sized = true });
	symbol_table__seal(&known->functions);
}

/* NULL when memory runs out. */
static struct object_symbols *symbols_of(struct symbolizer *symbolizer, struct object *object)
{
	struct object_symbols **known;

	while (symbolizer->known.nr <= object->index)
		if (!vec__push(&symbolizer->known, NULL))
			return NULL;
	known = &symbolizer->known.at[object->index];
	if (!*known && (*known = arena__alloc(&symbolizer->arena, sizeof(**known)))) {
		(*known)->object = object;
		load_functions(symbolizer, *known);
	}
	return *known;
}

/* Leaves the name in the scratch string. */
static void show_name(struct symbolizer *symbolizer, const char *name, size_t length)
{
	GString *shown = g_string_truncate(symbolizer->scratch, 0);

	length = MIN(length, MAX_NAME_LENGTH);
	if (symbolizer->options->no_demangle)
		g_string_append_len(shown, name, length);
	else
		names__append_demangled(shown, name, length);
	if (symbolizer->options->short_names)
		names__fold_templates(shown);
}

static const char *keep_text(struct symbolizer *symbolizer, const void *text, size_t length)
{
	return string_pool__add(&symbolizer->strings, text, MIN(length, MAX_NAME_LENGTH)) ?: "";
}

static const char *keep_scratch(struct symbolizer *symbolizer)
{
	return keep_text(symbolizer, symbolizer->scratch->str, symbolizer->scratch->len);
}

static const struct symbol *keep_symbol(struct symbolizer *symbolizer, struct symbol symbol)
{
	return arena__copy(&symbolizer->arena, &symbol, sizeof(symbol));
}

static const struct symbol *symbol_for(struct symbolizer *symbolizer, struct symbol_table *table,
				       const struct range *range)
{
	struct raw_symbol *raw = &table->symbols.at[range->item];

	if (raw->made)
		return raw->made;
	show_name(symbolizer, raw->name, raw_symbol__length(raw));
	if (raw->is_stub)
		g_string_append(symbolizer->scratch, "@plt");
	raw->made =
		keep_symbol(symbolizer, (struct symbol){ keep_scratch(symbolizer), range->start,
							 range->end - range->start, raw->binding });
	return raw->made;
}

static const struct symbol *jit_symbol(struct symbolizer *symbolizer, struct jit_function *function)
{
	if (function && !function->made)
		function->made = keep_symbol(
			symbolizer, (struct symbol){ keep_text(symbolizer, function->name.data,
							       function->name.size),
						     function->start, function->size, STB_GLOBAL });
	return function ? function->made : NULL;
}

static const struct symbol *stub_at(struct symbolizer *symbolizer, struct object_symbols *known,
				    u64 address)
{
	const struct image *image = known->object->kernel ? NULL : object__image(known->object);
	const struct range *range;

	if (!image || !plt__holds(image, address))
		return NULL;
	if (!known->has_stubs) {
		known->has_stubs = true;
		symbol_table__add_plt(&known->stubs, image, &known->functions);
		symbol_table__seal(&known->stubs);
	}
	range = range_index__innermost(&known->stubs.ranges, address);
	return range ? symbol_for(symbolizer, &known->stubs, range) : NULL;
}

static void load_frames(struct object_symbols *known)
{
	struct object *object = known->object;
	const struct image *image = object->kernel ? NULL : object__image(object);
	struct cfi_sections eh = {}, debug = { .is_debug_frame = true };

	known->has_frames = true;
	if (!image || !image->is_64_bit)
		return;
	eh.swap = debug.swap = image->swap;
	eh.frames = object__section(object, ".eh_frame", &eh.frames_address);
	eh.search_table = object__section(object, ".eh_frame_hdr", &eh.search_table_address);
	debug.frames = object__section(object, ".debug_frame", &debug.frames_address);
	known->frames[0] = cfi_table__new(&eh);
	known->frames[1] = cfi_table__new(&debug);
}

static bool unwind_entry_at(struct object_symbols *known, u64 address, u64 *start, u64 *end)
{
	if (!known->has_frames)
		load_frames(known);
	return cfi_table__bounds(known->frames[0], address, start, end) ||
	       cfi_table__bounds(known->frames[1], address, start, end);
}

static const struct symbol *unnamed_symbol(struct symbolizer *symbolizer, struct object *object,
					   u64 start, u64 end)
{
	u32 index = intern_by(&symbolizer->unnamed, symbol,
			      &(struct unnamed_function){ object->index, start });
	const struct symbol **symbol =
		index == NO_ID ? NULL : &symbolizer->unnamed.at[index].symbol;

	if (symbol && !*symbol) {
		g_string_printf(symbolizer->scratch, "%s+0x%" PRIx64, object->name, start);
		*symbol = keep_symbol(symbolizer, (struct symbol){ keep_scratch(symbolizer), start,
								   end - start, STB_LOCAL, true });
	}
	return symbol ? *symbol : NULL;
}

static const struct symbol *function_at(struct symbolizer *symbolizer, struct object_symbols *known,
					u64 address)
{
	struct symbol_table *table = known->kernel.pieces.nr ?
					     kernel_symbols__around(&known->kernel, address) :
					     &known->functions;
	const struct range *range = range_index__innermost(&table->ranges, address);
	const struct symbol *stub;
	u64 start, end;

	if (range && table->symbols.at[range->item].sized)
		return symbol_for(symbolizer, table, range);
	stub = stub_at(symbolizer, known, address);
	if (stub)
		return stub;
	/* A symbol of no size does not reach into a function that starts after it. */
	if (unwind_entry_at(known, address, &start, &end) && (!range || start > range->start))
		return unnamed_symbol(symbolizer, known->object, start, end);
	return range ? symbol_for(symbolizer, table, range) : NULL;
}

const struct symbol *symbolizer__function(struct symbolizer *symbolizer, struct object *object,
					  u64 offset, u64 time)
{
	struct object_symbols *known = symbols_of(symbolizer, object);
	u64 address;

	if (!known)
		return NULL;
	if (object->kind == OBJECT_JIT)
		return jit_symbol(symbolizer, jit_table__find(&known->jit, offset, time));
	if (object->absolute)
		return function_at(symbolizer, known, object__address(object, offset));
	if (!object__image(object) || !image__address_of(object__image(object), offset, &address))
		return NULL;
	return function_at(symbolizer, known, address);
}

static struct debug_info *debug_info_of(struct symbolizer *symbolizer, struct object_symbols *known)
{
	if (!known->has_debug_info && known->object->kind != OBJECT_VDSO)
		known->debug_info =
			debug_info__open(known->object, symbolizer->options, &symbolizer->strings);
	known->has_debug_info = true;
	return known->debug_info;
}

static const char *inlined_name(struct symbolizer *symbolizer, const char *mangled)
{
	u32 index = intern_by(&symbolizer->inlined_names, shown, &(struct known_name){ mangled });

	if (index == NO_ID)
		return mangled;
	if (!symbolizer->inlined_names.at[index].shown) {
		show_name(symbolizer, mangled, strlen(mangled));
		symbolizer->inlined_names.at[index].shown = keep_scratch(symbolizer);
	}
	return symbolizer->inlined_names.at[index].shown;
}

static void find_jit_line(struct symbolizer *symbolizer, struct object_symbols *known, u64 address,
			  u64 time, struct source_frame *frame)
{
	const struct jit_function *function = jit_table__find(&known->jit, address, time);
	const char *file;

	if (function && jit_table__line(&known->jit, function, address, &file, &frame->line))
		frame->file = frame->decl_file = keep_text(symbolizer, file, strlen(file));
}

static const struct source_frame unknown_frame = { .name = "", .file = "", .decl_file = "" };

static struct source_frames find_source(struct symbolizer *symbolizer, struct object_symbols *known,
					const struct known_source *key, u64 time)
{
	struct source_frame frames[MAX_INLINE_DEPTH];
	u32 count = 1;

	frames[0] = unknown_frame;
	if (known->object->kind == OBJECT_JIT && (key->detail & SOURCE_LINES))
		find_jit_line(symbolizer, known, key->address, time, frames);
	else if (key->detail && debug_info_of(symbolizer, known))
		count = debug_info__frames(known->debug_info, key->address + known->elf_bias,
					   key->detail, frames);
	for (u32 i = 0; i + 1 < count; i++)
		frames[i].name = inlined_name(symbolizer, frames[i].name);
	frames[count - 1].name = key->symbol ? key->symbol->name : "";
	return (struct source_frames){
		arena__copy(&symbolizer->arena, frames, count * sizeof(*frames)), count
	};
}

struct source_frames symbolizer__source(struct symbolizer *symbolizer, struct object *object,
					u64 offset, u64 time, unsigned int detail)
{
	struct known_source key = { symbolizer__function(symbolizer, object, offset, time),
				    object__address(object, offset), object->index, detail };
	struct object_symbols *known = symbols_of(symbolizer, object);
	u32 index = known ? intern_by(&symbolizer->sources, frames, &key) : NO_ID;
	struct source_frames *frames =
		index == NO_ID ? NULL : &symbolizer->sources.at[index].frames;

	if (frames && !frames->at)
		*frames = find_source(symbolizer, known, &key, time);
	return frames && frames->at ? *frames : (struct source_frames){ &unknown_frame, 1 };
}

bool symbolizer__lacks_symbols(struct symbolizer *symbolizer, struct object *object)
{
	struct object_symbols *known = symbols_of(symbolizer, object);

	/* The vDSO comes stripped, and the user can do nothing about it. */
	if (object->kind == OBJECT_VDSO)
		return !object__image(object);
	return !known || !known->complete;
}

void symbolizer__for_each_function(struct symbolizer *symbolizer, struct object *object,
				   void (*visit)(const struct symbol *symbol, void *context),
				   void *context)
{
	struct object_symbols *known = symbols_of(symbolizer, object);

	for (u32 piece = 0; known && piece < MAX(known->kernel.pieces.nr, 1); piece++) {
		struct symbol_table *table = known->kernel.pieces.nr ?
						     kernel_symbols__piece(&known->kernel, piece) :
						     &known->functions;

		vec__for_each(range, &table->ranges) {
			const struct symbol *symbol = symbol_for(symbolizer, table, range);

			if (symbol)
				visit(symbol, context);
		}
	}
}

bool symbolizer__for_each_line(struct symbolizer *symbolizer, struct object *object,
			       void (*visit)(const struct line_range *range, void *context),
			       void *context)
{
	struct object_symbols *known = symbols_of(symbolizer, object);

	if (!known || !debug_info_of(symbolizer, known))
		return false;
	debug_info__for_each_line(known->debug_info, visit, context);
	return true;
}

struct bytes symbolizer__code(struct symbolizer *symbolizer, struct object *object, u64 address,
			      u64 time)
{
	struct object_symbols *known = symbols_of(symbolizer, object);
	const struct jit_function *function;

	if (known && object__image(object))
		return image__bytes_at(object__image(object), address + known->elf_bias);
	function = known ? jit_table__find(&known->jit, address, time) : NULL;
	if (!function || !function->code)
		return (struct bytes){};
	return (struct bytes){ function->code + (address - function->start),
			       function->size - (address - function->start) };
}
