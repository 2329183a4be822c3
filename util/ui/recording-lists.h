/* SPDX-License-Identifier: GPL-2.0-only */
/* Lists the events or the builds of a recording, as perf's evlist and buildid-list do. */
#ifndef PERFSF_UI_RECORDING_LISTS_H
#define PERFSF_UI_RECORDING_LISTS_H

#include <stdio.h>

#include "util/stream/stream.h"

struct event_details {
	bool attr, rate, groups, trace_fields;
};

void recording_list__print_events(FILE *out, const struct stream *stream,
				  const struct event_details *details);
/*
 * With @only_hits, only the builds in which a sample fell are listed. That reads all of @stream, as
 * does a recording whose header lists none.
 */
bool recording_list__print_builds(FILE *out, struct stream *stream, bool only_hits, GError **err);
/* Prints one line of that list. @path may be NULL. */
void recording_list__print_build(FILE *out, struct build_id id, const char *path);

#endif
