/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_EXPORT_HTML_H
#define PERFSF_EXPORT_HTML_H

#include "util/analyze/diff/diff.h"
#include "util/export/export.h"

/* A differential flame graph. */
bool html__write_diff(const struct diff *diff, const char *title, FILE *out, GError **err);

#endif
