// SPDX-License-Identifier: GPL-2.0-only
#include "util/import/perf-stacks.h"

#include "util/import/perf-frames.h"

#define RECENT_THREADS 64

/* A thread's last stack, outermost first. Its next one mostly begins the same way. */
struct recent_stack {
	u32 root;
	VEC(struct step {
		struct place place;
		u32 stack;
	})
	steps;
};

struct stack_builder {
	struct profile *profile;
	struct frame_namer *namer;
	u32 max_depth;
	u32 truncated_root;
	struct recent_stack recent[RECENT_THREADS];
	/* The first is kept free for the sample's ip. */
	struct location chain[MAX_STACK_DEPTH + 1];
};

struct stack_builder *stack_builder__new(struct profile *profile, struct object_set *objects,
					 const struct import_options *options)
{
	struct stack_builder *builder = g_new0(struct stack_builder, 1);

	builder->profile = profile;
	builder->namer = frame_namer__new(profile, objects, options);
	builder->max_depth = MIN(options->read->max_stack ?: MAX_STACK_DEPTH, MAX_STACK_DEPTH);
	return builder;
}

void stack_builder__free(struct stack_builder *builder)
{
	for (int i = 0; i < RECENT_THREADS; i++)
		vec__release(&builder->recent[i].steps);
	frame_namer__free(builder->namer);
	g_free(builder);
}

u32 stack_builder__push(struct stack_builder *builder, u32 parent, const struct location *location,
			u64 time)
{
	struct frame_list frames =
		frame_namer__frames(builder->namer, location__place(location), time);

	for (u32 i = 0; i < frames.nr; i++)
		parent = profile__add_stack(builder->profile, parent, frames.at[i]);
	return parent;
}

u32 stack_builder__frame(struct stack_builder *builder, const struct location *location, u64 time)
{
	struct frame_list frames =
		frame_namer__frames(builder->namer, location__place(location), time);

	return frames.at[frames.nr - 1];
}

static u32 outer_function(struct stack_builder *builder, const struct location *location, u64 time)
{
	u32 frame = frame_namer__frames(builder->namer, location__place(location), time).at[0];

	return builder->profile->frames.at[frame].function;
}

/* With precise events the chain starts a little after the ip, and with LBR calls before it. */
static struct location *start_at_ip(struct stack_builder *builder, const struct resolved *resolved,
				    u32 *nr)
{
	const struct sample *sample = &resolved->record.sample;
	struct location *ip = builder->chain, *first = ip + 1;

	if (*nr && (first->ip == sample->ip || !(sample->event->attr.sample_type & PERF_SAMPLE_IP)))
		return first;
	*ip = resolved__locate(resolved, sample->ip, sample->cpumode);
	if (*nr && outer_function(builder, ip, sample->time) ==
			   outer_function(builder, first, sample->time)) {
		*first = *ip;
		return first;
	}
	*nr = MIN(*nr + 1, builder->max_depth);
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

static void count_walk(struct stack_builder *builder, const struct sample *sample,
		       enum walk_stop stop, const struct location *outermost)
{
	struct profile *profile = builder->profile;
	struct walk_end end = { .stop = stop, .samples = 1 };

	if (walk_stop__is_cut(stop))
		end.dso = profile__function_of(
				  profile, stack_builder__frame(builder, outermost, sample->time))
				  ->dso;
	profile__add_walk_end(profile, &end);
	for (int source = 0; source < NR_WALK_SOURCES; source++)
		profile->walk_steps[source] += sample->walk.steps[source];
}

static bool repeats(const struct step *step, struct place place)
{
	return step->place.object == place.object && step->place.offset == place.offset &&
	       !(place.object && place.object->kind == OBJECT_JIT);
}

static u32 intern_chain(struct stack_builder *builder, const struct sample *sample, u32 root,
			const struct location *chain, u32 nr)
{
	struct recent_stack *recent = &builder->recent[(u32)sample->tid % RECENT_THREADS];
	u32 shared = recent->root == root ? MIN(recent->steps.nr, nr) : 0, depth = 0, stack = root;

	if (!vec__reserve(&recent->steps, nr)) {
		builder->profile->out_of_memory = true;
		return root;
	}
	while (depth < shared &&
	       repeats(&recent->steps.at[depth], location__place(&chain[nr - 1 - depth])))
		stack = recent->steps.at[depth++].stack;
	for (; depth < nr; depth++) {
		const struct location *location = &chain[nr - 1 - depth];

		stack = stack_builder__push(builder, stack, location, sample->time);
		recent->steps.at[depth] = (struct step){ location__place(location), stack };
	}
	recent->root = root;
	recent->steps.nr = nr;
	return stack;
}

u32 stack_builder__add_sample(struct stack_builder *builder, const struct resolved *resolved)
{
	const struct sample *sample = &resolved->record.sample;
	u32 found = resolved__chain(resolved, builder->chain + 1, MAX_STACK_DEPTH);
	u32 nr = MIN(found, builder->max_depth), root = EMPTY_STACK;
	enum walk_stop stop = stop_of(sample, found);
	const struct location *chain = start_at_ip(builder, resolved, &nr);

	if (stop != WALK_UNKNOWN)
		count_walk(builder, sample, stop, &builder->chain[found]);
	if (walk_stop__is_cut(stop) && found <= builder->max_depth) {
		if (!builder->truncated_root)
			builder->truncated_root = profile__truncated_root(builder->profile);
		root = builder->truncated_root;
	}
	builder->profile->has_stacks |= found > 0;
	return intern_chain(builder, sample, root, chain, nr);
}
