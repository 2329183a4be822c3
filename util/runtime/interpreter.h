/* SPDX-License-Identifier: GPL-2.0-only */
/* Recognises an interpreter in a file, and names the code that walks of its frames report. */
#ifndef PERFSF_RUNTIME_INTERPRETER_H
#define PERFSF_RUNTIME_INTERPRETER_H

#include "arch/arch.h"
#include "util/object/script-frames.h"
#include "util/runtime/script-report.h"

#define NR_LOOP_RANGES 2

struct interpreter {
	const struct interpreter_ops *ops;
	/* Its kind is INTERPRETER_NONE if the version is not known. */
	struct interpreter_layout layout;
	/* The machine code of the loop that runs scripts. A compiler may have split it. */
	struct code_range loop[NR_LOOP_RANGES];
	/* It compiles code that has no frame pointers. */
	bool has_traces;
};

/* A code's report, with its texts in UTF-8. */
struct script_code {
	const char *name, *file;
	u32 first_line;
	struct bytes lines;
	u8 line_width, version;
	/* A process that runs it, and so can see its source. */
	pid_t pid;
};

/* What an interpreter keeps between codes. It starts as zeros. */
struct source_memo {
	/* The scopes of each source that has been read, and about how many bytes that took. */
	GHashTable *files;
	u64 cost;
};

struct interpreter_ops {
	/* Returns false if @image holds no such interpreter. Addresses are those of the link. */
	bool (*find)(const struct image *image, struct interpreter *found);
	/* Returns the function's name, to be freed, or NULL if it is not one that users see. */
	char *(*name)(const struct script_code *code, struct source_memo *memo);
	/* Returns the path of its source. The function may be NULL, if that is code->file. */
	const char *(*path)(const struct script_code *code);
	/* Returns 0 if the line is not known. */
	u32 (*line)(const struct script_code *code, u32 position);
	/* Returns the name of compiled code that starts at @line, to be freed. */
	char *(*trace_name)(const struct script_code *code, u32 number, u32 line);
};

/* Returns false if @image is NULL, or holds no interpreter. */
bool interpreter__find(const struct image *image, struct interpreter *found);
/* Returns the interpreter as it is when its file is loaded @bias above its link-time address. */
struct interpreter interpreter__loaded(const struct interpreter *interpreter, u64 bias);

/* Looks in both of the file's tables. Returns an empty range at 0 if the symbol is not there. */
struct code_range interpreter__symbol(const struct image *image, const char *name);

static inline bool interpreter__is_in_loop(const struct interpreter *interpreter, u64 address)
{
	for (const struct code_range *range = interpreter->loop;
	     range < interpreter->loop + NR_LOOP_RANGES; range++)
		if (address >= range->start && address < range->end)
			return true;
	return false;
}

void source_memo__release(struct source_memo *memo);

#endif
