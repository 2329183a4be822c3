// SPDX-License-Identifier: GPL-2.0-only
// Leaves three frames at once, again and again. The argument is "throw" or "longjmp".
// With a second argument, it does so once.
#include <csetjmp>
#include <cstring>

#define OWN_FRAME extern "C" __attribute__((noipa, optimize("no-reorder-blocks-and-partition")))

static jmp_buf escape;
static volatile long sink;

OWN_FRAME void jumps(bool by_exception)
{
	if (by_exception)
		throw 1;
	if (!sink)
		longjmp(escape, 1);
}

OWN_FRAME void passes(bool by_exception)
{
	jumps(by_exception);
	sink++;
}

OWN_FRAME void catches(bool by_exception)
{
	try {
		if (by_exception || !setjmp(escape))
			passes(by_exception);
	} catch (int) {
	}
	sink = 0;
}

int main(int argc, char **argv)
{
	bool by_exception = !strcmp(argv[1], "throw");

	do
		catches(by_exception);
	while (argc == 2);
}
