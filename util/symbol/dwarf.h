/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Lines and inlined calls from an object's DWARF, through libdw. Units are indexed by address at
 * once, a unit's functions when it is first hit, and a function's inlined calls when it is.
 */
#ifndef PERFSF_SYMBOL_DWARF_H
#define PERFSF_SYMBOL_DWARF_H

#include "util/base/intern.h"
#include "util/symbol/symbol.h"

#define MAX_INLINE_DEPTH 256

struct debug_info;

/* NULL where there is no DWARF. Paths are put in @strings. */
struct debug_info *debug_info__open(struct object *object, const struct object_options *options,
				    struct string_pool *strings);
void debug_info__free(struct debug_info *info);

/*
 * Fills at least one of MAX_INLINE_DEPTH @frames, innermost first, and returns the count. Names
 * are mangled; the outermost frame's is left unknown.
 */
u32 debug_info__frames(struct debug_info *info, u64 address, unsigned int detail,
		       struct source_frame *frames);
void debug_info__for_each_line(struct debug_info *info,
			       void (*visit)(const struct line_range *range, void *context),
			       void *context);

#endif
