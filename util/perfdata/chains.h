/* SPDX-License-Identifier: GPL-2.0-only */
/* How perf-sf keeps unwound call chains in an ordinary perf.data: Documentation/file-format.md. */
#ifndef PERFSF_PERFDATA_CHAINS_H
#define PERFSF_PERFDATA_CHAINS_H

#include "util/perfdata/record.h"

#define CHAINS_VERSION 2
#define CHAINS_WITH_WOVEN_FRAMES 2

/* The record that goes first in the data of a recording that follows these conventions. */
struct perf_record_header_event_type chains__marker(struct walk_setup setup);
/* The version that @raw announces, or 0 if it is no marker. */
u32 chains__marker_version(const union perf_event *raw);
/* Returns what a marker of version 2 or later says of how the stacks were taken. */
struct walk_setup chains__marker_setup(const union perf_event *raw);

/* What a record says of a frame that the recorder named. See util/object/script-frames.h. */
struct frame_definition {
	u32 number, host, line, function_line;
	const char *module, *name, *file;
};

/* @out holds MAX_RECORD_SIZE bytes, which the texts must leave room for. */
void chains__define_frame(const struct frame_definition *frame, union perf_event *out);
/* Returns false if @raw is no such record. The texts point into it. */
bool chains__read_frame(const union perf_event *raw, struct frame_definition *frame);

/* Whether the samples of an event with @attr hold what unwinding needs. */
bool chains__copies_stack(const struct perf_event_attr *attr);
/* Returns how a recording's stacks were taken, whoever made it. */
struct walk_setup chains__setup(const struct recording *recording);
/* The attr to store for an event whose stack copies have been unwound. */
struct perf_event_attr chains__stored_attr(const struct perf_event_attr *opened);
/* Whether the samples of an event with @attr carry a walk status. */
bool chains__holds_walk(const struct recording *recording, const struct perf_event_attr *attr);

#endif
