/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints counts as perf stat does: as text, CSV or lines of JSON. */
#ifndef PERFSF_STAT_PRINT_H
#define PERFSF_STAT_PRINT_H

#include "util/stat/counts.h"

/* Prints the counts with their heading and their times. */
void counts__print(const struct counts *counts);
/* Prints the interval that ended @time nanoseconds after the start. The first has @number 0. */
void counts__print_interval(const struct counts *counts, u64 number, u64 time);

#endif
