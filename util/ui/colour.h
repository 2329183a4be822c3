/* SPDX-License-Identifier: GPL-2.0-only */
/* Every view colours a share of the cost by the same thresholds, which are perf's. */
#ifndef PERFSF_UI_COLOUR_H
#define PERFSF_UI_COLOUR_H

#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

#define COLOUR_RED "\033[31m"
#define COLOUR_GREEN "\033[32m"
#define COLOUR_BOLD "\033[1m"
#define COLOUR_PLAIN "\033[m"

/* Returns an escape sequence, or "" for a small share. */
static inline const char *colour_of_percent(double percent)
{
	return percent >= HOT_PERCENT ? COLOUR_RED : percent >= WARM_PERCENT ? COLOUR_GREEN : "";
}

#endif
