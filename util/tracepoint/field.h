/* SPDX-License-Identifier: GPL-2.0-only */
/* Parses a tracepoint field's line in a format file, and reads its value from a sample. */
#ifndef PERFSF_TRACEPOINT_FIELD_H
#define PERFSF_TRACEPOINT_FIELD_H

#include "util/base/arena.h"

enum field_kind {
	FIELD_NUMBER,
	FIELD_STRING,
	/*
	 * The array holds numbers of @element_size bytes. A field of unknown type is an array of
	 * bytes.
	 */
	FIELD_ARRAY,
};

struct trace_field {
	const char *name;
	enum field_kind kind;
	bool is_signed;
	bool is_pointer;
	/* This is one of the common_* fields, which come first. */
	bool is_common;
	/*
	 * The field is a __data_loc or __rel_loc, which holds the position and size of the value.
	 */
	bool is_dynamic, is_relative;
	bool swap;
	u32 offset, size, element_size;
};

/* Describes the machine that made the recording. */
struct trace_abi {
	bool swap;
	u8 long_size;
};

/* Parses a line such as "field:char comm[16]; offset:8; size:16; signed:0;". */
bool trace_field__parse(struct trace_field *field, const char *line, struct trace_abi abi,
			struct arena *arena);

/*
 * Returns the value's bytes, without a string's NUL. The data is NULL if they are not all in @raw.
 */
struct bytes trace_field__bytes(const struct trace_field *field, struct bytes raw);
/*
 * Returns a number or an array's element, sign-extended if it is signed, or 0 if it is not in @raw.
 */
u64 trace_field__number(const struct trace_field *field, struct bytes raw, u32 index);
/* Appends the value, such as 12, 0xffff8880, bash or [1, 2]. It may hold unprintable bytes. */
void trace_field__print(const struct trace_field *field, struct bytes raw, GString *out);

#endif
