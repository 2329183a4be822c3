/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes a profile in another tool's format. Each format is one struct exporter, in a file of its
 * own.
 */
#ifndef PERFSF_EXPORT_EXPORT_H
#define PERFSF_EXPORT_EXPORT_H

#include <stdio.h>

#include "util/analyze/graph/stack-set.h"
#include "util/sample/options.h"

enum export_weight {
	/* The format chooses the weight. */
	EXPORT_WEIGHT_DEFAULT,
	EXPORT_WEIGHT_SAMPLES,
	EXPORT_WEIGHT_PERIOD,
};

/* All zeros give the defaults. */
struct export_options {
	struct diag *diag;
	const struct selection *selection;
	/* This tells where the objects are. Only the callgrind format and @with_source need it. */
	const struct read_options *read;
	/* The profile gets this title if it has no command line. */
	const char *title;
	/*
	 * This names a metric. NULL means all of them if the format holds several, and otherwise
	 * the first.
	 */
	const char *event;
	enum export_weight weight;

	/* Only the page uses these. It embeds source lines. */
	bool with_source;
	/*
	 * Each item is OLD=NEW, for sources that have moved. The list ends with NULL, or is NULL.
	 */
	const char *const *prefix_maps;
	/* These choose its first view. @frames applies if the profile was read with all of them. */
	enum frame_choice frames;
	bool inverted;

	/* Only the callgrind format uses the remaining options. */
	bool no_compress;
	bool separate_threads;
	unsigned int separate_callers;
};

/* export__write() passes this to an exporter. */
struct export_job {
	/*
	 * The profile is complete. The exporter applies options.selection, with a slice or a
	 * filter.
	 */
	struct profile *profile;
	/* In this copy of the options, @weight is never EXPORT_WEIGHT_DEFAULT. */
	struct export_options options;
	/* This is the metric that options.event names, or else the first that has a cost. */
	u32 metric;
	/* The caller looks for write errors. */
	FILE *out;
};

struct exporter {
	const char *name;
	/* A file whose base name matches one of these shell patterns gets this format. */
	const char *file_names[4];
	enum export_weight default_weight;
	/* The output must not be written to a terminal. */
	bool binary;

	/*
	 * The profile should be loaded with these fields of struct import_options, but the exporter
	 * also works without them.
	 */
	struct {
		bool lines;
		bool timeline;
		bool jumps;
		bool wakers;
		/* This stands for processes and the text of tracepoints. */
		bool threads;
	} wants;

	bool (*write)(const struct export_job *job, GError **err);
};

extern const struct exporter callgrind_exporter;
extern const struct exporter firefox_exporter;
extern const struct exporter folded_exporter;
extern const struct exporter html_exporter;
extern const struct exporter pprof_exporter;
extern const struct exporter speedscope_exporter;

/* Gives the name of each format in turn, and then NULL. */
const char *exporter__name_at(size_t index);
/* These return NULL on failure, with an error that lists the formats. */
const struct exporter *exporter__by_name(const char *name, GError **err);
const struct exporter *exporter__by_path(const char *path, GError **err);

/* @text is "samples" or "period". */
bool export__parse_weight(const char *text, enum export_weight *weight, GError **err);

/* The caller flushes @out and checks it for errors. Estimated stacks may be added to @profile. */
bool export__write(const struct exporter *exporter, struct profile *profile,
		   const struct export_options *options, FILE *out, GError **err);

/* Returns the command that was profiled if that is known, and otherwise options.title. */
const char *export_job__title(const struct export_job *job);

/*
 * Returns the stacks that the job selects, and gives their notes as warnings. If the job names an
 * event, that overrides options.all_metrics.
 */
struct stack_set *export_job__stacks(const struct export_job *job, struct stack_set_options options,
				     GError **err);

/* Returns the samples or the period of @cost, whichever the job counts. */
static inline u64 export_job__weigh(const struct export_job *job, struct cost cost)
{
	return job->options.weight == EXPORT_WEIGHT_SAMPLES ? cost.samples : cost.value;
}

#endif
