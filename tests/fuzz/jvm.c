// SPDX-License-Identifier: GPL-2.0-only
/*
 * The input is both libjvm.so and the memory of its process, with the stacks. Its entry point is
 * the address of a struct jvm_run. The samples are walked, again after a word of the memory has
 * changed, and again after the process has ended.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/process.h"
#include "util/base/file.h"
#include "util/runtime/runtime.h"
#include "util/runtime/walker.h"

#define NR_SAMPLES 5
#define MAX_FRAMES 16

struct jvm_sample {
	u64 pc, sp, fp;
	/* These are the values of all other registers, by whether their numbers are below 13. */
	u64 low, high;
};

struct jvm_run {
	u64 changed_offset, changed_to;
	struct jvm_sample samples[NR_SAMPLES];
};

static void walk(struct frame_walker *jvm, const struct walked_process *process,
		 const struct jvm_sample *sample, struct bytes stack)
{
	const struct frame_walker_ops *ops = runtime_hotspot.walker;
	const struct memory memory = { stack, MEMORY_START };
	enum walk_stop stop = WALK_UNKNOWN;
	struct registers regs = {};
	u32 nr = 0;

	for (int i = 0; i < ARCH_NR_REGS; i++)
		registers__set(&regs, i, i < 13 ? sample->low : sample->high);
	registers__set(&regs, ARCH_PC, sample->pc);
	registers__set(&regs, process->arch->sp, sample->sp);
	registers__set(&regs, process->arch->fp, sample->fp);
	for (; !stop && nr < MAX_FRAMES && ops->owns(jvm, regs.values[ARCH_PC]); nr++) {
		struct walked_frame frame = { &regs, &memory, UINT64_MAX, !nr, NO_ID };
		const struct script_frame *named;

		stop = ops->step(jvm, &frame);
		named = object_set__frame(process->objects, frame.name);
		g_assert(stop < NR_WALK_STOPS && (named || frame.name == NO_ID));
		fuzz__goal("an inlined method", named && named->inline_depth && named->line);
	}
	fuzz__goal("a whole stack", !stop && nr == 3);
}

static void run(const struct walked_process *process, struct object *library, struct bytes input)
{
	g_autofree u8 *changed = g_memdup2(input.data, input.size);
	const struct bytes memories[] = { input, { changed, input.size }, {} };
	struct address_space *space = NULL;
	struct frame_walker *jvm;
	struct jvm_run plan = {};

	process_memory = input;
	process_memory__read(object__image(library)->entry, &plan, sizeof(plan));
	memcpy(changed + plan.changed_offset % (input.size - sizeof(u64)), &plan.changed_to,
	       sizeof(u64));
	address_space__map(
		&space, &(struct mapping){ MEMORY_START, MEMORY_START + input.size, 0, library });
	jvm = runtime_hotspot.walker->open(process, space);
	for (size_t i = 0; jvm && i < ARRAY_SIZE(memories); i++) {
		process_memory = memories[i];
		for (int sample = 0; sample < NR_SAMPLES; sample++)
			walk(jvm, process, &plan.samples[sample], input);
	}
	g_clear_pointer(&jvm, runtime_hotspot.walker->free);
	address_space__put(space);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	AUTO(object_set) *objects = object_set__new(NULL, NULL);
	int fd = memfd_create("input", MFD_CLOEXEC);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	struct walked_process process = { NO_SUCH_PID, NULL, objects, CLOCK_MONOTONIC };
	struct object *library;

	g_assert(file__write_all(fd, data, size));
	library = object_set__open(objects, path, NULL);
	process.arch = library ? arch__from_elf(object__image(library)->machine) : NULL;
	if (process.arch) {
		library->path = "/libjvm.so";
		run(&process, library, (struct bytes){ data, size });
	}
	close(fd);
	return 0;
}
