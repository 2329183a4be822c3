// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/capture.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/object/needed.h"
#include "util/capture/control.h"
#include "util/capture/decoder.h"
#include "util/capture/describe.h"
#include "util/capture/no-samples.h"
#include "util/capture/presenter.h"
#include "util/event/refusal.h"
#include "util/perfdata/attr-text.h"
#include "util/runtime/runtime.h"
#include "util/stream/live.h"

/* One thread can unwind the samples of this many CPUs. */
#define CPUS_PER_THREAD 8

struct capture {
	const struct capture_options *options;
	struct capture_stats stats;
	struct plan plan;
	struct rings rings;
	struct events events;
	struct wakes wakes;
	struct wait_labels labels;
	struct recording *recording;
	struct capture_control control;
	struct capture_decoder decoder;
	struct capture_presenter presenter;
	bool started;
};

static bool fork_workload(struct capture *capture, GError **err)
{
	const struct capture_options *options = capture->options;
	const struct heap_source *heap = capture->events.heap;

	return !options->command ||
	       workload__fork(&capture->control.workload, options->command,
			      heap && heap->preload ? heap->preload->environment : environ,
			      options->spare_stdout, err);
}

struct capture *capture__new(const struct capture_options *options, GError **err)
{
	g_autofree struct capture *capture = g_new(struct capture, 1);

	*capture = (struct capture){ options, .plan.options = options,
				     .rings.has_switches = options->off_cpu,
				     .events = { &capture->plan, &capture->rings } };
	capture_control__init(&capture->control, options, &capture->events, &capture->rings);
	if (target__check(options, err) &&
	    (!options->heap_interval || (capture->events.heap = heap_source__new(options, err))) &&
	    fork_workload(capture, err))
		return g_steal_pointer(&capture);
	g_clear_pointer(&capture->events.heap, heap_source__free);
	return NULL;
}

static void raise_limit(int resource)
{
	struct rlimit limit;

	if (!getrlimit(resource, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(resource, &limit);
	}
}

static bool kernel_copies_stack(const struct planned_event *event)
{
	return event->unwound && event->role != ROLE_HEAP;
}

/* Counts the events that BPF can unwind. With @required, any that it cannot is an error. */
static bool count_bpf_events(const struct plan *plan, bool required, u32 *count, GError **err)
{
	vec__for_each(event, &plan->events) {
		const char *obstacle =
			kernel_copies_stack(event) ? planned_event__bpf_obstacle(event) : NULL;

		if (obstacle && required)
			return fail(err, "--unwinder bpf cannot unwind %s: %s", event->name,
				    obstacle);
		*count += kernel_copies_stack(event) && !obstacle;
	}
	return *count || !required || plan->options->heap_interval ||
	       fail(err, "--unwinder bpf needs --call-graph sframe");
}

static bool choose_unwinder(struct capture *capture, GError **err)
{
	const struct capture_options *options = capture->options;
	bool required = options->unwinder == UNWINDER_BPF;
	struct bpf_needs needs = { .no_scripts = options->no_script_frames };
	struct bpf_unwinder *bpf;

	vec__for_each(event, &capture->plan.events)
		needs.for_probes |= plan__reads_scripts_at(&capture->plan, event);
	if (!count_bpf_events(&capture->plan, required, &needs.nr_events, err))
		return false;
	if ((!needs.nr_events && !needs.for_probes) || options->unwinder == UNWINDER_USER)
		return true;
	needs.for_wakes = options->off_cpu && plan__time_event(&capture->plan, TIME_WAKER)->unwound;
	bpf = bpf_unwinder__new(needs, options->diag, required ? err : NULL);
	if (!bpf)
		return !required;
	vec__for_each(event, &capture->plan.events)
		if (kernel_copies_stack(event) && !planned_event__bpf_obstacle(event))
			bpf_unwinder__prepare(bpf, &event->attr);
	capture->events.bpf = bpf;
	capture->stats.used_bpf = needs.nr_events;
	return true;
}

static bool preload_tables(const struct capture *capture, GError **err)
{
	const struct capture_options *options = capture->options;
	AUTO_PID_SET pids = {};

	if (!capture_options__attach(options)) {
		if (options->command)
			bpf_unwinder__preload_command(capture->events.bpf, options->command[0]);
		return true;
	}
	if (!target__add_processes(&pids, options, err))
		return false;
	vec__for_each(pid, &pids.ids)
		bpf_unwinder__preload_process(capture->events.bpf, *pid);
	return true;
}

/*
 * On a switch between a parent and a child that has inherited all its events, the kernel swaps the
 * two sets. An event that is not inherited keeps those that we opened with the idle parent.
 */
static bool leave_events_with_idle_parent(struct capture *capture, GError **err)
{
	struct workload *workload = &capture->control.workload;
	const struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = capture->options->clock,
	};
	struct counter uninherited;
	bool forked;

	if (!counter__open(&uninherited, &attr, (struct counter_place){ workload->pid, -1, -1 },
			   NULL))
		return refusal__explain(err, "any event", &attr, REFUSED_OWN_TASK, errno);
	forked = workload__fork_again(workload, err);
	counter__close(&uninherited);
	return forked;
}

static bool open_events(struct capture *capture, GError **err)
{
	const struct capture_options *options = capture->options;
	struct plan *plan = &capture->plan;

	raise_limit(RLIMIT_NOFILE);
	raise_limit(RLIMIT_MEMLOCK);
	if (!plan__make(plan, err) ||
	    !rings__map(&capture->rings, options->ring_size ?: plan__ring_size(plan),
			options->ring_size, options->clock, err) ||
	    !plan__fit_rings(plan, capture->rings.all.at[0].size, err) ||
	    !choose_unwinder(capture, err))
		return false;
	if (options->off_cpu)
		wakes__plan(&capture->wakes, plan);
	capture->stats.kernel_denied = plan->kernel_denied;
	if (!capture->events.bpf && !options->no_script_frames)
		capture->events.tracer = tracer__new(plan);
	if (capture->stats.used_bpf && !preload_tables(capture, err))
		return false;
	return events__open(&capture->events, capture->control.workload.pid, err) &&
	       (!short_threads__are_handled(plan) || leave_events_with_idle_parent(capture, err)) &&
	       (!capture->events.heap || heap_source__attach(capture->events.heap, &capture->events,
							     capture->control.workload.pid, err));
}

static const struct resolved *next_record(void *context, struct resolver *resolver, GError **err)
{
	struct capture *capture = context;
	const struct resolved *next;

	if (!capture->started &&
	    !capture_control__start(&capture->control, resolver__queue(resolver), err))
		return NULL;
	capture->started = true;
	next = capture_presenter__next(&capture->presenter, resolver, err);
	if (!next)
		capture_control__stop(&capture->control, *err ? NULL : err);
	return next;
}

static void stop(void *context)
{
	capture_control__stop(&((struct capture *)context)->control, NULL);
}

static struct stream *new_stream(struct capture *capture, struct stream_options options)
{
	const struct live_source live = {
		.name = "the capture",
		.recording = capture->recording,
		.opened = capture->events.opened,
		.records = { capture_decoder__next, .note_process = capture_decoder__note_process,
			     .context = &capture->decoder, .live = true },
		.next = next_record,
		.close = stop,
		.context = capture,
	};

	if (!options.threads)
		options.threads = 1 + (sysconf(_SC_NPROCESSORS_ONLN) - 1) / CPUS_PER_THREAD;
	vec__for_each(event, &capture->plan.events)
		if (event->unwound)
			options.flags &= ~STREAM_NO_UNWIND;
	return stream__open_live(&live, &options);
}

static void read_interpreter_ahead(struct object_set *objects, const char *program)
{
	g_autoptr(GPtrArray) files = program__needed_files(program);

	for (u32 i = 0; i < files->len; i++)
		if (runtimes__interpret(runtimes__of_file(files->pdata[i])))
			object_set__read_ahead(objects, files->pdata[i]);
}

/* Hashing a large interpreter once it is sampled would delay its first script frames. */
static void read_targets_ahead(const struct capture_options *options, struct object_set *objects)
{
	if (options->no_script_frames)
		return;
	if (capture_options__launch(options))
		read_interpreter_ahead(objects, options->command[0]);
	vec__for_each(pid, &options->pids) {
		g_autofree char *link = g_strdup_printf("/proc/%d/exe", *pid);
		g_autofree char *program = g_file_read_link(link, NULL);

		if (program)
			read_interpreter_ahead(objects, program);
	}
}

static bool connect_stream(struct capture *capture, struct stream *stream, unsigned int flags,
			   GError **err)
{
	capture->decoder = (struct capture_decoder){ &capture->events, &capture->stats,
						     stream__objects(stream),
						     resolver__machine(stream__resolver(stream)),
						     &capture->wakes };
	if (capture->options->off_cpu &&
	    !wait_labels__init(&capture->labels, capture->decoder.objects))
		return fail_memory(err);
	capture->wakes.labels = &capture->labels;
	capture->wakes.machine = capture->decoder.machine;
	read_targets_ahead(capture->options, capture->decoder.objects);
	capture_decoder__prepare(&capture->decoder);
	capture->presenter =
		(struct capture_presenter){ &capture->events, capture->recording, &capture->stats,
					    flags & STREAM_NO_UNWIND, &capture->labels };
	if (!capture_presenter__prepare(&capture->presenter, capture->decoder.machine))
		return fail_memory(err);
	return capture_decoder__describe_targets(&capture->decoder, capture->control.workload.pid,
						 err);
}

static void warn_of_uninherited_events(const struct plan *plan)
{
	const struct capture_options *options = plan->options;

	vec__for_each(event, &plan->events)
		if ((event->attr.sample_type & PERF_SAMPLE_READ) && !options->no_inherit &&
		    !capture_options__cpu_wide(options))
			diag__warn(
				options->diag,
				"with :S, threads and processes that start later are not sampled; sample them with -G, or without :S");
}

static void log_events(const struct capture *capture, FILE *log)
{
	vec__for_each(event, &capture->plan.events) {
		g_autoptr(GString) text = g_string_new(NULL);

		attr__append_text(text, &event->attr, ": ");
		fprintf(log, "%s: %s\n", event->name, text->str);
	}
	fprintf(log, "unwinder: %s; rings: %u, the first of %" PRIu64 " bytes\n",
		capture->stats.used_bpf ? "bpf" : "user", capture->rings.all.nr,
		(u64)capture->rings.all.at[0].size);
}

struct stream *capture__open(struct capture *capture, const struct stream_options *options,
			     GError **err)
{
	AUTO(stream) *stream = NULL;

	file__survive_shrinking();
	if (!capture_control__take_signals(&capture->control, err) || !open_events(capture, err))
		return NULL;
	warn_of_uninherited_events(&capture->plan);
	if (capture->options->log)
		log_events(capture, capture->options->log);
	capture->recording = describe__recording(&capture->events, err);
	if (!capture->recording)
		return NULL;
	stream = new_stream(capture, *options);
	return connect_stream(capture, stream, options->flags, err) ? g_steal_pointer(&stream) :
								      NULL;
}

void capture__finish(struct capture *capture, struct capture_stats *stats)
{
	if (capture->started && !capture->stats.samples) {
		g_autofree char *why = no_samples__explain(&capture->events, &capture->stats,
							   capture->control.sampled_for);

		g_strlcpy(capture->stats.why_empty, why, sizeof(capture->stats.why_empty));
	}
	g_clear_pointer(&capture->events.heap, heap_source__free);
	capture->stats.exit_status = capture_control__end_workload(&capture->control);
	*stats = capture->stats;
	capture_presenter__release(&capture->presenter);
	capture_decoder__release(&capture->decoder);
	capture_control__release(&capture->control);
	wakes__release(&capture->wakes);
	g_clear_pointer(&capture->recording, recording__free);
	events__release(&capture->events);
	g_clear_pointer(&capture->events.bpf, bpf_unwinder__free);
	g_clear_pointer(&capture->events.tracer, tracer__free);
	rings__release(&capture->rings);
	plan__release(&capture->plan);
	g_free(capture);
}

struct recording *capture__recording(const struct capture *capture)
{
	return capture->recording;
}

bool capture__was_told_to_stop(const struct capture *capture)
{
	return capture_control__was_told_to_stop(&capture->control);
}

bool capture__was_signalled(const struct resolved *tick)
{
	return tick->record.raw->header.misc & TICK_SIGNALLED;
}

void capture__flush(struct capture *capture)
{
	capture_presenter__flush(&capture->presenter);
}

bool capture__describe_state(const struct capture *capture, record_sink *sink, void *context,
			     GError **err)
{
	return capture_decoder__describe_state(&capture->decoder, sink, context, err);
}

void capture__restate_heap(struct capture *capture)
{
	capture_presenter__restate_heap(&capture->presenter);
}
