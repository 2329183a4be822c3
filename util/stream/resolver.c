// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/resolver.h"

#include "util/perfdata/gaps.h"
#include "util/stream/batch-queue.h"
#include "util/stream/reused-ranges.h"
#include "util/stream/track.h"

struct resolver {
	const struct recording *recording;
	struct object_set *objects;
	struct resolver_options options;
	struct unwind_tables *tables;
	struct batch_queue *queue;

	/* These belong to the thread that fills. */
	struct machine *machine;
	struct reused_ranges reused;
	bool has_lost_mappings;
	GError *source_error;

	/* The batch being given out, and how far that has come. */
	const struct record_batch *giving;
	u32 given;
};

static struct thread *thread_of(struct resolver *resolver, const struct record *record)
{
	const union perf_event *raw = record->raw;

	/* A record that perf itself wrote may name its thread only in its body. */
	switch (raw->header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_NAMESPACES:
		return machine__thread(resolver->machine, raw->comm.pid, raw->comm.tid);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return machine__thread(resolver->machine, raw->fork.pid, raw->fork.tid);
	default:
		return machine__thread(resolver->machine, record->sample.pid, record->sample.tid);
	}
}

/* Takes a record that is not a sample, before it is applied. False when memory runs out. */
static bool follow_losses(struct resolver *resolver, const union perf_event *raw)
{
	resolver->has_lost_mappings |=
		raw->header.type == PERF_RECORD_LOST ||
		(raw->header.type == PERF_RECORD_MMAP2 &&
		 !strcmp((const char *)raw + offsetof(struct perf_record_mmap2, filename),
			 LOST_MAPPING_PATH));
	return !resolver->options.mixed_rings ||
	       reused_ranges__follow(&resolver->reused, resolver->machine, resolver->objects, raw);
}

static void report_process(struct resolver *resolver, const union perf_event *raw,
			   struct process *process)
{
	const struct record_source *source = &resolver->options.source;
	bool has_ended = track__ends_leader(raw);

	if (source->note_process &&
	    (has_ended || raw->header.type == PERF_RECORD_MMAP2 || track__begins_process(raw)))
		source->note_process(source->context, process, has_ended);
}

/* The record is in its place in the batch already. */
static bool add_record(struct resolver *resolver, struct record_batch *batch, GError **err)
{
	struct resolved *resolved = &batch->records[batch->nr];
	const struct record *record = &resolved->record;
	struct thread *thread;

	if (record->raw->header.type != PERF_RECORD_SAMPLE && !follow_losses(resolver, record->raw))
		return fail_memory(err);
	if (record->raw->header.type != PERF_RECORD_SAMPLE &&
	    !track__apply(resolver->machine, resolver->objects, record))
		return fail_memory(err);
	thread = thread_of(resolver, record);
	if (!thread)
		return fail_memory(err);
	if (record->raw->header.type != PERF_RECORD_SAMPLE)
		report_process(resolver, record->raw, thread->process);
	else if (record->sample.cpumode == PERF_RECORD_MISC_USER)
		thread->may_be_in_exec = false;
	resolved->may_be_in_exec = thread->may_be_in_exec;
	resolved->objects = resolver->objects;
	resolved->runtimes = thread->process->runtimes;
	resolved->comm = thread->comm;
	resolved->user = thread->process->space;
	resolved->kernel = *machine__kernel(resolver->machine);
	resolved->has_lost_mappings = resolver->has_lost_mappings;
	resolved->ends_process = record->raw->header.type == PERF_RECORD_EXIT &&
				 thread->process->nr_exited == thread->process->nr_threads;
	resolved->script_gap = SCRIPT_GAP_NONE;
	memset(resolved->prepared, 0, sizeof(resolved->prepared));
	record_batch__append(batch);
	if (resolver->options.no_unwind ||
	    !record_batch__is_unfinished(record, resolver->options.source.live) ||
	    batch->nr_unfinished++)
		return true;
	batch->arch = arch__find(resolver->recording->arch);
	batch->cut_records = resolver->options.source.any_thread;
	batch->live = resolver->options.source.live;
	batch->swapped = resolver->recording->swapped;
	return true;
}

static enum fill_result fill(struct record_batch *batch, struct raw_batch *input, void *context)
{
	struct resolver *resolver = context;
	const struct record_source *source = &resolver->options.source;
	GError **err = &resolver->source_error;

	while (batch->nr < BATCH_SIZE)
		if (!source->next(source->context, input, &batch->records[batch->nr].record, err) ||
		    !add_record(resolver, batch, err))
			return input && !input->is_last && !*err ? FILL_NEEDS_INPUT : FILL_ENDED;
	return FILL_MORE;
}

static void recycle(struct record_batch *batch, void *context)
{
	const struct record_source *source = &((struct resolver *)context)->options.source;

	for (u32 i = 0; source->release && i < batch->nr; i++)
		source->release(source->context);
	record_batch__clear(batch);
}

struct resolver *resolver__new(const struct recording *recording, struct object_set *objects,
			       const struct resolver_options *options)
{
	struct resolver *resolver = g_new(struct resolver, 1);
	struct batch_queue_options queueing = {
		.tables = unwind_tables__new(options->diag),
		.threads = options->threads ?: g_get_num_processors(),
		.recycle = recycle,
		.fill = fill,
		.live = options->source.live,
		.fill_anywhere = options->source.any_thread,
		.context = resolver,
	};

	*resolver = (struct resolver){
		.recording = recording,
		.objects = objects,
		.options = *options,
		.tables = queueing.tables,
		.queue = batch_queue__new(&queueing),
		.machine = machine__new(),
	};
	return resolver;
}

void resolver__free(struct resolver *resolver)
{
	if (!resolver)
		return;
	batch_queue__free(resolver->queue);
	g_clear_error(&resolver->source_error);
	unwind_tables__free(resolver->tables);
	reused_ranges__release(&resolver->reused);
	machine__free(resolver->machine);
	g_free(resolver);
}

void resolver__prepare_with(struct resolver *resolver, record_preparer *prepare, void *context)
{
	batch_queue__prepare_with(resolver->queue, prepare, context);
}

struct machine *resolver__machine(struct resolver *resolver)
{
	return resolver->machine;
}

struct unwind_tables *resolver__tables(struct resolver *resolver)
{
	return resolver->tables;
}

struct batch_queue *resolver__queue(struct resolver *resolver)
{
	return resolver->queue;
}

const struct resolved *resolver__pull(struct resolver *resolver, GError **err)
{
	while (!resolver->giving || resolver->given == resolver->giving->nr) {
		resolver->giving = batch_queue__take(resolver->queue);
		resolver->given = 0;
		if (resolver->giving)
			continue;
		if (resolver->source_error)
			g_propagate_error(err, g_error_copy(resolver->source_error));
		return NULL;
	}
	return &resolver->giving->records[resolver->given++];
}

void resolved__get(const struct resolved *resolved)
{
	g_ref_string_acquire((char *)resolved->comm);
	address_space__get((struct address_space *)resolved->user);
	address_space__get((struct address_space *)resolved->kernel);
}

void resolved__put(const struct resolved *resolved)
{
	g_ref_string_release((char *)resolved->comm);
	address_space__put((struct address_space *)resolved->user);
	address_space__put((struct address_space *)resolved->kernel);
}
