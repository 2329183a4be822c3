// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "builtin/builtin.h"
#include "util/doctor/features.h"

enum {
	OPT_BUILD_OPTIONS = 0x100
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	return key == OPT_BUILD_OPTIONS ? 0 : ARGP_ERR_UNKNOWN;
}

static int version(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "build-options", OPT_BUILD_OPTIONS, .doc = "Show the features, as is always so" },
		{},
	};

	command__parse(&(struct argp){ options, parse_option,
				       .doc = "Show the version and the features built in." },
		       argc, argv, NULL);
	doctor__print_features(stdout);
	return EXIT_SUCCESS;
}
DEFINE_COMMAND(version, "version", "Show the version and the features built in");
