/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a recording with stack copies into one with call chains, which stock perf reads. */
#ifndef PERFSF_EXPORT_PERF_DATA_H
#define PERFSF_EXPORT_PERF_DATA_H

#include "util/base/output.h"
#include "util/base/source.h"
#include "util/sample/options.h"

/*
 * Standard output and pipes get perf's pipe form. Of the selection, CPUs and times apply; any other
 * criterion is refused. The caller commits @output.
 */
bool export__perf_data(struct source *source, const struct read_options *options,
		       struct output *output, GError **err);

struct recording;
struct resolved;
struct stream;
struct writer;

/* Changes a recording while it is copied. */
struct recording_editor {
	void (*begin)(void *context, struct stream *from, struct recording *to);
	/* Returns the record to write, or NULL on an error. It may add others before that one. */
	const struct record *(*edit)(void *context, const struct resolved *resolved,
				     struct writer *writer, GError **err);
	/* It may add build-ids to the new recording. It is called after an error too. */
	void (*end)(void *context, bool is_whole);
	void *context;
};

bool export__edited_perf_data(struct source *source, const struct read_options *options,
			      const struct recording_editor *editor, struct output *output,
			      GError **err);

#endif
