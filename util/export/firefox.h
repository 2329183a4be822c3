/* SPDX-License-Identifier: GPL-2.0-only */
/* What the two files of the Firefox Profiler's format share. */
#ifndef PERFSF_EXPORT_FIREFOX_H
#define PERFSF_EXPORT_FIREFOX_H

#include "util/base/json.h"
#include "util/export/export.h"

enum firefox_category {
	CATEGORY_OTHER,
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_SCRIPT,
	CATEGORY_WAIT,
	NR_CATEGORIES
};

struct firefox_file {
	const struct export_job *job;
	const struct stack_set *stacks;
	struct json_writer json;
	/* These are the profile's own strings, so pointers tell them apart. */
	INTERN(const char *) strings;
	/* The file's times count from this one. */
	u64 start;
	const struct context *first_thread;
	bool out_of_memory;
};

/* Returns the index of one of the profile's strings in the file's table. */
static inline u32 firefox_file__string(struct firefox_file *file, const char *text)
{
	u32 id = intern(&file->strings, &text);

	file->out_of_memory |= id == NO_ID;
	return id;
}

/* Writes the member "threads". A path's stack has an index of one less. */
void firefox_file__write_threads(struct firefox_file *file);
/* Returns the series whose samples tell the use of the CPU, or NULL. */
const struct metric_series *firefox_file__cpu_series(const struct firefox_file *file);

#endif
