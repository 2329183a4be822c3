/* SPDX-License-Identifier: GPL-2.0-only */
/* Starts threads that leave signals to the thread that started them. */
#ifndef PERFSF_BASE_BACKGROUND_H
#define PERFSF_BASE_BACKGROUND_H

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread that receives only the signals of its own faults. On failure, errno is set. */
bool background__start(pthread_t *thread, void *(*run)(void *argument), void *argument);

#endif
