// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sanitizer stands in for the C library's versions of these, and would take our copy of a stack
 * for an overflow. So the hooks have their own, which no other object sees.
 */
#include <stddef.h>

/* gcc would turn these loops into calls of the functions themselves. */
#ifndef __clang__
#pragma GCC optimize("no-tree-loop-distribute-patterns")
#endif
#pragma GCC visibility push(hidden)

void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
size_t strlen(const char *text);
int strncmp(const char *a, const char *b, size_t size);
int strcmp(const char *a, const char *b);

void *memcpy(void *to, const void *from, size_t size)
{
	typedef char piece __attribute__((vector_size(16), aligned(1)));
	size_t done = 0;

	for (; size - done >= sizeof(piece); done += sizeof(piece))
		*(piece *)(to + done) = *(const piece *)(from + done);
	for (; done < size; done++)
		((char *)to)[done] = ((const char *)from)[done];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	while (size--)
		((char *)to)[size] = (char)byte;
	return to;
}

size_t strlen(const char *text)
{
	size_t length = 0;

	while (text[length])
		length++;
	return length;
}

int strncmp(const char *a, const char *b, size_t size)
{
	for (; size && *a && *a == *b; size--)
		a++, b++;
	return size ? (unsigned char)*a - (unsigned char)*b : 0;
}

int strcmp(const char *a, const char *b)
{
	return strncmp(a, b, -1);
}
