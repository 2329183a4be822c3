// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: exec-in-turn OTHER COUNT. Two builds exec each other. Linked statically, the one with
 * PADDED has code that never runs at the address of the other's execve().
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef PADDED
__asm__(".text\n.type never_runs, %function\nnever_runs: .fill 1 << 20\n.size never_runs, 1 << 20");
#endif

int main(int argc, char **argv)
{
	char left[16];

	if (argc < 3 || !atoi(argv[2]))
		return 0;
	sprintf(left, "%d", atoi(argv[2]) - 1);
	return execl(argv[1], argv[1], argv[0], left, NULL);
}
