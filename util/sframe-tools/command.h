/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs one action of perf-sf sframe on a file, and prints the result to standard output. */
#ifndef PERFSF_SFRAME_TOOLS_COMMAND_H
#define PERFSF_SFRAME_TOOLS_COMMAND_H

#include "util/base/error.h"
#include "util/base/json.h"

enum sframe_action {
	SFRAME_DUMP,
	SFRAME_LOOKUP,
	SFRAME_STATS,
	SFRAME_VERIFY,
	SFRAME_GENERATE,
	NR_SFRAME_ACTIONS
};

struct sframe_command {
	enum sframe_action action;
	/* The link-time address to look up. */
	u64 address;
	/* Statistics are added to this open JSON array. With NULL, they are printed as text. */
	struct json_writer *json;
	/* The file to generate, and its version of SFrame. Version 0 means the newest. */
	const char *output;
	u8 version;
};

bool sframe_command__run(const struct sframe_command *command, const char *path, GError **err);

#endif
