// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/error.h"

#include <errno.h>
#include <sys/resource.h>

/* Under a limit on the address space, allocations fail while the machine has memory to spare. */
static void name_memory_limit(GError **err)
{
	struct rlimit limit;
	char *message;

	if (!err || getrlimit(RLIMIT_AS, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return;
	message = g_strdup_printf("%s: raise ulimit -v, which is %" PRIu64, (*err)->message,
				  (u64)limit.rlim_cur / 1024);
	g_free((*err)->message);
	(*err)->message = message;
}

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
	if (code == ENOMEM)
		name_memory_limit(err);
}

void error__set_memory(GError **err)
{
	g_set_error_literal(err, SYSTEM_ERROR, ENOMEM, "out of memory");
	name_memory_limit(err);
}
