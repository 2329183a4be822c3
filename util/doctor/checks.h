/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds out what this machine lets the user record. */
#ifndef PERFSF_DOCTOR_CHECKS_H
#define PERFSF_DOCTOR_CHECKS_H

#include <stdbool.h>
#include <stdio.h>

/* Prints the result of each check, with advice. Returns whether the user can record at all. */
bool doctor__check_machine(FILE *out);

#endif
