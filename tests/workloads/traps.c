// Run: gcc -O2 -g -fno-builtin traps.c -o traps && ./traps CASE
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define OWN_FRAME __attribute__((noinline))
static volatile long sink;

static inline __attribute__((always_inline)) void square(long i)
{
	sink += i * i;
}

static OWN_FRAME void spin(void)
{
	for (long i = 0; i < 500000000; i++)
		square(i);
}

static OWN_FRAME void big_frames(int depth)
{
	volatile char page[4096];

	page[0] = (char)depth;
	depth ? big_frames(depth - 1) : spin();
	sink += page[0];
}

static OWN_FRAME void recurse(int depth)
{
	depth ? recurse(depth - 1) : spin();
	sink++;
}

static OWN_FRAME void on_signal(int number)
{
	spin();
	sink += number;
}

static OWN_FRAME void raise_signal(int flags)
{
	stack_t alternate = { .ss_sp = malloc(1 << 16), .ss_size = 1 << 16 };
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = flags };

	sigaltstack(&alternate, NULL);
	sigaction(SIGUSR1, &action, NULL);
	sink += raise(SIGUSR1);
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "plain";
	struct timespec now;

	if (!strcmp(name, "big"))
		big_frames(8);
	else if (!strcmp(name, "recursive"))
		recurse(5);
	else if (!strcmp(name, "deep"))
		recurse(300);
	else if (!strcmp(name, "signal"))
		raise_signal(0);
	else if (!strcmp(name, "altstack"))
		raise_signal(SA_ONSTACK);
	else if (!strcmp(name, "vdso"))
		for (int i = 0; i < 10000000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
	else if (!strcmp(name, "plt"))
		for (int i = 0; i < 100000000; i++)
			sink += labs(i);
	else
		spin();
	sink++;
	return 0;
}
