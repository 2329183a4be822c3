/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the user asked to see. Zeroed selects everything. A sample reader applies the CPUs and
 * times. The other criteria need names, and a filter applies them.
 */
#ifndef PERFSF_SAMPLE_SELECTION_H
#define PERFSF_SAMPLE_SELECTION_H

#include "util/base/error.h"

enum criterion {
	/* Lists with commas between; an item file://PATH stands for the lines of that file. */
	SELECT_COMMS,
	SELECT_DSOS,
	SELECT_SYMBOLS,
	/* Lists of numbers and ranges: 0,2-5. */
	SELECT_PIDS,
	SELECT_TIDS,
	SELECT_CPUS,
	/* START,END in seconds, with spaces between ranges; or 10%/2 and 0%-10%, with commas. */
	SELECT_TIMES,
	/* Regular expressions over the function names of a whole stack. */
	SELECT_FOCUS,
	SELECT_IGNORE,
	NR_CRITERIA
};

struct selection {
	/* As the user gave them; NULL for a criterion that is not used. */
	char *text[NR_CRITERIA];
	GHashTable *names[NR_CRITERIA];
	GArray *ranges[NR_CRITERIA];
	GRegex *patterns[NR_CRITERIA];
	/* The time ranges are in millionths of the recording. */
	bool relative_times;
};

/* Giving a criterion again adds to it. */
bool selection__add(struct selection *selection, enum criterion criterion, const char *text,
		    GError **err);
/* Adds one item, commas and all, to a list of names. */
void selection__add_name(struct selection *selection, enum criterion criterion, const char *name);
void selection__release(struct selection *selection);

#define NOTHING_SELECTED "The selection leaves no sample"

static inline bool selection__uses(const struct selection *selection, enum criterion criterion)
{
	return selection && selection->text[criterion];
}

/* A function may be spelled with its source file, which takes line tables to know. */
bool selection__needs_lines(const struct selection *selection);
/* Whether the selection looks at the names of functions, and so at inlined ones too. */
static inline bool selection__needs_functions(const struct selection *selection)
{
	return selection__uses(selection, SELECT_SYMBOLS) ||
	       selection__uses(selection, SELECT_FOCUS) ||
	       selection__uses(selection, SELECT_IGNORE);
}

/* These three are true when the criterion is not used. */
bool selection__has_name(const struct selection *selection, enum criterion criterion,
			 const char *name);
bool selection__has_number(const struct selection *selection, enum criterion criterion, u64 number);
bool selection__in_time(const struct selection *selection, u64 time, u64 first, u64 last);

struct time_span {
	u64 start, end;
};

/*
 * Returns the first part of @span that the selected times cover, or an empty one. Times in percent
 * are of @recording.
 */
struct time_span selection__clip(const struct selection *selection, struct time_span span,
				 struct time_span recording);

/* False when the criterion is not used. */
bool selection__matches(const struct selection *selection, enum criterion criterion,
			const char *name);

#endif
