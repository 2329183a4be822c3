// SPDX-License-Identifier: GPL-2.0-only
/*
 * The input is an ELF file, which is checked, given a new table, and walked. Its last bytes choose
 * the registers and fill the stack.
 */
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/sframe-tools/generate.h"
#include "util/sframe-tools/stats.h"
#include "util/sframe-tools/verify.h"

#define CODE 0x10000
#define STACK 0x7f0000
#define WORDS 256
#define WALKS 48
#define MAX_FRAMES 64

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void inspect(struct object *object)
{
	AUTO(inspected_file) *input = inspected_file__new(object, NULL);
	struct findings findings = {};
	struct sframe_stats stats;
	FILE *out;

	if (!input)
		return;
	inspected_file__verify(input, &findings, NULL);
	if (input->sframe)
		sframe_stats__gather(&stats, input, NULL);
	out = fopen("/dev/null", "we");
	inspected_file__generate(input, 2 + input->image->file.size % 2, out, &findings, NULL);
	fclose(out);
	vec__release(&findings.list);
}

static bool check_rule(u64 start, u64 end, const struct unwind_rule *rule, void *previous_end)
{
	g_assert(start >= *(u64 *)previous_end && end > start);
	*(u64 *)previous_end = end;
	return true;
}

/* Half point into the code and half into the stack, so that walks get somewhere. */
static void make_words(struct bytes input, u64 *words)
{
	size_t size = MIN(input.size, WORDS * sizeof(u16));
	struct cursor tail = cursor__make(input.data + input.size - size, size, false);

	for (int i = 0; i < WORDS; i++) {
		u16 choice = cursor__u16(&tail);

		words[i] = choice & 1 ? STACK + (choice % WORDS & -2) * sizeof(u64) :
					CODE + choice / 2 % input.size;
	}
}

static void walk_all(struct unwinder *unwinder, struct unwind_sample *sample, const u64 *words)
{
	const struct arch *arch = sample->arch;
	u64 regs[64], chain[MAX_FRAMES];
	struct walk_status status;

	sample->regs = regs;
	sample->regs_mask = (UINT64_C(1) << arch->nr_perf_regs) - 1;
	for (int walk = 0; walk < WALKS; walk++) {
		u32 nr;

		for (int i = 0; i < arch->nr_perf_regs; i++)
			regs[i] =
				arch__from_perf(arch, i) == arch->sp ? STACK : words[walk * 4 + i];
		nr = unwinder__walk(unwinder, sample, chain, MAX_FRAMES, &status);
		g_assert(nr && nr <= MAX_FRAMES && status.stop && status.stop < NR_WALK_STOPS);
		g_assert(status.steps[0] + status.steps[1] + status.steps[2] + status.steps[3] +
				 1u ==
			 nr);
	}
}

static void unwind(struct object *object)
{
	AUTO(unwind_tables) *tables = unwind_tables__new(NULL);
	AUTO(unwinder) *unwinder = unwinder__new(tables);
	const struct image *image = object__image(object);
	struct address_space *space = NULL;
	u64 words[WORDS], end = 0;

	if (!unwind_tables__for_each_rule(tables, object, check_rule, &end))
		return;
	address_space__map(&space, &(struct mapping){ CODE, CODE + image->file.size, 0, object });
	make_words(image->file, words);
	walk_all(unwinder,
		 &(struct unwind_sample){ arch__from_elf(image->machine), space,
					  PERF_SAMPLE_REGS_ABI_64,
					  .stack = { (const u8 *)words, sizeof(words) } },
		 words);
	address_space__put(space);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	AUTO(object_set) *objects = object_set__new(NULL, NULL);
	int fd = memfd_create("input", MFD_CLOEXEC);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	struct object *object;

	g_assert(file__write_all(fd, data, size));
	object = object_set__open(objects, path, NULL);
	if (object) {
		inspect(object);
		unwind(object);
	}
	close(fd);
	return 0;
}
