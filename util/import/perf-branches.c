// SPDX-License-Identifier: GPL-2.0-only
#include "util/import/perf-branches.h"

/* A call ends at most this far from its start. */
#define MAX_CALL_SIZE 8
/* No CPU keeps more branches, and looking for loops takes quadratic time. */
#define MAX_HISTORY 128
/* If more code than this lies between two branches, some branches were not recorded. */
#define MAX_STRAIGHT_RUN (64 << 10)

/* A branch of a history, which may stand for a whole loop. */
struct branch_step {
	const struct perf_branch_entry *entry;
	u16 iterations;
	u64 loop_cycles;
};

struct code_point {
	u32 context;
	u32 dso;
	u64 address;
};

/* How the number of runs of straight code that cover an address changes at one point. */
struct coverage_change {
	struct code_point point;

	s64 runs;
};

struct branch_reader {
	struct profile *profile;
	struct sample_namer *namer;
	INTERN(struct jump) jumps;
	INTERN(struct coverage_change) changes;
};

struct branch_reader *branch_reader__new(struct profile *profile, struct sample_namer *namer)
{
	struct branch_reader *reader = g_new0(struct branch_reader, 1);

	reader->profile = profile;
	reader->namer = namer;
	return reader;
}

void branch_reader__free(struct branch_reader *reader)
{
	intern__release(&reader->jumps);
	intern__release(&reader->changes);
	g_free(reader);
}

static struct branch_end arrival_of(const struct perf_branch_entry *entry)
{
	u64 distance = entry->from ^ entry->to;
	u16 crossing = distance >> 21 ? BRANCH_CROSSES_2M : distance >> 12 ? BRANCH_CROSSES_4K : 0;

	return (struct branch_end){
		.type = entry->type,
		.flags = BRANCH_TARGET | (entry->predicted ? BRANCH_PREDICTED : 0) |
			 (entry->mispred ? BRANCH_MISPREDICTED : 0) |
			 (entry->abort ? BRANCH_ABORT : 0) | (entry->in_tx ? BRANCH_IN_TX : 0) |
			 (entry->to <= entry->from ? BRANCH_BACKWARD : 0) | crossing,
	};
}

static u32 push(struct branch_reader *reader, const struct resolved *resolved, u32 parent,
		u64 address)
{
	struct location location = resolved__locate_any(resolved, address);

	return sample_namer__push(reader->namer, parent, &location, resolved->record.sample.time);
}

static struct frame top_frame(const struct profile *profile, u32 stack)
{
	return profile->frames.at[profile->stacks.at[stack].frame];
}

static u32 push_marked(struct profile *profile, u32 parent, struct frame frame,
		       const struct branch_end *branch)
{
	frame.branch = profile__add_branch(profile, branch);
	return profile__add_stack(profile, parent, profile__add_frame(profile, &frame));
}

/* One frame for @address: the function that holds the code, at the innermost line. */
static struct frame flat_frame(struct branch_reader *reader, const struct resolved *resolved,
			       u64 address)
{
	u32 stack = push(reader, resolved, EMPTY_STACK, address);
	struct frame frame = top_frame(reader->profile, stack);

	frame.function = top_frame(reader->profile, stack__host(reader->profile, stack)).function;
	frame.inline_depth = 0;
	return frame;
}

u32 branch_reader__pair(struct branch_reader *reader, const struct resolved *resolved, u32 index)
{
	const struct perf_branch_entry *entry = &resolved->record.sample.branches[index];
	struct branch_end arrival = arrival_of(entry);
	u32 source =
		push_marked(reader->profile, EMPTY_STACK, flat_frame(reader, resolved, entry->from),
			    &(struct branch_end){ .flags = BRANCH_SOURCE });

	arrival.cycles = entry->cycles;
	return push_marked(reader->profile, source, flat_frame(reader, resolved, entry->to),
			   &arrival);
}

/* The length of the shortest run that ends @steps and that @next, of @nr_next, repeats; or 0. */
static u32 repeated_run(const struct branch_step *steps, u32 nr,
			const struct perf_branch_entry *next, u32 nr_next)
{
	for (u32 length = 1; length <= MIN(nr, nr_next); length++) {
		const struct branch_step *run = steps + nr - length;
		u32 same = 0;

		while (same < length && run[same].entry->from == next[same].from &&
		       run[same].entry->to == next[same].to)
			same++;
		if (same == length)
			return length;
	}
	return 0;
}

/* Lists the branches, newest first. The newest branch of a loop counts its repetitions. */
static u32 fold_loops(const struct sample *sample, struct branch_step *steps)
{
	const struct perf_branch_entry *next = sample->branches;
	u32 nr = 0, left = MIN(sample->nr_branches, MAX_HISTORY);

	/* Slots that the CPU has not filled yet are zeros. */
	while (left && !next[left - 1].from && !next[left - 1].to)
		left--;
	while (left) {
		u32 length = repeated_run(steps, nr, next, left);

		if (length)
			steps[nr - length].iterations++;
		else
			steps[nr++] = (struct branch_step){ next };
		for (u32 i = 0; i < length; i++)
			steps[nr - length].loop_cycles += next[i].cycles;
		next += length ?: 1;
		left -= length ?: 1;
	}
	return nr;
}

static u32 push_end(struct branch_reader *reader, const struct resolved *resolved, u32 parent,
		    u64 address, const struct branch_end *branch)
{
	struct profile *profile = reader->profile;
	u32 stack = push(reader, resolved, parent, address);

	return push_marked(profile, profile->stacks.at[stack].parent, top_frame(profile, stack),
			   branch);
}

static u32 callers_of(const struct profile *profile, u32 stack)
{
	return profile->stacks.at[stack__host(profile, stack)].parent;
}

/* A caller whose call is among the branches would show twice. */
static u32 callers_before(struct branch_reader *reader, const struct resolved *resolved,
			  u32 callers, const struct branch_step *steps, u32 nr)
{
	const struct profile *profile = reader->profile;

	for (u32 i = 0; i < nr && callers != EMPTY_STACK; i++) {
		struct frame source = flat_frame(reader, resolved, steps[i].entry->from);
		struct frame caller = top_frame(profile, callers);

		if (profile->functions.at[source.function].dso ==
			    profile->functions.at[caller.function].dso &&
		    caller.address - source.address <= MAX_CALL_SIZE)
			callers = callers_of(profile, callers);
	}
	return callers;
}

u32 branch_reader__history(struct branch_reader *reader, const struct resolved *resolved, u32 stack)
{
	const struct sample *sample = &resolved->record.sample;
	struct location ip = resolved__locate(resolved, sample->ip, sample->cpumode);
	struct branch_step steps[MAX_HISTORY];
	u32 nr = fold_loops(sample, steps);

	stack = callers_before(reader, resolved, callers_of(reader->profile, stack), steps, nr);
	while (nr--) {
		const struct perf_branch_entry *entry = steps[nr].entry;
		struct branch_end departure = { steps[nr].loop_cycles, steps[nr].iterations,
						entry->cycles, .flags = BRANCH_SOURCE };
		struct branch_end arrival = arrival_of(entry);

		stack = push_end(reader, resolved, stack, entry->from, &departure);
		stack = push_end(reader, resolved, stack, entry->to, &arrival);
	}
	return sample_namer__push(reader->namer, stack, &ip, sample->time);
}

static struct code_point point_of(const struct profile *profile, u32 context, u32 frame)
{
	return (struct code_point){ context, profile__function_of(profile, frame)->dso,
				    profile->frames.at[frame].address };
}

static void change_coverage(struct branch_reader *reader, struct code_point point, int runs)
{
	u32 id = intern_by(&reader->changes, runs, &(struct coverage_change){ point });

	if (id == NO_ID)
		reader->profile->out_of_memory = true;
	else
		reader->changes.at[id].runs += runs;
}

/* From one branch's target to the next one's source, no jump was taken. */
static void count_run(struct branch_reader *reader, u32 context, u32 first, u32 end)
{
	struct code_point from = point_of(reader->profile, context, first);
	struct code_point to = point_of(reader->profile, context, end);

	if (from.dso != to.dso || to.address - from.address > MAX_STRAIGHT_RUN)
		return;
	change_coverage(reader, from, 1);
	change_coverage(reader, to, -1);
}

static void count_jump(struct branch_reader *reader, struct jump jump, unsigned int type)
{
	u32 id;

	if (type != PERF_BR_UNKNOWN && type != PERF_BR_COND && type != PERF_BR_UNCOND &&
	    type != PERF_BR_IND)
		return;
	id = intern_by(&reader->jumps, conditional, &jump);
	if (id == NO_ID) {
		reader->profile->out_of_memory = true;
		return;
	}
	reader->jumps.at[id].conditional |= type == PERF_BR_COND;
	reader->jumps.at[id].taken++;
}

static u32 frame_at(struct branch_reader *reader, const struct resolved *resolved, u64 address)
{
	struct location location = resolved__locate_any(resolved, address);

	return sample_namer__frame(reader->namer, &location, resolved->record.sample.time);
}

void branch_reader__count_jumps(struct branch_reader *reader, const struct resolved *resolved,
				u32 context)
{
	const struct sample *sample = &resolved->record.sample;
	bool has_all = sample->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_ANY;
	u32 next_source = NO_ID;

	for (u32 i = 0; event__records_branches(sample->event) && i < sample->nr_branches; i++) {
		const struct perf_branch_entry *entry = &sample->branches[i];
		struct jump jump = { .context = context };

		if (!entry->from || !entry->to) {
			next_source = NO_ID;
			continue;
		}
		jump.from = frame_at(reader, resolved, entry->from);
		jump.to = frame_at(reader, resolved, entry->to);
		count_jump(reader, jump, entry->type);
		if (has_all && next_source != NO_ID)
			count_run(reader, context, jump.to, next_source);
		next_source = jump.from;
	}
}

static int compare_points(const void *a, const void *b, void *unused)
{
	const struct code_point *x = a, *y = b;

	return FIRST_DIFFERENCE(COMPARE(x->context, y->context), COMPARE(x->dso, y->dso),
				COMPARE(x->address, y->address));
}

/* The changes must already be sorted and summed up. */
static u64 runs_over(const struct branch_reader *reader, struct code_point point)
{
	u32 low = 0, high = reader->changes.nr;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (compare_points(&reader->changes.at[middle], &point, NULL) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? reader->changes.at[low - 1].runs : 0;
}

void branch_reader__add_jumps(struct branch_reader *reader)
{
	vec__sort(&reader->changes, compare_points, NULL);
	for (u32 i = 1; i < reader->changes.nr; i++)
		reader->changes.at[i].runs += reader->changes.at[i - 1].runs;
	vec__for_each(jump, &reader->jumps) {
		u64 passed =
			runs_over(reader, point_of(reader->profile, jump->context, jump->from));

		jump->executed = jump->taken + passed;
		jump->conditional |= passed > 0;
		profile__add_jump(reader->profile, jump);
	}
}
