// SPDX-License-Identifier: GPL-2.0-only
/* Has an allocator of its own, which no preloaded library can take the place of. */
#include <stddef.h>

static _Alignas(16) char pool[1 << 20];
static size_t used;

void *malloc(size_t size)
{
	void *block = pool + used;

	used += (size + 15) & -16;
	return block;
}

void free(void *block)
{
}

int main(void)
{
	return !malloc(1);
}
