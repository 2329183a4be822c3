/* SPDX-License-Identifier: GPL-2.0-only */
/* What functions and frames are called, and finding a function by what the user calls it. */
#ifndef PERFSF_SAMPLE_SPELLING_H
#define PERFSF_SAMPLE_SPELLING_H

#include "util/profile/keys.h"

#define INLINED_SUFFIX " (inlined)"
/* The name of each process's generated code starts with this. */
#define JIT_OBJECT "[JIT]"

/* These append printable text. "name" or "name (inlined)". */
void function__append_name(GString *out, const struct profile *profile, u32 function);
/* The function's name, and for other kinds than KEY_FUNCTION the position in it. */
void frame__append_name(GString *out, const struct profile *profile, enum key_kind kind, u32 frame);

/* Returns perf's word for a PERF_BR_* value, such as "COND". It is NULL beyond the known ones. */
const char *branch_type__name(unsigned int type);

/* The length of @name without a compiler's suffix for a copy or a part of a function. */
size_t function_name__plain_length(const char *name);

/* How well a spelling fits a function. Lower is closer. */
enum closeness {
	MATCH_EXACT,
	MATCH_WITHOUT_PARAMETERS,
	MATCH_WITHOUT_NAMESPACE,
	/* Without the packages, classes or functions that Go, Java and scripts put in front. */
	MATCH_AFTER_DOT,
	NO_MATCH
};

/*
 * @spelling is a function's name, with or without its parameters and its namespaces, after any of
 * "OBJECT:", "FILE:" and "0xSTART:". If it ends in " (inlined)", only inlined copies match.
 */
enum closeness function__closeness(const struct profile *profile, u32 function,
				   const char *spelling);

typedef VEC(u32) id_list;

/*
 * Appends the functions that @name means, sorted by content. Only the closest kind of match counts,
 * and inlined copies only when there is no other. False when memory runs out.
 */
bool functions__match(const struct profile *profile, const char *name, id_list *found);
/* Returns the only match, or else NO_ID and an error that lists any candidates. */
u32 functions__find(const struct profile *profile, const char *name, GError **err);

#endif
