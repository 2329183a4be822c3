/* SPDX-License-Identifier: GPL-2.0-only */
/* The two checks that keep a hostile print format from libtraceevent. */
#ifndef PERFSF_TRACEPOINT_GUARD_H
#define PERFSF_TRACEPOINT_GUARD_H

#include "util/base/vec.h"
#include "util/tracepoint/tracing-data.h"

/* Tokens in a print format, and the depth of its expressions. */
#define MAX_FORMAT_TOKENS 32768
#define MAX_FORMAT_DEPTH 128
/* Operators in one argument of a print format. */
#define MAX_FORMAT_OPERATORS 2048
/* An index, a count or a width in a print format. */
#define MAX_FORMAT_LENGTH UINT16_MAX

struct tep_event;

typedef VEC(const char *) field_names;

/* Before parsing: whether @text keeps to the part of C that the library's parser survives. */
bool guard__syntax(const struct tracepoint *tracepoint, const char *text);
/*
 * After parsing: whether evaluation can neither divide by zero nor read beyond MAX_FORMAT_LENGTH
 * elements of a field, provided that no field named in @lengths, which it fills, holds more.
 */
bool guard__evaluation(const struct tep_event *event, field_names *lengths);

#endif
