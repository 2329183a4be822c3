/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The steps that all hooks share. One allocator's function may call another, which is hooked too.
 */
#ifndef PERFSF_HEAP_HOOKS_COUNT_H
#define PERFSF_HEAP_HOOKS_COUNT_H

#include "util/heap/hooks/hooks.h"

#define CALLER ((uintptr_t)__builtin_return_address(0))

/* The result changes whenever the thread counts an allocation. */
static inline uint64_t progress(void)
{
	return self.bytes_left ^ self.nr_sampled << 40;
}

/* Counts @block, unless a hook has done so since progress() gave @before. Returns @block. */
static inline void *count_once(uint64_t before, enum heap_action action, void *block, size_t size)
{
	if (progress() != before || passes(size))
		return block;
	return sampler__add(action, block, size);
}

/* Call this before the block is freed, since another thread may get its address at once. */
static inline void note_free(const void *block, uintptr_t caller)
{
	if (unlikely(may_be_sampled(block)) && sampler__remove(block))
		channel__send((struct heap_record){
			.action = HEAP_FREES, .address = (uintptr_t)block, .caller = caller });
}

/* Only the outcome tells whether the old block is gone, so its record is held back until then. */
struct resizing {
	uint64_t before, time;
	uintptr_t old;
};

static inline struct resizing begin_resizing(const void *old)
{
	bool was_sampled = unlikely(may_be_sampled(old)) && sampler__remove(old);

	return (struct resizing){ progress(), was_sampled ? process__now() : 0, (uintptr_t)old };
}

static inline void *end_resizing(struct resizing resizing, void *block, size_t size,
				 uintptr_t caller)
{
	if (unlikely(resizing.time) && (block || !size))
		channel__send((struct heap_record){ .action = HEAP_RESIZES,
						    .time = resizing.time,
						    .address = resizing.old,
						    .caller = caller });
	else if (unlikely(resizing.time))
		sampler__restore((void *)resizing.old);
	return count_once(resizing.before, resizing.old ? HEAP_REALLOCATES : HEAP_ALLOCATES, block,
			  size);
}

#endif
