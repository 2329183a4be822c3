/* SPDX-License-Identifier: GPL-2.0-only */
/* Lets the thread that drains the rings run ahead of the target. */
#ifndef PERFSF_CAPTURE_PRIORITY_H
#define PERFSF_CAPTURE_PRIORITY_H

/* Raises the calling thread's priority as far as is allowed. Threads that it starts are normal. */
void priority__raise(void);

#endif
