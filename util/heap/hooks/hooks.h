/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The library that is preloaded into a profiled program. It must work with any C library, inside
 * malloc() and inside a signal handler. So it allocates nothing, waits for no lock, keeps no
 * descriptor, leaves errno alone, and makes its own system calls.
 */
#ifndef PERFSF_HEAP_HOOKS_H
#define PERFSF_HEAP_HOOKS_H

#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "util/heap/shared.h"

#pragma GCC visibility push(hidden)

#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define load(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define store(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)

#define MIN_PAGE_SIZE 4096
/* State in a block of this size and alignment is wiped in a child, with any size of page. */
#define MAX_PAGE_SIZE 65536

struct hooked_thread {
	/* An allocation of at least this many bytes is sampled. */
	uint64_t bytes_left;
	uint64_t nr_sampled, random;
	/* These are out of date once the pid is not that of the process. */
	int pid, tid;
	/* Its stack is readable from @stack_low up, and not below @stack_hole. */
	uintptr_t stack_low, stack_hole;
};

extern __thread struct hooked_thread self __attribute__((tls_model("initial-exec")));

/* Returns a negative errno value on failure. */
long system_call(long number, long a, long b, long c, long d, long e, long f);

/* lookup.c */

struct found_symbol {
	void *address;
	/* This tells its object from others. */
	const void *object;
};

/* These search the loaded objects in order: those after this library, or those before it. */
struct found_symbol find_next(const char *name);
struct found_symbol find_earlier(const char *name);

/* process.c */

/* It is NULL unless a recorder takes this process's records. */
extern struct heap_area *area;
/* This is the high end of the first thread's stack. */
extern uintptr_t first_stack_end;
extern uint64_t process_began;

/* Returns false if nothing is recorded. It makes the ids in @self those of the calling thread. */
bool process__enter(void);
uint64_t process__now(void);
/* Returns NULL if the process has no interpreter, or the recorder has not found it yet. */
const struct interpreter_layout *process__interpreter(void);
void process__await_interpreter(void);
void process__pause(void);

/* sampler.c */

#define FILTER_BITS 16
#define SET_BUCKET 8
#define SMALL_SET 2048
#define LARGE_SET 65536

/* A child of a fork starts with all of this zeroed, and so with no blocks. */
struct unforked_state {
	/* This counts the sampled blocks with each hash. */
	uint8_t filter[1 << FILTER_BITS];
	uintptr_t blocks[SMALL_SET + LARGE_SET][SET_BUCKET];
	bool uses_large_set;
	int pid;
} __attribute__((aligned(MAX_PAGE_SIZE)));

extern struct unforked_state unforked;
/* The set is not used, so the recorder has to look at each free(). */
extern bool sends_all_frees;

static inline uint64_t hash_of(const void *block)
{
	return (uintptr_t)block * 0x9e3779b97f4a7c15;
}

static inline bool may_be_sampled(const void *block)
{
	return __atomic_load_n(&unforked.filter[hash_of(block) >> (64 - FILTER_BITS)],
			       __ATOMIC_RELAXED) |
	       sends_all_frees;
}

/* Counts an allocation, and returns true if it is not to be sampled. */
static inline bool passes(size_t size)
{
	if (unlikely(size >= self.bytes_left))
		return false;
	self.bytes_left -= size;
	return true;
}

/* Takes an allocation that did not pass, and returns @block. */
void *sampler__add(enum heap_action action, void *block, size_t size);
/* Removes a block from the set, and tells whether the recorder has to hear of that. */
bool sampler__remove(const void *block);
void sampler__restore(const void *block);

/* channel.c */

/* Sends @record with the ids, and the time unless it has one. False if it was not sent. */
bool channel__send(struct heap_record record);

/* stack.c */

/* Returns the room that stack__write() needs for the stack from @sp up. */
size_t stack__room(uintptr_t sp);
/* Writes reports to @to, and returns their size. */
size_t stack__write(uint8_t *to, size_t room, const uint64_t *registers, uint64_t salt,
		    unsigned int channel);

/* walk.c */

/* Call this before and after other code may take the place of some. */
void walk__forget_rules(void);
uint64_t walk__salt(void);
/*
 * Writes a struct heap_chain for a stack that reaches up to @end, and the low half of each frame's
 * stack pointer to @sps. Returns the size, or 0 if the walk did not get to the outermost frame.
 */
size_t walk__write(uint8_t *to, size_t room, const uint64_t *registers, uintptr_t end,
		   uint64_t salt, uint32_t *sps);

#pragma GCC visibility pop

#endif
