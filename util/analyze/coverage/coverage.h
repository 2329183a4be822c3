/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Measures coverage without an instrumented build. Callgrind says which instructions ran. The
 * program's line table and machine code say which functions, lines and conditional jumps exist.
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
	/* This is a function's name. For a condition, it is the identity of the object. */
	const char *name;
	/* Only a conditional jump has an address. */
	u64 address;
	u32 line;
	u32 kind;

	/* These count how often the item ran, and for a condition how often it jumped. */
	u64 count;
	u64 taken;
	const char *mnemonic;

	/* These private fields tell which function last added to a line's count, and how much. */
	u64 visit;
	u64 share;
};

struct coverage_options {
	const struct read_options *read;
	/*
	 * @objects are ELF files, by default the program alone. @include and @exclude are shell
	 * patterns. Each list ends with NULL, or is NULL.
	 */
	const char *const *objects;
	const char *const *include;
	const char *const *exclude;
};

struct coverage_object {
	const char *identity;

	struct object_code *code;
};

struct coverage {
	/* After coverage__finish(), the items are sorted by file, kind and line. */
	INTERN(struct coverage_item) items;
	/* Every run recorded its jumps. Otherwise @items holds no conditions. */
	bool has_conditions;

	/* The remaining fields are private. */
	const struct coverage_options *options;
	struct string_pool strings;
	/* The code of each object is read once and kept here. */
	INTERN(struct coverage_object) programs;
	u64 nr_visits;
	/* This is when the newest object was modified, in seconds since 1970. */
	s64 last_build;
};

/* @options must outlive the result. */
struct coverage *coverage__new(const struct coverage_options *options);
void coverage__free(struct coverage *coverage);
DEFINE_AUTO(coverage)

/* @profile must have been loaded with jumps, from the file @path. */
bool coverage__add_run(struct coverage *coverage, const struct profile *profile, const char *path,
		       GError **err);
bool coverage__finish(struct coverage *coverage, GError **err);

#endif
