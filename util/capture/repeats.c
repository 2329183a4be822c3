// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/repeats.h"

struct owner {
	u32 event, cpu;
	u64 id;
};

struct repeats {
	/* From a tid to its owners. */
	GHashTable *threads;
};

struct repeats *repeats__new(void)
{
	struct repeats *repeats = g_new(struct repeats, 1);

	repeats->threads = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	return repeats;
}

void repeats__free(struct repeats *repeats)
{
	g_hash_table_unref(repeats->threads);
	g_free(repeats);
}

static u64 owner_of(struct repeats *repeats, const struct sample *sample)
{
	GArray *owners = g_hash_table_lookup(repeats->threads, GINT_TO_POINTER(sample->tid));
	struct owner first = { sample->event->index, sample->cpu, sample->id };

	if (!owners) {
		owners = g_array_new(false, false, sizeof(first));
		g_hash_table_insert(repeats->threads, GINT_TO_POINTER(sample->tid), owners);
	}
	for (guint i = 0; i < owners->len; i++) {
		const struct owner *owner = &g_array_index(owners, struct owner, i);

		if (owner->event == first.event && owner->cpu == first.cpu)
			return owner->id;
	}
	g_array_append_val(owners, first);
	return first.id;
}

bool repeats__check(struct repeats *repeats, const struct record *record)
{
	u32 type = record->raw->header.type;
	bool repeated;

	/* These speak of an event, and not of a thread. */
	if (type == PERF_RECORD_LOST || type == PERF_RECORD_THROTTLE ||
	    type == PERF_RECORD_UNTHROTTLE || type == PERF_RECORD_READ || !record->sample.event)
		return false;
	repeated = owner_of(repeats, &record->sample) != record->sample.id;
	if (!repeated && (type == PERF_RECORD_EXIT || type == PERF_RECORD_FORK))
		g_hash_table_remove(repeats->threads, GINT_TO_POINTER(record->raw->fork.tid));
	return repeated;
}
