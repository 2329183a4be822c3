// SPDX-License-Identifier: GPL-2.0-only
/*
 * The input is a struct channel_position, and then what a program wrote to a channel of --heap.
 * That is drained, decoded, unwound and woven, and the live blocks are followed.
 */
#include "tests/fuzz/fuzz.h"
#include "util/capture/heap-decoder.h"
#include "util/capture/live-heap.h"
#include "util/runtime/runtime.h"

#define CODE_START 0x10000
#define CODE_END 0x20000

struct channel_position {
	/* How far from the channel's end it begins, and how many more bytes the program claims. */
	u32 room, excess;
};

/* A recorder with only the parts that --heap uses. */
struct heap_recorder {
	struct capture_options options;
	struct plan plan;
	struct heap_source source;
	struct events events;
	struct capture_stats stats;
	struct interpreters interpreters;
	struct heap_decoder decoder;
	struct live_heap live;
	struct unwinder *unwinder;
	struct record_batch *batch;
	struct arena arena;
};

/* The area is too large to make for each input. */
static struct heap_area area;

static void plan_events(struct heap_recorder *recorder)
{
	for (enum heap_event kind = 0; kind <= NOT_A_HEAP_EVENT; kind++) {
		struct planned_event planned = { .heap_event = kind,
						 .attr = heap_event__attr(kind, 4096) };
		struct event *event;

		planned.attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		planned.attr.sample_regs_user = HEAP_REGISTER_MASK;
		if (!heap_event__has_stack(kind))
			planned.attr.sample_type &= ~(u64)PERF_SAMPLE_STACK_USER;
		event = recording__add_event(recorder->events.opened, &planned.attr, "heap", NULL);
		g_assert(recording__add_id(recorder->events.opened, event, kind + 1, NULL) &&
			 vec__push(&recorder->plan.events, planned));
	}
}

/* The pids from NO_SUCH_PID on are those of a native program, of CPython and of LuaJIT. */
static void start_processes(struct machine *machine, struct object_set *objects)
{
	static struct interpreter interpreters[] = {
		{},
		{ .layout = { INTERPRETER_CPYTHON, 10 }, { { 0x1000, 0x2000 } } },
		{ .layout = { INTERPRETER_LUAJIT, 1 }, { { 0x1000, 0x2000 } }, true },
	};
	static const char *const paths[] = { "/native", "/python", "/luajit" };

	interpreters[1].ops = runtime_cpython.interpreter;
	interpreters[2].ops = runtime_luajit.interpreter;
	for (int i = 0; i < (int)ARRAY_SIZE(paths); i++) {
		struct process *process =
			machine__thread(machine, NO_SUCH_PID + i, NO_SUCH_PID + i)->process;
		struct object *program =
			object_set__add(objects, &(struct object_description){ paths[i] });
		struct object *generated = object_set__add(
			objects, &(struct object_description){ "//anon", .pid = NO_SUCH_PID + i });

		program->was_searched = true;
		program->interpreter = i ? &interpreters[i] : NULL;
		process->interpreter = i ? CODE_START : 0;
		address_space__map(&process->space,
				   &(struct mapping){ CODE_START, CODE_END, 0, program });
		/* A copy of the stack can be walked through generated code, by frame pointers. */
		for (u64 at = CODE_END; at < 2 * CODE_END; at += CODE_START)
			address_space__map(&process->space,
					   &(struct mapping){ at, at + CODE_START, at, generated });
	}
}

static void take_due(struct live_heap *live)
{
	for (struct resolved due; live_heap__next(live, &due);)
		fuzz__goal("a block that is freed",
			   due.record.sample.event->attr.config1 == HEAP_EVENT_FREE);
}

/* The record is copied to memory of its own size, so that any read beyond it is seen. */
static void follow(struct heap_recorder *recorder, const void *words, size_t size)
{
	g_autofree struct drained_record *drained = g_memdup2(words, size);
	g_autoptr(GRefString) comm = g_ref_string_new("program");
	struct resolved *resolved = recorder->batch->records;
	const struct sample *sample = &resolved->record.sample;

	*resolved =
		(struct resolved){ .comm = comm, .objects = recorder->interpreters.names.objects };
	if (!heap_decoder__decode(&recorder->decoder, drained, &recorder->arena, &resolved->record))
		return;
	resolved->user = machine__find_process(recorder->live.machine, sample->pid)->space;
	record_batch__append(recorder->batch);
	record_batch__unwind(recorder->batch, recorder->unwinder);
	g_assert(sample->nr_callchain <= MAX_STACK_DEPTH &&
		 sample->nr_woven <= 2 * MAX_STACK_DEPTH);
	fuzz__goal("script frames", sample->nr_woven > 1);
	fuzz__goal("an unwound copy", sample->stack.size && sample->nr_callchain > 2);
	g_assert(live_heap__follow(&recorder->live, resolved));
	take_due(&recorder->live);
	record_batch__clear(recorder->batch);
}

static void drain(struct heap_recorder *recorder)
{
	struct ring_drain drain = { .queue = batch_queue__new(&(struct batch_queue_options){
					    .threads = 1, .live = true }) };

	heap_source__drain(&recorder->source, &drain);
	for (size_t at = 0, size; drain.batch && at < raw_batch__size(drain.batch); at += size) {
		const u8 *start = (const u8 *)drain.batch->words.at + at;
		struct bytes reports = drained_record__report((const void *)start);

		size = reports.data + reports.size - start;
		follow(recorder, start, size);
	}
	g_assert(live_heap__restate(&recorder->live, 1));
	take_due(&recorder->live);
	g_clear_pointer(&drain.batch, raw_batch__free);
	order__release(&drain.order);
	batch_queue__free(drain.queue);
}

static void record(struct heap_preload *preload)
{
	AUTO(object_set) *objects = object_set__new(
		&(struct object_options){ .symfs = "/dev/null", .buildid_dir = "/dev/null" }, NULL);
	AUTO(unwind_tables) *tables = unwind_tables__new(NULL);
	AUTO(unwinder) *unwinder = unwinder__new(tables);
	struct machine *machine = machine__new();
	struct heap_recorder all = {
		{ .heap_interval = 4096, .restates_heap = true, .clock = CLOCK_MONOTONIC },
		{ &all.options },
		{ &all.options, preload },
		{ &all.plan, .heap = &all.source, .opened = recording__new() },
		.interpreters = { &all.events, { .objects = objects } },
		{ &all.events, &all.stats, machine, &all.interpreters },
		{ &all.events, machine },
		unwinder,
		record_batch__new(),
	};

	all.batch->arch = arch__find(NULL);
	all.batch->live = true;
	plan_events(&all);
	start_processes(machine, objects);
	drain(&all);
	record_batch__free(all.batch);
	live_heap__release(&all.live);
	heap_decoder__release(&all.decoder);
	interpreters__release(&all.interpreters);
	arena__release(&all.arena);
	recording__free(all.events.opened);
	vec__release(&all.plan.events);
	machine__free(machine);
}

/* Without @data, it clears that part of the channel. */
static void fill_channel(u64 start, const u8 *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		area.channels[0].data[(start + i) % HEAP_CHANNEL_SIZE] = data ? data[i] : 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct heap_preload preload = { &area };
	struct channel_position position;
	u64 start;

	if (size < sizeof(position))
		return 0;
	memcpy(&position, data, sizeof(position));
	size -= sizeof(position);
	start = preload.tails[0] = -(u64)position.room;
	area.channels[0].head = start + size + position.excess;
	fill_channel(start, data + sizeof(position), size);
	record(&preload);
	fill_channel(start, NULL, size);
	return 0;
}
