// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "builtin/builtin.h"
#include "util/doctor/checks.h"

static int doctor(int argc, char **argv)
{
	command__parse(
		&(struct argp){
			.doc = "Say what this machine lets you record, and how to allow more." },
		argc, argv, NULL);
	return doctor__check_machine(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
DEFINE_COMMAND(doctor, "doctor", "Say what this machine lets you record");
