// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "builtin/builtin.h"

static int version(int argc, char **argv)
{
	command__parse(&(struct argp){ .doc = "Show the version." }, argc, argv, NULL);
	printf("perf-sf version %s\n", PERFSF_VERSION);
	return EXIT_SUCCESS;
}
DEFINE_COMMAND(version, "version", "Show the version and the features built in");
