// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/live-heap.h"

#include <unistd.h>

#include "util/base/block-map.h"
#include "util/capture/heap-source.h"
#include "util/stream/track.h"

/* A block notes a time in units of about a microsecond, of which it keeps the low half. */
#define TIME_SHIFT 10

struct live_mapping {
	u64 start, end, time;
	struct kept_stack *stack;
};

struct process_heap {
	/* A block's owner is 0, or the time at which it replaced one whose free had not come. */
	struct block_map blocks;
	/* These are the stacks by address, if the recording is rotated. */
	GHashTable *stacks;
	/* Its keys are struct live_mapping. */
	GTree *mappings;
};

static int compare_ends(const void *a, const void *b, void *unused)
{
	return COMPARE(((const struct live_mapping *)a)->end,
		       ((const struct live_mapping *)b)->end);
}

static void free_mapping(void *pointer)
{
	struct live_mapping *mapping = pointer;

	g_clear_pointer(&mapping->stack, kept_stack__put);
	g_free(mapping);
}

static void put_stack(void *stack)
{
	kept_stack__put(stack);
}

static void free_process(void *pointer)
{
	struct process_heap *process = pointer;

	block_map__release(&process->blocks);
	g_hash_table_unref(process->stacks);
	g_tree_unref(process->mappings);
	free(process);
}

static void drop_due(struct live_heap *heap)
{
	vec__for_each(due, &heap->due)
		g_clear_pointer(&due->stack, kept_stack__put);
	heap->due.nr = heap->given = 0;
}

void live_heap__release(struct live_heap *heap)
{
	pid_map__release(&heap->processes, free_process);
	drop_due(heap);
	vec__release(&heap->due);
}

/* Returns NULL when memory runs out. */
static struct process_heap *process_of(struct live_heap *heap, s32 pid)
{
	struct process_heap *process =
		pid_map__find_or_add(&heap->processes, pid, sizeof(*process));

	if (process && !process->stacks) {
		process->stacks = g_hash_table_new_full(NULL, NULL, NULL, put_stack);
		process->mappings = g_tree_new_full(compare_ends, NULL, free_mapping, NULL);
	}
	return process && block_map__reserve(&process->blocks) ? process : NULL;
}

static void add_due(struct live_heap *heap, enum heap_event kind, u64 address, u64 size)
{
	const struct sample *cause = &heap->cause->record.sample;

	heap->out_of_memory |=
		!vec__push(&heap->due, (struct due_block){ NULL, kind, cause->pid, address, size,
							   cause->time });
}

static void *key_of(u64 address)
{
	return GSIZE_TO_POINTER(address); // NOLINT(performance-no-int-to-ptr)
}

static bool keeps_stacks(const struct live_heap *heap)
{
	return heap->events->plan->options->restates_heap;
}

static void allocate(struct live_heap *heap, struct process_heap *process, enum heap_event kind)
{
	const struct sample *sample = &heap->cause->record.sample;
	struct live_block *block = block_map__find(&process->blocks, sample->addr, 0);

	if (block->address)
		add_due(heap, HEAP_EVENT_FREE, block->address, block->size);
	process->blocks.nr += !block->address;
	*block = (struct live_block){ sample->addr, sample->weight,
				      .owner = block->address ?
						       (u32)(sample->time >> TIME_SHIFT) | 1 :
						       0 };
	if (keeps_stacks(heap))
		g_hash_table_insert(process->stacks, key_of(sample->addr),
				    kept_stack__new(heap->cause));
	add_due(heap, kind, sample->addr, sample->weight);
}

/* The time of a sample is later than this if its record was late. */
static u64 time_of_release(const struct live_heap *heap)
{
	return ((const struct drained_heap_record *)heap->cause->record.raw)->record.time;
}

static void release(struct live_heap *heap, struct process_heap *process, enum heap_event kind)
{
	const struct sample *sample = &heap->cause->record.sample;
	struct live_block *block = block_map__find(&process->blocks, sample->addr, 0);
	u64 time = time_of_release(heap);

	if (!block->address || (block->owner && time < sample->time &&
				(s32)((u32)(time >> TIME_SHIFT) - block->owner) < 0))
		return;
	add_due(heap, kind, block->address, block->size);
	if (keeps_stacks(heap))
		g_hash_table_remove(process->stacks, key_of(block->address));
	block_map__remove(&process->blocks, block);
}

static void add_mapping(struct live_heap *heap, struct process_heap *process,
			struct live_mapping mapping, enum heap_event kind)
{
	if (mapping.start >= mapping.end)
		return;
	mapping.stack = mapping.stack ? g_rc_box_acquire(mapping.stack) : NULL;
	g_tree_insert(process->mappings, g_memdup2(&mapping, sizeof(mapping)), NULL);
	add_due(heap, kind, mapping.start, mapping.end - mapping.start);
}

/* Takes @range out of the mappings that were made up to its time. */
static void unmap(struct live_heap *heap, struct process_heap *process, struct live_mapping range)
{
	struct live_mapping passed = { .end = range.start };

	for (GTreeNode *node; (node = g_tree_upper_bound(process->mappings, &passed));) {
		struct live_mapping *old = g_tree_node_key(node);

		passed = *old;
		if (old->start >= range.end)
			return;
		if (old->time > range.time)
			continue;
		g_tree_steal(process->mappings, old);
		add_due(heap, MMAP_EVENT_FREE, old->start, old->end - old->start);
		add_mapping(heap, process,
			    (struct live_mapping){ old->start, range.start, old->time, old->stack },
			    MMAP_EVENT_REST);
		add_mapping(heap, process,
			    (struct live_mapping){ range.end, old->end, old->time, old->stack },
			    MMAP_EVENT_REST);
		free_mapping(old);
	}
}

static void change_mappings(struct live_heap *heap, struct process_heap *process, bool maps)
{
	const struct sample *sample = &heap->cause->record.sample;
	u64 page = getpagesize();
	struct live_mapping range = { sample->addr,
				      sample->addr + ((sample->weight + page - 1) & -page),
				      maps ? sample->time : time_of_release(heap) };

	unmap(heap, process, range);
	if (!maps)
		return;
	range.stack = keeps_stacks(heap) ? kept_stack__new(heap->cause) : NULL;
	add_mapping(heap, process, range, MMAP_EVENT_ALLOC);
	g_clear_pointer(&range.stack, kept_stack__put);
}

static void end_process(struct live_heap *heap, s32 pid)
{
	struct process_heap *process = pid_map__remove(&heap->processes, pid);

	if (!process)
		return;
	block_map__for_each(block, &process->blocks)
		add_due(heap, HEAP_EVENT_END, block->address, block->size);
	for (GTreeNode *node = g_tree_node_first(process->mappings); node;
	     node = g_tree_node_next(node)) {
		const struct live_mapping *mapping = g_tree_node_key(node);

		add_due(heap, MMAP_EVENT_END, mapping->start, mapping->end - mapping->start);
	}
	vec__for_each(due, &heap->due)
		due->pid = pid;
	free_process(process);
}

bool live_heap__follow(struct live_heap *heap, const struct resolved *resolved)
{
	const struct record *record = &resolved->record;
	struct process_heap *process;
	enum heap_event kind;

	heap->cause = resolved;
	if (record->raw->header.type != PERF_RECORD_SAMPLE) {
		if (resolved->ends_process || track__begins_process(record->raw))
			end_process(heap, (s32)record->raw->comm.pid);
		return !heap->out_of_memory;
	}
	kind = events__planned(heap->events, record->sample.event)->heap_event;
	if (kind == NOT_A_HEAP_EVENT)
		return true;
	process = process_of(heap, record->sample.pid);
	if (!process)
		return false;
	if (heap_event__is_of_mapping(kind))
		change_mappings(heap, process, kind == MMAP_EVENT_ALLOC);
	else
		(heap_event__has_stack(kind) ? allocate : release)(heap, process, kind);
	return !heap->out_of_memory;
}

static bool is_same_code(const struct mapping *then, const struct mapping *now, u64 address)
{
	return !now || (then && then->object == now->object &&
			mapping__offset_of(then, address) == mapping__offset_of(now, address));
}

/* A new file knows only today's mappings, so a frame would get a wrong name where those differ. */
static void forget_replaced_code(struct kept_stack *stack, const struct process *process)
{
	for (u32 i = 0; process && stack->resolved.user != process->space &&
			i < stack->resolved.record.sample.nr_callchain;
	     i++) {
		u64 *address = &stack->chain[i];

		if (!is_same_code(address_space__find(stack->resolved.user, *address),
				  address_space__find(process->space, *address), *address))
			*address = 1;
	}
	if (stack->resolved.record.sample.nr_callchain > 1)
		stack->resolved.record.sample.ip = stack->chain[1];
}

static void restate_block(struct live_heap *heap, struct due_block due)
{
	forget_replaced_code(due.stack, machine__find_process(heap->machine, due.pid));
	if (vec__push(&heap->due, due))
		g_rc_box_acquire(due.stack);
	else
		heap->out_of_memory = true;
}

bool live_heap__restate(struct live_heap *heap, u64 time)
{
	pid_map__for_each(entry, &heap->processes) {
		const struct process_heap *process = entry->value;
		s32 pid = (s32)entry->pid;

		block_map__for_each(block, &process->blocks)
			restate_block(heap, (struct due_block){
						    g_hash_table_lookup(process->stacks,
									key_of(block->address)),
						    HEAP_EVENT_LIVE, pid, block->address,
						    block->size, time });
		for (GTreeNode *node = g_tree_node_first(process->mappings); node;
		     node = g_tree_node_next(node)) {
			const struct live_mapping *mapping = g_tree_node_key(node);

			restate_block(heap,
				      (struct due_block){ mapping->stack, MMAP_EVENT_LIVE, pid,
							  mapping->start,
							  mapping->end - mapping->start, time });
		}
	}
	return !heap->out_of_memory;
}

bool live_heap__next(struct live_heap *heap, struct resolved *next)
{
	static const struct perf_event_header header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
							 sizeof(header) };
	struct sample *sample = &next->record.sample;
	const struct due_block *due;

	if (heap->given == heap->due.nr) {
		drop_due(heap);
		return false;
	}
	due = &heap->due.at[heap->given++];
	*next = due->stack ? due->stack->resolved : *heap->cause;
	next->record.raw = (const union perf_event *)&header;
	if (!heap_event__has_stack(due->kind) && (sample->callchain || sample->pid != due->pid))
		*sample = (struct sample){ .pid = due->pid,
					   .tid = sample->pid == due->pid ? sample->tid : due->pid,
					   .ip = sample->ip };
	sample->cpumode = PERF_RECORD_MISC_USER;
	sample->event = events__heap_event(heap->events, due->kind);
	sample->id = sample->event->ids.at[0];
	sample->time = due->time;
	sample->addr = due->address;
	sample->weight = due->size;
	sample->period = heap_event__is_of_mapping(due->kind) ?
				 due->size :
				 heap_source__estimate(heap->events->heap, due->size);
	return true;
}
