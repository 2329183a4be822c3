// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/resolver.h"

#include "util/stream/relay.h"
#include "util/stream/track.h"

struct resolver {
	const struct recording *recording;
	struct object_set *objects;
	struct resolver_options options;
	struct unwind_tables *tables;
	struct relay *relay;

	/* These belong to the thread that fills. */
	struct machine *machine;
	struct batch *filling;
	GError *source_error;

	/* The batch being given out, and how far that has come. */
	const struct batch *giving;
	u32 given;
};

static const struct thread *thread_of(struct resolver *resolver, const struct record *record)
{
	const union perf_event *raw = record->raw;

	/* Records that perf made up have no ids but their own. */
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

static bool add_record(struct resolver *resolver, struct batch *batch, const struct record *record,
		       GError **err)
{
	const struct thread *thread;

	if (record->raw->header.type != PERF_RECORD_SAMPLE &&
	    !track__apply(resolver->machine, resolver->objects, record->raw))
		return fail_memory(err);
	thread = thread_of(resolver, record);
	batch->records[batch->nr++] = (struct resolved){
		.record = *record,
		.comm = g_ref_string_acquire(thread->comm),
		.user = address_space__get(thread->process->space),
		.kernel = address_space__get(*machine__kernel(resolver->machine)),
	};
	if (resolver->options.no_unwind || !batch__is_stack_copy(record) ||
	    batch->nr_stack_copies++)
		return true;
	batch->arch = arch__find(resolver->recording->arch);
	batch->cut_records = resolver->options.source.any_thread;
	batch->swapped = resolver->recording->swapped;
	return true;
}

static bool fill(struct batch *batch, void *context)
{
	struct resolver *resolver = context;
	const struct record_source *source = &resolver->options.source;
	struct record record;

	while (batch->nr < BATCH_SIZE)
		if (!source->next(source->context, &record, &resolver->source_error) ||
		    !add_record(resolver, batch, &record, &resolver->source_error))
			return false;
	return true;
}

static void recycle(struct batch *batch, void *context)
{
	const struct record_source *source = &((struct resolver *)context)->options.source;

	for (u32 i = 0; source->release && i < batch->nr; i++)
		source->release(source->context);
	batch__clear(batch);
}

struct resolver *resolver__new(const struct recording *recording, struct object_set *objects,
			       const struct resolver_options *options)
{
	struct resolver *resolver = g_new(struct resolver, 1);
	struct relay_options relaying = {
		.tables = unwind_tables__new(options->diag),
		.threads = options->threads ?: g_get_num_processors(),
		.recycle = recycle,
		.fill = options->source.next ? fill : NULL,
		.fill_anywhere = options->source.any_thread,
		.context = resolver,
	};

	*resolver = (struct resolver){
		.recording = recording,
		.objects = objects,
		.options = *options,
		.tables = relaying.tables,
		.relay = relay__new(&relaying),
		.machine = machine__new(),
	};
	return resolver;
}

void resolver__free(struct resolver *resolver)
{
	if (!resolver)
		return;
	relay__free(resolver->relay);
	g_clear_pointer(&resolver->filling, batch__free);
	g_clear_error(&resolver->source_error);
	unwind_tables__free(resolver->tables);
	machine__free(resolver->machine);
	g_free(resolver);
}

struct machine *resolver__machine(struct resolver *resolver)
{
	return resolver->machine;
}

bool resolver__push(struct resolver *resolver, const struct record *record, GError **err)
{
	if (!resolver->filling)
		resolver->filling = relay__begin(resolver->relay);
	if (!add_record(resolver, resolver->filling, record, err))
		return false;
	if (resolver->filling->nr == BATCH_SIZE)
		relay__add(resolver->relay, g_steal_pointer(&resolver->filling));
	return true;
}

const struct resolved *resolver__pop(struct resolver *resolver, bool drain)
{
	while (!resolver->giving || resolver->given == resolver->giving->nr) {
		resolver->giving = relay__take(resolver->relay, drain);
		resolver->given = 0;
		if (resolver->giving)
			continue;
		if (!drain || !resolver->filling)
			return NULL;
		relay__add(resolver->relay, g_steal_pointer(&resolver->filling));
	}
	return &resolver->giving->records[resolver->given++];
}

const struct resolved *resolver__pull(struct resolver *resolver, GError **err)
{
	const struct resolved *resolved = resolver__pop(resolver, true);

	if (!resolved && resolver->source_error)
		g_propagate_error(err, g_error_copy(resolver->source_error));
	return resolved;
}
