/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The functions that --symbols selects in a profile that may still grow. Each name of the list
 * means the functions that it spells most closely, and their inlined copies.
 */
#ifndef PERFSF_SAMPLE_SYMBOL_LIST_H
#define PERFSF_SAMPLE_SYMBOL_LIST_H

#include "util/sample/selection.h"
#include "util/sample/spelling.h"

struct symbol_list;

/* NULL when memory runs out. @selection must use SELECT_SYMBOLS, and need not outlive the call. */
struct symbol_list *symbol_list__new(const struct selection *selection);
void symbol_list__free(struct symbol_list *list);

/*
 * Takes note of a function. True if that takes a name away from functions that were added before.
 */
bool symbol_list__add(struct symbol_list *list, const struct profile *profile, u32 function);
bool symbol_list__has(const struct symbol_list *list, const struct profile *profile, u32 function);
/* Every name has met a function that it spells exactly, so no other can take it away. */
bool symbol_list__is_settled(const struct symbol_list *list);

#endif
