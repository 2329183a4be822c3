/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Totals that say what a recording lacks. A file holds them as records, each of which adds to one
 * total: see Documentation/file-format.md.
 */
#ifndef PERFSF_PERFDATA_GAPS_H
#define PERFSF_PERFDATA_GAPS_H

#include "util/base/diag.h"
#include "util/perfdata/record.h"

/* The path of a mapping that hides others, because they may have been replaced. */
#define LOST_MAPPING_PATH "[lost]"

enum gap_total {
	/* Records of mappings and threads that were lost. */
	TOTAL_LOST_TRACKING,
	/* Records that another recorder lost, from rings that held mappings as well as samples. */
	TOTAL_LOST_MIXED,
	/* Processes that the kernel stopped sampling, because they gained privileges. */
	TOTAL_PRIVILEGED,
	/* What the kernel counted for the first event. At most one of these two is not 0. */
	TOTAL_CPU_TIME,
	TOTAL_CYCLES,
	/* The sum of that event's periods, and how far it may differ from the count by chance. */
	TOTAL_SAMPLED,
	TOTAL_MARGIN,
	/*
	 * The waits that have ended, those of them whose wake-up was not seen, and lost switches.
	 */
	TOTAL_WAITS,
	TOTAL_UNWOKEN,
	TOTAL_LOST_SWITCHES,
	/* Records of --heap that were lost, and the processes whose allocations were not seen. */
	TOTAL_HEAP_LOST,
	TOTAL_HEAP_UNHOOKED,
	TOTAL_HEAP_PRIVATE,
	TOTAL_HEAP_UNPROBED,
	/* The samples without script frames have a total for each enum script_gap. */
	TOTAL_SCRIPT_GAPS,
	NR_GAP_TOTALS = TOTAL_SCRIPT_GAPS + NR_SCRIPT_GAPS
};

/* Zeroed is empty. */
struct gaps {
	u64 totals[NR_GAP_TOTALS];
};

enum gap {
	GAP_MAPPINGS,
	GAP_PROCESSES,
	GAP_CPU_TIME,
	GAP_SCRIPTS,
	GAP_WAKERS,
	GAP_SWITCHES,
	GAP_HEAP,
	NR_GAPS
};

struct perf_record_header_event_type gaps__record(enum gap_total total, u64 amount);
/* Adds @raw to its total. False if it is no such record. */
bool gaps__add_record(struct gaps *gaps, const union perf_event *raw);

/* A word or two for what is missing. */
const char *gap__name(enum gap gap);
/* A line for the user, or NULL if nothing of that kind is missing. Free it with g_free(). */
char *gaps__describe(const struct gaps *gaps, enum gap gap);
void gaps__warn(const struct gaps *gaps, struct diag *diag);

#endif
