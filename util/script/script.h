/* SPDX-License-Identifier: GPL-2.0-only */
/* The selected records of one recording, and the names in them, for text and for handlers. */
#ifndef PERFSF_SCRIPT_SCRIPT_H
#define PERFSF_SCRIPT_SCRIPT_H

#include "util/base/limits.h"
#include "util/sample/reader.h"
#include "util/sample/selector.h"
#include "util/tracepoint/tracing-data.h"

/* What to call an event that a hybrid CPU samples on several PMUs. */
enum hybrid_names {
	/* A recording of perf's reads as perf prints it, and one of ours has merged names. */
	HYBRID_AS_RECORDER,
	HYBRID_MERGED,
	HYBRID_SPLIT,
};

struct script_options {
	const char *path;
	const struct read_options *read;
	/* Give other records than samples too. */
	bool all_records;
	/* Give samples as they are stored: not unwound, and one for a group. */
	bool as_stored;
	bool hide_call_graph;
	bool full_source_path;
	/* Call a function that has no symbol libfoo.so+0x1a40, where perf has no name for it. */
	bool name_stripped;
	/* Names of events whose samples start and stop the output. May be NULL. */
	const char *switch_on, *switch_off;
	bool show_switching_events;
	enum hybrid_names hybrid_names;
};

struct script;

/* @options must outlive the script. */
struct script *script__open(const struct script_options *options, GError **err);
void script__free(struct script *script);
DEFINE_AUTO(script)

/* NULL at the end, where it warns of cut stacks and lost samples, or on an error. */
const struct resolved *script__next(struct script *script, GError **err);

const struct script_options *script__options(const struct script *script);
struct stream *script__stream(const struct script *script);
const char *script__event_name(const struct script *script, const struct event *event);
/* NULL for other events, and where the recording lacks the format. */
const struct tracepoint *script__tracepoint(struct script *script, const struct event *event);

/* The functions below are about the record that script__next() gave last. */

struct location script__leaf(struct script *script);
/* Innermost first, and as long as --max-stack allows. Valid until the next record. */
const struct location *script__chain(struct script *script, u32 *nr);
struct place script__place(struct script *script, const struct location *location);
/*
 * As place__names(), but with at least one frame, valid until the next call. --no-inline overrides
 * @detail.
 */
struct place_names script__names(struct script *script, const struct place *place,
				 unsigned int detail);
/* As "file.c:12", with the path that the options ask for; NULL if unknown. Free it. */
char *script__source_line(const struct script *script, const struct source_frame *frame);
/* The text of the frame's line, without its newline. Data is NULL if it cannot be read. */
struct bytes script__source_text(struct script *script, const struct source_frame *frame);
/* The instruction at @place. Empty where the code is not at hand. */
struct bytes script__instruction(struct script *script, const struct place *place);

/* The name that perf gives to the object. */
const char *place__path(const struct place *place);

#endif
