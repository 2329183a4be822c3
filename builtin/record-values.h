/* SPDX-License-Identifier: GPL-2.0-only */
/* Parses the values of perf-sf record's options. A bad value is a usage error. */
#ifndef PERFSF_BUILTIN_RECORD_VALUES_H
#define PERFSF_BUILTIN_RECORD_VALUES_H

#include "util/record/options.h"

/* Returns nanoseconds. A number without a unit is multiplied by @unit. */
u64 parse_duration(const char *option, const char *text, u64 unit);
/* Sets whichever of the two the unit of @text means, and returns false if neither. */
bool parse_size_or_time(const char *text, u64 *bytes, u64 *nanoseconds);
u64 parse_ring_size(const char *text);
clockid_t parse_clock(const char *text);
enum unwinder_choice parse_unwinder(const char *text);
u64 parse_branch_filter(const char *text);
void parse_call_graph(struct capture_options *options, const char *text);
void parse_rotation(struct record_options *options, const char *text);
void parse_ids(struct capture_options *options, bool threads, const char *text);

#endif
