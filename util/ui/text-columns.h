/* SPDX-License-Identifier: GPL-2.0-only */
/* Chooses, measures and prints the columns of a text table. */
#ifndef PERFSF_UI_TEXT_COLUMNS_H
#define PERFSF_UI_TEXT_COLUMNS_H

#include "util/ui/table-printer.h"

struct text_column {
	/* See FIRST_KEY_FIELD. */
	u32 field;
	/* For a figure, this is the width of one metric's part. */
	int width;
	/* A longer cell is cut. Otherwise it shifts the rest of its own line. */
	bool is_fixed;
};

struct text_columns {
	struct table_printer *printer;
	struct text_column at[MAX_FIELDS];
	u32 nr;
	/* The caller provides this scratch space. */
	GString *cell;
};

/* Call these three in this order, and the second for each entry that will be printed. */
void text_columns__choose(struct text_columns *columns, struct table_printer *printer);
void text_columns__measure(struct text_columns *columns, u32 entry);
void text_columns__fit(struct text_columns *columns);

void text_columns__print_headers(struct text_columns *columns);
void text_columns__print_entry(struct text_columns *columns, u32 entry);
/* Orders two entries by the columns in turn: great figures first, and keys ascending. */
int text_columns__compare(const struct text_columns *columns, u32 a, u32 b);

/* Prints one line of a hierarchy: the sums of @entries, and the key at @level that they share. */
void text_columns__print_level(struct text_columns *columns, struct id_range entries, u32 level);
/* Prints all entries of the table as a hierarchy. */
bool text_columns__print_hierarchy(struct text_columns *columns, GError **err);

#endif
