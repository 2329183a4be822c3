// SPDX-License-Identifier: GPL-2.0-only
/* Tests find lines by the words in their comments. An argument makes more of it run. */
#include <stdio.h>

#define OWN_FRAME __attribute__((noinline))

static OWN_FRAME int rare(int x)
{
	if (x > 3) /* rare */
		return 1;
	return 2;
}

static OWN_FRAME int either(int a, int b)
{
	if (a || b) /* either */
		return 1;
	return 0;
}

static OWN_FRAME int fibonacci(int n)
{
	if (n < 2) /* base */
		return n;
	return fibonacci(n - 1) + fibonacci(n - 2);
}

static int is_odd(int n);

static OWN_FRAME int is_even(int n)
{
	return n ? is_odd(n - 1) : 1;
}

static OWN_FRAME int is_odd(int n)
{
	return n ? is_even(n - 1) : 0;
}

int main(int argc, char **argv)
{
	int sum = is_even(5000);

	for (int i = 0; i < 10; i++)		/* loop */
		sum += either(i & 1, argc > 1); /* body */
	if (argc > 1)
		sum += rare(argc); /* skipped */
	printf("%d\n", sum + fibonacci(10));
	return 0;
}
