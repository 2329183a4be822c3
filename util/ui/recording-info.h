/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints what a recording holds without making a profile of it, for --header and --stats. */
#ifndef PERFSF_UI_RECORDING_INFO_H
#define PERFSF_UI_RECORDING_INFO_H

#include <stdio.h>

#include "util/sample/options.h"

struct event;
struct recording;
struct stream;

/* Appends the group that @leader leads, as NAME{EVENT,EVENT}. */
void recording_info__append_group(GString *line, const struct recording *recording,
				  const struct event *leader);

/* Prints what the recording says about itself: the machine, the command and the events. */
void recording_info__print_header(FILE *out, const struct stream *stream, bool topology);
/*
 * Does the same for each of @paths that is a regular file with a recording, and sets *@printed if
 * there is one. The list ends with NULL.
 */
bool recording_info__print_headers(FILE *out, const char *const *paths,
				   const struct read_options *read, bool topology, bool *printed,
				   GError **err);
/* Prints the CPUs, NUMA nodes, PMUs and caches that perf has recorded. */
void recording_info__print_topology(FILE *out, const struct recording *recording);
/* Counts the records of each of @paths by type and by event. */
bool recording_info__print_stats(FILE *out, const char *const *paths,
				 const struct read_options *read, GError **err);
/* Prints the counts that record -s has stored of each thread. */
bool recording_info__print_threads(FILE *out, const char *path, const struct read_options *read,
				   GError **err);

#endif
