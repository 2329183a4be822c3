// SPDX-License-Identifier: GPL-2.0-only
// Uses each kind of new and delete, and prints an account as heap.c does.
#include <cstdio>
#include <new>

struct alignas(128) aligned {
	char bytes[256];
};

template <typename type> static type *used(type *block)
{
	asm volatile("" : "+r"(block) : : "memory");
	return block;
}

extern "C" __attribute__((noinline)) void operators()
{
	for (int i = 0; i < 100; i++) {
		delete used(new long);
		delete[] used(new char[40]);
		delete used(new (std::nothrow) int);
		delete used(new aligned);
		used(new char[16]);
	}
}

int main()
{
	operators();
	std::printf("operators 500 %d 1600\n", 100 * (8 + 40 + 4 + 256 + 16));
}
