// SPDX-License-Identifier: GPL-2.0-only
/* Linked into a program, it keeps it from exiting until its input ends. */
#include <stdio.h>

static __attribute__((destructor)) void await_input(void)
{
	while (getchar() != EOF)
		;
}
