// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gets to work() in an unusual way on x86-64. The argument is one of:
 *
 * context, zero, trap: on a fiber from makecontext(), or one that returns to 0 or to a trap.
 * sparse: through a frame that only DWARF describes, below untouched pages.
 * sort: from the C library, on two threads.
 * moved, moved-quietly: after its text was moved to anonymous memory, with a record or without.
 * memfd, file: from generated code in such a mapping, which a map file names.
 * dump, bare: from generated code without a frame pointer, with a jitdump or without.
 *
 * A second argument makes it print a line, and work until it is killed.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noipa))
#define PAGE 4096UL
#define FIBER_SIZE (16 * PAGE)

static volatile long sink;
static int is_endless;

static OWN_FRAME void leaf(long rounds)
{
	while (rounds--)
		sink += rounds;
}

static OWN_FRAME int is_time_left(clock_t start)
{
	return is_endless || clock() - start < CLOCKS_PER_SEC / 5;
}

OWN_FRAME void work(void)
{
	if (is_endless)
		dprintf(STDOUT_FILENO, "working\n");
	for (clock_t start = clock(); is_time_left(start);)
		leaf(1000000);
}

static OWN_FRAME void fiber_entry(void)
{
	work();
	_exit(0);
}

void start_on(void *stack, void (*entry)(void)), call_on(void *stack, void (*entry)(void));
void realigned(void (*callee)(void));
__asm__("start_on: mov %rdi, %rsp; push $0; jmp *%rsi\n"
	"call_on: mov %rdi, %rsp; xor %ebp, %ebp; call *%rsi; ud2\n"
	/* The expression is rsp + 16. */
	".type realigned, @function; realigned: .cfi_startproc; push %rax\n"
	".cfi_escape 0x0f, 4, 0x77, 8, 0x23, 8; call *%rdi; pop %rax\n"
	".cfi_def_cfa rsp, 8; ret; .cfi_endproc; .size realigned, . - realigned\n");

static void run_fiber(const char *how)
{
	char *stack = mmap(NULL, FIBER_SIZE + PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(stack + FIBER_SIZE, PAGE, PROT_NONE);
#ifdef __GLIBC__
	if (!strcmp(how, "context")) {
		ucontext_t fiber;

		getcontext(&fiber);
		fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = FIBER_SIZE };
		makecontext(&fiber, fiber_entry, 0);
		setcontext(&fiber);
	}
#endif
	(strcmp(how, "zero") ? call_on : start_on)(stack + FIBER_SIZE, fiber_entry);
}

static OWN_FRAME void sparse(void)
{
	volatile char untouched[40 * PAGE];

	untouched[0] = 1;
	work();
	sink += untouched[0];
}

static OWN_FRAME int compare(const void *a, const void *b)
{
	leaf(300);
	return *(const int *)a - *(const int *)b;
}

/* printf() leaves most of its large frame unused, and a copy ends at an untouched page. */
static OWN_FRAME void touch_stack(void)
{
	char pages[8 * PAGE];

	explicit_bzero(pages, sizeof(pages));
}

static OWN_FRAME void *sort(void *unused)
{
	int numbers[500];
	char text[64];

	touch_stack();
	for (clock_t start = clock(); is_time_left(start);) {
		for (int i = 0; i < 500; i++) {
			snprintf(text, sizeof(text), "%f %s", rand() / 7.0, "text");
			numbers[i] = (int)strtod(text, NULL);
			free(strdup(text));
		}
		qsort(numbers, 500, sizeof(*numbers), compare);
	}
	return unused;
}

static int move_text(struct dl_phdr_info *program, size_t unused, void *quietly)
{
	for (const ElfW(Phdr) *p = program->dlpi_phdr; p < program->dlpi_phdr + program->dlpi_phnum;
	     p++) {
		char *text = (char *)((program->dlpi_addr + p->p_vaddr) & -PAGE), *copy;
		size_t size = (p->p_vaddr % PAGE + p->p_memsz + PAGE - 1) & -PAGE;

		if (p->p_type != PT_LOAD || !(p->p_flags & PF_X))
			continue;
		copy = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		memcpy(copy, text, size);
		mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, text);
		if (!quietly)
			mprotect(text, size, PROT_READ | PROT_EXEC);
	}
	return 1;
}

typedef void generated(void (*callee)(void));

static generated *generate_in_file(int fd, int flags)
{
	/* This is "push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret". */
	static const char code[PAGE] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
	void *start = write(fd, code, PAGE) > 0 ?
			      mmap(NULL, PAGE, PROT_READ | PROT_EXEC, flags, fd, 0) :
			      NULL;
	char path[64];

	sprintf(path, "/tmp/perf-%d.map", getpid());
	dprintf(creat(path, 0600), "%lx 8 generated\n", (uintptr_t)start);
	return (generated *)start;
}

/*
 * This is "push %rbp; sub $48,%rsp; mov %rdi,%rbp; 1: call *%rbp", and then a return or "jmp 1b".
 */
static const char returning[16] =
	"\x55\x48\x83\xec\x30\x48\x89\xfd\xff\xd5\x48\x83\xc4\x30\x5d\xc3";
static const char looping[16] = "\x55\x48\x83\xec\x30\x48\x89\xfd\xff\xd5\xeb\xfc";

static void write_dump(uintptr_t start)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 0, 0, getpid() };
	/* These are a CIE and an FDE, which lie as if they followed the code. */
	const struct __attribute__((packed)) {
		uint32_t type, size;
		uint64_t time, data_size, search_table_size, mapped_size;
		uint8_t frames[56];
	} unwinding = {
		4,
		sizeof(unwinding),
		0,
		56,
		0,
		0,
		"\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0"
		"\x18\0\0\0\x1c\0\0\0\xd0\xff\xff\xff\x10\0\0\0\0\x41\x0e\x10\x86\2\x44\x0e\x40"
	};
	struct __attribute__((packed)) {
		uint32_t type, size;
		uint64_t time, ids, vma, address, code_size, number;
		char name[sizeof("generated")], code[16];
	} load = { 0, sizeof(load), 0, 0, start, start, 16, 1, "generated" };
	char path[64];
	int fd;

	sprintf(path, "jit-%d.dump", getpid());
	fd = open(path, O_RDWR | O_CREAT, 0600);
	memcpy(load.code, looping, sizeof(looping));
	sink = write(fd, header, sizeof(header)) + write(fd, &unwinding, sizeof(unwinding)) +
	       write(fd, &load, sizeof(load));
	(void)mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
}

static generated *generate_frameless(int with_dump)
{
	void *start = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(start, with_dump ? looping : returning, sizeof(returning));
	if (with_dump)
		write_dump((uintptr_t)start);
	return (generated *)start;
}

int main(int argc, char **argv)
{
	const char *how = argv[1];
	pthread_t thread;

	is_endless = argc > 2;
	if (!strcmp(how, "sparse")) {
		realigned(sparse);
	} else if (!strcmp(how, "sort")) {
		pthread_create(&thread, NULL, sort, sort(NULL));
		pthread_join(thread, NULL);
	} else if (!strncmp(how, "moved", strlen("moved"))) {
		dl_iterate_phdr(move_text, strchr(how, '-'));
		work();
	} else if (!strcmp(how, "memfd")) {
		generate_in_file(memfd_create("code", 0), MAP_SHARED)(work);
	} else if (!strcmp(how, "file")) {
		generate_in_file(open("code", O_RDWR | O_CREAT, 0600), MAP_PRIVATE)(work);
	} else if (!strcmp(how, "dump") || !strcmp(how, "bare")) {
		generate_frameless (*how == 'd')(fiber_entry);
	} else {
		run_fiber(how);
	}
	return 0;
}
