/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_EXPORT_HTML_H
#define PERFSF_EXPORT_HTML_H

#include "util/analyze/diff/diff.h"
#include "util/export/export.h"

/* Writes a differential flame graph. @names has the name of the input of each side. */
bool html__write_diff(const struct diff *diff, const char *const *names, FILE *out, GError **err);

#endif
