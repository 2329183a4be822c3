// SPDX-License-Identifier: GPL-2.0-only
/*
 * Chooses the allocations to sample, and remembers their blocks. The distances between samples are
 * exponential, so each byte has the same chance whatever the pattern of allocations.
 */
#include "util/heap/hooks/hooks.h"

#define FRACTION_BITS 24
/* This is the natural logarithm of 2, times 2^32. */
#define LN_2 0xb17217f8

struct unforked_state unforked;
bool sends_all_frees;

/* It uses integers alone, so the program's floating-point flags stay as they are. */
static uint64_t draw_distance(void)
{
	uint64_t random = self.random += 0x9e3779b97f4a7c15, mantissa, logarithm;
	unsigned int zeros;

	random = (random ^ random >> 30) * 0xbf58476d1ce4e5b9;
	random = ((random ^ random >> 27) * 0x94d049bb133111eb) | 1;
	zeros = __builtin_clzll(random);
	mantissa = random << zeros >> 32;
	logarithm = (uint64_t)(zeros + 1) << FRACTION_BITS;
	/* Each squaring gives one more bit of the mantissa's logarithm to the base 2. */
	for (uint64_t bit = 1 << (FRACTION_BITS - 1); bit; bit >>= 1) {
		uint64_t carry = mantissa * mantissa >> 63;

		mantissa = mantissa * mantissa >> (31 + carry);
		logarithm -= bit * carry;
	}
	return 1 + (uint64_t)((unsigned __int128)(logarithm * LN_2) * area->interval >>
			      (32 + FRACTION_BITS));
}

static uintptr_t *bucket_of(const void *block, bool is_large)
{
	uint64_t hash = hash_of(block) >> (64 - FILTER_BITS);

	return unforked.blocks[is_large ? SMALL_SET + hash % LARGE_SET : hash % SMALL_SET];
}

static bool replace_in(uintptr_t *bucket, uintptr_t old, uintptr_t new)
{
	for (int i = 0; i < SET_BUCKET; i++) {
		uintptr_t expected = old;

		if (load(&bucket[i]) == old &&
		    __atomic_compare_exchange_n(&bucket[i], &expected, new, false, __ATOMIC_ACQ_REL,
						__ATOMIC_RELAXED))
			return true;
	}
	return false;
}

/* The two buckets of a hash hold few enough blocks for a byte to count them. */
static void count_block(const void *block, int change)
{
	__atomic_add_fetch(&unforked.filter[hash_of(block) >> (64 - FILTER_BITS)], change,
			   __ATOMIC_RELAXED);
}

void sampler__restore(const void *block)
{
	if (sends_all_frees)
		return;
	if (!replace_in(bucket_of(block, false), 0, (uintptr_t)block)) {
		store(&unforked.uses_large_set, true);
		if (!replace_in(bucket_of(block, true), 0, (uintptr_t)block)) {
			store(&sends_all_frees, true);
			return;
		}
	}
	count_block(block, 1);
}

bool sampler__remove(const void *block)
{
	if (!block)
		return false;
	if (!sends_all_frees) {
		if (!replace_in(bucket_of(block, false), (uintptr_t)block, 0) &&
		    !(load(&unforked.uses_large_set) &&
		      replace_in(bucket_of(block, true), (uintptr_t)block, 0)))
			return false;
		count_block(block, -1);
	}
	return process__enter();
}

/* A thread's first allocation comes here before any distance has been drawn. */
static bool is_sampled(size_t size)
{
	if (area->interval == 1)
		return true;
	if (unlikely(!self.random)) {
		self.random = process__now() ^ hash_of((void *)(long)self.tid);
		self.bytes_left = draw_distance();
		if (passes(size))
			return false;
	}
	self.bytes_left = draw_distance();
	return true;
}

void *sampler__add(enum heap_action action, void *block, size_t size)
{
	self.nr_sampled++;
	if (!process__enter())
		self.bytes_left = area ? 0 : MAX_HEAP_STACK;
	else if (is_sampled(size) && block &&
		 channel__send((struct heap_record){
			 .action = action, .address = (uintptr_t)block, .bytes = size }))
		sampler__restore(block);
	return block;
}
