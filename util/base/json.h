/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes JSON to a stream value by value, so a document of any size needs no memory. The caller
 * checks the stream for write errors.
 *
 * In every function, @name is the member's name inside an object, and NULL elsewhere.
 */
#ifndef PERFSF_BASE_JSON_H
#define PERFSF_BASE_JSON_H

#include <stdio.h>

#include "util/base/vec.h"

struct json_writer {
	FILE *out;
	/* The number of spaces for each level. With 0, the document has no white space. */
	unsigned int indent;
	/* The significant digits of a real number. With 0, none is lost. */
	unsigned int digits;

	/* The remaining fields are private, and start as zero. */
	unsigned int depth;
	bool needs_comma;
};

void json__begin_object(struct json_writer *json, const char *name);
void json__begin_array(struct json_writer *json, const char *name);
/* Ending the outermost object or array also ends the line. */
void json__end_object(struct json_writer *json);
void json__end_array(struct json_writer *json);

/* @text may hold any bytes, which are made printable as in text.h. NULL is written as null. */
void json__text(struct json_writer *json, const char *name, const char *text);
/* The address is written as a string in hexadecimal, because readers round large numbers. */
void json__address(struct json_writer *json, const char *name, u64 address);
void json__integer(struct json_writer *json, const char *name, s64 value);
/* A count that does not fit in a signed 64-bit integer is written as a real number. */
void json__count(struct json_writer *json, const char *name, u64 count);
/* @value must be finite. */
void json__real(struct json_writer *json, const char *name, double value);
void json__bool(struct json_writer *json, const char *name, bool value);

/* Writes an array by running @write for each item of @vec, where @item points to each in turn. */
#define json__column(json, name, item, vec, write)                                                 \
	do {                                                                                       \
		json__begin_array(json, name);                                                     \
		vec__for_each(item, vec)                                                           \
			(write);                                                                   \
		json__end_array(json);                                                             \
	} while (0)

#endif
