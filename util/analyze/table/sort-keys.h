/* SPDX-License-Identifier: GPL-2.0-only */
/* Defines the keys of `report --sort`: what each takes from a sample, and how that is shown. */
#ifndef PERFSF_ANALYZE_TABLE_SORT_KEYS_H
#define PERFSF_ANALYZE_TABLE_SORT_KEYS_H

#include "util/profile/keys.h"

#define MAX_SORT_KEYS 32

enum sort_trait {
	/* The value comes from a frame. Otherwise it is the same for a whole sample. */
	SORT_OF_FRAME = 1 << 0,
	/* The value depends only on the frame's function. */
	SORT_OF_FUNCTION = 1 << 1,
	SORT_NEEDS_LINES = 1 << 2,
	SORT_NEEDS_BRANCHES = 1 << 3,
};

enum sort_kind {
	SORT_COMM,
	SORT_PID,
	SORT_TID,
	SORT_CPU,
	SORT_PMU,
	SORT_TIME,
	SORT_WAKER,
	SORT_COMMAND_LINE,
	SORT_PARENT,
	SORT_DSO,
	SORT_SYMBOL,
	SORT_FILE,
	SORT_SRCLINE,
	SORT_SRCFILE,
	SORT_DSO_FROM,
	SORT_DSO_TO,
	SORT_SYMBOL_FROM,
	SORT_SYMBOL_TO,
	SORT_SRCLINE_FROM,
	SORT_SRCLINE_TO,
	SORT_ADDRESS_FROM,
	SORT_ADDRESS_TO,
	SORT_MISPREDICT,
	SORT_ABORT,
	SORT_IN_TX,
	SORT_CYCLES,
	/*
	 * The key is a tracepoint's field, or "trace" for the whole text that the tracepoint
	 * prints.
	 */
	SORT_FIELD,
};

struct sort_key {
	enum sort_kind kind;
	/* This is the name in --sort and in the JSON output. */
	const char *name;
	const char *header;
	unsigned int traits;
	/* For SORT_FIELD, this is the key's position among the fields. */
	u32 field;
};

/* A struct of all zeros has no keys. */
struct sort_order {
	struct sort_key at[MAX_SORT_KEYS];
	u32 nr;
	/* These are the field names for struct import_options. The list ends with NULL. */
	char *fields[MAX_SORT_KEYS + 1];
	u32 nr_fields;
};

/*
 * Appends the keys in @text, which has commas between them. An unknown name is taken for a
 * tracepoint's field.
 */
bool sort_order__add(struct sort_order *order, const char *text, GError **err);
/* Gives the name of each known key in turn, and then NULL. */
const char *sort_key__name_at(size_t index);
/* Returns the position of the key called @name, or NO_ID. */
u32 sort_order__find(const struct sort_order *order, const char *name);
void sort_order__release(struct sort_order *order);
bool sort_order__has(const struct sort_order *order, enum sort_kind kind);
/* Returns the first key that has @trait, or NULL. */
const struct sort_key *sort_order__with(const struct sort_order *order, enum sort_trait trait);
/* Tells whether each line of the table stands for one function. */
bool sort_order__is_by_function(const struct sort_order *order);

/* A key takes its value from this. */
struct sort_input {
	u32 context;
	/* This is the function that --parent matched, or NO_ID. */
	u32 parent;
	/*
	 * Both are frames. @position gives the source line, and for self cost may be inlined into
	 * @frame.
	 */
	u32 frame;
	u32 position;
	/* This is the source of the branch that ends at @frame. */
	u32 from;
};

/* Samples share a line of the table when their values are equal, byte for byte. */
struct sort_value {
	/* This is one of the profile's strings, or NULL. */
	const char *text;
	u64 number;
	u32 dso;
	u32 function;
};

struct sort_value sort_key__value(const struct sort_key *key, struct profile *profile,
				  const struct sort_input *subject);
int sort_value__compare(const struct profile *profile, const struct sort_value *a,
			const struct sort_value *b);

enum sort_style {
	/* Leave out the marks and the padding of a text table. */
	SORT_PLAIN = 1 << 0,
	SORT_FULL_PATHS = 1 << 1,
	/* Objects have their paths, and functions their addresses. */
	SORT_VERBOSE = 1 << 2,
};

/* Appends printable text. */
void sort_key__append(GString *out, const struct sort_key *key, const struct profile *profile,
		      const struct sort_value *value, unsigned int style);

#endif
