// SPDX-License-Identifier: GPL-2.0-only
/*
 * unwind-bench RECORDING: unwinds the stack copies of the recording's busiest address space with
 * our walk and with libdw. Prints JSON with nanoseconds a frame, in a first pass and a second.
 */
#include <elfutils/libdwfl.h>
#include <err.h>
#include <stdio.h>
#include <time.h>

#include "util/cfi/evaluate.h"
#include "util/object/object.h"
#include "util/stream/stream.h"
#include "util/unwind/unwind.h"

struct bench {
	GArray *samples;
	struct unwinder *unwinder;
	Dwfl *dwfl;
	/* The walk that libdw is making. */
	const struct unwind_sample *sample;
	struct memory stack;
	u64 chain[MAX_STACK_DEPTH];
	u32 nr;
};

static double cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static void keep_sample(GArray *samples, const struct resolved *resolved)
{
	const struct sample *sample = &resolved->record.sample;
	u64 mask = sample->event->attr.sample_regs_user;
	struct unwind_sample copy = {
		arch__find(NULL),
		address_space__get((struct address_space *)resolved->user),
		sample->user_abi,
		mask,
		g_memdup2(sample->user_regs, __builtin_popcountll(mask) * sizeof(u64)),
		{ g_memdup2(sample->stack.data, sample->stack.size), sample->stack.size },
		sample->stack_room,
	};

	g_array_append_val(samples, copy);
}

/* libdw takes one set of mappings. */
static GArray *read_samples(struct stream *stream)
{
	GHashTable *by_space = g_hash_table_new(NULL, NULL);
	GArray *busiest = NULL;
	const struct resolved *resolved;

	while ((resolved = stream__next(stream, NULL))) {
		GArray *samples = g_hash_table_lookup(by_space, resolved->user);

		if (!resolved->record.sample.stack.size)
			continue;
		if (!samples)
			samples = g_array_new(false, false, sizeof(struct unwind_sample));
		g_hash_table_insert(by_space, (void *)resolved->user, samples);
		keep_sample(samples, resolved);
		if (!busiest || samples->len > busiest->len)
			busiest = samples;
	}
	if (!busiest)
		errx(1, "the recording has no stack copies");
	return busiest;
}

static pid_t next_thread(Dwfl *dwfl, void *bench, void **thread)
{
	if (*thread)
		return 0;
	*thread = bench;
	return 1;
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *bench)
{
	return memory__read(&((struct bench *)bench)->stack, address, word);
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
	struct bench *bench = context;
	const struct arch *arch = bench->sample->arch;
	const u64 *value = bench->sample->regs;
	Dwarf_Word regs[ARCH_NR_REGS] = {};

	for (u64 mask = bench->sample->regs_mask; mask; mask &= mask - 1, value++)
		if (arch__from_perf(arch, __builtin_ctzll(mask)) != ARCH_NO_REG)
			regs[arch__from_perf(arch, __builtin_ctzll(mask))] = *value;
	if (!arch->has_link_register)
		regs[arch->ra] = regs[ARCH_PC];
	bench->stack = (struct memory){ bench->sample->stack, regs[arch->sp] };
	dwfl_thread_state_register_pc(thread, regs[ARCH_PC]);
	return dwfl_thread_state_registers(thread, 0, MAX(arch->ra, arch->sp) + 1, regs);
}

static void report_mapping(const struct mapping *mapping, void *dwfl)
{
	struct object *object = mapping->object;

	if (object->kind == OBJECT_FILE)
		dwfl_report_elf(dwfl, object->name, object->path, -1,
				mapping->start - object__address(object, mapping->offset), true);
}

static void start_libdw(struct bench *bench)
{
	static const Dwfl_Callbacks files = { .find_debuginfo = dwfl_build_id_find_debuginfo };
	static const Dwfl_Thread_Callbacks threads = { .next_thread = next_thread,
						       .memory_read = read_word,
						       .set_initial_registers = set_registers };

	bench->dwfl = dwfl_begin(&files);
	address_space__for_each(g_array_index(bench->samples, struct unwind_sample, 0).space,
				report_mapping, bench->dwfl);
	dwfl_report_end(bench->dwfl, NULL, NULL);
	if (!dwfl_attach_state(bench->dwfl, NULL, 1, &threads, bench))
		errx(1, "libdw: %s", dwfl_errmsg(-1));
}

static int add_frame(Dwfl_Frame *frame, void *context)
{
	struct bench *bench = context;
	Dwarf_Addr pc;
	bool exact;

	if (bench->nr == MAX_STACK_DEPTH || !dwfl_frame_pc(frame, &pc, &exact))
		return DWARF_CB_ABORT;
	bench->chain[bench->nr++] = pc - !exact;
	return DWARF_CB_OK;
}

static u32 walk_by_libdw(struct bench *bench, const struct unwind_sample *sample)
{
	bench->sample = sample;
	bench->nr = 0;
	dwfl_getthread_frames(bench->dwfl, 1, add_frame, bench);
	return bench->nr;
}

static u32 walk(struct bench *bench, const struct unwind_sample *sample)
{
	const struct unwind_sample *ahead = sample + UNWIND_PREFETCH_DISTANCE;
	struct walk_status status;

	/* A reader does the same, in record_batch__unwind(). */
	if (ahead < &g_array_index(bench->samples, struct unwind_sample, bench->samples->len))
		unwinder__prefetch(bench->unwinder, ahead);
	return unwinder__walk(bench->unwinder, sample, bench->chain, MAX_STACK_DEPTH, &status);
}

static double time_a_frame(struct bench *bench,
			   u32 (*unwind)(struct bench *bench, const struct unwind_sample *sample))
{
	double start = cpu_time();
	u64 frames = 0;

	for (u32 i = 0; i < bench->samples->len; i++)
		frames += unwind(bench, &g_array_index(bench->samples, struct unwind_sample, i));
	return (cpu_time() - start) / MAX(frames, 1);
}

/* Chains conflict if neither is the start of the other. */
static u32 count_equal(struct bench *bench, u32 *conflicting)
{
	u32 equal = 0;

	for (u32 i = 0; i < bench->samples->len; i++) {
		const struct unwind_sample *sample =
			&g_array_index(bench->samples, struct unwind_sample, i);
		size_t size = walk(bench, sample) * sizeof(u64);
		g_autofree u64 *ours = g_memdup2(bench->chain, size);
		size_t their_size = walk_by_libdw(bench, sample) * sizeof(u64);
		bool agree = !memcmp(ours, bench->chain, MIN(size, their_size));

		equal += agree && size == their_size;
		*conflicting += !agree;
	}
	return equal;
}

int main(int argc, char **argv)
{
	static const struct stream_options options = { .threads = 1, .flags = STREAM_NO_UNWIND };
	static struct bench bench;
	u32 conflicting = 0;
	g_autoptr(GError) error = NULL;
	struct source *source = source__open(argv[1], &error);
	struct stream *stream = source ? stream__open(source, &options, &error) : NULL;

	if (!stream)
		errx(1, "%s", error->message);
	bench.samples = read_samples(stream);
	bench.unwinder = unwinder__new(unwind_tables__new(NULL));
	printf("{\"samples\": %u, \"cold\": %.1f", bench.samples->len, time_a_frame(&bench, walk));
	printf(", \"warm\": %.1f", time_a_frame(&bench, walk));
	start_libdw(&bench);
	printf(", \"libdw_cold\": %.1f", time_a_frame(&bench, walk_by_libdw));
	printf(", \"libdw\": %.1f", time_a_frame(&bench, walk_by_libdw));
	printf(", \"equal\": %u", count_equal(&bench, &conflicting));
	printf(", \"conflicting\": %u}\n", conflicting);
	return 0;
}
