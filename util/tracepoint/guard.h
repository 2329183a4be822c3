/* SPDX-License-Identifier: GPL-2.0-only */
/* These two checks keep a hostile print format from reaching libtraceevent. */
#ifndef PERFSF_TRACEPOINT_GUARD_H
#define PERFSF_TRACEPOINT_GUARD_H

#include "util/base/vec.h"
#include "util/tracepoint/tracing-data.h"

/* The most tokens in a print format, and the greatest depth of its expressions. */
#define MAX_FORMAT_TOKENS 32768
#define MAX_FORMAT_DEPTH 128
/* The most operators in one argument of a print format. */
#define MAX_FORMAT_OPERATORS 2048
/* The largest index, count or width in a print format. */
#define MAX_FORMAT_LENGTH UINT16_MAX

struct tep_event;

typedef VEC(const char *) field_names;

/* Tells whether @text uses only the part of C that the library can parse safely. */
bool guard__syntax(const struct tracepoint *tracepoint, const char *text);
/*
 * Tells whether a parsed format can be evaluated without dividing by zero or reading more than
 * MAX_FORMAT_LENGTH elements of a field. Adds the fields that serve as lengths to @lengths. The
 * caller must check their values in each sample against that limit.
 */
bool guard__evaluation(const struct tep_event *event, field_names *lengths);

#endif
