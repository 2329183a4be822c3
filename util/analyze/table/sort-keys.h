/* SPDX-License-Identifier: GPL-2.0-only */
/* The keys of `report --sort`: what each takes from a sample, and how that is shown. */
#ifndef PERFSF_ANALYZE_TABLE_SORT_KEYS_H
#define PERFSF_ANALYZE_TABLE_SORT_KEYS_H

#include "util/profile/keys.h"

#define MAX_SORT_KEYS 32

enum sort_trait {
	/* The value comes from a frame. Otherwise it is the same for a whole sample. */
	SORT_OF_FRAME = 1 << 0,
	/* The frame's function decides it. */
	SORT_OF_FUNCTION = 1 << 1,
	SORT_NEEDS_LINES = 1 << 2,
	SORT_NEEDS_BRANCHES = 1 << 3,
};

enum sort_kind {
	SORT_COMM,
	SORT_PID,
	SORT_TID,
	SORT_CPU,
	SORT_TIME,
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
	/* A tracepoint's field, or "trace" for all that it prints. */
	SORT_FIELD,
};

struct sort_key {
	enum sort_kind kind;
	/* As --sort and --json spell it. */
	const char *name;
	const char *header;
	unsigned int traits;
	/* Its place among the fields. */
	u32 field;
};

/* Zeroed is empty. */
struct sort_order {
	struct sort_key at[MAX_SORT_KEYS];
	u32 nr;
	/* For import_options; NULL-terminated. */
	char *fields[MAX_SORT_KEYS + 1];
	u32 nr_fields;
};

/* Appends keys, with commas between. A name that is no key is taken for a tracepoint's field. */
bool sort_order__add(struct sort_order *order, const char *text, GError **err);
void sort_order__release(struct sort_order *order);
bool sort_order__has(const struct sort_order *order, enum sort_kind kind);
/* The first key that has @trait, or NULL. */
const struct sort_key *sort_order__with(const struct sort_order *order, enum sort_trait trait);
/* Each line of the table is one function. */
bool sort_order__is_by_function(const struct sort_order *order);

/* What a key reads. */
struct sort_input {
	u32 context;
	/* The function that --parent matched, or NO_ID. */
	u32 parent;
	/* Frames. @position has the source line, which for self cost may be inlined into @frame. */
	u32 frame;
	u32 position;
	/* The source of the branch that ends at @frame. */
	u32 from;
};

/* Subjects share a line of the table when their values are equal, byte for byte. */
struct sort_value {
	/* Of the profile, or NULL. */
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
	/* Without the marks and the padding of a text table. */
	SORT_PLAIN = 1 << 0,
	SORT_FULL_PATHS = 1 << 1,
};

/* Appends printable text. */
void sort_key__append(GString *out, const struct sort_key *key, const struct profile *profile,
		      const struct sort_value *value, unsigned int style);

#endif
