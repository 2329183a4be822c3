/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gives functions distinct names and a fixed order, for formats that identify a function by its
 * name. A function can be split by its nearest callers; each piece is called a routine.
 */
#ifndef PERFSF_ANALYZE_RECORDS_ROUTINES_H
#define PERFSF_ANALYZE_RECORDS_ROUTINES_H

#include "util/profile/profile.h"

/* A routine is a function, or a function when it has one particular chain of callers. */
struct routine {
	/*
	 * The name is that of routine @base, followed by @caller. @base is NO_ID for a plain
	 * function.
	 */
	u32 base;
	u32 caller;

	u32 function;
	/* This is the routine's position in the output. */
	u32 rank;
	/* The name is NULL until a stack uses the routine. */
	const char *name;
};

struct routines {
	const struct profile *profile;
	/* The plain functions come first, under their own ids. */
	INTERN(struct routine) table;
	/* This routine calls every outermost frame. It is NO_ID if the profile needs none. */
	u32 root;
	/* This is private, and NULL unless functions are split by their callers. */
	u32 *of_stack;
	struct arena names;
};

struct routine_options {
	/* This appends a function's name in a form that the format can hold. */
	void (*append_name)(GString *out, const char *name);
	/* A function is split by this many of its nearest callers. */
	unsigned int nr_callers;
	/* Functions that would share a file and a name get names of their own. */
	bool qualify;
};

struct routines *routines__new(const struct profile *profile, const struct routine_options *options,
			       GError **err);
void routines__free(struct routines *routines);
DEFINE_AUTO(routines)

static inline const struct function *routines__function(const struct routines *routines, u32 id)
{
	return &routines->profile->functions.at[routines->table.at[id].function];
}

static inline u32 routines__of_stack(const struct routines *routines, u32 stack)
{
	const struct profile *profile = routines->profile;

	return routines->of_stack ? routines->of_stack[stack] :
				    profile->frames.at[profile->stacks.at[stack].frame].function;
}

#endif
