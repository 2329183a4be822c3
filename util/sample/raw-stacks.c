// SPDX-License-Identifier: GPL-2.0-only
#include "util/sample/raw-stacks.h"

#include "util/perfdata/heap-events.h"
#include "util/perfdata/wall-time.h"

#define RECENT_THREADS 64

/* A thread's last stack, outermost first. Its next one mostly begins the same way. */
struct recent_stack {
	u32 root;
	VEC(struct recent_frame {
		const struct object *object;
		u64 lookup;
		u32 stack;
	})
	frames;
};

struct raw_stack_state {
	struct symbolizer *symbolizer;
	u32 max_depth;
	enum frame_choice frames;
	struct recent_stack recent[RECENT_THREADS];
	/* The first is kept free for the sample's ip. */
	struct location chain[MAX_STACK_DEPTH + 1];
};

bool raw_stack_table__init(struct raw_stack_table *table, struct symbolizer *symbolizer,
			   unsigned int max_stack, enum frame_choice frames)
{
	*table = (struct raw_stack_table){ .state = g_new0(struct raw_stack_state, 1) };
	table->state->symbolizer = symbolizer;
	table->state->frames = frames;
	table->state->max_depth = MIN(max_stack ?: MAX_STACK_DEPTH, MAX_STACK_DEPTH);
	return stack_table__init(&table->stacks) &&
	       stack_table__add(&table->stacks, EMPTY_STACK, NO_ID) == RAW_CUT_ROOT;
}

void raw_stack_table__release(struct raw_stack_table *table)
{
	for (int i = 0; table->state && i < RECENT_THREADS; i++)
		vec__release(&table->state->recent[i].frames);
	g_clear_pointer(&table->state, g_free);
	stack_table__release(&table->stacks);
	intern__release(&table->frames);
}

static bool in_one_function(struct symbolizer *symbolizer, const struct location *a,
			    const struct location *b, u64 time)
{
	struct place first = location__place(a, symbolizer, time);
	struct place second = location__place(b, symbolizer, time);
	const struct symbol *function = place__names(&first, symbolizer, time, 0).function;

	return function && function == place__names(&second, symbolizer, time, 0).function;
}

/* With precise events the chain starts a little after the ip, and with LBR calls before it. */
static struct location *start_at_ip(struct raw_stack_state *state, const struct resolved *resolved,
				    u32 *nr)
{
	const struct sample *sample = &resolved->record.sample;
	struct location *ip = state->chain, *first = ip + 1;

	if (*nr && (first->ip == sample->ip || !(sample->event->attr.sample_type & PERF_SAMPLE_IP)))
		return first;
	*ip = resolved__leaf(resolved);
	if (*nr && in_one_function(state->symbolizer, ip, first, sample->time)) {
		*first = *ip;
		return first;
	}
	++*nr;
	return ip;
}

/* The kernel's own walk says nothing when it reaches its limit. */
static enum walk_stop stop_of(const struct sample *sample, u32 nr_frames)
{
	u32 limit = sample->event->attr.sample_max_stack ?: PERF_MAX_STACK_DEPTH;

	if (sample->walk.stop == WALK_UNKNOWN && nr_frames == limit)
		return WALK_TOO_DEEP;
	return sample->walk.stop;
}

static inline u32 add_frame(struct raw_stack_table *table, const struct location *location,
			    u64 time)
{
	struct raw_frame frame = location__raw_frame(location, table->state->symbolizer, time);

	return intern_by(&table->frames, time, &frame);
}

/* An address in JIT code may have another function by now, so it never counts as the same. */
static inline bool is_same_frame(const struct recent_frame *recent, const struct location *location)
{
	const struct mapping *map = location->map;

	return map && recent->object == map->object &&
	       recent->lookup == mapping__offset_of(map, location->lookup) &&
	       map->object->kind != OBJECT_JIT;
}

static u32 top_of(const struct recent_stack *recent)
{
	return recent->frames.nr ? recent->frames.at[recent->frames.nr - 1].stack : recent->root;
}

/* Puts @nr locations on top of @recent, the last one first. False when memory runs out. */
static bool push_group(struct raw_stack_table *table, struct recent_stack *recent,
		       const struct location *locations, u32 nr, u64 time)
{
	struct raw_frame frames[INTERN_GROUP_SIZE];
	u32 ids[INTERN_GROUP_SIZE], stack = top_of(recent);

	for (u32 i = 0; i < nr; i++)
		frames[i] =
			location__raw_frame(&locations[nr - 1 - i], table->state->symbolizer, time);
	intern_many_by(&table->frames, time, frames, nr, ids);
	for (u32 i = 0; i < nr; i++) {
		stack = ids[i] == NO_ID ? NO_ID : stack_table__add(&table->stacks, stack, ids[i]);
		if (stack == NO_ID)
			return false;
		recent->frames.at[recent->frames.nr++] =
			(struct recent_frame){ frames[i].object, frames[i].lookup, stack };
	}
	return true;
}

static u32 add_chain(struct raw_stack_table *table, const struct sample *sample, u32 root,
		     const struct location *chain, u32 nr)
{
	struct recent_stack *recent = &table->state->recent[(u32)sample->tid % RECENT_THREADS];
	u32 comparable = recent->root == root ? MIN(recent->frames.nr, nr) : 0, shared = 0;

	if (!vec__reserve(&recent->frames, nr))
		return EMPTY_STACK;
	while (shared < comparable &&
	       is_same_frame(&recent->frames.at[shared], &chain[nr - 1 - shared]))
		shared++;
	recent->root = root;
	recent->frames.nr = shared;
	for (u32 left = nr - shared, size; left; left -= size) {
		size = MIN(left, INTERN_GROUP_SIZE);
		if (!push_group(table, recent, chain + left - size, size, sample->time))
			return EMPTY_STACK;
	}
	return top_of(recent);
}

struct raw_stack raw_stack_table__add(struct raw_stack_table *table,
				      const struct resolved *resolved)
{
	struct raw_stack_state *state = table->state;
	const struct sample *sample = &resolved->record.sample;
	u32 found = resolved__chain(resolved, state->chain + 1, MAX_STACK_DEPTH);
	struct raw_stack raw = { .stop = stop_of(sample, found),
				 .has_chain = found,
				 .is_for_caller =
					 event__time_event(sample->event) != NOT_A_TIME_EVENT ||
					 event__heap_event(sample->event) != NOT_A_HEAP_EVENT };
	u32 nr = found, root = EMPTY_STACK;
	struct location *chain = start_at_ip(state, resolved, &nr);

	if (walk_stop__is_cut(raw.stop))
		raw.last_frame = add_frame(table, &state->chain[found], sample->time);
	if (frame_choice__may_remove(state->frames, sample)) {
		found = frame_choice__apply(state->frames, chain, nr);
		raw.lacks_frames = found != nr;
		nr = found;
	}
	if (walk_stop__is_cut(raw.stop) && found <= state->max_depth)
		root = RAW_CUT_ROOT;
	if (raw.last_frame != NO_ID)
		raw.id = add_chain(table, sample, root, chain, MIN(nr, state->max_depth));
	return raw;
}
