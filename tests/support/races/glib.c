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

/* The first call makes the text, under a lock. */
WRAP(const char *, g_get_home_dir, void)
{
	const char *home = __real_g_get_home_dir();

	__tsan_release((void *)home);
	__tsan_acquire((void *)home);
	return home;
}

WRAP(void, g_async_queue_push, GAsyncQueue *queue, void *item)
{
	g_async_queue_lock(queue);
	__tsan_acquire(queue);
	g_async_queue_push_unlocked(queue, item);
	__tsan_release(queue);
	g_async_queue_unlock(queue);
}

WRAP(void *, g_async_queue_try_pop, GAsyncQueue *queue)
{
	void *item;

	g_async_queue_lock(queue);
	__tsan_acquire(queue);
	item = g_async_queue_try_pop_unlocked(queue);
	__tsan_release(queue);
	g_async_queue_unlock(queue);
	return item;
}

/* These two poll, because GLib frees an item's link before a wait of its own would return. */
WRAP(void *, g_async_queue_timeout_pop, GAsyncQueue *queue, guint64 timeout)
{
	g_usleep(timeout);
	return __wrap_g_async_queue_try_pop(queue);
}

WRAP(void *, g_async_queue_pop, GAsyncQueue *queue)
{
	void *item = NULL;

	while (!item)
		item = __wrap_g_async_queue_timeout_pop(queue, 1000);
	return item;
}
