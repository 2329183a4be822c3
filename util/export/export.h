/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile in another tool's format. Each format is one struct exporter, in a file of its own. */
#ifndef PERFSF_EXPORT_EXPORT_H
#define PERFSF_EXPORT_EXPORT_H

#include <stdio.h>

#include "util/analyze/graph/stack-set.h"
#include "util/sample/options.h"

enum export_weight {
	/* The format's own choice. */
	EXPORT_WEIGHT_DEFAULT,
	EXPORT_WEIGHT_SAMPLES,
	EXPORT_WEIGHT_PERIOD,
};

/* Zeroed gives the defaults. */
struct export_options {
	struct diag *diag;
	const struct selection *selection;
	/* Where to find the objects. May be NULL. */
	const struct read_options *read;
	/* What to call the profile where it has no command line. */
	const char *title;
	/* A metric's name. NULL is all of them where the format holds several, else the first. */
	const char *event;
	enum export_weight weight;

	/* For callgrind alone. */
	bool no_compress;
	bool separate_threads;
	unsigned int separate_callers;
};

/* What export__write() gives an exporter. */
struct export_job {
	/* Whole: options.selection is the exporter's to apply, by a slice or a filter. */
	struct profile *profile;
	/* A copy, in which @weight is never EXPORT_WEIGHT_DEFAULT. */
	struct export_options options;
	/* The metric that options.event names, else the first that has a cost. */
	u32 metric;
	/* The caller looks for write errors. */
	FILE *out;
};

struct exporter {
	const char *name;
	/* Shell patterns for the base names that imply this format. */
	const char *file_names[4];
	enum export_weight default_weight;
	/* Not for a terminal. */
	bool binary;

	/* What to ask of the import: the fields of struct import_options. It works without. */
	struct {
		bool lines;
		bool timeline;
		bool jumps;
	} wants;

	bool (*write)(const struct export_job *job, GError **err);
};

extern const struct exporter callgrind_exporter;
extern const struct exporter folded_exporter;
extern const struct exporter html_exporter;
extern const struct exporter pprof_exporter;
extern const struct exporter speedscope_exporter;

/* NULL on failure, with an error that lists the formats. */
const struct exporter *exporter__by_name(const char *name, GError **err);
const struct exporter *exporter__by_path(const char *path, GError **err);

/* From "samples" or "period". */
bool export__parse_weight(const char *text, enum export_weight *weight, GError **err);

/* @out is the caller's to flush and check. Estimated stacks may be added to @profile. */
bool export__write(const struct exporter *exporter, struct profile *profile,
		   const struct export_options *options, FILE *out, GError **err);

/* The command that was profiled, if that is known. */
const char *export_job__title(const struct export_job *job);

/*
 * Returns the stacks that the job selects, and gives their notes as warnings. If the job names an
 * event, that overrides options.all_metrics.
 */
struct stack_set *export_job__stacks(const struct export_job *job, struct stack_set_options options,
				     GError **err);

/* The part of @cost that the job weighs by. */
static inline u64 export_job__weigh(const struct export_job *job, struct cost cost)
{
	return job->options.weight == EXPORT_WEIGHT_SAMPLES ? cost.samples : cost.value;
}

#endif
