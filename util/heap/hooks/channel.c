// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes records to the shared area. A record counts only once it is whole, so a process may be
 * killed at any instant.
 */
#include <string.h>

#include "util/heap/hooks/hooks.h"

/* A recorder that has been silent for this long is stopped or dead, and is not waited for. */
#define MAX_SILENCE 2000000000
/* Losing a free would show a leak, so this much of a channel is kept from allocations. */
#define ROOM_FOR_FREES (256 << 10)
/* A thread may have been left by longjmp() while it held a channel, so no wait is endless. */
#define MAX_PAUSES 50000

static inline __attribute__((always_inline)) void save_registers(uint64_t *to)
{
#if defined(__x86_64__)
	asm volatile("mov %%rbx, (%0)\n mov %%rbp, 8(%0)\n mov %%rsp, 16(%0)\n"
		     "lea (%%rip), %%rax\n mov %%rax, 24(%0)\n"
		     "mov %%r12, 32(%0)\n mov %%r13, 40(%0)\n mov %%r14, 48(%0)\n mov %%r15, 56(%0)"
		     :
		     : "r"(to)
		     : "rax", "memory");
#else
	asm volatile("stp x19, x20, [%0]\n stp x21, x22, [%0, 16]\n stp x23, x24, [%0, 32]\n"
		     "stp x25, x26, [%0, 48]\n stp x27, x28, [%0, 64]\n stp x29, x30, [%0, 80]\n"
		     "mov x16, sp\n adr x17, .\n stp x16, x17, [%0, 96]"
		     :
		     : "r"(to)
		     : "x16", "x17", "memory");
#endif
}

/* Returns the place for @size bytes in one piece, or NULL. */
static uint8_t *find_room(struct heap_channel *channel, size_t size, size_t spare)
{
	uint64_t head = channel->head, offset = head % HEAP_CHANNEL_SIZE;
	uint64_t skipped = size > HEAP_CHANNEL_SIZE - offset ? HEAP_CHANNEL_SIZE - offset : 0;

	if (head - load(&channel->tail) + skipped + size + spare > HEAP_CHANNEL_SIZE)
		return NULL;
	if (skipped) {
		memcpy(channel->data + offset, (uint32_t[]){ skipped, HEAP_WRAPS },
		       sizeof(uint64_t));
		store(&channel->head, head + skipped);
	}
	return channel->data + (skipped ? 0 : offset);
}

/* The first channel that is free keeps the memory in use small. */
static uint8_t *take_channel(size_t size, size_t spare, unsigned int *number)
{
	for (*number = 0; *number < HEAP_CHANNELS; ++*number) {
		struct heap_channel *channel = &area->channels[*number];
		int nobody = 0;
		uint8_t *room;

		if (load(&channel->writer) ||
		    !__atomic_compare_exchange_n(&channel->writer, &nobody, self.tid, false,
						 __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			continue;
		if ((room = find_room(channel, size, spare)))
			return room;
		store(&channel->writer, 0);
	}
	return NULL;
}

static bool is_silent(uint64_t now)
{
	return (int64_t)(now - load(&area->alive_at)) > MAX_SILENCE;
}

/* While the recorder is behind, it wants no more stacks. */
static bool is_wanted(const struct heap_record *record)
{
	return !heap_action__has_stack(record->action) || !load(&area->is_behind);
}

static uint8_t *take_room(struct heap_record *record, size_t size, uint64_t now,
			  unsigned int *number)
{
	size_t spare = heap_action__has_stack(record->action) ? ROOM_FOR_FREES : 0;
	uint8_t *room = take_channel(size, spare, number);

	if (room && !record->time)
		record->time = now;
	return room;
}

/* A sampled recording never makes the program wait. */
static uint8_t *try_channel(struct heap_record *record, size_t size, unsigned int *number)
{
	uint64_t now = process__now();

	return !is_silent(now) && is_wanted(record) ? take_room(record, size, now, number) : NULL;
}

/*
 * A recording of every allocation slows the program down to the recorder's pace. It uses what room
 * is left during a silence, since the recorder may only have been paused along with us.
 */
static uint8_t *await_channel(struct heap_record *record, size_t size, unsigned int *number)
{
	for (int pauses = 0; pauses < MAX_PAUSES; pauses++) {
		uint64_t now = process__now();
		uint8_t *room;

		if (is_silent(now))
			return take_room(record, size, now, number);
		if (is_wanted(record) && (room = take_room(record, size, now, number)))
			return room;
		process__pause();
	}
	return NULL;
}

bool channel__send(struct heap_record record)
{
	uint64_t registers[NR_HEAP_REGISTERS] = {};
	bool has_stack = heap_action__has_stack(record.action);
	struct heap_channel *channel;
	size_t for_stack = 0;
	unsigned int number;
	uint8_t *room;

	if (!load(&area->alive_at) || (has_stack && !load(&area->is_sampling)))
		return false;
	if (has_stack) {
		save_registers(registers);
		for_stack = stack__room(registers[HEAP_SP]);
	}
	record.size = sizeof(record) + (has_stack ? sizeof(registers) : 0);
	room = area->interval > 1 ? try_channel(&record, record.size + for_stack, &number) :
				    await_channel(&record, record.size + for_stack, &number);
	if (!room) {
		__atomic_add_fetch(&area->lost, 1, __ATOMIC_RELAXED);
		return false;
	}
	if (has_stack) {
		memcpy(room + sizeof(record), registers, sizeof(registers));
		record.salt = area->interval <= MAX_WALKED_INTERVAL ? walk__salt() : 0;
		record.size +=
			stack__write(room + record.size, for_stack, registers, record.salt, number);
	}
	record.pid = self.pid;
	record.tid = self.tid;
	memcpy(room, &record, sizeof(record));
	channel = &area->channels[number];
	store(&channel->head, channel->head + record.size);
	store(&channel->writer, 0);
	return true;
}
