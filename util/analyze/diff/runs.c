// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/diff/runs.h"

#include <stdlib.h>
#include <sys/wait.h>

struct run {
	const char *name;
	u32 number;
	enum diff_side side;
	/* This is 0 if the input has no times. */
	u64 start;
	/* As wait() gives it, or 0 if no command ended by itself. */
	int status;
};

/* The command has no parent in the recording. Its children may fail as part of its work. */
static int status_of(const struct profile *profile)
{
	vec__for_each(process, &profile->processes)
		if (process->parent == NO_ID && process->status > 0)
			return process->status;
	return 0;
}

static struct run *list_runs(const struct diff_runs *sides, u32 *nr)
{
	struct run *runs = g_new(struct run, sides[DIFF_BEFORE].nr + sides[DIFF_AFTER].nr);

	*nr = 0;
	for (enum diff_side side = 0; side < NR_DIFF_SIDES; side++) {
		for (u32 i = 0; i < sides[side].nr; i++, ++*nr) {
			const struct profile *profile = sides[side].profiles[i];

			runs[*nr] = (struct run){ sides[side].names[i], *nr, side,
						  profile->first_time, status_of(profile) };
		}
	}
	return runs;
}

static int compare_starts(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

/* Either side may go first in a pair. */
static bool are_in_turn(const struct run *runs, u32 nr)
{
	for (u32 i = 0; i < nr; i++)
		if (runs[i].start == (i ? runs[i - 1].start : 0) ||
		    (i % 2 && runs[i].side == runs[i - 1].side))
			return false;
	return nr % 2 == 0;
}

/* Times decide, and not the order of the files: a shell puts old.10 before old.2. */
bool diff_runs__pair(const struct diff_runs sides[NR_DIFF_SIDES], u32 *order)
{
	u32 nr;
	g_autofree struct run *runs = list_runs(sides, &nr);
	bool paired;

	qsort(runs, nr, sizeof(*runs), compare_starts);
	paired = nr >= 2 * MIN_PAIRS && are_in_turn(runs, nr);
	for (u32 i = 0; i < nr; i++)
		order[paired ? i - i % 2 + runs[i].side : runs[i].number] = runs[i].number;
	return paired;
}

static char *describe_failure(const struct run *run, const struct run *other)
{
	bool exited = WIFEXITED(run->status);

	return g_strdup_printf("the command of %s %s %d, unlike that of %s", run->name,
			       exited ? "exited with" : "was killed by signal",
			       exited ? WEXITSTATUS(run->status) : WTERMSIG(run->status),
			       other->name);
}

/* Some commands, such as grep, give another status than 0 for work that they have done. */
char *diff_runs__failure(const struct diff_runs sides[NR_DIFF_SIDES])
{
	u32 nr;
	g_autofree struct run *runs = list_runs(sides, &nr);

	for (u32 i = 1; i < nr; i++)
		if (runs[i].status != runs[0].status)
			return runs[i].status ? describe_failure(&runs[i], &runs[0]) :
						describe_failure(&runs[0], &runs[i]);
	return NULL;
}
