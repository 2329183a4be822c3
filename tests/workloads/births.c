// SPDX-License-Identifier: GPL-2.0-only
/* Starts threads that do nothing, so that samples fall on both sides of clone's system call. */
#include <pthread.h>

static void *nothing(void *argument)
{
	return argument;
}

int main(void)
{
	for (int i = 0; i < 30000; i++) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, nothing, NULL) || pthread_join(thread, NULL))
			return 1;
	}
	return 0;
}
