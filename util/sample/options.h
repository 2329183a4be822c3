/* SPDX-License-Identifier: GPL-2.0-only */
/* What the user chose about reading an input. */
#ifndef PERFSF_SAMPLE_OPTIONS_H
#define PERFSF_SAMPLE_OPTIONS_H

#include "util/object/options.h"
#include "util/sample/frame-choice.h"
#include "util/sample/selection.h"

/* All zeros give the defaults. */
struct read_options {
	struct diag *diag;
	struct selection selection;
	/* Read a file that belongs to another user. */
	bool force;
	/* The number of threads, or 0 for one on each CPU. */
	unsigned int threads;
	/* Keep only this many of a stack's innermost frames; 0 for all. */
	unsigned int max_stack;
	enum frame_choice frames;
	/* Put the stack of its waker on top of that of each wait. */
	bool wakers;

	const char *symfs;
	const char *kallsyms;
	/* The build-id cache; NULL for $PERF_BUILDID_DIR, else ~/.debug. */
	const char *buildid_dir;
	bool no_inline;
	bool tiers;
	bool no_demangle;
	bool short_names;
};

static inline struct object_options read_options__for_objects(const struct read_options *options)
{
	return (struct object_options){
		.diag = options->diag,
		.force = options->force,
		.symfs = options->symfs,
		.kallsyms = options->kallsyms,
		.buildid_dir = options->buildid_dir,
		.tiers = options->tiers,
		.no_demangle = options->no_demangle,
		.short_names = options->short_names,
	};
}

#endif
