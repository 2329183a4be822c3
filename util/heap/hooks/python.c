// SPDX-License-Identifier: GPL-2.0-only
/*
 * CPython keeps small objects in pools of its own, so its allocators are wrapped through its API.
 */
#include "util/heap/hooks/count.h"

/* This is PyMemAllocatorEx. */
struct python_allocator {
	void *context;
	void *(*malloc)(void *context, size_t size);
	void *(*calloc)(void *context, size_t count, size_t size);
	void *(*realloc)(void *context, void *old, size_t size);
	void (*free)(void *context, void *block);
};

/* The raw domain calls malloc(). */
enum python_domain {
	DOMAIN_RAW,
	DOMAIN_MEMORY,
	DOMAIN_OBJECTS,
	NR_DOMAINS
};

typedef void allocator_access(enum python_domain domain, struct python_allocator *allocator);

static struct python_allocator wrapped[NR_DOMAINS];
static allocator_access *get;
static bool was_used;

static void *python_malloc(void *context, size_t size)
{
	const struct python_allocator *inner = context;
	uint64_t before = progress();

	if (unlikely(!was_used))
		was_used = true;
	return count_once(before, HEAP_ALLOCATES, inner->malloc(inner->context, size), size);
}

static void *python_calloc(void *context, size_t count, size_t size)
{
	const struct python_allocator *inner = context;
	uint64_t before = progress();

	return count_once(before, HEAP_ALLOCATES, inner->calloc(inner->context, count, size),
			  count * size);
}

static void *python_realloc(void *context, void *old, size_t size)
{
	const struct python_allocator *inner = context;
	struct resizing resizing = begin_resizing(old);

	return end_resizing(resizing, inner->realloc(inner->context, old, size), size, CALLER);
}

static void python_free(void *context, void *block)
{
	const struct python_allocator *inner = context;

	note_free(block, CALLER);
	inner->free(inner->context, block);
}

static void *find_anywhere(const char *name)
{
	return find_earlier(name).address ?: find_next(name).address;
}

/* An interpreter waits for its layout, so that even its first allocations have script frames. */
static __attribute__((constructor)) void start(void)
{
	allocator_access *set;

	if (!process__enter())
		return;
	get = find_anywhere("PyMem_GetAllocator");
	set = find_anywhere("PyMem_SetAllocator");
	for (enum python_domain domain = DOMAIN_MEMORY; get && set && domain < NR_DOMAINS;
	     domain++) {
		get(domain, &wrapped[domain]);
		set(domain,
		    &(struct python_allocator){ &wrapped[domain], python_malloc, python_calloc,
						python_realloc, python_free });
	}
	if (get || find_anywhere("luaJIT_setmode"))
		process__await_interpreter();
}

/*
 * PYTHONMALLOC and -X dev replace the allocators as the interpreter starts. "malloc" needs no
 * hooks.
 */
static __attribute__((destructor)) void finish(void)
{
	struct python_allocator objects, raw;

	if (!get || was_used || !process__enter())
		return;
	get(DOMAIN_OBJECTS, &objects);
	get(DOMAIN_RAW, &raw);
	if (objects.malloc != python_malloc && objects.malloc != raw.malloc)
		channel__send((struct heap_record){ .action = HEAP_BEGINS_PRIVATE });
}
