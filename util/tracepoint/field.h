/* SPDX-License-Identifier: GPL-2.0-only */
/* One field of a tracepoint: its line in a format file, and its value in a sample's raw bytes. */
#ifndef PERFSF_TRACEPOINT_FIELD_H
#define PERFSF_TRACEPOINT_FIELD_H

#include "util/base/arena.h"

enum field_kind {
	FIELD_NUMBER,
	FIELD_STRING,
	/* Of numbers, each @element_size bytes. Anything of unknown shape is an array of bytes. */
	FIELD_ARRAY,
};

struct trace_field {
	const char *name;
	enum field_kind kind;
	bool is_signed;
	bool is_pointer;
	/* One of the common_* fields, which come first. */
	bool is_common;
	/* The field holds the place and the size of the value: __data_loc or __rel_loc. */
	bool is_dynamic, is_relative;
	bool swap;
	u32 offset, size, element_size;
};

/* What the recording machine was like. */
struct trace_abi {
	bool swap;
	u8 long_size;
};

/* From a line such as "field:char comm[16]; offset:8; size:16; signed:0;". */
bool trace_field__parse(struct trace_field *field, const char *line, struct trace_abi abi,
			struct arena *arena);

/* The value's bytes, a string's without its NUL. Data is NULL where they are not all in @raw. */
struct bytes trace_field__bytes(const struct trace_field *field, struct bytes raw);
/* A number, or an array's element; sign-extended where it is signed. 0 where it is not in @raw. */
u64 trace_field__number(const struct trace_field *field, struct bytes raw, u32 index);
/* Appends the value: 12, 0xffff8880, bash or [1, 2]. Not yet made printable. */
void trace_field__print(const struct trace_field *field, struct bytes raw, GString *out);

#endif
