// SPDX-License-Identifier: GPL-2.0-only
/* Go's frames, and the functions of its runtime that start a stack or move to another. */
#include "util/runtime/go/table.h"
#include "util/runtime/runtime.h"

#define WORD 8
#define MAX_CLOSURES 16

struct special_function {
	const char *name;
	enum code_row_kind kind;
};

/* mcall and morestack give the goroutine up: it may run elsewhere, or have its stack moved. */
static const struct special_function special_functions[] = {
	{ "runtime.goexit", CODE_ROW_OUTERMOST },
	{ "runtime.mstart", CODE_ROW_OUTERMOST },
	{ "runtime.rt0_go", CODE_ROW_OUTERMOST },
	{ "runtime.mcall", CODE_ROW_LEAVES_CALLERS },
	{ "runtime.morestack", CODE_ROW_LEAVES_CALLERS },
	{ "runtime.systemstack", CODE_ROW_SWITCHES_STACK },
	{ "runtime.asmcgocall", CODE_ROW_SWITCHES_STACK },
	{ "runtime.asyncPreempt", CODE_ROW_INJECTED_CALL },
	{ "runtime.sigpanic0", CODE_ROW_INJECTED_CALL },
	{ "runtime.sigpanic", CODE_ROW_INJECTED_CALL },
};

static bool function_at(const struct go_table *table, u64 address, struct go_function *function)
{
	u32 before = go_table__count_before(table, address);

	return before && go_table__function(table, before - 1, function) &&
	       address - function->range.start < function->range.end - function->range.start;
}

static enum code_row_kind kind_of(const struct go_table *table, const struct go_function *function,
				  s32 size)
{
	for (size_t i = 0; i < ARRAY_SIZE(special_functions); i++) {
		enum code_row_kind kind = special_functions[i].kind;

		if (strcmp(function->name, special_functions[i].name) != 0)
			continue;
		/* The signal handler has then pushed the old link register too. */
		if (kind == CODE_ROW_INJECTED_CALL && table->arch->has_link_register)
			return CODE_ROW_UNKNOWN;
		return kind;
	}
	if (!function->writes_sp)
		return CODE_ROW_FRAME;
	return size ? CODE_ROW_SWITCHES_STACK : CODE_ROW_UNKNOWN;
}

/*
 * The frame pointer is saved just below the return address. A call has pushed that on x86-64, and
 * on AArch64 the function stores it at the bottom of its frame.
 */
static struct frame_shape frame_of(const struct go_table *table, s32 size, bool from_fp)
{
	s32 cfa = table->arch->has_link_register ? size : size + WORD;
	s32 ra = table->arch->has_link_register ? -size : -WORD;

	if (from_fp)
		return (struct frame_shape){ WORD - ra, ra - WORD, ra, .from_fp = true };
	return (struct frame_shape){ cfa, size ? ra - WORD : 0, ra };
}

static struct code_row find_row(const struct code_table *base, u64 address)
{
	const struct go_table *table = (const struct go_table *)base;
	u32 next = go_table__count_before(table, address);
	struct code_row row = { .end = next < table->nr_functions ? go_table__entry(table, next) :
								    UINT64_MAX };
	struct go_function function;
	s32 size;

	if (!table->arch || !table->arch->has_frame_records ||
	    !function_at(table, address, &function))
		return row;
	size = go_table__value(table, &function, function.frame_sizes, address, &row.end);
	if (size < 0 || size > INT32_MAX / 2)
		return row;
	row.kind = kind_of(table, &function, size);
	row.function = function.range;
	row.frame = frame_of(table, size, row.kind == CODE_ROW_SWITCHES_STACK);
	/* Before Go 1.21, the two functions that switch have no frame on x86-64. */
	row.hides_caller = row.kind == CODE_ROW_SWITCHES_STACK && !size;
	if (row.hides_caller && table->arch->has_link_register)
		row.kind = CODE_ROW_UNKNOWN;
	return row;
}

static void for_each_function(const struct code_table *base, code_function_visitor *visit,
			      void *context)
{
	const struct go_table *table = (const struct go_table *)base;
	struct go_function function;

	for (u32 i = 0; i < table->nr_functions; i++)
		if (go_table__function(table, i, &function) && *function.name)
			visit(function.name, function.range, context);
}

static struct source_place place_of(const struct go_table *table,
				    const struct go_function *function, u64 address)
{
	s32 line = go_table__value(table, function, function->lines, address, NULL);

	return (struct source_place){ function->name, go_table__file(table, function, address),
				      MAX(line, 0), function->start_line };
}

static u32 find_places(const struct code_table *base, u64 address, struct source_place *places,
		       u32 max)
{
	const struct go_table *table = (const struct go_table *)base;
	struct go_inlined_call call;
	struct go_function function;
	u32 nr = 0;

	if (!function_at(table, address, &function))
		return 0;
	for (;; address = function.range.start + call.call_site) {
		s32 index =
			go_table__value(table, &function, function.inlined_calls, address, NULL);

		places[nr] = place_of(table, &function, address);
		if (nr + 1 == max || !go_table__inlined_call(table, &function, index, &call))
			return nr + 1;
		places[nr].function = call.name;
		places[nr++].function_line = call.start_line;
	}
}

/* A closure is named as in "runtime.gcStart.func2", and the linker puts it after that function. */
static struct code_range find_enclosing(const struct code_table *base, u64 address)
{
	const struct go_table *table = (const struct go_table *)base;
	u32 end = go_table__count_before(table, address);
	struct go_function closure, function;
	const char *suffix;

	if (!function_at(table, address, &closure) || !(suffix = g_strrstr(closure.name, ".func")))
		return (struct code_range){};
	for (u32 i = end - MIN(end, MAX_CLOSURES); i < end; i++)
		if (go_table__function(table, i, &function) &&
		    strlen(function.name) == (size_t)(suffix - closure.name) &&
		    g_str_has_prefix(closure.name, function.name))
			return function.range;
	return (struct code_range){};
}

const struct runtime runtime_go = {
	.name = "go",
	.heap_warning =
		"--heap cannot see Go's own heap, only what C code allocates: use Go's runtime/pprof for that",
	.has_dotted_symbols = true,
	.code_table = &(const struct code_table_ops){ go_table__open, find_row, for_each_function,
						      find_places, find_enclosing },
};
