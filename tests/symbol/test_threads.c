// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>
#include <dlfcn.h>
#include <stdlib.h>

#include "util/symbol/symbol.h"

#define NR_THREADS 4
#define NR_QUERIES 3000

struct symbol_queries {
	struct symbolizer *symbolizer;
	struct object *objects[2];
	const struct symbol *functions[NR_QUERIES];
	struct source_frames sources[NR_QUERIES];
};

static void *ask_all(void *context)
{
	struct symbol_queries *queries = context;

	for (u32 i = 0; i < NR_QUERIES; i++) {
		struct object *object = queries->objects[i % 2];
		const struct section *text = image__section(object__image(object), ".text");
		u64 offset = object__offset(object, text->address + text->size * i / NR_QUERIES);

		queries->functions[i] =
			symbolizer__function(queries->symbolizer, object, offset, 0);
		queries->sources[i] =
			symbolizer__source(queries->symbolizer, object, offset, 0, i / 2 % 4);
	}
	return NULL;
}

static void expect_equal_frames(struct source_frames found, struct source_frames expected)
{
	cr_assert_eq(found.nr, expected.nr);
	for (u32 i = 0; i < found.nr; i++)
		cr_assert(!strcmp(found.at[i].name, expected.at[i].name) &&
			  !strcmp(found.at[i].file, expected.at[i].file) &&
			  found.at[i].line == expected.at[i].line);
}

/* This program has DWARF, and GLib has functions without a symbol. */
Test(symbolizer, threads_share_the_answers_that_one_thread_gets)
{
	AUTO(object_set) *set = object_set__new(NULL, NULL);
	AUTO(symbolizer) *private = symbolizer__new(set);
	AUTO(symbolizer) *shared = symbolizer__new(set);
	g_autofree struct symbol_queries *alone = g_new0(struct symbol_queries, NR_THREADS + 1);
	struct symbol_queries *together = alone + 1;
	pthread_t threads[NR_THREADS];
	u32 nr_named = 0;
	Dl_info glib;

	cr_assert(dladdr(g_free, &glib));
	alone->symbolizer = private;
	alone->objects[0] = object_set__open(set, "/proc/self/exe", NULL);
	alone->objects[1] = object_set__open(set, glib.dli_fname, NULL);
	for (u32 i = 0; i < NR_THREADS; i++) {
		together[i] = *alone;
		together[i].symbolizer = shared;
		cr_assert(!pthread_create(&threads[i], NULL, ask_all, &together[i]));
	}
	for (u32 i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
	ask_all(alone);
	for (u32 i = 0; i < NR_QUERIES; i++) {
		expect_equal_frames(together->sources[i], alone->sources[i]);
		nr_named += !!together->functions[i];
		for (u32 thread = 1; thread < NR_THREADS; thread++)
			cr_assert(together[thread].functions[i] == together->functions[i] &&
				  together[thread].sources[i].at == together->sources[i].at);
	}
	cr_assert_gt(nr_named, NR_QUERIES / 2);
}
