/* SPDX-License-Identifier: GPL-2.0-only */
/* Draws the call chains that a text report shows under one line of its table. */
#ifndef PERFSF_UI_TEXT_CHAINS_H
#define PERFSF_UI_TEXT_CHAINS_H

#include "util/ui/table-printer.h"

/*
 * Draws the chains of @entry in about @max_lines lines, raising the threshold if necessary; 0 means
 * no bound. The entry's tree is made in *@tree unless it is there already, and the caller frees it.
 */
bool table_printer__draw_chains(struct table_printer *printer, u32 entry, struct call_tree **tree,
				u32 max_lines, GError **err);

#endif
