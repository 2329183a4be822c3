/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The code whose names the soak test checks. ID is the build's identity, which is part of each
 * function's name and is also in its data. FRAME sets the size of a frame, so that the unwind rules
 * of one build do not fit the next.
 */
#ifndef FRAME
#define FRAME 16
#endif

#define JOIN(prefix, id) prefix##id
#define NAMED(prefix, id) JOIN(prefix, id)
#define QUOTE(id) #id
#define QUOTED(id) QUOTE(id)

struct code {
	void (*enter)(long rounds);
	/* These are the functions that then run, innermost first. */
	const char *names;
};

static __attribute__((noipa)) void NAMED(spin_, ID)(long rounds)
{
	volatile char frame[FRAME];

	while (rounds--)
		frame[rounds % 8] = frame[0];
}

static __attribute__((noipa)) void NAMED(enter_, ID)(long rounds)
{
	volatile char frame[FRAME];

	frame[0] = 0;
	NAMED(spin_, ID)(rounds);
	frame[1] = frame[0];
}

const struct code built_code = { NAMED(enter_, ID), "spin_" QUOTED(ID) ",enter_" QUOTED(ID) };
