/* SPDX-License-Identifier: GPL-2.0-only */
/* Records as the text of perf script. */
#ifndef PERFSF_SCRIPT_PRINT_H
#define PERFSF_SCRIPT_PRINT_H

#include <stdio.h>

#include "util/script/columns.h"
#include "util/script/script.h"

enum time_base {
	TIME_ABSOLUTE,
	TIME_SINCE_FIRST,
	TIME_SINCE_PREVIOUS,
};

struct print_options {
	struct column_choice columns;
	/* A bit for each PERF_RECORD_* type to show besides samples. */
	u64 record_types;
	enum time_base time_base;
	bool nanoseconds;
	/* The narrow columns of perf's -L. */
	bool latency;
	/* A chain ends at one of these functions. NULL-terminated, or NULL. */
	char **stop_at;
	/* Where samples go, by event index; NULL to send them with the rest. */
	FILE **event_files;
};

/* Prints all the records of @script. Stops early, with success, once @out has an error. */
bool script__print(struct script *script, const struct print_options *options, FILE *out,
		   GError **err);

#endif
