/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Coverage without an instrumented build. Callgrind says which instructions ran; the program's
 * line table and machine code say which functions, lines and conditional jumps there are.
 */
#ifndef PERFSF_ANALYZE_COVERAGE_COVERAGE_H
#define PERFSF_ANALYZE_COVERAGE_COVERAGE_H

#include "util/sample/options.h"
#include "util/profile/profile.h"

enum coverage_kind {
	COVERAGE_FUNCTION,
	COVERAGE_LINE,
	COVERAGE_CONDITION,
	NR_COVERAGE_KINDS
};

struct coverage_item {
	const char *file;
	/* A function's name; for a condition, the identity of its object. */
	const char *name;
	/* Of a conditional jump. */
	u64 address;
	u32 line;
	u32 kind;

	/* How often it ran; for a condition also how often it jumped. */
	u64 count;
	u64 taken;
	const char *mnemonic;

	/* Private: the function that last added to a line, and how much. */
	u64 visit;
	u64 share;
};

struct coverage_options {
	const struct read_options *read;
	/* Each NULL-terminated or NULL. ELF files, by default the program's; then shell patterns.
	 */
	const char *const *objects;
	const char *const *include;
	const char *const *exclude;
};

struct coverage {
	/* After coverage__finish(): by file, kind and line. */
	INTERN(struct coverage_item) items;
	/* Every run recorded its jumps. Otherwise @items holds no conditions. */
	bool has_conditions;

	/* Private. */
	const struct coverage_options *options;
	struct string_pool strings;
	/* The code of each object, read once. */
	GHashTable *programs;
	u64 nr_visits;
	/* When the newest object was modified, in seconds since 1970. */
	s64 last_build;
};

/* @options must outlive it. */
struct coverage *coverage__new(const struct coverage_options *options);
void coverage__free(struct coverage *coverage);
DEFINE_AUTO(coverage)

/* Load @profile with jumps. @path is where it came from. */
bool coverage__add_run(struct coverage *coverage, const struct profile *profile, const char *path,
		       GError **err);
bool coverage__finish(struct coverage *coverage, GError **err);

#endif
