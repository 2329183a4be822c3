// SPDX-License-Identifier: GPL-2.0-only
#include "util/sample/namer.h"

#include <pthread.h>

#include "util/sample/frames.h"
#include "util/sample/system-code.h"

#define RECENT_CONTEXTS 64
/* This stands in for the id of a stack that is queued to be named. */
#define QUEUED NO_ID

_Static_assert(sizeof(struct raw_stack) <= sizeof((struct resolved){}.prepared),
	       "A worker leaves the raw stack in its record.");

typedef VEC(u32) id_map;

/* The raw stacks of one thread, and what has become of them. */
struct thread_stacks {
	/* The thread holds it while it adds to @raw, and the namer while it reads @raw. */
	pthread_mutex_t lock;
	struct raw_stack_table raw;
	/* By raw stack, its id in the profile; 0 until it has one. */
	id_map stacks;
	/* By raw frame, one more than its number in the frame namer; 0 until it has one. */
	id_map addresses;
} __attribute__((aligned(CACHE_LINE)));

struct queued_stack {
	u32 table, id, parent;
	/* Its number in the frame namer. */
	u32 address;
};

struct sample_namer {
	struct profile *profile;
	struct stream *stream;
	struct symbolizer *symbolizer;
	struct frame_namer *frames;
	unsigned int max_stack;
	enum frame_choice choice;
	bool uses_workers, has_mixed;
	/* Parents come before their children. */
	VEC(struct queued_stack) queue;
	/* By stack, the same stack with its system code marked; 0 until it is known. */
	id_map marked;
	/* By thread id. */
	u32 recent_contexts[RECENT_CONTEXTS];
	/* The first belongs to the namer's own thread. */
	struct thread_stacks tables[MAX_STREAM_THREADS];
};

struct sample_namer *sample_namer__new(struct profile *profile, struct stream *stream,
				       const struct read_options *options, bool lines)
{
	struct sample_namer *namer = g_aligned_alloc0(1, sizeof(*namer), CACHE_LINE);
	unsigned int detail = options->no_inline ? 0 : SOURCE_INLINES;

	if (lines || selection__needs_lines(&options->selection))
		detail |= SOURCE_LINES;
	namer->profile = profile;
	namer->stream = stream;
	namer->symbolizer = symbolizer__new(stream__objects(stream));
	namer->frames = frame_namer__new(profile, namer->symbolizer, detail, options->threads);
	namer->max_stack = options->max_stack;
	namer->choice = options->frames;
	for (int i = 0; i < MAX_STREAM_THREADS; i++)
		pthread_mutex_init(&namer->tables[i].lock, NULL);
	return namer;
}

void sample_namer__free(struct sample_namer *namer)
{
	if (namer->uses_workers)
		stream__prepare_with(namer->stream, NULL, NULL);
	for (int i = 0; i < MAX_STREAM_THREADS; i++) {
		struct thread_stacks *table = &namer->tables[i];

		raw_stack_table__release(&table->raw);
		vec__release(&table->stacks);
		vec__release(&table->addresses);
		pthread_mutex_destroy(&table->lock);
	}
	vec__release(&namer->queue);
	vec__release(&namer->marked);
	frame_namer__free(namer->frames);
	symbolizer__free(namer->symbolizer);
	g_aligned_free(namer);
}

static struct raw_stack intern_in(struct sample_namer *namer, unsigned int thread,
				  const struct resolved *resolved)
{
	struct raw_stack_table *table = &namer->tables[thread].raw;
	struct raw_stack raw;

	if (unlikely(!table->state) &&
	    !raw_stack_table__init(table, namer->symbolizer, namer->max_stack, namer->choice)) {
		raw_stack_table__release(table);
		return (struct raw_stack){};
	}
	raw = raw_stack_table__add(table, resolved);
	raw.table = thread;
	return raw;
}

static void intern_records(void *context, unsigned int thread, struct resolved *records, u32 nr)
{
	struct sample_namer *namer = context;

	pthread_mutex_lock(&namer->tables[thread].lock);
	for (struct resolved *resolved = records; resolved < records + nr; resolved++) {
		struct raw_stack raw;

		if (resolved->record.raw->header.type != PERF_RECORD_SAMPLE)
			continue;
		raw = intern_in(namer, thread, resolved);
		memcpy(resolved->prepared, &raw, sizeof(raw));
	}
	pthread_mutex_unlock(&namer->tables[thread].lock);
}

void sample_namer__use_workers(struct sample_namer *namer)
{
	namer->uses_workers = true;
	stream__prepare_with(namer->stream, intern_records, namer);
}

struct raw_stack sample_namer__intern(struct sample_namer *namer, const struct resolved *resolved)
{
	struct raw_stack raw = {};

	if (namer->uses_workers)
		memcpy(&raw, resolved->prepared, sizeof(raw));
	if (!raw.id)
		raw = intern_in(namer, 0, resolved);
	namer->profile->out_of_memory |= !raw.id;
	if (raw.lacks_frames && namer->choice == FRAMES_MIXED && !namer->has_mixed) {
		namer->has_mixed = true;
		profile__add_property(namer->profile, PROPERTY_FRAMES, "mixed");
	}
	return raw;
}

static u32 address_of(struct sample_namer *namer, struct thread_stacks *table, u32 frame)
{
	if (!table->addresses.at[frame])
		table->addresses.at[frame] =
			frame_namer__add(namer->frames, &table->raw.frames.at[frame]) + 1;
	return table->addresses.at[frame] - 1;
}

/* Queues the part of the stack that has no names yet. */
static bool queue_stack(struct sample_namer *namer, struct thread_stacks *table,
			struct raw_stack raw)
{
	const struct stack *stacks = table->raw.stacks.at;
	u32 nr = 0, id = raw.id;

	for (; id > RAW_CUT_ROOT && !table->stacks.at[id]; id = stacks[id].parent)
		nr++;
	if (id == RAW_CUT_ROOT && !table->stacks.at[id])
		table->stacks.at[id] = profile__truncated_root(namer->profile);
	if (!vec__reserve(&namer->queue, (u64)namer->queue.nr + nr))
		return false;
	namer->queue.nr += nr;
	id = raw.id;
	for (u32 i = 1; i <= nr; i++, id = stacks[id].parent) {
		table->stacks.at[id] = QUEUED;
		namer->queue.at[namer->queue.nr - i] =
			(struct queued_stack){ raw.table, id, stacks[id].parent,
					       address_of(namer, table, stacks[id].frame) };
	}
	if (walk_stop__is_cut(raw.stop))
		address_of(namer, table, raw.last_frame);
	return true;
}

/* Copies all that naming needs, so that the table's thread can go on meanwhile. */
static bool queue_from_table(struct sample_namer *namer, u32 number, const struct raw_stack *raw,
			     u32 nr)
{
	struct thread_stacks *table = &namer->tables[number];
	bool ok;

	pthread_mutex_lock(&table->lock);
	ok = vec__pad(&table->stacks, table->raw.stacks.nr) &&
	     vec__pad(&table->addresses, table->raw.frames.nr);
	for (u32 i = 0; ok && i < nr; i++)
		ok = raw[i].table != number || queue_stack(namer, table, raw[i]);
	pthread_mutex_unlock(&table->lock);
	return ok;
}

static bool queue_all(struct sample_namer *namer, const struct raw_stack *raw, u32 nr)
{
	u32 tables = 0;

	for (u32 i = 0; i < nr; i++)
		tables |= 1U << raw[i].table;
	for (; tables; tables &= tables - 1)
		if (!queue_from_table(namer, __builtin_ctz(tables), raw, nr))
			return false;
	return true;
}

static u32 push_frames(struct sample_namer *namer, u32 parent, u32 address)
{
	struct frame_list frames = frame_namer__frames(namer->frames, address);

	for (u32 i = 0; i < frames.nr; i++)
		parent = profile__add_stack(namer->profile, parent, frames.at[i]);
	return parent;
}

static u32 mark_system_code(struct sample_namer *namer, u32 stack)
{
	if (!vec__pad(&namer->marked, (u64)stack + 1)) {
		namer->profile->out_of_memory = true;
		return stack;
	}
	if (!namer->marked.at[stack])
		namer->marked.at[stack] = stack__mark_system_code(namer->profile, stack);
	return namer->marked.at[stack];
}

static struct named_stack look_up(struct sample_namer *namer, struct raw_stack raw)
{
	const struct thread_stacks *table = &namer->tables[raw.table];
	struct named_stack named = { table->stacks.at[raw.id] };

	if (raw.is_for_caller)
		named.stack = mark_system_code(namer, named.stack);
	if (walk_stop__is_cut(raw.stop)) {
		u32 address = table->addresses.at[raw.last_frame] - 1;

		named.last_dso =
			profile__function_of(namer->profile,
					     frame_namer__frames(namer->frames, address).at[0])
				->dso;
	}
	return named;
}

void sample_namer__name(struct sample_namer *namer, const struct raw_stack *raw,
			struct named_stack *named, u32 nr)
{
	struct profile *profile = namer->profile;

	if (!profile->out_of_memory && !queue_all(namer, raw, nr))
		profile->out_of_memory = true;
	frame_namer__name_new(namer->frames);
	vec__for_each(queued, &namer->queue) {
		u32 *stacks = namer->tables[queued->table].stacks.at;

		stacks[queued->id] = push_frames(namer, stacks[queued->parent], queued->address);
	}
	namer->queue.nr = 0;
	for (u32 i = 0; i < nr; i++)
		named[i] = profile->out_of_memory ? (struct named_stack){} : look_up(namer, raw[i]);
}

u32 sample_namer__stack(struct sample_namer *namer, struct raw_stack raw)
{
	struct named_stack named;

	sample_namer__name(namer, &raw, &named, 1);
	return named.stack;
}

u32 sample_namer__leaf(struct sample_namer *namer, struct raw_stack raw)
{
	struct thread_stacks *table = &namer->tables[raw.table];
	u32 address = NO_ID;

	if (raw.is_for_caller)
		return sample_namer__stack(namer, raw);
	pthread_mutex_lock(&table->lock);
	if (raw.id)
		address = frame_namer__add(
			namer->frames, &table->raw.frames.at[table->raw.stacks.at[raw.id].frame]);
	pthread_mutex_unlock(&table->lock);
	frame_namer__name_new(namer->frames);
	return push_frames(namer, EMPTY_STACK, address);
}

static u32 name_location(struct sample_namer *namer, const struct location *location, u64 time)
{
	struct raw_frame raw = location__raw_frame(location, namer->symbolizer, time);
	u32 address = frame_namer__add(namer->frames, &raw);

	frame_namer__name_new(namer->frames);
	return address;
}

u32 sample_namer__push(struct sample_namer *namer, u32 parent, const struct location *location,
		       u64 time)
{
	return push_frames(namer, parent, name_location(namer, location, time));
}

u32 sample_namer__frame(struct sample_namer *namer, const struct location *location, u64 time)
{
	struct frame_list frames =
		frame_namer__frames(namer->frames, name_location(namer, location, time));

	return frames.at[frames.nr - 1];
}

static bool is_same_context(const struct context *known, const struct context *wanted)
{
	return known->pid == wanted->pid && known->tid == wanted->tid &&
	       known->cpu == wanted->cpu && known->time == wanted->time &&
	       known->command_line == wanted->command_line &&
	       (wanted->waker ? known->waker == wanted->waker : !*known->waker) &&
	       !strcmp(known->comm, wanted->comm) &&
	       (wanted->label ? known->label == wanted->label : !*known->label) &&
	       (wanted->pmu ? known->pmu == wanted->pmu : !*known->pmu);
}

u32 sample_namer__context(struct sample_namer *namer, const struct resolved *resolved,
			  struct context detail)
{
	u32 *recent = &namer->recent_contexts[(u32)resolved->record.sample.tid % RECENT_CONTEXTS];

	detail.comm = resolved->comm;
	detail.pid = resolved->record.sample.pid;
	detail.tid = resolved->record.sample.tid;
	if (!is_same_context(&namer->profile->contexts.at[*recent], &detail)) {
		detail.comm = profile__string(namer->profile, detail.comm);
		*recent = profile__add_context(namer->profile, &detail);
	}
	return *recent;
}

struct symbolizer *sample_namer__symbolizer(const struct sample_namer *namer)
{
	return namer->symbolizer;
}
