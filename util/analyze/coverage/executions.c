// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/coverage/executions.h"

struct execution_counter {
	struct executions *executions;
	const struct profile *profile;
	const struct filter *filter;
	/* Counts that are not wanted, or for which memory ran out, are added to this. */
	struct execution discarded;
	bool out_of_memory;
};

static struct execution *entry_of(struct execution_counter *counter, u32 frame, u32 context)
{
	struct execution key = { counter->profile->frames.at[frame].address,
				 profile__function_of(counter->profile, frame)->dso };
	u32 id;

	if (!key.address || (counter->filter && !filter__has_context(counter->filter, context)))
		return &counter->discarded;
	id = intern_by(&counter->executions->table, fetches, &key);
	counter->out_of_memory |= id == NO_ID;
	return id == NO_ID ? &counter->discarded : &counter->executions->table.at[id];
}

static void count_jump(struct execution_counter *counter, const struct jump *jump)
{
	const struct frame *from = &counter->profile->frames.at[jump->from];
	const struct frame *to = &counter->profile->frames.at[jump->to];

	entry_of(counter, jump->from, jump->context)->jumps += jump->taken;
	if (from->address == to->address)
		entry_of(counter, jump->from, jump->context)->repeats += jump->taken;
	else if (from->function == to->function)
		entry_of(counter, jump->to, jump->context)->loops += jump->taken;
}

static void count_all(struct execution_counter *counter, const struct metric *fetches)
{
	const struct profile *profile = counter->profile;

	for (u32 id = 0; id < fetches->values.nr && id < profile->rows.nr; id++) {
		const struct row *row = &profile->rows.at[id];

		entry_of(counter, profile->stacks.at[row->stack].frame, row->context)->fetches +=
			column__get(&fetches->values, id);
	}
	vec__for_each(jump, &profile->jumps)
		count_jump(counter, jump);
	vec__for_each(edge, &profile->edges)
		entry_of(counter, edge->site, edge->context)->calls += edge->calls;
}

struct executions *executions__new(const struct profile *profile, const struct filter *filter,
				   GError **err)
{
	AUTO(executions) *executions = g_new0(struct executions, 1);
	struct execution_counter counter = { executions, profile, filter };

	vec__for_each(metric, &profile->metrics)
		if (!strcmp(metric->name, "Ir") && !metric->sampled)
			count_all(&counter, metric);
	executions->exact = executions->table.nr;
	if (!counter.out_of_memory)
		return g_steal_pointer(&executions);
	fail_memory(err);
	return NULL;
}

void executions__free(struct executions *executions)
{
	intern__release(&executions->table);
	g_free(executions);
}

struct execution executions__at(const struct executions *executions, u32 dso, u64 address)
{
	u32 id = intern__find_by(&executions->table, fetches, &(struct execution){ address, dso });

	return id == NO_ID ? (struct execution){} : executions->table.at[id];
}
