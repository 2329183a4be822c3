// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/recording.h"

#include "util/perfdata/event-name.h"

struct recording *recording__new(void)
{
	return g_new0(struct recording, 1);
}

void recording__free(struct recording *recording)
{
	if (!recording)
		return;
	vec__for_each(event, &recording->events)
		vec__release(&(*event)->ids);
	vec__release(&recording->events);
	vec__release(&recording->command_line);
	vec__release(&recording->build_ids);
	intern__release(&recording->by_id);
	arena__release(&recording->arena);
	g_free(recording);
}

bool recording__name_event(struct recording *recording, struct event *event, const char *name)
{
	const char *copy = arena__copy(&recording->arena, name, strlen(name));

	if (!copy)
		return false;
	event->name = event->merged_name = copy;
	event->named = true;
	return true;
}

struct event *recording__add_event(struct recording *recording, const struct perf_event_attr *attr,
				   const char *name, GError **err)
{
	g_autofree char *made_up = name ? NULL : event_name__from_attr(attr);
	struct event *event;

	if (recording->events.nr == MAX_EVENTS) {
		fail(err, "more than %d events", MAX_EVENTS);
		return NULL;
	}
	event = arena__alloc(&recording->arena, sizeof(*event));
	if (!event || !recording__name_event(recording, event, name ?: made_up) ||
	    !vec__push(&recording->events, event)) {
		fail_memory(err);
		return NULL;
	}
	event->attr = *attr;
	event->named = name;
	event->pmu = "";
	event->index = event->leader = event->first_part = recording->events.nr - 1;
	return event;
}

bool recording__add_id(struct recording *recording, struct event *event, u64 id, GError **err)
{
	struct event_id entry = { id, event };

	if (!vec__push(&event->ids, id) || intern_by(&recording->by_id, event, &entry) == NO_ID)
		return fail_memory(err);
	return true;
}

const struct event *recording__event_by_id(const struct recording *recording, u64 id)
{
	struct event_id key = { id };
	u32 found = intern__find_by(&recording->by_id, event, &key);

	return found == NO_ID ? NULL : recording->by_id.at[found].event;
}
