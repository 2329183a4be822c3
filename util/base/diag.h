/* SPDX-License-Identifier: GPL-2.0-only */
/* Collects warnings and shows progress. Any thread may use a diag. A NULL diag drops everything. */
#ifndef PERFSF_BASE_DIAG_H
#define PERFSF_BASE_DIAG_H

#include "util/base/types.h"

struct diag;

/* With @print, warnings go to standard error at once, and progress too if that is a terminal. */
struct diag *diag__new(bool print);
/* Takes another reference, which diag__free() gives up. */
struct diag *diag__get(struct diag *diag);
void diag__free(struct diag *diag);
DEFINE_AUTO(diag)

/* Reports a warning of one line. The same text is reported only once. */
void diag__warn(struct diag *diag, const char *format, ...) __printf(2, 3);
/* Prints a line that is no warning, if @diag prints at all. */
void diag__tell(struct diag *diag, const char *format, ...) __printf(2, 3);
/* Returns the distinct warnings so far, in order. No other thread may be adding one. */
const GPtrArray *diag__warnings(const struct diag *diag);

/*
 * Shows a bar once the work has taken a second. @total is 0 if unknown. Each call reads the clock.
 */
void diag__progress(struct diag *diag, const char *what, u64 done, u64 total);
void diag__progress_end(struct diag *diag);

#endif
