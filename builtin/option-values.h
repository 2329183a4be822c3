/* SPDX-License-Identifier: GPL-2.0-only */
/* Parses the values of the options that several commands have. A bad value is a usage error. */
#ifndef PERFSF_BUILTIN_OPTION_VALUES_H
#define PERFSF_BUILTIN_OPTION_VALUES_H

#include "util/record/options.h"

/* Returns nanoseconds. A number without a unit is multiplied by @unit. */
u64 parse_duration(const char *option, const char *text, u64 unit);
/* Sets whichever of the two the unit of @text means, and returns false if neither. */
bool parse_size_or_time(const char *text, u64 *bytes, u64 *nanoseconds);
u64 parse_ring_size(const char *text);
u64 parse_heap_interval(const char *text);
clockid_t parse_clock(const char *text);
enum unwinder_choice parse_unwinder(const char *text);
u64 parse_branch_filter(const char *text);
void parse_call_graph(struct capture_options *options, const char *text);
void parse_rotation(struct record_options *options, const char *text);
void parse_ids(struct capture_options *options, bool threads, const char *text);
/* Appends to the events of @options, and returns the index of the first new one. */
u32 parse_events(struct capture_options *options, const char *text);
/* Filters the tracepoints among the events from the index @first on. */
void parse_filter(struct capture_options *options, u32 first, const char *text);
/* Frees what these functions have put into @options. */
void release_capture_options(struct capture_options *options);

#endif
