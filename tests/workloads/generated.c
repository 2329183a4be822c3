// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs code that has no unwind table. The argument is one of:
 *
 * zero-file, zero-memory: a stub clears the frame pointer, and calls a function that keeps one.
 * calls, calls-briefly: a generated loop calls a function that is little but prologue and epilogue.
 *                       The function starts 64 bytes into its page.
 */
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

typedef void routine(void (*callee)(void));
/* Through the GOT, the AArch64 linker would give these local symbols one address. */
#pragma GCC visibility push(hidden)
extern routine clears, loops;
extern char code_end[];
#pragma GCC visibility pop

#ifdef __aarch64__
__asm__(".text\n"
	".balign 64\n"
	"loops: stp x29, x30, [sp, #-16]!; mov x29, sp\n"
	"1: bl 2f; b 1b\n"
	".balign 64\n"
	/* An emulator takes interrupts only at jumps, so one stands between the steps. */
	"2: b 4f; 4: stp x29, x30, [sp, #-32]!; b 5f; 5: mov x29, sp; b 6f\n"
	"6: ldp x29, x30, [sp], #32; b 7f; 7: ret\n"
	"clears: stp x29, x30, [sp, #-16]!; mov x29, #0; bl 3f; ldp x29, x30, [sp], #16; ret\n"
	"3: stp x29, x30, [sp, #-16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #16; ret\n"
	"code_end:\n");
#else
__asm__(".text\n"
	".balign 64\n"
	"loops: push %rbp; mov %rsp, %rbp\n"
	"1: call 2f; jmp 1b\n"
	".balign 64\n"
	"2: imul %rax, %rax; push %rbp; push %rbx; imul %rax, %rax; pop %rbx; mov %rsp, %rbp\n"
	"imul %rax, %rax; pop %rbp; imul %rax, %rax; ret\n"
	"clears: push %rbp; xor %ebp, %ebp; call 3f; pop %rbp; ret\n"
	"3: push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret\n"
	"code_end:\n");
#endif

static void work(void)
{
	for (;;)
		__asm__ volatile("");
}

static __attribute__((noipa)) void run(routine *code)
{
	code(work);
	__asm__ volatile("");
}

int main(int argc, char **argv)
{
	char *copy = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(copy, loops, code_end - (char *)loops);
	__builtin___clear_cache(copy, copy + 4096);
	/* Code can be read only while its process lives, so this case outlasts the recording. */
	if (!strcmp(argv[1], "calls"))
		signal(SIGPROF, SIG_IGN);
	if (!strcmp(argv[1], "zero-file"))
		run(clears);
	run((routine *)(copy + (argv[1][0] == 'z' ? (char *)clears - (char *)loops : 0)));
	return 0;
}
