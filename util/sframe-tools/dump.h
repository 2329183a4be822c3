/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints rows in the notation of readelf --sframe. */
#ifndef PERFSF_SFRAME_TOOLS_DUMP_H
#define PERFSF_SFRAME_TOOLS_DUMP_H

#include <stdio.h>

#include "util/base/error.h"
#include "util/unwind/lookup.h"

struct row_text {
	char text[112];
};

/* If the section is damaged, this prints what comes before the damage and then fails. */
bool sframe__dump(const struct sframe *sframe, FILE *out, GError **err);
/* Describes on one line the rules that SFrame can express. */
struct row_text cfi_row__describe(const struct cfi_row *row, const struct arch *arch);
/* Returns a word that stays the same in later releases. */
const char *row_origin__name(enum row_origin origin);

#endif
