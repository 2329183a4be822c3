/* SPDX-License-Identifier: GPL-2.0-only */
/* Where warnings and progress go. Any thread may use one; a NULL diag drops everything. */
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

/* One line. The same text is reported once, however often it is given. */
void diag__warn(struct diag *diag, const char *format, ...) __printf(2, 3);
/* The distinct warnings so far, in order. Call while no other thread warns. */
const GPtrArray *diag__warnings(const struct diag *diag);

/* Shows a bar once the work has taken a second. @total is 0 when unknown. Costs a clock read. */
void diag__progress(struct diag *diag, const char *what, u64 done, u64 total);
void diag__progress_end(struct diag *diag);

#endif
