// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/wait-labels.h"

#include "util/object/script-frames.h"

static u32 add_label(struct object_set *objects, const char *name)
{
	const struct script_function function = { WALL_TIME_OBJECT, name, "" };

	return object_set__add_frame(objects, object_set__add_function(objects, &function), 0,
				     NO_ID);
}

bool wait_labels__init(struct wait_labels *labels, struct object_set *objects)
{
	static const char *const names[NR_WAIT_LABELS] = {
		[LABEL_SHORT_WAITS] = "[waits under 10 ms]",
		[LABEL_NO_STACK] = "[wait with no stack]",
		[LABEL_RUNNABLE] = "[waiting for a CPU]",
		[LABEL_UNSAMPLED] = "[not sampled]",
		[LABEL_TIMER] = "[timer]",
		[LABEL_INTERRUPT] = "[interrupt]",
		[LABEL_UNKNOWN_WAKER] = "[unknown waker]",
	};

	labels->objects = objects;
	for (enum wait_label label = 0; label < NR_WAIT_LABELS; label++)
		if ((labels->frames[label] = add_label(objects, names[label])) == NO_ID)
			return false;
	return true;
}

u32 wait_labels__other_thread(const struct wait_labels *labels, const char *name)
{
	g_autofree char *text = g_strdup_printf("[%s, not recorded]", name ?: "a thread");
	u32 frame = add_label(labels->objects, text);

	return frame == NO_ID ? labels->frames[LABEL_UNKNOWN_WAKER] : frame;
}

void sample__end_in_label(struct sample *sample, u64 *room, u32 frame)
{
	u32 nr = sample->nr_callchain;

	if (nr)
		memmove(room, sample->callchain, nr * sizeof(u64));
	else
		sample->cpumode = PERF_RECORD_MISC_USER, sample->ip = 0;
	room[nr++] = PERF_CONTEXT_USER;
	room[nr++] = 0;
	room[nr] = woven_frame__encode((struct woven_frame){ frame, nr - 1, WOVEN_NAME });
	sample->callchain = room;
	sample->nr_callchain = nr;
	sample->woven = room + nr;
	sample->nr_woven = 1;
	sample->walk = (struct walk_status){};
}
