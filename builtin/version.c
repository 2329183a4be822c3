// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "builtin/builtin.h"
#include "util/doctor/features.h"

static int version(int argc, char **argv)
{
	command__parse(&(struct argp){ .doc = "Show the version and the features built in." }, argc,
		       argv, NULL);
	doctor__print_features(stdout);
	return EXIT_SUCCESS;
}
DEFINE_COMMAND(version, "version", "Show the version and the features built in");
