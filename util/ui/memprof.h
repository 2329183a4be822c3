/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints an allocation profile in the layout of LuaJIT's own parser, followed by the peak. */
#ifndef PERFSF_UI_MEMPROF_H
#define PERFSF_UI_MEMPROF_H

#include <stdio.h>

#include "util/profile/memprof.h"

struct memprof_print_options {
	/* Print only the heap summary and the aliases. */
	bool leak_only;
	bool human_readable;
};

void memprof__print(const struct memprof *memprof, const struct memprof_print_options *options,
		    FILE *out);

#endif
