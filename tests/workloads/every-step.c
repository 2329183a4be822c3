/*
 * Runs a few functions with the x86-64 trap flag set. Before each instruction it writes to the file
 * argv[1] the registers, and the same window of the stack: its address, its size and its bytes.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#define WINDOW 2048
#define TRAP_FLAG 0x100

extern char *__libc_stack_end;
static int out;
static volatile int done, sink;

static void on_step(int signal, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	char *window = __libc_stack_end + 64 - WINDOW;
	greg_t head[] = { regs[REG_RIP], regs[REG_RSP], regs[REG_RBP], (greg_t)window, WINDOW };

	if (write(out, head, sizeof(head)) < 0 || write(out, window, WINDOW) < 0)
		_exit(1);
	regs[REG_EFL] = done ? regs[REG_EFL] & ~TRAP_FLAG : regs[REG_EFL] | TRAP_FLAG;
}

__attribute__((noipa)) static int leaf(int n)
{
	sink += n;
	return sink * 3;
}

__attribute__((noipa)) static int with_array(int n)
{
	volatile int values[40];

	for (int i = 0; i < 3; i++)
		values[i] = leaf(n + i);
	return values[n % 3];
}

__attribute__((noipa)) static int with_pushes(int a, int b, int c)
{
	int first = leaf(a), second = with_array(b);

	return first * a + second * b + leaf(c) * c;
}

__attribute__((noipa)) static int by_pointer(int n)
{
	for (int i = 0; i < 3; i++)
		sink += n;
	return sink;
}

static int (*volatile pointer)(int) = by_pointer;

__attribute__((noipa)) static int by_tail_call(int n)
{
	return by_pointer(n + 1);
}

static int compare(const void *a, const void *b)
{
	return atoi(*(char *const *)a) - atoi(*(char *const *)b);
}

__attribute__((noipa)) static void work(void)
{
	char *words[] = { "31", "4", "15" };

	for (int i = 0; i < 3; i++) {
		sink = with_pushes(i, i + 1, i + 2);
		sink = pointer(i);
		sink = with_array(i);
		sink = by_tail_call(i);
	}
	qsort(words, 3, sizeof(*words), compare);
}

int main(int argc, char **argv)
{
	static char handler_stack[65536];

	out = creat(argv[1], 0600);
	sigaltstack(&(stack_t){ .ss_sp = handler_stack, .ss_size = sizeof(handler_stack) }, NULL);
	sigaction(
		SIGTRAP,
		&(struct sigaction){ .sa_sigaction = on_step, .sa_flags = SA_SIGINFO | SA_ONSTACK },
		NULL);
	__asm__ volatile("int3");
	work();
	done = 1;
	return 0;
}
