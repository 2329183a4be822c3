/* SPDX-License-Identifier: GPL-2.0-only */
/* Rows as text, in the notation of readelf --sframe. */
#ifndef PERFSF_SFRAME_TOOLS_DUMP_H
#define PERFSF_SFRAME_TOOLS_DUMP_H

#include <stdio.h>

#include "util/base/error.h"
#include "util/unwind/lookup.h"

struct row_text {
	char text[112];
};

/* Writes what comes before any damage, too. */
bool sframe__dump(const struct sframe *sframe, FILE *out, GError **err);
/* The rules that SFrame has words for, on one line. */
struct row_text cfi_row__describe(const struct cfi_row *row, const struct arch *arch);
/* A stable word. */
const char *row_origin__name(enum row_origin origin);

#endif
