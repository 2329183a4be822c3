// SPDX-License-Identifier: GPL-2.0-only
/* A fixed amount of work in three equal parts. The arguments are rounds, and parse's percentage. */
#include <stdlib.h>

#define STEPS 1000000L
#define PART(name)                                                                                 \
	static __attribute__((noipa)) unsigned long name(unsigned long state, long steps)          \
	{                                                                                          \
		while (steps--)                                                                    \
			state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9;                        \
		return state;                                                                      \
	}

PART(parse)
PART(plan)
PART(render)

int main(int argc, char **argv)
{
	unsigned long state = argc;

	if (argc != 3)
		return 2;
	for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
		state = parse(state, STEPS * strtol(argv[2], NULL, 10) / 100);
		state = render(plan(state, STEPS), STEPS);
	}
	return !state;
}
