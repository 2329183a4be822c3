// SPDX-License-Identifier: GPL-2.0-only
/*
 * GLib synchronises with futexes in code that ThreadSanitizer cannot see. Linked in with --wrap,
 * these tell it of the ordering that GLib documents.
 */
#include <glib.h>

void __tsan_acquire(void *address);
void __tsan_release(void *address);

#define WRAP(result, name, ...)                                                                    \
	result __real_##name(__VA_ARGS__);                                                         \
	result __wrap_##name(__VA_ARGS__);                                                         \
	result __wrap_##name(__VA_ARGS__)

WRAP(void, g_mutex_lock, GMutex *mutex)
{
	__real_g_mutex_lock(mutex);
	__tsan_acquire(mutex);
}

WRAP(void, g_mutex_unlock, GMutex *mutex)
{
	__tsan_release(mutex);
	__real_g_mutex_unlock(mutex);
}

WRAP(gboolean, g_once_init_enter, void *location)
{
	gboolean first = __real_g_once_init_enter(location);

	__tsan_acquire(location);
	return first;
}

WRAP(void, g_once_init_leave, void *location, gsize result)
{
	__tsan_release(location);
	__real_g_once_init_leave(location, result);
}

/* The first call makes the text, under a lock. */
WRAP(const char *, g_get_home_dir, void)
{
	const char *home = __real_g_get_home_dir();

	__tsan_release((void *)home);
	__tsan_acquire((void *)home);
	return home;
}
