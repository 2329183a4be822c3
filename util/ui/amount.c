// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/amount.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "util/base/types.h"

struct unit_scale {
	const char *unit;
	double size;
	const char *suffix;
};

static const struct unit_scale scales[] = {
	{ "nanoseconds", 1e9, " s" }, { "nanoseconds", 1e6, " ms" }, { "nanoseconds", 1e3, " us" },
	{ "nanoseconds", 1, " ns" },  { "bytes", 0x1p30, " GiB" },   { "bytes", 0x1p20, " MiB" },
	{ "bytes", 0x1p10, " KiB" },  { "bytes", 1, " B" },	     { "count", 1e12, " T" },
	{ "count", 1e9, " G" },	      { "count", 1e6, " M" },
};

struct amount amount_of(double value, const char *unit)
{
	struct unit_scale scale = { unit, 1, "" };
	struct amount amount;
	int decimals = 0;

	for (size_t i = ARRAY_SIZE(scales); i--;)
		if (!strcmp(scales[i].unit, unit) && fabs(value) >= scales[i].size)
			scale = scales[i];
	value /= scale.size;
	if (scale.size > 1)
		decimals = MAX(3 - (int)log10(fabs(value)), 0);
	snprintf(amount.text, sizeof(amount.text), "%.*f%s", decimals, value, scale.suffix);
	return amount;
}
