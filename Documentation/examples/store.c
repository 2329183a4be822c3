// SPDX-License-Identifier: GPL-2.0-only
/* A store whose reads are slow although it uses almost no CPU time. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define SNAPSHOTS 25
/* In a real store these functions would be too large to inline. */
#define LARGE __attribute__((noipa))

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int snapshots;
static long reads, writes;

/* The sleep stands in for a slow disk. */
static LARGE void write_to_disk(void)
{
	usleep(30000);
	writes++;
}

static LARGE void save_snapshot(void)
{
	pthread_mutex_lock(&table_lock);
	write_to_disk();
	pthread_mutex_unlock(&table_lock);
	snapshots++;
}

static LARGE void look_up(void)
{
	pthread_mutex_lock(&table_lock);
	pthread_mutex_unlock(&table_lock);
	reads++;
}

static void *serve(void *unused)
{
	pthread_setname_np(pthread_self(), "reader");
	while (snapshots < SNAPSHOTS) {
		usleep(2000);
		look_up();
	}
	return NULL;
}

int main(void)
{
	pthread_t reader;

	if (pthread_create(&reader, NULL, serve, NULL))
		return 1;
	while (snapshots < SNAPSHOTS) {
		save_snapshot();
		usleep(5000);
	}
	pthread_join(reader, NULL);
	printf("%ld reads, %ld writes\n", reads, writes);
	return 0;
}
