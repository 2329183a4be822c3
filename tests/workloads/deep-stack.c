// SPDX-License-Identifier: GPL-2.0-only
/* deep-stack FRAMES MILLISECONDS: computes under that many frames of FRAME bytes. */
#include <stdlib.h>
#include <time.h>

#ifndef FRAME
#define FRAME 280
#endif
#define OWN_FRAME __attribute__((noinline))

static volatile long sink;

static OWN_FRAME void spin(long milliseconds)
{
	while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000))
		for (int i = 0; i < 200000; i++)
			sink += i;
}

/* It touches only one end of its frame. */
static OWN_FRAME void descend(int frames, long milliseconds)
{
	volatile char frame[FRAME - sizeof(void *)];

	frame[0] = (char)frames;
	if (frames > 1)
		descend(frames - 1, milliseconds);
	else
		spin(milliseconds);
	sink += frame[0];
}

int main(int argc, char **argv)
{
	descend(atoi(argv[1]), atol(argv[2]));
	return !sink;
}
