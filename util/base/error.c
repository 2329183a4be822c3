// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/error.h"

#include <errno.h>

void error__set_input(GError **err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(err, g_error_new_valist(INPUT_ERROR, 0, format, args));
	va_end(args);
}

void error__set_system(GError **err, const char *format, ...)
{
	g_autofree char *what = NULL;
	int code = errno;
	va_list args;

	va_start(args, format);
	what = g_strdup_vprintf(format, args);
	va_end(args);
	g_set_error(err, SYSTEM_ERROR, code, "%s: %s", what, g_strerror(code));
}

void error__set_memory(GError **err)
{
	g_set_error_literal(err, SYSTEM_ERROR, ENOMEM, "out of memory");
}
