// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/interpreters.h"

#include "util/base/cursor.h"
#include "util/capture/heap-source.h"
#include "util/capture/tracer.h"
#include "util/runtime/runtime.h"

void interpreters__release(struct interpreters *interpreters)
{
	g_slist_free_full(g_steal_pointer(&interpreters->found), g_free);
	script_names__release(&interpreters->names);
}

/* CPython's offsets are the larger part of the union. */
static bool is_same_layout(const struct interpreter_layout *a, const struct interpreter_layout *b)
{
	return a->kind == b->kind && a->version == b->version &&
	       !memcmp(a->addresses, b->addresses, sizeof(a->addresses)) &&
	       !memcmp(&a->cpython, &b->cpython, offsetof(struct cpython_layout, code_size) + 1);
}

/* A file's object is forgotten and made anew for as long as the recorder runs. */
static const struct interpreter *keep(struct interpreters *interpreters,
				      const struct interpreter *found)
{
	for (GSList *link = interpreters->found; link; link = link->next) {
		const struct interpreter *known = link->data;

		if (known->ops == found->ops &&
		    !memcmp(known->loop, found->loop, sizeof(found->loop)) &&
		    is_same_layout(&known->layout, &found->layout))
			return known;
	}
	interpreters->found =
		g_slist_prepend(interpreters->found, g_memdup2(found, sizeof(*found)));
	return interpreters->found->data;
}

static const struct interpreter *interpreter_in(struct interpreters *interpreters,
						struct object *object)
{
	struct interpreter found;

	if (!object->was_searched && interpreter__find(object__image(object), &found))
		object->interpreter = keep(interpreters, &found);
	object->was_searched = true;
	return object->interpreter;
}

/* Any program may have an interpreter linked in, but a library must be named like one. */
bool interpreters__notice(struct interpreters *interpreters, struct process *process)
{
	const struct mapping *map = address_space__find(process->space, process->newest_mapping);

	if (interpreters->events->plan->options->no_script_frames || !map ||
	    map->object->kind != OBJECT_FILE ||
	    !(map->object == process->program || runtimes__interpret(map->object->runtimes) ||
	      !strstr(map->object->name, ".so")) ||
	    interpreters__of(interpreters, process).ops ||
	    !interpreter_in(interpreters, map->object))
		return false;
	process->interpreter = map->start;
	return true;
}

struct interpreter interpreters__of(struct interpreters *interpreters,
				    const struct process *process)
{
	const struct mapping *map =
		process && process->interpreter ?
			address_space__find(process->space, process->interpreter) :
			NULL;
	const struct interpreter *found = map && map->object->kind == OBJECT_FILE ?
						  interpreter_in(interpreters, map->object) :
						  NULL;

	if (!found)
		return (struct interpreter){};
	return interpreter__loaded(found, map->start - object__address(map->object, map->offset));
}

/* A code's report may have been lost, or may wait for a later sample on another CPU. */
static u32 frame_of(struct interpreters *interpreters, struct script_call call, u32 trace)
{
	const struct events *events = interpreters->events;
	u32 frame = script_names__frame(&interpreters->names, call, trace);

	if (frame == CODE_NOT_REPORTED && events->bpf)
		bpf_unwinder__forget_code(events->bpf, call.code);
	if (frame == CODE_NOT_REPORTED && events->tracer)
		tracer__forget_code(events->tracer, call.code);
	if (frame == CODE_NOT_REPORTED && events->heap)
		heap_source__forget_code(events->heap, call.code);
	return frame;
}

static enum script_gap name_calls(struct interpreters *interpreters,
				  const struct script_call *calls, u32 nr,
				  struct named_script_call *named)
{
	enum script_gap gap = SCRIPT_GAP_NONE;

	for (u32 i = 0; i < nr; i++) {
		named[i] = (struct named_script_call){ frame_of(interpreters, calls[i], 0),
						       calls[i].anchor };
		if (named[i].frame == CODE_NOT_REPORTED)
			gap = SCRIPT_GAP_NOT_READ;
		else if (named[i].frame == NO_ID)
			gap = SCRIPT_GAP_TOO_MANY;
	}
	return gap;
}

void interpreters__attach(struct interpreters *interpreters, struct attachment *attachment,
			  const struct sample *sample, struct bytes bytes, struct arena *arena)
{
	struct cursor rest = cursor__make(bytes.data, bytes.size, false);
	const struct script_report *report = cursor__take(&rest, sizeof(*report));
	const struct script_call *calls =
		cursor__take_array(&rest, report ? report->nr_calls : 0, sizeof(*calls));
	struct named_script_call *named;

	if (!report || rest.overrun || report->sp != attachment->sp ||
	    report->tid != (u32)sample->tid)
		return;
	named = arena__alloc(arena, report->nr_calls * sizeof(*named) + 1);
	attachment->leaf_sp = report->leaf_sp;
	attachment->trace_frame_end = report->trace_frame_end;
	attachment->trace = report->trace_number ?
				    frame_of(interpreters, report->trace, report->trace_number) :
				    NO_ID;
	if (attachment->trace >= CODE_IS_HIDDEN)
		attachment->trace = NO_ID;
	if (report->end == SCRIPT_WALK_FAILED)
		attachment->gap = SCRIPT_GAP_CHANGING;
	else if (report->end != SCRIPT_WALK_WHOLE || report->nr_calls > MAX_SCRIPT_CALLS || !named)
		attachment->gap = SCRIPT_GAP_TOO_MANY;
	else
		attachment->gap = name_calls(interpreters, calls, report->nr_calls, named);
	attachment->calls = named;
	attachment->nr_calls = attachment->gap ? 0 : report->nr_calls;
}
