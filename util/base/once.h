/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Building something on first need, when several threads may need it at the same time:
 *
 *	if (once__begin(&table->built, &table->lock)) {
 *		build(table);
 *		once__end(&table->built, &table->lock);
 *	}
 *
 * Most builders need their owner's lock, and one may call another. With g_once_init_enter() that
 * would be two locks, which threads could take in either order.
 */
#ifndef PERFSF_BASE_ONCE_H
#define PERFSF_BASE_ONCE_H

#include <pthread.h>

#include "util/base/types.h"

/* Returns true, with @lock held, if the caller must do the work. Takes no lock once it is done. */
static inline bool once__begin(const bool *done, pthread_mutex_t *lock)
{
	if (likely(__atomic_load_n(done, __ATOMIC_ACQUIRE)))
		return false;
	pthread_mutex_lock(lock);
	if (!*done)
		return true;
	pthread_mutex_unlock(lock);
	return false;
}

static inline void once__end(bool *done, pthread_mutex_t *lock)
{
	__atomic_store_n(done, true, __ATOMIC_RELEASE);
	pthread_mutex_unlock(lock);
}

#endif
