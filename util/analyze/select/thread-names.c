// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/select/thread-names.h"

#include "util/profile/keys.h"

struct thread_name_use {
	s32 id;
	u32 of_process;
	const char *comm;

	bool of_main_thread;
	u64 samples;
};

struct thread_names {
	/* @used has every name that an id had, and @best has the chosen one for each id. */
	INTERN(struct thread_name_use) used, best;
};

static bool add_use(struct thread_names *names, const struct context *context, bool of_process,
		    u64 samples)
{
	struct thread_name_use name = { of_process ? context->pid : context->tid, of_process,
					context->comm };
	u32 id = intern_by(&names->used, of_main_thread, &name);

	if (id == NO_ID)
		return false;
	names->used.at[id].of_main_thread |= of_process && context->pid == context->tid;
	names->used.at[id].samples += samples;
	return true;
}

static bool add_uses(struct thread_names *names, const struct profile *profile)
{
	g_autofree u64 *samples = calloc(profile->contexts.nr, sizeof(u64));

	if (!samples)
		return false;
	/* Wall time outweighs any number of samples. */
	vec__for_each(metric, &profile->metrics) {
		const column *weights =
			strcmp(metric->name, METRIC_WALL) ? &metric->samples : &metric->values;

		for (u32 row = 0; row < profile->rows.nr; row++)
			samples[profile->rows.at[row].context] += column__get(weights, row);
	}
	for (u32 i = 0; i < profile->contexts.nr; i++)
		if (!add_use(names, &profile->contexts.at[i], true, samples[i]) ||
		    !add_use(names, &profile->contexts.at[i], false, samples[i]))
			return false;
	return true;
}

static bool is_better(const struct thread_name_use *name, const struct thread_name_use *other)
{
	return FIRST_DIFFERENCE(COMPARE(name->of_main_thread, other->of_main_thread),
				COMPARE(name->samples, other->samples),
				pooled__compare(name->comm, other->comm)) > 0;
}

struct thread_names *thread_names__new(const struct profile *profile)
{
	AUTO(thread_names) *names = g_new0(struct thread_names, 1);

	if (!add_uses(names, profile))
		return NULL;
	vec__for_each(name, &names->used) {
		u32 id = intern_by(&names->best, comm, name);

		if (id == NO_ID)
			return NULL;
		if (is_better(name, &names->best.at[id]))
			names->best.at[id] = *name;
	}
	return g_steal_pointer(&names);
}

void thread_names__free(struct thread_names *names)
{
	intern__release(&names->used);
	intern__release(&names->best);
	g_free(names);
}

const char *thread_names__get(const struct thread_names *names, bool of_process, s32 id)
{
	u32 found =
		intern__find_by(&names->best, comm, &(struct thread_name_use){ id, of_process });

	return found == NO_ID ? "" : names->best.at[found].comm;
}
