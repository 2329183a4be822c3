// SPDX-License-Identifier: GPL-2.0-only
/*
 * For AArch64 and s390x. Prints its executable mappings, and then snapshots of itself, taken at
 * traps and by a timer: the registers in perf's order, the callers that it knows it has, and the
 * stack. Among the callers, 0 stands for frames of the C library.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#if defined __aarch64__ || defined __s390x__
#include <alloca.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

#define OWN_FRAME __attribute__((noipa))
#define KERNEL_RESTORER 0x04000000
#define TIMED_SNAPSHOTS 150

#ifdef __aarch64__
/* This is privileged. Unlike udf, it does not end the code for a walk without a table. */
#define TRAP() asm volatile("mrs xzr, sctlr_el1" ::: "memory")
#define PC(context) (context)->uc_mcontext.pc
#define SP(context) (context)->uc_mcontext.sp
#define TRAP_SIZE 4
#define TRAMPOLINES "nop; rt_return: plain_return: mov x8, #139; svc #0; nop; nop"
#else
#define TRAP() asm volatile(".word 0" ::: "memory")
#define PC(context) (context)->uc_mcontext.psw.addr
#define SP(context) (context)->uc_mcontext.gregs[15]
/* The pc is already past it. */
#define TRAP_SIZE 0
#define TRAMPOLINES "nopr; rt_return: svc 173; nopr; nopr; plain_return: svc 119; nopr; nopr"
#endif

/* Like the kernel's own, they have no unwind table. */
asm(".text; .balign 8; " TRAMPOLINES);
void rt_return(void) __attribute__((visibility("hidden")));
void plain_return(void) __attribute__((visibility("hidden")));

extern void *__libc_stack_end;
static volatile unsigned long callers[64], depth, snapshots, sink, through_signal;

#define KNOW(address) (callers[depth] = (unsigned long)(address), depth++)
#define ENTER() KNOW((char *)__builtin_return_address(0) - 1)
#define LEAVE() depth--

static void print_registers(const ucontext_t *context)
{
#ifdef __aarch64__
	for (int i = 0; i < 31; i++)
		printf(" %llx", context->uc_mcontext.regs[i]);
	printf(" %llx %llx", SP(context), PC(context));
#else
	for (int i = 0; i < 16; i++)
		printf(" %lx", context->uc_mcontext.gregs[i]);
	for (int i = 0; i < 16; i++)
		printf(" %lx", *(const unsigned long *)&context->uc_mcontext.fpregs.fprs[i]);
	printf(" %lx %lx", context->uc_mcontext.psw.mask, PC(context));
#endif
}

static void print_snapshot(int number, siginfo_t *info, void *data)
{
	const ucontext_t *context = data;
	/* With the area in which, on s390x, the first callee saves registers. */
	const unsigned long *top = (unsigned long *)__libc_stack_end + 20;

	printf(number == SIGILL ? "trap" : "timer");
	print_registers(context);
	printf(";");
	for (unsigned long i = depth; i--;)
		printf(" %lx", callers[i]);
	printf(";");
	for (unsigned long *word = (void *)SP(context); word < top; word++)
		printf(" %lx", *word);
	printf("\n");
	snapshots++;
}

static OWN_FRAME void leaf(int trap)
{
	ENTER();
	if (trap)
		TRAP();
	LEAVE();
}

static OWN_FRAME void with_alloca(int trap)
{
	volatile char *bytes = alloca(100 + trap);

	ENTER();
	bytes[0] = 1;
	leaf(trap);
	if (trap)
		TRAP();
	LEAVE();
}

static OWN_FRAME void large(int trap)
{
	volatile char bytes[5000];

	ENTER();
	bytes[0] = 1;
	with_alloca(trap);
	sink += bytes[0];
	LEAVE();
}

static OWN_FRAME int compare(const void *a, const void *b)
{
	KNOW(0);
	ENTER();
	large(1);
	depth -= 2;
	return 0;
}

static OWN_FRAME void sort(void)
{
	char items[2] = {};

	ENTER();
	qsort(items, 2, 1, compare);
	LEAVE();
}

static OWN_FRAME void on_plain_signal(int number)
{
	KNOW(0);
	KNOW(__builtin_return_address(0));
	large(1);
	depth -= 2;
}

/* With through_signal, the trap is in a leaf whose return address is still in its register. */
static OWN_FRAME void on_trap(int number, siginfo_t *info, void *data)
{
	ucontext_t *context = data;

	if (through_signal) {
		through_signal = 0;
		KNOW(PC(context));
		KNOW(__builtin_return_address(0));
		large(1);
		depth -= 2;
	} else {
		print_snapshot(number, info, data);
	}
	PC(context) += TRAP_SIZE;
}

static OWN_FRAME void signalled(void)
{
	ENTER();
	through_signal = 1;
	leaf(1);
	raise(SIGUSR1);
	LEAVE();
}

static int print_mappings(struct dl_phdr_info *object, size_t size, void *program)
{
	for (const Elf64_Phdr *at = object->dlpi_phdr; at < object->dlpi_phdr + object->dlpi_phnum;
	     at++)
		if (at->p_type == PT_LOAD && (at->p_flags & PF_X))
			printf("map %lx %lx %lx %s\n", object->dlpi_addr + at->p_vaddr, at->p_memsz,
			       at->p_offset,
			       object->dlpi_name[0] ? object->dlpi_name : "/snapshot");
	return 0;
}

static void handle(int number, void *handler, int flags)
{
	struct sigaction action = { .sa_handler = handler,
				    .sa_flags = flags | KERNEL_RESTORER,
				    .sa_restorer = flags & SA_SIGINFO ? rt_return : plain_return };

	sigaction(number, &action, NULL);
}

static void set_timer(long microseconds)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = microseconds }, NULL);
}

int main(void)
{
	dl_iterate_phdr(print_mappings, NULL);
	handle(SIGILL, on_trap, SA_SIGINFO | SA_NODEFER);
	handle(SIGUSR1, on_plain_signal, 0);
	handle(SIGALRM, print_snapshot, SA_SIGINFO);
	KNOW(0);
	ENTER();
	large(1);
	sort();
	signalled();
	for (int i = 0; i < TIMED_SNAPSHOTS; i++) {
		unsigned long before = snapshots;

		set_timer(300 + i);
		while (snapshots == before)
			large(0);
	}
	return 0;
}
#endif
