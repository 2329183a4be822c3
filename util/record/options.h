/* SPDX-License-Identifier: GPL-2.0-only */
/* What to capture, and how to store it. */
#ifndef PERFSF_RECORD_OPTIONS_H
#define PERFSF_RECORD_OPTIONS_H

#include "util/capture/options.h"

struct record_options {
	struct capture_options capture;
	/* The command line to put in the file's header. */
	char **own_command_line;
	/* "-" is standard output. */
	const char *output;
	int compression_level;
	bool no_cache, all_build_ids;
	/* Sizes, counts and times are 0 if the user gave none. The time is in nanoseconds. */
	struct {
		bool on_signal;
		u64 size, time;
		u32 max_files;
	} rotation;
};

static inline bool record_options__rotate(const struct record_options *options)
{
	return options->rotation.on_signal || options->rotation.size || options->rotation.time;
}

#endif
