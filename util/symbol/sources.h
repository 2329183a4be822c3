/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The source lines and inlined frames of one object. A libdw handle may be used by one thread at a
 * time, so a new answer is worked out under the lock. Stored answers are read without it.
 */
#ifndef PERFSF_SYMBOL_SOURCES_H
#define PERFSF_SYMBOL_SOURCES_H

#include "util/base/intern.h"
#include "util/symbol/functions.h"

struct inlined_name {
	const char *mangled;

	const char *shown;
};

struct object_sources {
	struct object_functions *functions;
	pthread_mutex_t lock;
	bool has_debug_info;
	struct debug_info *debug_info;
	/* This holds the answers for addresses that are in no known function. */
	struct found_function no_function;
	INTERN(struct inlined_name) inlined_names;
	struct string_pool strings;
	struct arena arena;
};

/* This is the frame for an address about which nothing is known. */
extern const struct source_frame unknown_source_frame;

void object_sources__init(struct object_sources *sources, struct object_functions *functions);
void object_sources__release(struct object_sources *sources);

struct source_frames object_sources__find(struct object_sources *sources, u64 offset, u64 time,
					  unsigned int detail);
bool object_sources__for_each_line(struct object_sources *sources,
				   void (*visit)(const struct line_range *range, void *context),
				   void *context);

#endif
