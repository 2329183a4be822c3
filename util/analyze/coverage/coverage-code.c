// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/coverage/coverage-code.h"

struct code_reader {
	struct object_code *code;
	struct symbolizer *symbolizer;
	struct object *object;
	struct disassembler *disassembler;
	struct string_pool *strings;
	const struct section *text;
	VEC(struct line_range) ranges;
	/* This is the first range that does not end before the current address. */
	u32 range;
	u64 done_until;
	/* These remember the last path as the symbolizer gave it, and our copy of it. */
	const char *raw_path;
	const char *path;
	bool out_of_memory;
};

static const char *keep(struct code_reader *reader, const char *text)
{
	const char *kept = string_pool__add(reader->strings, text, strlen(text));

	reader->out_of_memory |= !kept;
	return kept ?: "";
}

/* Paths are made canonical, because units may name one header as a/../x.h and as b/../x.h. */
static const char *keep_path(struct code_reader *reader, const char *path)
{
	if (path != reader->raw_path) {
		g_autofree char *plain = *path == '/' ? g_canonicalize_filename(path, NULL) : NULL;

		reader->raw_path = path;
		reader->path = keep(reader, plain ?: path);
	}
	return reader->path;
}

static void add_range(const struct line_range *range, void *context)
{
	struct code_reader *reader = context;
	struct line_range kept = *range;

	if (range->start >= range->end || !range->line || !*range->file)
		return;
	kept.file = keep_path(reader, range->file);
	reader->out_of_memory |= !vec__push(&reader->ranges, kept);
}

static int compare_ranges(const void *left, const void *right, void *unused)
{
	const struct line_range *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: strcmp(a->file, b->file) ?: COMPARE(a->line, b->line);
}

/*
 * Returns the first range that ends after @address, or NULL. Addresses must not decrease between
 * calls.
 */
static const struct line_range *range_from(struct code_reader *reader, u64 address)
{
	while (reader->range < reader->ranges.nr && reader->ranges.at[reader->range].end <= address)
		reader->range++;
	return reader->range < reader->ranges.nr ? &reader->ranges.at[reader->range] : NULL;
}

static void add_instruction(const struct instruction *instruction, void *context)
{
	struct code_reader *reader = context;
	const struct line_range *range = range_from(reader, instruction->address);
	struct code_instruction kept = { instruction->address, .size = instruction->size,
					 .kind = instruction->kind };

	if (!range || range->start > instruction->address)
		return;
	kept.file = range->file;
	kept.line = range->line;
	if (instruction->kind == INSTRUCTION_CONDITIONAL_JUMP)
		kept.mnemonic = keep(reader, instruction->mnemonic);
	reader->out_of_memory |= !vec__push(&reader->code->instructions, kept);
}

static void locate_function(struct code_reader *reader, struct code_function *function)
{
	struct source_frames frames = symbolizer__source(
		reader->symbolizer, reader->object, object__offset(reader->object, function->start),
		0, SOURCE_INLINES | SOURCE_LINES);
	const struct source_frame *own = &frames.at[frames.nr - 1];
	const struct code_instruction *first = &reader->code->instructions.at[function->first];
	bool declared = *own->decl_file && own->decl_line;

	function->file = declared ? keep_path(reader, own->decl_file) : first->file;
	function->line = declared ? own->decl_line : first->line;
}

/*
 * Each row of the line table starts an instruction, so a disassembly that goes by rows recovers
 * from an instruction that it does not know.
 */
static void disassemble_rows(struct code_reader *reader, u64 address, u64 end)
{
	const struct line_range *range;

	while (address < end && (range = range_from(reader, address)) && range->start < end) {
		u64 start = MAX(address, range->start);
		struct bytes bytes = symbolizer__code(reader->symbolizer, reader->object, start, 0);

		address = MIN(range->end, end);
		bytes.size = MIN(bytes.size, address - start);
		disassembler__run(reader->disassembler, bytes, start, add_instruction, reader);
	}
}

static void add_function(const struct symbol *symbol, void *context)
{
	struct code_reader *reader = context;
	struct object_code *code = reader->code;
	struct code_function function = { .start = symbol->start, .first = code->instructions.nr };
	const struct section *text = reader->text;
	u64 end = symbol->start + symbol->size;

	disassemble_rows(reader, MAX(symbol->start, reader->done_until), end);
	reader->done_until = MAX(reader->done_until, end);
	function.end = code->instructions.nr;
	if (function.first == function.end)
		return;
	/* Valgrind attributes only .text to an object, so there are no counts for other code. */
	if (text && function.start - text->address >= text->size) {
		code->instructions.nr = function.first;
		code->nr_left_out++;
		return;
	}
	function.name = keep(reader, symbol->name);
	locate_function(reader, &function);
	reader->out_of_memory |= !vec__push(&code->functions, function);
}

static bool read_functions(struct code_reader *reader, GError **err)
{
	if (!symbolizer__for_each_line(reader->symbolizer, reader->object, add_range, reader) ||
	    !reader->ranges.nr)
		return fail(err, "%s has no line table; build it with -g", reader->object->path);
	vec__sort(&reader->ranges, compare_ranges, NULL);
	symbolizer__for_each_function(reader->symbolizer, reader->object, add_function, reader);
	return !reader->out_of_memory || fail_memory(err);
}

struct object_code *object_code__read(struct symbolizer *symbolizer, struct object *object,
				      struct string_pool *strings, GError **err)
{
	AUTO(disassembler) *disassembler = disassembler__new(object__image(object)->machine, err);
	AUTO(object_code) *code = g_new0(struct object_code, 1);
	struct code_reader reader = { code,    symbolizer,
				      object,  disassembler,
				      strings, image__section(object__image(object), ".text") };
	bool ok = disassembler && read_functions(&reader, err);

	vec__release(&reader.ranges);
	return ok ? g_steal_pointer(&code) : NULL;
}

void object_code__free(struct object_code *code)
{
	vec__release(&code->functions);
	vec__release(&code->instructions);
	g_free(code);
}

static int locate_instruction(const void *key, const void *item)
{
	const struct code_instruction *instruction = item;
	u64 address = *(const u64 *)key;

	return address < instruction->address ? -1 :
						address - instruction->address >= instruction->size;
}

bool object_code__splits_instruction(const struct object_code *code, u64 address)
{
	const struct code_instruction *found =
		code->instructions.nr ?
			bsearch(&address, code->instructions.at, code->instructions.nr,
				sizeof(*found), locate_instruction) :
			NULL;

	return found && found->address != address;
}
