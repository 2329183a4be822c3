// SPDX-License-Identifier: GPL-2.0-only
#include "util/import/perf-wakers.h"

#include "util/perfdata/wall-time.h"
#include "util/sample/system-code.h"

void waker_reader__release(struct waker_reader *reader)
{
	intern__release(&reader->joined);
}

static u32 add_label(struct profile *profile, const char *comm)
{
	g_autofree char *name = g_strdup_printf("[woken by %s]", comm);
	struct function function = { profile__string(profile, name), .flags = FUNCTION_SYNTHETIC };
	struct frame frame = { .function = profile__add_function(profile, &function),
			       .for_caller = true };

	return profile__add_frame(profile, &frame);
}

/* The sample of a timer or an interrupt has no thread, and its stack begins with the cause. */
static struct waker describe(struct waker_reader *reader, const struct resolved *resolved)
{
	struct profile *profile = reader->profile;
	u32 stack =
		sample_namer__stack(reader->namer, sample_namer__intern(reader->namer, resolved));
	u32 host = profile->stacks.at[stack__host(profile, stack)].frame;
	const char *function = profile__function_of(profile, host)->name;
	s32 tid = resolved->record.sample.tid;
	g_autofree char *text = NULL;

	if (tid <= 0)
		return (struct waker){ function, stack };
	text = g_strdup_printf("%s (tid %d) in %s", resolved->comm, tid, function);
	return (struct waker){ profile__string(profile, text), stack,
			       add_label(profile, resolved->comm) };
}

/* A selection of times may have cut both samples into the same parts. */
struct waker waker_reader__follow(struct waker_reader *reader, const struct resolved *resolved)
{
	const struct sample *sample = &resolved->record.sample;
	enum time_event kind = event__time_event(sample->event);

	if (kind == TIME_WAKER) {
		reader->last = describe(reader, resolved);
		reader->woken = (s32)sample->addr;
		reader->time = sample->time;
	}
	if (kind != TIME_BLOCKED)
		return (struct waker){};
	if (reader->woken == sample->tid && sample->time <= reader->time)
		return reader->last;
	return (struct waker){ profile__string(reader->profile, UNKNOWN_NAME) };
}

u32 waker_reader__join(struct waker_reader *reader, u32 wait, const struct waker *waker)
{
	struct profile *profile = reader->profile;
	u32 id, *joined;

	if (!waker->stack)
		return wait;
	id = intern_by(&reader->joined, joined,
		       &(struct joined_stack){ wait, waker->label, waker->stack });
	profile->out_of_memory |= id == NO_ID;
	if (id == NO_ID)
		return wait;
	joined = &reader->joined.at[id].joined;
	if (!*joined)
		*joined = stack__push_marked(
			profile,
			waker->label ? profile__add_stack(profile, wait, waker->label) : wait,
			waker->stack, EMPTY_STACK);
	return *joined;
}
