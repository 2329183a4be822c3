// SPDX-License-Identifier: GPL-2.0-only
/*
 * The input is both an interpreter's ELF file and the memory of its process. Its entry point is
 * the address of the registers of some samples, which are walked, reported and named.
 */
#include "tests/fuzz/process.h"
#include "util/capture/reports.h"
#include "util/heap/shared.h"
#include "util/runtime/script-reader.h"

#define NR_SAMPLES 3

static void check_calls(const struct attachment *attachment)
{
	const struct interpreter_layout *layout = &attachment->interpreter.layout;
	bool is_python = attachment->nr_calls > 1 && layout->kind == INTERPRETER_CPYTHON;

	g_assert(attachment->nr_calls <= MAX_SCRIPT_CALLS);
	fuzz__goal("CPython 3.9", is_python && layout->version == 9);
	fuzz__goal("CPython 3.11", is_python && layout->version == 11);
	fuzz__goal("CPython 3.14", is_python && layout->version == 14);
	fuzz__goal("LuaJIT", attachment->nr_calls > 1 && layout->kind == INTERPRETER_LUAJIT);
	fuzz__goal("a trace", attachment->trace_frame_end && attachment->trace != NO_ID);
}

static void name_calls(struct interpreters *interpreters, const struct interpreter *interpreter,
		       u64 sp, const report_list *reports)
{
	const struct event event = { .attr.sample_regs_user = HEAP_REGISTER_MASK };
	const u64 registers[NR_HEAP_REGISTERS] = { [HEAP_SP] = sp };
	struct sample sample = {
		.event = &event, .pid = NO_SUCH_PID, .tid = NO_SUCH_PID, .user_regs = registers
	};
	struct arena arena = {};

	sample__attach_reports(&sample, (struct bytes){ reports->at, reports->nr }, interpreters,
			       interpreter, SCRIPT_GAP_NOT_READ, &arena);
	check_calls(sample.attachment);
	arena__release(&arena);
}

static void take_samples(const struct interpreter *interpreter, u64 address)
{
	AUTO(object_set) *objects = object_set__new(NULL, NULL);
	struct interpreters interpreters = { &(struct events){}, { .objects = objects } };
	struct script_reader *reader = script_reader__new();
	struct script_registers registers[NR_SAMPLES] = {};
	read_history history = {};
	report_list reports = {};

	process_memory__read(address, registers, sizeof(registers));
	for (int i = 0; i < NR_SAMPLES && registers[i].sp; i++) {
		reports.nr = 0;
		script_reader__read(reader, NO_SUCH_PID, &interpreter->layout, &registers[i],
				    &history, &reports);
		name_calls(&interpreters, interpreter, registers[i].sp, &reports);
	}
	vec__release(&reports);
	vec__release(&history);
	script_reader__free(reader);
	interpreters__release(&interpreters);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	AUTO(image) *image = NULL;
	struct interpreter interpreter;

	process_memory = (struct bytes){ data, size };
	image = image__new("input", process_memory, IMAGE_BORROWED, NULL);
	if (interpreter__find(image, &interpreter) && interpreter.layout.kind)
		take_samples(&interpreter, image->entry);
	return 0;
}
