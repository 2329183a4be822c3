// SPDX-License-Identifier: GPL-2.0-only
/*
 * GLib synchronises with futexes in code that ThreadSanitizer cannot see. Linked in with --wrap,
 * these tell it of the ordering that GLib documents.
 */
#include <glib.h>

void __tsan_acquire(void *address);
void __tsan_release(void *address);
void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);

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

WRAP(void, g_async_queue_push, GAsyncQueue *queue, void *item)
{
	__tsan_release(queue);
	__real_g_async_queue_push(queue, item);
}

/* The queue frees its own list node, under its lock. */
static void *pop(GAsyncQueue *queue, void *(*real_pop)(GAsyncQueue *))
{
	void *item;

	AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
	item = real_pop(queue);
	AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
	__tsan_acquire(queue);
	return item;
}

WRAP(void *, g_async_queue_pop, GAsyncQueue *queue)
{
	return pop(queue, __real_g_async_queue_pop);
}

WRAP(void *, g_async_queue_try_pop, GAsyncQueue *queue)
{
	return pop(queue, __real_g_async_queue_try_pop);
}

/* The first call makes the text, under a lock. */
WRAP(const char *, g_get_home_dir, void)
{
	const char *home = __real_g_get_home_dir();

	__tsan_release((void *)home);
	__tsan_acquire((void *)home);
	return home;
}
