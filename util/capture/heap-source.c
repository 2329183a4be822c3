// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/heap-source.h"

#include <elf.h>
#include <math.h>

#include "util/bpf/heap-probes.h"
#include "util/object/elf-symbols.h"
#include "util/object/needed.h"
#include "util/runtime/runtime.h"

/* Beyond this backlog, allocations are dropped. If all are taken, the program waits instead. */
#define MAX_SAMPLED_BACKLOG (128 << 20)
#define MAX_EXACT_BACKLOG (2 << 20)
/* A program can ignore those two, so beyond this backlog all its records are dropped. */
#define MAX_HEAP_BACKLOG (512 << 20)

static char *find_static_program(const char *command)
{
	g_autoptr(GPtrArray) files = program__needed_files(command);
	AUTO(image) *image = files->len == 1 ? image__open(files->pdata[0], NULL) : NULL;

	return image && !image__segment(image, PT_INTERP) && !strstr(files->pdata[0], "/ld-") ?
		       g_strdup(files->pdata[0]) :
		       NULL;
}

void heap_source__check_code(const struct heap_source *source, const struct image *image)
{
	const char *warning = runtimes__heap_warning(image);

	if (warning)
		diag__warn(source->options->diag, "%s", warning);
}

static bool may_call_malloc(const struct image *image)
{
	return image__segment(image, PT_INTERP) ||
	       image__find_symbol(image, ".symtab", "malloc").value ||
	       image__find_symbol(image, ".dynsym", "malloc").value;
}

/* If a runtime's own heap is all that the program has, its warning is the whole error. */
static bool check_program(const struct heap_source *source, const char *path, GError **err)
{
	AUTO(image) *image = image__open(path, NULL);
	const char *warning = runtimes__heap_warning(image);

	if (warning && !may_call_malloc(image))
		return fail(err, "%s", warning);
	heap_source__check_code(source, image);
	return true;
}

/* Uprobes may fail before any mapping is seen, and their error would not give the real cause. */
static bool check_probed_programs(const struct heap_source *source, GError **err)
{
	if (source->static_program && !check_program(source, source->static_program, err))
		return false;
	vec__for_each(pid, &source->options->pids) {
		g_autofree char *path = g_strdup_printf("/proc/%d/exe", *pid);

		if (!check_program(source, path, err))
			return false;
	}
	return true;
}

struct heap_source *heap_source__new(const struct capture_options *options, GError **err)
{
	AUTO(heap_source) *source = g_new0(struct heap_source, 1);

	source->options = options;
	if (capture_options__launch(options))
		source->static_program = find_static_program(options->command[0]);
	if (!check_probed_programs(source, err))
		return NULL;
	if (capture_options__launch(options) && !source->static_program)
		source->preload = heap_preload__new(options->heap_interval, options->clock, err);
	else if (!(source->probes = heap_probes__new(options->heap_interval, err)))
		g_prefix_error(err,
			       "--heap cannot preload its hooks into a %s, and uprobes failed: ",
			       source->static_program ? "static program" : "running process");
	return source->preload || source->probes ? g_steal_pointer(&source) : NULL;
}

void heap_source__free(struct heap_source *source)
{
	g_clear_pointer(&source->preload, heap_preload__free);
	g_clear_pointer(&source->probes, heap_probes__free);
	g_free(source->static_program);
	g_free(source);
}

bool heap_source__attach(struct heap_source *source, const struct events *events, pid_t workload,
			 GError **err)
{
	if (source->preload)
		return true;
	if (source->static_program &&
	    !heap_probes__add_program(source->probes, workload, source->static_program, err))
		return false;
	vec__for_each(pid, &events->processes.ids)
		if (!heap_probes__add_process(source->probes, *pid, err))
			return false;
	diag__warn(source->options->diag,
		   "--heap uses uprobes here, which add microseconds to each malloc() and free()");
	return true;
}

void heap_source__set_sampling(struct heap_source *source, bool is_sampling)
{
	if (!source->preload) {
		__atomic_store_n(&heap_probes__state(source->probes)->is_sampling, is_sampling,
				 __ATOMIC_RELAXED);
		return;
	}
	/* After a slow start, the hooks would take the recorder for dead until it first drains. */
	heap_preload__beat(source->preload, clock__now(source->options->clock));
	__atomic_store_n(&source->preload->area->is_sampling, is_sampling, __ATOMIC_RELAXED);
}

/* A thread may be preempted between taking the time and finishing its record. */
static void take_record(void *context, const struct heap_record *record, struct bytes rest)
{
	struct ring_drain *drain = context;
	struct drained_heap_record drained = {
		{ RECORD_HEAP, record->action, offsetof(struct drained_heap_record, registers) },
		CLAMP(record->time, MAX(drain->order.safe_time, drain->horizon),
		      drain->latest_heap_time),
		*record,
	};
	report_list reports = {};

	if (heap_action__has_stack(record->action)) {
		if (rest.size < sizeof(drained.registers))
			return;
		memcpy(drained.registers, rest.data, sizeof(drained.registers));
		drained.header.size = sizeof(drained);
		reports.at = (u8 *)rest.data + sizeof(drained.registers);
		reports.nr = rest.size - sizeof(drained.registers);
	}
	ring_drain__add(drain, &drained.header, drained.time, &reports);
}

static void drop_record(void *context, const struct heap_record *record, struct bytes rest)
{
	struct heap_source *source = context;

	__atomic_add_fetch(&source->dropped, 1, __ATOMIC_RELAXED);
}

void heap_source__drain(struct heap_source *source, struct ring_drain *drain)
{
	u64 now = clock__now(source->options->clock);
	bool has_room = ring_drain__backlog(drain) <= MAX_HEAP_BACKLOG;
	heap_record_sink *sink = has_room ? take_record : drop_record;
	void *context = has_room ? (void *)drain : source;

	/* A damaged time far ahead would make all other records seem late. */
	drain->latest_heap_time = now + NSEC_PER_SEC;
	if (!source->preload) {
		heap_probes__drain(source->probes, sink, context);
		return;
	}
	__atomic_store_n(&source->preload->area->is_behind,
			 batch_queue__backlog(drain->queue) > (source->options->heap_interval == 1 ?
								       MAX_EXACT_BACKLOG :
								       MAX_SAMPLED_BACKLOG),
			 __ATOMIC_RELAXED);
	heap_preload__drain(source->preload, now, sink, context);
}

u64 heap_source__lost(const struct heap_source *source)
{
	u64 unwritten = source->preload ? heap_preload__lost(source->preload) :
					  __atomic_load_n(&heap_probes__state(source->probes)->lost,
							  __ATOMIC_RELAXED);

	return unwritten + __atomic_load_n(&source->dropped, __ATOMIC_RELAXED);
}

void heap_source__forget_code(const struct heap_source *source, u64 code)
{
	if (source->preload)
		__atomic_store_n(&source->preload->area->reported_codes[reported_code_slot(code)],
				 0, __ATOMIC_RELAXED);
}

/* This is the size divided by the chance that such a block is sampled. */
u64 heap_source__estimate(const struct heap_source *source, u64 size)
{
	u64 interval = source->options->heap_interval;

	if (interval == 1 || size > 64 * interval)
		return size;
	if (source->probes || !size)
		return MAX(size, interval);
	return llround((double)size / -expm1(-(double)size / (double)interval));
}
