/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds lines and inlined calls in an object's DWARF, through libdw. The units are indexed when it
 * is opened. The functions of a unit, and the inlined calls of a function, are indexed when an
 * address first falls in them. One thread at a time may use a debug_info.
 */
#ifndef PERFSF_SYMBOL_DWARF_H
#define PERFSF_SYMBOL_DWARF_H

#include "util/base/intern.h"
#include "util/symbol/symbol.h"

#define MAX_INLINE_DEPTH 256

struct debug_info;

/* Returns NULL if the object has no DWARF. File names are stored in @strings. */
struct debug_info *debug_info__open(struct object *object, const struct object_options *options,
				    struct string_pool *strings);
void debug_info__free(struct debug_info *info);

/*
 * Fills at least one of MAX_INLINE_DEPTH @frames, innermost first, and returns how many. The names
 * are mangled, and that of the outermost frame is left empty.
 */
u32 debug_info__frames(struct debug_info *info, u64 address, unsigned int detail,
		       struct source_frame *frames);
void debug_info__for_each_line(struct debug_info *info,
			       void (*visit)(const struct line_range *range, void *context),
			       void *context);

#endif
