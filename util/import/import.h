/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads any input into a profile. The kind of input is told by its content. */
#ifndef PERFSF_IMPORT_IMPORT_H
#define PERFSF_IMPORT_IMPORT_H

#include "util/base/source.h"
#include "util/sample/options.h"
#include "util/profile/profile.h"

/* Detail costs time, so a view asks only for what it shows. All zeros ask for the least. */
struct import_options {
	const struct read_options *read;
	/* What messages call each input, if not by its path. */
	const char *const *names;
	/* Source files and lines. */
	bool lines;
	/* Fill profile->timeline. */
	bool timeline;
	/* Keep CPUs, or PMUs, apart in contexts. */
	bool by_cpu, by_pmu;
	/* Keep the wakers of waits apart in contexts. */
	bool by_waker;
	/* Fill profile->processes, and keep command lines apart in contexts. */
	bool processes;
	/* Keep slices of this many ns apart in contexts. */
	u64 time_quantum;
	/* Tracepoint fields for context->label: [EVENT.]FIELD, or "trace". NULL-terminated. */
	const char *const *fields;
	/* The same as the field "trace", if the input has any tracepoints. */
	bool trace_text;
	/* Fill profile->jumps from branch stacks. */
	bool jumps;
	enum branch_view branch_view;
	/* The builder may be replaced in mid-stream, so the workers must leave nothing for it. */
	bool without_workers;
};

/* Loads and merges @paths, a NULL-terminated list. "-" is standard input. */
struct profile *import__load(const char *const *paths, const struct import_options *options,
			     GError **err);

struct importer {
	/* @head is the start of the input: SOURCE_HEAD_SIZE bytes, or all of a shorter one. */
	bool (*recognise)(struct bytes head);
	/* @profile is new and empty. Errors and warnings name source->name. */
	bool (*load)(struct profile *profile, struct source *source,
		     const struct import_options *options, GError **err);
};

extern const struct importer perf_importer;
extern const struct importer luajit_importer;
extern const struct importer callgrind_importer;

#endif
