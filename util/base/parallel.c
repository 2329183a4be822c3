// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/parallel.h"

#include "util/base/background.h"

#define MAX_HELPERS 15

struct parallel_loop {
	void (*visit)(u32 index, void *context);
	void *context;
	u32 nr;
	_Atomic u64 next;
};

static void *run_loop(void *argument)
{
	struct parallel_loop *loop = argument;

	for (u64 index; (index = loop->next++) < loop->nr;)
		loop->visit(index, loop->context);
	return NULL;
}

void parallel__for_each(u32 nr, unsigned int threads, void (*visit)(u32 index, void *context),
			void *context)
{
	struct parallel_loop loop = { visit, context, nr };
	pthread_t helpers[MAX_HELPERS];
	u32 started = 0, wanted = nr > 1 ? MIN(nr, threads ?: g_get_num_processors()) - 1 : 0;

	while (started < MIN(wanted, MAX_HELPERS) &&
	       background__start(&helpers[started], run_loop, &loop))
		started++;
	run_loop(&loop);
	while (started)
		pthread_join(helpers[--started], NULL);
}
