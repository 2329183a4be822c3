// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/off-cpu.h"

struct wait {
	struct sample sample;
	u64 chain[];
};

struct off_cpu {
	/* By tid. */
	GHashTable *waits;
	const struct event *event;
	wait_sink *sink;
	void *context;
};

struct off_cpu *off_cpu__new(const struct event *event, wait_sink *sink, void *context)
{
	struct off_cpu *off_cpu = g_new(struct off_cpu, 1);

	*off_cpu = (struct off_cpu){ g_hash_table_new_full(NULL, NULL, NULL, g_free), event, sink,
				     context };
	return off_cpu;
}

void off_cpu__free(struct off_cpu *off_cpu)
{
	g_hash_table_unref(off_cpu->waits);
	g_free(off_cpu);
}

/* Kernel threads have none, nor has a thread that leaves the CPU for the last time. */
static bool has_user_stack(const struct sample *sample)
{
	for (u32 i = 0; i < sample->nr_callchain; i++)
		if (sample->callchain[i] == PERF_CONTEXT_USER)
			return sample->walk.stop != WALK_NO_USER_STATE;
	return false;
}

void off_cpu__leave(struct off_cpu *off_cpu, const struct sample *sample)
{
	size_t chain_size = sample->nr_callchain * sizeof(u64);
	struct wait *wait;

	if (!has_user_stack(sample)) {
		g_hash_table_remove(off_cpu->waits, GINT_TO_POINTER(sample->tid));
		return;
	}
	wait = g_malloc(sizeof(*wait) + chain_size);
	wait->sample = *sample;
	wait->sample.event = off_cpu->event;
	wait->sample.callchain = memcpy(wait->chain, sample->callchain, chain_size);
	g_hash_table_insert(off_cpu->waits, GINT_TO_POINTER(sample->tid), wait);
}

bool off_cpu__is_waiting(const struct off_cpu *off_cpu, s32 tid)
{
	return g_hash_table_contains(off_cpu->waits, GINT_TO_POINTER(tid));
}

static bool report(const struct off_cpu *off_cpu, struct wait *wait, u64 end, GError **err)
{
	if (end <= wait->sample.time)
		return true;
	wait->sample.period = end - wait->sample.time;
	wait->sample.time = end;
	return off_cpu->sink(off_cpu->context, &wait->sample, err);
}

bool off_cpu__follow(struct off_cpu *off_cpu, const struct record *record, GError **err)
{
	struct perf_event_header header = record->raw->header;
	bool is_switch =
		header.type == PERF_RECORD_SWITCH || header.type == PERF_RECORD_SWITCH_CPU_WIDE;
	bool runs_again = is_switch && !(header.misc & PERF_RECORD_MISC_SWITCH_OUT);
	bool preempted = is_switch && (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	g_autofree void *wait = NULL;

	if (runs_again || preempted || header.type == PERF_RECORD_EXIT)
		g_hash_table_steal_extended(off_cpu->waits, GINT_TO_POINTER(record->sample.tid),
					    NULL, &wait);
	return !wait || !runs_again || report(off_cpu, wait, record->sample.time, err);
}

bool off_cpu__settle(struct off_cpu *off_cpu, u64 now, GError **err)
{
	GHashTableIter waits;
	void *wait;

	g_hash_table_iter_init(&waits, off_cpu->waits);
	while (g_hash_table_iter_next(&waits, NULL, &wait))
		if (!report(off_cpu, wait, now, err))
			return false;
	return true;
}
