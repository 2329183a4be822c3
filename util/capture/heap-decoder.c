// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/heap-decoder.h"

#include <sys/param.h>

#include "util/capture/reports.h"
#include "util/stream/track.h"
#include "util/unwind/attachment.h"

/* A program that has not announced its hooks this long after its exec has none. */
#define MAX_LOADING_TIME (5 * NSEC_PER_SEC)

struct hooked_program {
	u64 executed_at;
	/* This is the time of its HEAP_BEGINS, or 0. */
	u64 began;
};

void heap_decoder__release(struct heap_decoder *decoder)
{
	pid_map__release(&decoder->programs, free);
}

static void end_program(struct heap_decoder *decoder, pid_t pid)
{
	g_autofree struct hooked_program *program = pid_map__remove(&decoder->programs, pid);

	decoder->stats->gaps.totals[TOTAL_HEAP_UNHOOKED] += program && !program->began;
}

void heap_decoder__follow(struct heap_decoder *decoder, const struct record *record)
{
	const union perf_event *raw = record->raw;
	bool begins = track__begins_process(raw);
	struct hooked_program *program;

	if (!decoder->events->heap->preload) {
		decoder->stats->gaps.totals[TOTAL_HEAP_UNPROBED] +=
			begins && raw->header.type == PERF_RECORD_FORK;
		return;
	}
	if (begins || track__ends_leader(raw))
		end_program(decoder, (pid_t)raw->comm.pid);
	if (track__is_exec(raw) &&
	    (program = pid_map__find_or_add(&decoder->programs, (pid_t)raw->comm.pid,
					    sizeof(*program))))
		program->executed_at = record->sample.time;
}

void heap_decoder__tick(struct heap_decoder *decoder, u64 time)
{
	decoder->stats->gaps.totals[TOTAL_HEAP_LOST] = heap_source__lost(decoder->events->heap);
	pid_map__for_each(entry, &decoder->programs) {
		const struct hooked_program *program = entry->value;

		if (!program->began && program->executed_at + MAX_LOADING_TIME < time)
			end_program(decoder, (pid_t)entry->pid);
	}
}

void heap_decoder__notice(const struct heap_decoder *decoder, const struct process *process)
{
	const struct mapping *map = address_space__find(process->space, process->newest_mapping);

	if (map && map->object->kind == OBJECT_FILE)
		heap_source__check_code(decoder->events->heap, object__image(map->object));
}

void heap_decoder__describe(struct heap_decoder *decoder, pid_t pid)
{
	const struct hooked_program *program = pid_map__find(&decoder->programs, pid);
	struct interpreter interpreter = interpreters__of(
		decoder->interpreters, machine__find_process(decoder->machine, pid));

	if (program && program->began)
		heap_preload__describe(decoder->events->heap->preload, pid, program->began,
				       &interpreter.layout);
}

static void begin_program(struct heap_decoder *decoder, const struct heap_record *record)
{
	struct hooked_program *program = pid_map__find(&decoder->programs, record->pid);

	decoder->stats->gaps.totals[TOTAL_HEAP_PRIVATE] += record->action == HEAP_BEGINS_PRIVATE;
	if (program)
		program->began = record->time;
	heap_decoder__describe(decoder, record->pid);
}

/* The program could have written anything. Returns the part that is made of whole reports. */
static struct bytes checked_reports(struct bytes reports)
{
	size_t at = 0;

	while (at + sizeof(struct report_header) <= reports.size) {
		const struct report_header *header = (const void *)(reports.data + at);

		if (header->kind >= NR_REPORT_KINDS || header->kind == REPORT_WALK ||
		    header->size < sizeof(*header) || header->size > reports.size - at)
			break;
		at += roundup(header->size, sizeof(u64));
	}
	return (struct bytes){ reports.data, MIN(at, reports.size) };
}

/* Takes the chain from the start of @reports, if the hooks have walked the stack. */
static bool take_chain(struct sample *sample, struct bytes *reports)
{
	struct heap_chain *chain = (struct heap_chain *)reports->data;
	u32 size = reports->size > sizeof(*chain) ? chain->header.size & -sizeof(u64) : 0;

	if (size <= sizeof(*chain) || size > reports->size || chain->header.kind != REPORT_WALK)
		return false;
	chain->context = PERF_CONTEXT_USER;
	sample->callchain = (const u64 *)&chain->context;
	sample->nr_callchain = 1 + MIN((size - sizeof(*chain)) / sizeof(u64), MAX_HEAP_CHAIN);
	sample->ip = chain->addresses[0];
	sample->walk.stop = WALK_WHOLE;
	memcpy(sample->walk.steps, chain->steps, WALK_FRAME_POINTER * sizeof(*chain->steps));
	*reports = (struct bytes){ reports->data + size, reports->size - size };
	return true;
}

static void attach_stack(struct heap_decoder *decoder, const struct process *process,
			 struct drained_record *drained, struct sample *sample, struct arena *arena)
{
	const struct drained_heap_record *from = (struct drained_heap_record *)&drained->raw;
	const struct heap_preload *preload = decoder->events->heap->preload;
	struct bytes reports = drained_record__report(drained);
	bool is_walked = take_chain(sample, &reports);
	struct interpreter interpreter;
	struct attachment *attachment;

	if (is_walked && !process->interpreter)
		return;
	interpreter = interpreters__of(decoder->interpreters, process);
	sample->user_abi = PERF_SAMPLE_REGS_ABI_64;
	sample->user_regs = from->registers;
	sample->ip = is_walked ? sample->ip : from->registers[HEAP_PC];
	sample__attach_reports(sample, checked_reports(reports), decoder->interpreters,
			       &interpreter,
			       !interpreter.layout.kind ? SCRIPT_GAP_VERSION :
			       preload			? SCRIPT_GAP_NOT_READ :
							  SCRIPT_GAP_UPROBES,
			       arena);
	attachment = (struct attachment *)sample->attachment;
	if (!attachment || !preload || is_walked)
		return;
	attachment->starts_in_hooks = true;
	attachment->salt = from->record.salt;
	attachment->hook_rules = attachment->salt ? preload->area->rules : NULL;
}

bool heap_decoder__decode(struct heap_decoder *decoder, struct drained_record *drained,
			  struct arena *arena, struct record *record)
{
	static const u8 kinds[] = { HEAP_EVENT_ALLOC, HEAP_EVENT_REALLOC, MMAP_EVENT_ALLOC,
				    HEAP_EVENT_FREE,  HEAP_EVENT_RESIZED, MMAP_EVENT_FREE };
	struct drained_heap_record *from = (struct drained_heap_record *)&drained->raw;
	const struct heap_record *heap = &from->record;
	const struct process *process = machine__find_process(decoder->machine, heap->pid);
	const struct event *event;

	if (heap->pid <= 0 || heap->tid <= 0 || !process)
		return false;
	if (heap->action >= ARRAY_SIZE(kinds)) {
		begin_program(decoder, heap);
		return false;
	}
	event = events__heap_event(decoder->events, kinds[heap->action]);
	*record = (struct record){ &drained->raw,
				   { .event = event,
				     .cpumode = PERF_RECORD_MISC_USER,
				     .pid = heap->pid,
				     .tid = heap->tid,
				     .ip = heap->caller - !!heap->caller,
				     .time = from->time,
				     .addr = heap->address,
				     .id = event->ids.at[0],
				     .weight = heap->bytes } };
	if (heap_action__has_stack(heap->action))
		attach_stack(decoder, process, drained, &record->sample, arena);
	from->header = (struct perf_event_header){ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
						   sizeof(from->header) };
	return heap->address && heap->bytes <= INT64_MAX - heap->address &&
	       heap->address <= INT64_MAX;
}
