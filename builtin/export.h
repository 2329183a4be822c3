/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_BUILTIN_EXPORT_H
#define PERFSF_BUILTIN_EXPORT_H

#include "builtin/input.h"
#include "util/base/output.h"
#include "util/export/export.h"

/* Loads @input as @exporter needs it, writes it, and commits @output. */
bool input__export(struct input *input, const struct exporter *exporter,
		   struct export_options options, struct output *output, GError **err);

#endif
