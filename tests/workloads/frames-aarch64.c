// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every shape of AArch64 frame. The argument is the number of rounds. Build it with SVE, and with
 * or without tables, frame pointers and pointer authentication.
 */
#if defined __aarch64__ && defined __ARM_FEATURE_SVE
#include <alloca.h>
#include <arm_sve.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define OWN_FRAME __attribute__((noipa))

typedef void routine(long);
/* Through the GOT, the linker would give these two local symbols one address. */
extern char generated_start[] __attribute__((visibility("hidden")));
extern char generated_end[] __attribute__((visibility("hidden")));
static void (*generated)(long argument, routine *callee);
static volatile long sink;

/* Its record is at the bottom of its frame. It calls a generated leaf, and then its argument. */
asm(".section .rodata; .balign 4\n"
    "generated_start: stp x29, x30, [sp, #-96]!; mov x29, sp\n"
    "bl 1f; blr x1; ldp x29, x30, [sp], #96; ret\n"
    "1: mov x2, #40; 2: subs x2, x2, #1; b.ne 2b; ret\n"
    "generated_end: .text");

static OWN_FRAME void leaf(volatile char *bytes, long count)
{
	while (count--)
		bytes[count % 8] = 1;
}

static OWN_FRAME void leaf_with_frame(long count)
{
	volatile char bytes[64];

	while (count--)
		sink += bytes[count % 64] = 1;
}

static OWN_FRAME void with_alloca(long size)
{
	leaf(alloca(size), size);
	leaf_with_frame(size);
	sink++;
}

static OWN_FRAME void large(long size)
{
	char bytes[6000];

	leaf(bytes, size);
	with_alloca(size);
}

static OWN_FRAME void returns_early(long size)
{
	if (size % 2)
		return;
	with_alloca(size);
	sink++;
}

static OWN_FRAME void ends_in_jump(routine *next, long size)
{
	leaf_with_frame(size);
	next(size);
}

static OWN_FRAME void scalable_leaf(long count)
{
	volatile svint64_t vector = svdup_s64(count);

	while (count--)
		sink += svaddv(svptrue_b64(), vector);
}

static OWN_FRAME void scalable(long size)
{
	svint8_t vector;

	leaf((char *)&vector, size);
	scalable_leaf(size);
	with_alloca(size);
	sink += svaddv(svptrue_b8(), vector);
}

static OWN_FRAME void calls_generated(long size)
{
	char bytes[200];

	leaf(bytes, size);
	generated(size, with_alloca);
	sink++;
}

static OWN_FRAME void on_signal(int number)
{
	large(number);
	sink++;
}

static OWN_FRAME int compare(const void *a, const void *b)
{
	leaf_with_frame(4);
	return *(const char *)a - *(const char *)b;
}

static OWN_FRAME void use_libc(void)
{
	char letters[] = "unwinder";
	struct timespec now;

	qsort(letters, strlen(letters), 1, compare);
	clock_gettime(CLOCK_MONOTONIC, &now);
}

static OWN_FRAME void run_round(long round)
{
	large(16);
	returns_early(16 + round % 2);
	ends_in_jump(large, 16);
	scalable(16);
	calls_generated(16);
	use_libc();
	if (round % 64 == 0)
		raise(SIGUSR1);
	sink++;
}

int main(int argc, char **argv)
{
	size_t size = generated_end - generated_start;
	char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	generated = memcpy(copy, generated_start, size);
	__builtin___clear_cache(copy, copy + size);
	signal(SIGUSR1, on_signal);
	for (long round = 0, rounds = atol(argv[1]); round < rounds; round++)
		run_round(round);
	return 0;
}
#endif
