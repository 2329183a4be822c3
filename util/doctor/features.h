/* SPDX-License-Identifier: GPL-2.0-only */
/* Describes what this build of perf-sf can do. */
#ifndef PERFSF_DOCTOR_FEATURES_H
#define PERFSF_DOCTOR_FEATURES_H

#include <stdio.h>

/* Prints the version, and then a line for each feature. */
void doctor__print_features(FILE *out);

#endif
