// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/decoder.h"

#include "util/base/text.h"
#include "util/capture/code-origin.h"
#include "util/capture/drain.h"
#include "util/capture/reports.h"
#include "util/capture/target.h"
#include "util/runtime/runtime.h"
#include "util/stream/track.h"

void capture_decoder__release(struct capture_decoder *decoder)
{
	duplicate_filter__release(&decoder->duplicates);
	short_threads__release(&decoder->short_threads);
	mapping_recovery__release(&decoder->recovery);
	privilege_watch__release(&decoder->privileges);
	interpreters__release(&decoder->interpreters);
	traced_threads__release(&decoder->traced);
	unread_waits__release(&decoder->unread);
	heap_decoder__release(&decoder->heap);
	module_watch__release(&decoder->modules);
	vec__release(&decoder->ready);
	arena__release(&decoder->arena);
}

static const struct capture_options *options_of(const struct capture_decoder *decoder)
{
	return decoder->events->plan->options;
}

static bool add(struct capture_decoder *decoder, const struct record *record, GError **err)
{
	return vec__push(&decoder->ready, *record) || fail_memory(err);
}

static bool add_copy(void *context, const struct record *record, GError **err)
{
	struct capture_decoder *decoder = context;
	struct record copy = *record;

	copy.raw = arena__copy(&decoder->arena, record->raw, record->raw->header.size);
	return copy.raw ? add(decoder, &copy, err) : fail_memory(err);
}

static struct synthesizer synthesizer(const struct capture_decoder *decoder, record_sink *sink,
				      void *context)
{
	return (struct synthesizer){
		.sink = sink,
		.context = context,
		.objects = options_of(decoder)->no_build_ids ? NULL : decoder->objects,
		.data_mappings = plan__tracking(decoder->events->plan)->mmap_data,
		.command_lines = !options_of(decoder)->no_command_lines,
	};
}

void capture_decoder__prepare(struct capture_decoder *decoder)
{
	const struct capture_options *options = options_of(decoder);

	short_threads__init(&decoder->short_threads, decoder->events, decoder->stats);
	decoder->recovery =
		(struct mapping_recovery){ synthesizer(decoder, add_copy, decoder),
					   decoder->machine, options->clock, decoder->objects };
	decoder->interpreters = (struct interpreters){ decoder->events, { decoder->objects } };
	decoder->traced = (struct traced_threads){ decoder->events };
	decoder->heap = (struct heap_decoder){ decoder->events, decoder->stats, decoder->machine,
					       &decoder->interpreters };
	decoder->privileges = (struct privilege_watch){ options, decoder->stats };
}

static bool describe_kernel(const struct capture_decoder *decoder, const struct synthesizer *to,
			    GError **err)
{
	vec__for_each(event, &decoder->events->plan->events)
		if (!event->attr.exclude_kernel)
			return synthesize__kernel(to, err);
	return true;
}

bool capture_decoder__describe_targets(struct capture_decoder *decoder, pid_t workload,
				       GError **err)
{
	const struct capture_options *options = options_of(decoder);
	const struct synthesizer to = synthesizer(decoder, add_copy, decoder);
	AUTO_PID_SET pids = {};

	/* A descendant may have lost its parent since we attached to it. */
	vec__for_each(pid, &decoder->events->processes.ids)
		if (!pid_set__add(&pids, *pid))
			return fail_memory(err);
	module_watch__changed(&decoder->modules);
	if (!target__add_processes(&pids, options, err) || !describe_kernel(decoder, &to, err))
		return false;
	vec__for_each(thread, &decoder->events->attached)
		if (!synthesize__name(&to, thread->pid, thread->tid, thread->name, err))
			return false;
	vec__for_each(pid, &pids.ids)
		if (!synthesize__process(&to, *pid, err))
			return false;
	if (!capture_options__launch(options))
		return true;
	/* A privileged command has its events closed before they report anything. */
	if (!privilege_watch__expect(&decoder->privileges, workload, options->command[0]))
		return fail_memory(err);
	return synthesize__name(&to, workload, workload, text__base_name(options->command[0]), err);
}

bool capture_decoder__describe_state(const struct capture_decoder *decoder, record_sink *sink,
				     void *context, GError **err)
{
	const struct synthesizer to = synthesizer(decoder, sink, context);

	return describe_kernel(decoder, &to, err) &&
	       synthesize__machine(&to, decoder->machine, err);
}

/* The kernel writes no record when a process is moved into a cgroup, so we read it from /proc. */
static bool describe_if_unknown(struct capture_decoder *decoder, const struct sample *sample,
				GError **err)
{
	const struct thread *thread = machine__thread(decoder->machine, sample->pid, sample->tid);
	struct synthesizer to = synthesizer(decoder, add_copy, decoder);

	if (!thread)
		return fail_memory(err);
	if (thread->comm_known || sample->pid <= 0)
		return true;
	to.time = sample->time;
	/* The placeholder name keeps us from looking again for a process that has already gone. */
	return synthesize__name(&to, sample->pid, sample->tid, thread->comm, err) &&
	       synthesize__process(&to, sample->pid, err);
}

/* A batch is decoded after its samples were taken, so one look for each batch is enough. */
static bool follow_modules(struct capture_decoder *decoder, const struct sample *sample,
			   GError **err)
{
	struct synthesizer to = synthesizer(decoder, add_copy, decoder);

	to.time = sample->time;
	decoder->modules_checked = true;
	return !module_watch__changed(&decoder->modules) || describe_kernel(decoder, &to, err);
}

/* A thread without events of its own would seem to wait for ever. */
static bool is_sure_to_have_events(const struct capture_options *options, pid_t tid)
{
	vec__for_each(named, &options->tids)
		if (*named == tid)
			return true;
	return !options->tids.nr && !(options->no_inherit && options->delay);
}

static struct interpreter interpreter_of(struct capture_decoder *decoder, pid_t pid)
{
	return interpreters__of(&decoder->interpreters,
				machine__find_process(decoder->machine, pid));
}

static const struct planned_event *blocking_event(const struct capture_decoder *decoder)
{
	return options_of(decoder)->off_cpu ?
		       plan__time_event(decoder->events->plan, TIME_BLOCKED) :
		       NULL;
}

/* False when memory runs out. */
static bool sample_if_blocked(struct capture_decoder *decoder, pid_t pid, pid_t tid)
{
	const struct event *event = events__time_event(decoder->events, TIME_BLOCKED);
	struct interpreter interpreter = interpreter_of(decoder, pid);
	struct blocked_thread *blocked;

	if (!blocked_thread__sample(&blocked, &decoder->arena, event, pid, tid,
				    &interpreter.layout))
		return false;
	if (!blocked)
		return true;
	sample__attach_reports(&blocked->record.sample, blocked->reports, &decoder->interpreters,
			       &interpreter,
			       interpreter.layout.kind ? SCRIPT_GAP_NOT_READ : SCRIPT_GAP_VERSION,
			       &decoder->arena);
	return add(decoder, &blocked->record, NULL);
}

struct blocked_search {
	struct capture_decoder *decoder;
	bool out_of_memory;
};

static void visit_thread(const struct thread *thread, void *context)
{
	struct blocked_search *search = context;

	/* Its first sample would come too late for the wake-up that ends this wait. */
	if (search->decoder->events->bpf)
		bpf_unwinder__watch(search->decoder->events->bpf, thread->process->pid);
	if (thread->tid > 0 && is_sure_to_have_events(options_of(search->decoder), thread->tid))
		search->out_of_memory |=
			!sample_if_blocked(search->decoder, thread->process->pid, thread->tid);
}

static bool sample_blocked_threads(struct capture_decoder *decoder, u16 tick_flags, u64 tick_time)
{
	struct blocked_search search = { decoder };
	struct unread_wait wait;

	if (tick_flags & TICK_SAMPLING_BEGAN)
		machine__for_each_thread(decoder->machine, visit_thread, &search);
	while (!(tick_flags & TICK_LAST) &&
	       unread_waits__take(&decoder->unread, tick_time,
				  clock__now(options_of(decoder)->clock), &wait))
		search.out_of_memory |= !sample_if_blocked(decoder, wait.pid, wait.tid);
	return !search.out_of_memory;
}

static bool decode_tick(struct capture_decoder *decoder, const union perf_event *raw, GError **err)
{
	const struct record record = {
		raw,
		{ .pid = -1, .tid = -1, .cpu = NO_CPU, .time = ((struct tick_record *)raw)->time },
	};

	short_threads__tick(&decoder->short_threads, record.sample.time);
	if (!(raw->header.misc & TICK_ABORTED))
		privilege_watch__tick(&decoder->privileges, raw->header.misc & TICK_LAST ?
								    UINT64_MAX :
								    record.sample.time);
	if (decoder->events->heap)
		heap_decoder__tick(&decoder->heap, record.sample.time);
	if (blocking_event(decoder) &&
	    !sample_blocked_threads(decoder, raw->header.misc, record.sample.time))
		return fail_memory(err);
	return add(decoder, &record, err);
}

static bool is_wake(const struct capture_decoder *decoder, const struct record *record)
{
	return record->raw->header.type == PERF_RECORD_SAMPLE &&
	       events__planned(decoder->events, record->sample.event)->time_event == TIME_WAKER;
}

/* Undoes what the BPF unwinder and the copy out of the ring did to a sample. */
static void restore_sample(struct capture_decoder *decoder, struct sample *sample,
			   const struct drained_record *drained)
{
	sample->stack_room = drained->stack_room ?: sample->stack_room;
	if (!bpf_unwinder__is_prepared(&sample->event->attr))
		return;
	if (bpf_unwinder__finish(sample, (u64 *)sample->callchain))
		decoder->stats->unwound_in_kernel++;
	else
		decoder->stats->copied += !!sample->stack.size;
}

/* Returns false if the tracer takes a sample in the place of this one of the kernel's. */
static bool attach_reports(struct capture_decoder *decoder, struct sample *sample,
			   struct bytes reports)
{
	enum script_gap gap = SCRIPT_GAP_NOT_READ;
	struct interpreter interpreter;

	if (!events__planned(decoder->events, sample->event)->unwound)
		return true;
	interpreter = interpreter_of(decoder, sample->pid);
	if (!interpreter.layout.kind)
		gap = SCRIPT_GAP_VERSION;
	else if (!decoder->events->bpf &&
		 traced_threads__replace(&decoder->traced, sample, &interpreter.layout, &gap))
		return false;
	sample__attach_reports(sample, reports, &decoder->interpreters, &interpreter, gap,
			       &decoder->arena);
	return true;
}

/* Returns false if the record is to be left out, because the file's text is still there. */
static bool check_mapping(struct capture_decoder *decoder, struct perf_record_mmap2 *mapping)
{
	const struct process *process = machine__find_process(decoder->machine, mapping->pid);

	if (!process ||
	    (mapping->header.misc & (PERF_RECORD_MISC_MMAP_DATA | PERF_RECORD_MISC_MMAP_BUILD_ID)))
		return true;
	if (track__maps_generated_code((union perf_event *)mapping))
		return !code_origin__is_copy_of(
			mapping->pid, mapping->start, mapping->len,
			address_space__find(process->space, mapping->start));
	/* A name takes at least a word. */
	if (!object_path__is_dump(mapping->filename) &&
	    code_origin__is_plain_file(mapping->pid, mapping->filename))
		strncpy(mapping->filename, "//anon", MAX(strlen(mapping->filename), sizeof(u64)));
	return true;
}

static void count_record(struct capture_stats *stats, const struct record *record)
{
	const union perf_event *raw = record->raw;

	if (raw->header.type == PERF_RECORD_SAMPLE && !record->sample.event->index) {
		stats->samples++;
		stats->sampled += record->sample.period;
	} else if (raw->header.type == PERF_RECORD_FORK) {
		stats->forks++;
		stats->new_processes += raw->fork.pid == raw->fork.tid;
	}
}

static bool has_name(const struct machine *machine, u32 tid)
{
	const struct thread *thread = machine__find_thread(machine, (s32)tid);

	return thread && thread->comm_known && !thread->exited;
}

/*
 * While we attach, a thread that we have missed may report a fork. That would replace the name that
 * we have read for its child with none, and so for all of the child's descendants.
 */
static bool is_outdated_fork(const struct capture_decoder *decoder, const struct record *record)
{
	const union perf_event *raw = record->raw;

	return raw->header.type == PERF_RECORD_FORK && decoder->events->attached.nr &&
	       record->sample.time < (events__enabled_at(decoder->events) ?: UINT64_MAX) &&
	       has_name(decoder->machine, raw->fork.tid) &&
	       !has_name(decoder->machine, raw->fork.ptid);
}

/* Clears *@keep if @record is to be left out. */
static bool filter(struct capture_decoder *decoder, struct record *record, struct bytes reports,
		   bool *keep, GError **err)
{
	bool is_duplicate = false;

	if (!short_threads__follow(&decoder->short_threads, record, keep))
		return fail_memory(err);
	if (record->raw->header.type == PERF_RECORD_SAMPLE)
		*keep &= attach_reports(decoder, &record->sample, reports);
	else
		traced_threads__follow(&decoder->traced, record->raw);
	if (!*keep)
		return true;
	/* A wake-up that is reported twice changes nothing the second time. */
	if (is_wake(decoder, record))
		return wakes__attribute(decoder->wakes, &record->sample, &decoder->arena) ?
			       mapping_recovery__follow(&decoder->recovery, record, keep, err) :
			       fail_memory(err);
	if (blocking_event(decoder) && blocking_event(decoder)->is_made &&
	    !unread_waits__follow(&decoder->unread, record))
		return fail_memory(err);
	/* The kernel's counts include the duplicates, so ours do too. */
	count_record(decoder->stats, record);
	if (decoder->events->may_duplicate &&
	    !duplicate_filter__check(&decoder->duplicates, record, &is_duplicate))
		return fail_memory(err);
	*keep = !is_duplicate && !is_outdated_fork(decoder, record);
	if (*keep && decoder->events->heap)
		heap_decoder__follow(&decoder->heap, record);
	if (*keep && !privilege_watch__follow(&decoder->privileges, record))
		return fail_memory(err);
	return !*keep || mapping_recovery__follow(&decoder->recovery, record, keep, err);
}

static bool decode_loss(struct capture_decoder *decoder, const struct tracking_loss_record *loss,
			GError **err)
{
	decoder->privileges.lost_until = loss->end;
	return mapping_recovery__begin(&decoder->recovery, loss, err);
}

/* Takes a sample of the tracer's or of --heap, which needs none of the checks of filter(). */
static bool add_own_sample(struct capture_decoder *decoder, const struct record *record,
			   GError **err)
{
	bool keep = true;

	count_record(decoder->stats, record);
	return mapping_recovery__follow(&decoder->recovery, record, &keep, err) &&
	       add(decoder, record, err);
}

static bool decode_traced(struct capture_decoder *decoder, struct drained_record *drained,
			  GError **err)
{
	struct tracer_record *traced = (struct tracer_record *)&drained->raw;
	struct interpreter interpreter = interpreter_of(decoder, traced->pid);
	struct bytes reports = drained_record__report(drained);
	struct record record;

	if (!traced_threads__decode(&decoder->traced, traced, &record))
		return true;
	sample__attach_reports(&record.sample, reports, &decoder->interpreters, &interpreter,
			       SCRIPT_GAP_NOT_READ, &decoder->arena);
	return add_own_sample(decoder, &record, err);
}

static bool decode_heap(struct capture_decoder *decoder, struct drained_record *drained,
			GError **err)
{
	struct record record;

	return !heap_decoder__decode(&decoder->heap, drained, &decoder->arena, &record) ||
	       add_own_sample(decoder, &record, err);
}

static bool decode(struct capture_decoder *decoder, struct drained_record *drained, GError **err)
{
	struct bytes reports = drained_record__report(drained);
	union perf_event *raw = &drained->raw;
	bool is_sample = raw->header.type == PERF_RECORD_SAMPLE, keep = true;
	struct record record;
	s32 woken;

	if (!record__parse(&record, decoder->events->opened, raw)) {
		diag__warn(
			options_of(decoder)->diag,
			"the kernel sent records of type %u that perf-sf cannot read, so they are left out",
			raw->header.type);
		return true;
	}
	woken = is_wake(decoder, &record) ? wakes__woken(decoder->wakes, &record.sample) : 0;
	if (is_sample)
		restore_sample(decoder, &record.sample, drained);
	else if (record.sample.event)
		raw->header.size -= OPENED_ID_SIZE;
	if (woken)
		record.sample.addr = woken;
	if (!filter(decoder, &record, reports, &keep, err))
		return false;
	if (!keep ||
	    (raw->header.type == PERF_RECORD_MMAP2 && !check_mapping(decoder, &raw->mmap2)))
		return true;
	if (is_sample && !decoder->modules_checked && !follow_modules(decoder, &record.sample, err))
		return false;
	/* After a loss, the recovery reads each unknown process. */
	if (is_sample && options_of(decoder)->cgroup && !decoder->recovery.losses &&
	    !describe_if_unknown(decoder, &record.sample, err))
		return false;
	return add(decoder, &record, err);
}

static bool decode_next(struct capture_decoder *decoder, struct raw_batch *input, GError **err)
{
	struct drained_record *drained;

	decoder->given = decoder->ready.nr = 0;
	if (decoder->position == input->starts.nr) {
		decoder->position = 0;
		decoder->batch_ended = true;
		decoder->modules_checked = false;
		return false;
	}
	drained = (struct drained_record *)&input->words.at[input->starts.at[decoder->position++]];
	if (drained->raw.header.type == PERF_RECORD_FINISHED_ROUND)
		return decode_tick(decoder, &drained->raw, err);
	if (drained->raw.header.type == RECORD_TRACKING_LOSS)
		return decode_loss(decoder, (const void *)&drained->raw, err);
	if (drained->raw.header.type == PERF_RECORD_HEADER_EVENT_TYPE)
		return add(decoder, &(struct record){ &drained->raw, { .pid = -1, .tid = -1 } },
			   err);
	if (drained->raw.header.type == RECORD_TRACER)
		return decode_traced(decoder, drained, err);
	if (drained->raw.header.type == RECORD_HEAP)
		return decode_heap(decoder, drained, err);
	return decode(decoder, drained, err);
}

bool capture_decoder__next(void *context, struct raw_batch *input, struct record *record,
			   GError **err)
{
	struct capture_decoder *decoder = context;

	if (decoder->batch_ended)
		arena__release(&decoder->arena);
	decoder->batch_ended = false;
	while (decoder->given == decoder->ready.nr)
		if (!decode_next(decoder, input, err))
			return false;
	*record = decoder->ready.at[decoder->given++];
	return true;
}

/* A command's interpreter is traced from its start. Other threads wait for their first sample. */
static void begin_tracing(const struct capture_decoder *decoder, const struct process *process,
			  const struct interpreter_layout *layout)
{
	const struct capture_options *options = options_of(decoder);

	if (decoder->events->tracer && layout->kind)
		tracer__request(decoder->events->tracer, process->pid,
				capture_options__launch(options) && !options->delay ? process->pid :
										      0,
				layout);
}

void capture_decoder__note_process(void *context, struct process *process, bool has_ended)
{
	struct capture_decoder *decoder = context;
	const struct runtime *runtime = runtimes__first(process->runtimes);
	bool is_new = !has_ended && interpreters__notice(&decoder->interpreters, process);
	struct interpreter interpreter = interpreters__of(&decoder->interpreters, process);
	const struct process_facts facts = {
		process->has_dump || (runtime && runtime->walker) || interpreter.has_traces,
		interpreter.layout,
	};
	u8 described = has_ended ? 0 : facts.has_own_rules | facts.interpreter.kind << 1;

	if (is_new)
		begin_tracing(decoder, process, &interpreter.layout);
	if (!has_ended && decoder->events->heap)
		heap_decoder__notice(&decoder->heap, process);
	if (is_new && decoder->events->heap)
		heap_decoder__describe(&decoder->heap, process->pid);
	if (decoder->events->bpf && (described != process->described || is_new))
		bpf_unwinder__describe(decoder->events->bpf, process->pid,
				       described ? &facts : NULL);
	process->described = described;
}
