/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps from a profile to a callgrind file: name the routines, gather each part, write it. */
#ifndef PERFSF_EXPORT_CALLGRIND_WRITER_H
#define PERFSF_EXPORT_CALLGRIND_WRITER_H

#include "util/export/export.h"

/* A function as the file names it: with --separate-callers, one for each chain of callers. */
struct routine {
	/* The routine whose name this one's extends by @caller; NO_ID for a plain function. */
	u32 base;
	u32 caller;

	u32 function;
	/* Its place in the file. */
	u32 rank;
	/* NULL until it is used. */
	const char *name;
};

struct routines {
	const struct profile *profile;
	/* The plain functions come first, under their own ids. */
	INTERN(struct routine) table;
	/* The caller of every outermost frame; NO_ID where the profile needs none. */
	u32 root;
	u32 *of_stack;
	struct arena names;
};

/* With @qualify, functions that would share a file and a name get names of their own. */
struct routines *routines__new(const struct profile *profile, unsigned int nr_callers, bool qualify,
			       GError **err);
void routines__free(struct routines *routines);
DEFINE_AUTO(routines)

static inline const struct function *routines__function(const struct routines *routines, u32 id)
{
	return &routines->profile->functions.at[routines->table.at[id].function];
}

/* Appends @name in a form that a reader takes for one name, blanks at its ends included. */
void callgrind__append_name(GString *out, const char *name);

struct place {
	const char *file;
	u64 address;
	u32 line;
	u32 routine;
};

enum entry_kind {
	ENTRY_SELF,
	ENTRY_CALL,
	ENTRY_JUMP,
	ENTRY_CONDITIONAL_JUMP
};

struct entry {
	struct place from;
	struct place to;
	u64 kind;

	/* Calls, or executions of a jump. */
	u64 count;
	u64 taken;
};

typedef VEC(u32) id_vec;

/* What of the profile goes into one part of the file. */
struct part {
	/* Any one of its contexts. */
	u32 context;
	id_vec rows;
	id_vec edges;
	id_vec jumps;
};

struct body {
	const struct export_job *job;
	const struct routines *routines;
	/* The metrics that have a column. */
	id_vec columns;

	/* Of the part last gathered: its entries, their order, and a cost for each column. */
	INTERN(struct entry) entries;
	id_vec order;
	column costs;
	u64 *totals;

	/* Private. By frame, the start of its instruction; by stack, the rest. */
	u64 *addresses;
	bool *outermost_activation;
	bool *outermost_call;
	bool *touched;
	u64 *sums;
};

struct body *body__new(const struct export_job *job, const struct routines *routines, GError **err);
void body__free(struct body *body);
DEFINE_AUTO(body)

bool body__gather(struct body *body, const struct part *part, GError **err);
bool body__print(const struct body *body, bool with_addresses, GError **err);
/* Appends each with a space before it, but no trailing zeros. */
void callgrind__append_costs(GString *out, const u64 *costs, u32 nr);

static inline u64 *body__costs(const struct body *body, u32 entry)
{
	return body->costs.at + (size_t)entry * body->columns.nr;
}

#endif
