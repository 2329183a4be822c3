/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From a place in an object to its function, source line and inlined frames. Nothing is read
 * before it is needed, and all results live as long as the symbolizer.
 *
 * Any number of threads may use one symbolizer. Each object has its own locks, which are taken
 * only to build a table or to store an answer that is asked for the first time.
 *
 * @offset is as mapping__offset_of() gives it; object__address() makes it a link-time address.
 * @time matters in JIT code alone, where addresses are reused; 0 asks for the latest code.
 */
#ifndef PERFSF_SYMBOL_SYMBOL_H
#define PERFSF_SYMBOL_SYMBOL_H

#include "util/object/object.h"

struct symbol {
	/* Demangled and shortened as the read options say. Like perf's, it has no parameter list.
	 */
	const char *name;
	/* In the terms of object__address(). */
	u64 start;
	u64 size;
	/* STB_*. */
	u8 binding;
	/* No symbol: the bounds come from unwind tables, and the name is like libfoo.so+0x1a40. */
	bool unnamed;
};

/* Strings are never NULL; "" and 0 are unknown. */
struct source_frame {
	/* For the outermost frame, the symbol's name. */
	const char *name;
	/* The position within this function: for all but the innermost frame, a call site. */
	const char *file;
	u32 line;
	/* Where the function is defined. */
	const char *decl_file;
	u32 decl_line;
};

/* Innermost first. There is at least one frame, and all but the last are inlined. */
struct source_frames {
	const struct source_frame *at;
	u32 nr;
};

enum source_detail {
	/* Without it there is one frame, whose position is the line table's. */
	SOURCE_INLINES = 1 << 0,
	/* Without it files and lines are unknown, which saves reading line tables. */
	SOURCE_LINES = 1 << 1,
};

struct symbolizer;

/* @objects must outlive it. Options come from the set; no_inline is the caller's to honour. */
struct symbolizer *symbolizer__new(struct object_set *objects);
void symbolizer__free(struct symbolizer *symbolizer);
DEFINE_AUTO(symbolizer)

/* The function that holds the code, always the same pointer. NULL where none is known. */
const struct symbol *symbolizer__function(struct symbolizer *symbolizer, struct object *object,
					  u64 offset, u64 time);
/* @detail is a set of enum source_detail. */
struct source_frames symbolizer__source(struct symbolizer *symbolizer, struct object *object,
					u64 offset, u64 time, unsigned int detail);
/* Its file or symbols were not found, or it is stripped and has no debug file. */
bool symbolizer__lacks_symbols(struct symbolizer *symbolizer, struct object *object);

/* The rest takes and gives link-time addresses. */

/* Each named function once, in address order. */
void symbolizer__for_each_function(struct symbolizer *symbolizer, struct object *object,
				   void (*visit)(const struct symbol *symbol, void *context),
				   void *context);

/* The code from @start to @end belongs to one line. */
struct line_range {
	u64 start;
	u64 end;
	const char *file;
	u32 line;
	/* DWARF's is_stmt. */
	bool statement;
};

/*
 * Visits all rows of the line table, also those with an empty range. Returns false if the object
 * has no DWARF. @visit must not use the symbolizer.
 */
bool symbolizer__for_each_line(struct symbolizer *symbolizer, struct object *object,
			       void (*visit)(const struct line_range *range, void *context),
			       void *context);

/* The machine code from @address on, to the end of its segment or JIT function. May be empty. */
struct bytes symbolizer__code(struct symbolizer *symbolizer, struct object *object, u64 address,
			      u64 time);

#endif
