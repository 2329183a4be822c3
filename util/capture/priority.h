/* SPDX-License-Identifier: GPL-2.0-only */
/* A ring may fill in two milliseconds, so the thread that drains it must run soon after it wakes.
 */
#ifndef PERFSF_CAPTURE_PRIORITY_H
#define PERFSF_CAPTURE_PRIORITY_H

#include <stdbool.h>

/* For the calling thread, and none that it starts. True if priority__restore() has work to do. */
bool priority__raise(void);
void priority__restore(void);

#endif
