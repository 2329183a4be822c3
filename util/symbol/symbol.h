/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A symbolizer finds the function, the source line and the inlined frames at a place in an object.
 * Nothing is read before it is needed, and all results live as long as the symbolizer.
 *
 * Any number of threads may use one symbolizer. Each object has its own locks, which are taken only
 * to build a table or to store an answer that is asked for the first time.
 *
 * An @offset comes from mapping__offset_of(), and object__address() turns it into a link-time
 * address. @time matters only in JIT code, which reuses addresses; 0 asks for the latest code.
 */
#ifndef PERFSF_SYMBOL_SYMBOL_H
#define PERFSF_SYMBOL_SYMBOL_H

#include "util/object/object.h"

struct symbol {
	/* The name is demangled and shortened as the options say, and has no parameter list. */
	const char *name;
	/* This is a link-time address, like those from object__address(). */
	u64 start;
	u64 size;
	/* This is one of ELF's STB_* values. */
	u8 binding;
	/*
	 * The function has no symbol. Its bounds come from the unwind tables, and its name looks
	 * like libfoo.so+0x1a40.
	 */
	bool unnamed;
	/*
	 * Where the function is defined, if that is known from its name or the recording. Else
	 * NULL.
	 */
	const char *file;
	u32 line;
	/*
	 * The code is one of several compilations of a function, which has no address of its own.
	 */
	bool is_compilation;
};

/* No string is NULL. An unknown string is empty, and an unknown line is 0. */
struct source_frame {
	/* The outermost frame has the name of its symbol. */
	const char *name;
	/* The position in this function. In all frames but the innermost, it is a call site. */
	const char *file;
	u32 line;
	/* The position at which the function is defined. */
	const char *decl_file;
	u32 decl_line;
};

/* The innermost frame comes first. There is at least one, and all but the last are inlined. */
struct source_frames {
	const struct source_frame *at;
	u32 nr;
};

enum source_detail {
	/* Find inlined frames. Otherwise there is one frame, with the line table's position. */
	SOURCE_INLINES = 1 << 0,
	/* Find files and lines. Leaving this out saves reading the line tables. */
	SOURCE_LINES = 1 << 1,
};

struct symbolizer;

/*
 * @objects must outlive the symbolizer, which uses its options. For --no-inline, the caller must
 * leave out SOURCE_INLINES.
 */
struct symbolizer *symbolizer__new(struct object_set *objects);
void symbolizer__free(struct symbolizer *symbolizer);
DEFINE_AUTO(symbolizer)

/*
 * Returns the function at @offset, or NULL if none is known. A function always has the same
 * pointer.
 */
const struct symbol *symbolizer__function(struct symbolizer *symbolizer, struct object *object,
					  u64 offset, u64 time);
/* @detail is a set of enum source_detail. */
struct source_frames symbolizer__source(struct symbolizer *symbolizer, struct object *object,
					u64 offset, u64 time, unsigned int detail);
/*
 * Returns true if the object's file or symbols are missing, or it is stripped with no debug file.
 */
bool symbolizer__lacks_symbols(struct symbolizer *symbolizer, struct object *object);
/* Returns the runtime whose compiler left its table in the object, or NULL. */
const struct runtime *symbolizer__runtime(struct symbolizer *symbolizer, struct object *object);

/* The functions below take and return link-time addresses. */

/* Visits each named function once, in address order. */
void symbolizer__for_each_function(struct symbolizer *symbolizer, struct object *object,
				   void (*visit)(const struct symbol *symbol, void *context),
				   void *context);

/* The code from @start to @end belongs to one line. */
struct line_range {
	u64 start;
	u64 end;
	const char *file;
	u32 line;
	/* This is DWARF's is_stmt: the row starts a statement. */
	bool statement;
};

/*
 * Visits all rows of the line table, also those with an empty range. Returns false if the object
 * has no DWARF. @visit must not use the symbolizer.
 */
bool symbolizer__for_each_line(struct symbolizer *symbolizer, struct object *object,
			       void (*visit)(const struct line_range *range, void *context),
			       void *context);

/* Returns the machine code from @address to the end of its segment or JIT function, if any. */
struct bytes symbolizer__code(struct symbolizer *symbolizer, struct object *object, u64 address,
			      u64 time);

#endif
