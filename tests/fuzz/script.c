// SPDX-License-Identifier: GPL-2.0-only
/*
 * The input is an interpreter's layout and a thread's registers, and then the memory of its
 * process. Every address leads into that memory, so a walk gets far.
 */
#include <string.h>

#include "util/runtime/runtime.h"
#include "util/runtime/script-names.h"
#include "util/runtime/script-walk.h"

#define OLDEST_CPYTHON 9
#define NR_CPYTHONS 7
#define MAX_STEPS 200

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static struct bytes memory;

script_step bool script_walk__read(struct script_walk *walk, void *to, __u32 size, __u64 address)
{
	u64 offset = address % memory.size;

	if (!address || size > memory.size - offset)
		return false;
	memcpy(to, memory.data + offset, size);
	return true;
}

static struct interpreter interpreter_with(const struct interpreter_layout *layout)
{
	for_each_runtime(runtime)
		if (runtime->interpreter &&
		    !!runtime->interpreter->trace_name == (layout->kind == INTERPRETER_LUAJIT))
			return (struct interpreter){ runtime->interpreter, *layout };
	g_assert_not_reached();
}

static void walk_and_name(struct script_walk *walk, struct script_names *names)
{
	const struct interpreter interpreter = interpreter_with(&walk->layout);
	bool goes_on = true;

	script_walk__start(walk, 1);
	for (int i = 0; goes_on && i < MAX_STEPS; i++) {
		goes_on = script_walk__step(walk);
		if (walk->code.id && script_walk__report_code(walk))
			script_names__add_code(
				names, &interpreter, 0,
				(struct bytes){ (const u8 *)&walk->code, walk->code.header.size });
	}
	g_assert(walk->report.nr_calls <= MAX_SCRIPT_CALLS);
	for (u32 i = 0; i < walk->report.nr_calls; i++)
		script_names__frame(names, walk->calls[i], i % 2);
	script_walk__report(walk);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const size_t start = sizeof(struct interpreter_layout) + sizeof(struct script_registers);
	static struct script_walk walk;
	struct script_names names = {};

	if (size <= start)
		return 0;
	memcpy(&walk.layout, data, sizeof(walk.layout));
	memcpy(&walk.registers, data + sizeof(walk.layout), sizeof(walk.registers));
	walk.layout.kind = walk.layout.kind % 2 ? INTERPRETER_CPYTHON : INTERPRETER_LUAJIT;
	walk.layout.version = OLDEST_CPYTHON + walk.layout.version % NR_CPYTHONS;
	memory = (struct bytes){ data + start, size - start };
	names.objects = object_set__new(NULL, NULL);
	walk_and_name(&walk, &names);
	script_names__release(&names);
	object_set__free(names.objects);
	return 0;
}
