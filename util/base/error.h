/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A function that can fail returns false or NULL and sets a GError whose message is one line for
 * the user. Callers add context with g_prefix_error(). Every fail*() returns false.
 */
#ifndef PERFSF_BASE_ERROR_H
#define PERFSF_BASE_ERROR_H

#include "util/base/types.h"

/* The input or the request is at fault. */
#define INPUT_ERROR g_quark_from_static_string("perf-sf-input")
/* The system refused an operation. The code is an errno value. */
#define SYSTEM_ERROR g_quark_from_static_string("perf-sf-system")

void error__set_input(GError **err, const char *format, ...) __printf(2, 3);
void error__set_system(GError **err, const char *format, ...) __printf(2, 3);
void error__set_memory(GError **err);

/* These are macros so that compilers and analysers can see that the result is false. */
#define fail(err, ...) (error__set_input(err, __VA_ARGS__), error__result())
/* Appends ": " and the text of errno. */
#define fail_errno(err, ...) (error__set_system(err, __VA_ARGS__), error__result())
#define fail_memory(err) (error__set_memory(err), error__result())

static inline bool error__result(void)
{
	return false;
}

#endif
