// SPDX-License-Identifier: GPL-2.0-only
/* The functions of the C and C++ libraries that this library stands in for. */
#include <sys/mman.h>

#include "util/heap/hooks/count.h"

/* The hooks take and return plain words, so one type serves for all that they call. */
typedef uintptr_t word;
typedef void *any_function(word a, word b, word c, word d, word e, word f);
typedef void *short_function(word a, word b, word c);

/* clang-format off */
#define C_FUNCTIONS(X) \
	X(malloc) X(free) X(calloc) X(realloc) X(reallocarray) X(posix_memalign) X(aligned_alloc) \
	X(memalign) X(valloc) X(pvalloc) X(strdup) X(strndup) X(free_sized) X(free_aligned_sized) \
	X(mmap) X(mmap64) X(munmap) X(mremap) X(dlclose)
#define NEW_OPERATORS(X) X(_Znwm) X(_Znam) X(_ZnwmRKSt9nothrow_t) X(_ZnamRKSt9nothrow_t)
#define ALIGNED_NEW_OPERATORS(X) \
	X(_ZnwmSt11align_val_t) X(_ZnwmSt11align_val_tRKSt9nothrow_t) \
	X(_ZnamSt11align_val_t) X(_ZnamSt11align_val_tRKSt9nothrow_t)
#define DELETE_OPERATORS(X) \
	X(_ZdlPv) X(_ZdlPvm) X(_ZdlPvRKSt9nothrow_t) X(_ZdlPvSt11align_val_t) \
	X(_ZdaPv) X(_ZdaPvm) X(_ZdaPvRKSt9nothrow_t) X(_ZdaPvSt11align_val_t) \
	X(_ZdlPvmSt11align_val_t) X(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
	X(_ZdaPvmSt11align_val_t) X(_ZdaPvSt11align_val_tRKSt9nothrow_t)
#define ALL_FUNCTIONS(X) \
	C_FUNCTIONS(X) NEW_OPERATORS(X) ALIGNED_NEW_OPERATORS(X) DELETE_OPERATORS(X)
/* clang-format on */

#define AS_NUMBER(name) NEXT_##name,
#define AS_TEXT(name) #name,

enum hooked_function {
	ALL_FUNCTIONS(AS_NUMBER) NR_HOOKED
};

static const char *const names[NR_HOOKED] = { ALL_FUNCTIONS(AS_TEXT) };
static void *definitions[NR_HOOKED];
static bool is_resolved;
/* The C++ library's own operators call malloc(), but those of another allocator do not. */
static bool allocator_has_operators;

/* Threads that race here store the same values. */
static __attribute__((noinline)) void resolve(void)
{
	for (int i = 0; i < NR_HOOKED; i++)
		definitions[i] = find_next(names[i]).address;
	allocator_has_operators = find_next("_Znwm").object == find_next("malloc").object;
	store(&is_resolved, true);
}

static inline short_function *next(enum hooked_function function)
{
	if (unlikely(!load(&is_resolved)))
		resolve();
	return definitions[function];
}

/* The C name differs from the symbol's, which keeps the library's own prototypes out of the way. */
#define HOOK(name, ...)                                                                            \
	__attribute__((visibility("default"))) void *hook_##name(__VA_ARGS__) asm(#name);          \
	void *hook_##name(__VA_ARGS__)

static __attribute__((noinline)) void *sample_malloc(word size)
{
	return sampler__add(HEAP_ALLOCATES, next(NEXT_malloc)(size, 0, 0), size);
}

/* A thread has a distance only after some hook has resolved the functions. */
HOOK(malloc, word size)
{
	if (passes(size))
		return ((void *(*)(word))definitions[NEXT_malloc])(size);
	return sample_malloc(size);
}

static __attribute__((noinline)) void *look_at_free(void *block, word caller)
{
	note_free(block, caller);
	return next(NEXT_free)((word)block, 0, 0);
}

HOOK(free, void *block)
{
	void *(*definition)(void *) = definitions[NEXT_free];

	if (unlikely(may_be_sampled(block) || !definition))
		return look_at_free(block, CALLER);
	return definition(block);
}

static inline void *allocate(enum hooked_function function, word a, word b, word c, word size)
{
	uint64_t before = progress();

	return count_once(before, HEAP_ALLOCATES, next(function)(a, b, c), size);
}

/* A size that overflows fails, and then nothing is recorded. */
HOOK(calloc, word count, word size)
{
	return allocate(NEXT_calloc, count, size, 0, count * size);
}

HOOK(aligned_alloc, word alignment, word size)
{
	return allocate(NEXT_aligned_alloc, alignment, size, 0, size);
}

HOOK(memalign, word alignment, word size)
{
	return allocate(NEXT_memalign, alignment, size, 0, size);
}

HOOK(valloc, word size)
{
	return allocate(NEXT_valloc, size, 0, 0, size);
}

HOOK(pvalloc, word size)
{
	return allocate(NEXT_pvalloc, size, 0, 0, size);
}

HOOK(posix_memalign, void **block, word alignment, word size)
{
	uint64_t before = progress();
	void *status = next(NEXT_posix_memalign)((word)block, alignment, size);

	if (!(int)(word)status)
		count_once(before, HEAP_ALLOCATES, *block, size);
	return status;
}

static void *duplicate(enum hooked_function function, word text, word limit)
{
	uint64_t before = progress();
	char *copy = next(function)(text, limit, 0);

	if (!copy || progress() != before)
		return copy;
	return count_once(before, HEAP_ALLOCATES, copy, __builtin_strlen(copy) + 1);
}

HOOK(strdup, word text)
{
	return duplicate(NEXT_strdup, text, 0);
}

HOOK(strndup, word text, word limit)
{
	return duplicate(NEXT_strndup, text, limit);
}

HOOK(realloc, void *old, word size)
{
	struct resizing resizing = begin_resizing(old);

	return end_resizing(resizing, next(NEXT_realloc)((word)old, size, 0), size, CALLER);
}

HOOK(reallocarray, void *old, word count, word size)
{
	struct resizing resizing;
	word total;

	if (__builtin_mul_overflow(count, size, &total))
		return next(NEXT_reallocarray)((word)old, count, size);
	resizing = begin_resizing(old);
	return end_resizing(resizing, next(NEXT_realloc)((word)old, total, 0), total, CALLER);
}

/* A library that is loaded later may need a function that none had at the start. */
static inline void *release(enum hooked_function function, void *block, word b, word c, word caller)
{
	short_function *definition = next(function);

	if (definition && !allocator_has_operators && function >= NEXT__Znwm)
		return definition((word)block, b, c);
	note_free(block, caller);
	return (definition ?: next(NEXT_free))((word)block, b, c);
}

#define RELEASING_HOOK(name)                                                                       \
	HOOK(name, void *block, word b, word c)                                                    \
	{                                                                                          \
		return release(NEXT_##name, block, b, c, CALLER);                                  \
	}

RELEASING_HOOK(free_sized)
RELEASING_HOOK(free_aligned_sized)
DELETE_OPERATORS(RELEASING_HOOK)

/*
 * A C++ library that was loaded later may be unloaded again, so its operator is looked for only
 * when it has a failure to handle.
 */
static void *new_without_library(enum hooked_function function, word size, word b, word c)
{
	word whole = size ?: 1;
	void *block = function >= NEXT__ZnwmSt11align_val_t ? hook_memalign(b, whole) :
							      hook_malloc(whole);
	short_function *late = block ? NULL : find_next(names[function]).address;

	return late ? late(size, b, c) : block;
}

static inline void *new_block(enum hooked_function function, word size, word b, word c)
{
	if (!next(function))
		return new_without_library(function, size, b, c);
	return allocator_has_operators ? allocate(function, size, b, c, size) :
					 next(function)(size, b, c);
}

#define ALLOCATING_HOOK(name)                                                                      \
	HOOK(name, word size, word b, word c)                                                      \
	{                                                                                          \
		return new_block(NEXT_##name, size, b, c);                                         \
	}

NEW_OPERATORS(ALLOCATING_HOOK)
ALIGNED_NEW_OPERATORS(ALLOCATING_HOOK)

static void note_range(enum heap_action action, word address, word size, uint64_t time, word caller)
{
	if (process__enter())
		channel__send((struct heap_record){ .action = action,
						    .time = time,
						    .address = address,
						    .bytes = size,
						    .caller = caller });
}

static uint64_t time_of_call(void)
{
	return process__enter() ? process__now() : 0;
}

static void *map(enum hooked_function function, word a, word size, word c, word d, word e, word f)
{
	void *address = ((any_function *)(void *)next(function))(a, size, c, d, e, f);

	if ((c & PROT_EXEC) && !(d & MAP_ANONYMOUS))
		walk__forget_rules();
	if (address != MAP_FAILED)
		note_range(HEAP_MAPS, (word)address, size, 0, 0);
	return address;
}

HOOK(mmap, word a, word size, word c, word d, word e, word f)
{
	return map(NEXT_mmap, a, size, c, d, e, f);
}

HOOK(mmap64, word a, word size, word c, word d, word e, word f)
{
	return map(next(NEXT_mmap64) ? NEXT_mmap64 : NEXT_mmap, a, size, c, d, e, f);
}

HOOK(munmap, word address, word size)
{
	uint64_t time = time_of_call();
	void *status = next(NEXT_munmap)(address, size, 0);

	if (!(int)(word)status)
		note_range(HEAP_UNMAPS, address, size, time, CALLER);
	return status;
}

HOOK(mremap, word old, word old_size, word size, word flags, word wanted)
{
	uint64_t time = time_of_call();
	void *address =
		((any_function *)(void *)next(NEXT_mremap))(old, old_size, size, flags, wanted, 0);

	if (address == MAP_FAILED)
		return address;
	if (!(flags & MREMAP_DONTUNMAP))
		note_range(HEAP_UNMAPS, old, old_size, time, CALLER);
	note_range(HEAP_MAPS, (word)address, size, 0, 0);
	return address;
}

/* Before glibc 2.34, the library that has this function may be loaded later. */
HOOK(dlclose, word handle)
{
	short_function *definition =
		next(NEXT_dlclose) ?: (short_function *)find_next("dlclose").address;
	void *status;

	walk__forget_rules();
	status = definition(handle, 0, 0);
	walk__forget_rules();
	return status;
}

static __attribute__((constructor)) void resolve_at_start(void)
{
	next(NEXT_malloc);
}
