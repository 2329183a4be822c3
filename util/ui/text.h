/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Prints tables as text in perf's layout, and as JSON. The caller checks the stream for write
 * errors.
 */
#ifndef PERFSF_UI_TEXT_H
#define PERFSF_UI_TEXT_H

#include <stdio.h>

#include "util/analyze/select/notes.h"
#include "util/analyze/table/table.h"
#include "util/base/json.h"

/* The mode decides what is shown under each line of the table. */
enum chain_mode {
	CHAIN_NONE,
	CHAIN_GRAPH,
	CHAIN_FRACTAL,
	CHAIN_FLAT,
	CHAIN_FOLDED,
	CHAIN_CALLS
};
enum chain_value {
	CHAIN_PERCENT,
	CHAIN_PERIOD,
	CHAIN_COUNT
};

struct chain_options {
	enum chain_mode mode;
	enum chain_value value;
	enum key_kind key;
	bool bottom_up;
	/* Chains with less than this percentage of the cost are left out. */
	double threshold;
	/*
	 * At most this many branches of a node, or chains of an entry, are shown. With 0, all are.
	 */
	u32 limit;
};

enum figure {
	CHILDREN_SHARE,
	SELF_SHARE,
	KERNEL_SHARE,
	USER_SHARE,
	SAMPLES,
	CHILDREN_COST,
	SELF_COST,
	CALLS,
	NR_FIGURES
};

/* A field is an enum figure, or this plus the position of a sort key. */
#define FIRST_KEY_FIELD NR_FIGURES
#define MAX_FIELDS (NR_FIGURES + MAX_SORT_KEYS)

struct text_options {
	struct chain_options chains;
	double percent_limit;
	/* Percentages are of what was selected, not of everything. */
	bool relative;
	bool show_samples;
	bool show_period;
	bool full_paths;
	/* Unless this is NULL, it is printed between the fields in place of padding. */
	const char *separator;
	/* Leave out the comment lines. */
	bool quiet;
	bool colour;
	/* Cut a long report down to what matters most, and say so. */
	bool abridge;
	/* The sort keys whose positions are set in these bits get no column. */
	u32 hidden_keys;
	/* Split self cost into the kernel's and user space's. */
	bool show_levels;
	/* Each sort key is a level, with its lines under those of the key before. */
	bool hierarchy;
	/* Show whole paths, and the addresses of functions. */
	bool verbose;
	/* If there are any, these come first and decide the order. Other keys follow them. */
	u8 fields[MAX_FIELDS];
	u32 nr_fields;
	/* A column that has a width here is cut or padded to it. */
	u16 widths[MAX_FIELDS];
	/* Each of these is 0 for no bound. */
	u32 max_entries, max_width;
};

/* Adds the comma-separated @names to the fields, and those that are sort keys to @order too. */
bool text_options__add_fields(struct text_options *options, const char *names,
			      struct sort_order *order, GError **err);
/* Prints printable text as a comment, in as many lines as the width needs. */
void text__print_note(FILE *out, const struct text_options *options, const char *note);

/* Prints the heading, the table and its trees. */
bool text__print_table(FILE *out, const struct report_table *table,
		       const struct text_options *options, GError **err);
/* Writes the table as one object. */
bool text__write_table_json(struct json_writer *json, const struct report_table *table,
			    const struct text_options *options, GError **err);

/* Prints how many frames each source of rules gave, and the cut stacks by cause and object. */
bool text__print_walks(FILE *out, const struct profile *profile, bool as_json, GError **err);

/* The profile must have been loaded with its processes. */
bool text__print_processes(FILE *out, const struct profile *profile, bool as_json, GError **err);

/* Returns the cost that a column's percentages are of. */
static inline struct cost text__whole(const struct report_table *table,
				      const struct text_options *options, u32 metric)
{
	const struct table_column *at = &table->columns[metric];

	return options->relative ? at->selected : at->slice->unselected_total;
}

static inline struct share_base text__share_base(const struct report_table *table,
						 const struct text_options *options)
{
	return (struct share_base){ text__whole(table, options, 0).value,
				    options->relative ? table->options.selection : NULL,
				    options->relative && table->options.only_named };
}

static inline bool text__reaches_limit(const struct report_table *table,
				       const struct text_options *options, u32 entry)
{
	return percent_of(report_table__weight(table, 0, entry).value,
			  text__whole(table, options, 0).value) >= options->percent_limit;
}

#endif
