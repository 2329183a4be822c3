// SPDX-License-Identifier: GPL-2.0-only
/* Copies the calling thread's stack and its script's frames, without risking a fault. */
#include <errno.h>
#include <string.h>
#include <sys/uio.h>

#include "util/heap/hooks/hooks.h"
#include "util/runtime/script-walk.h"

#define MAX_STACK_SIZE (1 << 30)
/* The end of a fiber's stack is not known, so this much is copied. */
#define OTHER_STACK_SIZE 65536
#define ROOM_FOR_SCRIPTS (256 << 10)
#define KNOWN_PAGES 64

struct own_walk {
	struct script_walk walk;
	/* These pages were found to be readable during this walk. */
	uintptr_t pages[KNOWN_PAGES];
	uint32_t sps[MAX_HEAP_CHAIN];
};

/* The thread that holds a channel uses the walk with its number. */
static struct own_walk walks[HEAP_CHANNELS];

/* The kernel reads the set before it refuses the operation, and every sandbox allows this call. */
static bool is_readable(uintptr_t address)
{
	address &= -(uintptr_t)MIN_PAGE_SIZE;
	return address && system_call(SYS_rt_sigprocmask, -1, (long)address, 0, sizeof(uint64_t), 0,
				      0) == -EINVAL;
}

script_step bool script_walk__read(struct script_walk *walk, void *to, __u32 size, __u64 address)
{
	uintptr_t *known = ((struct own_walk *)walk)->pages;

	if (address + size < address)
		return false;
	for (uintptr_t page = address / MIN_PAGE_SIZE;
	     size && page <= (address + size - 1) / MIN_PAGE_SIZE; page++) {
		if (!page ||
		    (known[page % KNOWN_PAGES] != page && !is_readable(page * MIN_PAGE_SIZE)))
			return false;
		known[page % KNOWN_PAGES] = page;
	}
	memcpy(to, (void *)address, size);
	return true;
}

/*
 * Returns the end of the thread's own stack if @sp is on that, and otherwise 0. The C library keeps
 * a later thread's own data at the end of its stack, and a page that cannot be read below it.
 */
static uintptr_t end_of_stack(uintptr_t sp)
{
	uintptr_t pointer = (uintptr_t)__builtin_thread_pointer();
	uintptr_t end = pointer - sp < MAX_STACK_SIZE ? pointer : first_stack_end;
	uintptr_t known = end - self.stack_low < MAX_STACK_SIZE ? self.stack_low : end;

	if (end - sp >= MAX_STACK_SIZE || (sp < self.stack_hole && self.stack_hole < end))
		return 0;
	for (uintptr_t page = sp & -(uintptr_t)MIN_PAGE_SIZE; page < known; page += MIN_PAGE_SIZE) {
		if (!is_readable(page)) {
			self.stack_hole = page;
			return 0;
		}
	}
	if (sp < known)
		self.stack_low = sp & -(uintptr_t)MIN_PAGE_SIZE;
	return end;
}

static size_t size_to_copy(uintptr_t sp)
{
	uintptr_t end = end_of_stack(sp);

	if (!end)
		return OTHER_STACK_SIZE;
	return (end - sp < MAX_HEAP_STACK ? end - sp : MAX_HEAP_STACK) & -sizeof(uint64_t);
}

size_t stack__room(uintptr_t sp)
{
	return sizeof(struct report_header) + size_to_copy(sp) +
	       (process__interpreter() ? ROOM_FOR_SCRIPTS + sizeof(struct heap_chain) : 0);
}

/* Another thread may unmap what lies beyond a fiber's stack, so the kernel copies that. */
static size_t write_copy(uint8_t *to, uintptr_t sp)
{
	struct iovec copy = { to + sizeof(struct report_header), size_to_copy(sp) };
	long size = (long)copy.iov_len;

	if (end_of_stack(sp))
		memcpy(copy.iov_base, (void *)sp, size);
	else
		size = system_call(SYS_process_vm_readv, self.tid, (long)&copy, 1,
				   (long)&(struct iovec){ (void *)sp, size }, 1, 0);
	size = (long)sizeof(struct report_header) + (size > 0 ? size & -(long)sizeof(uint64_t) : 0);
	memcpy(to, &(struct report_header){ REPORT_STACK, size }, sizeof(struct report_header));
	return size;
}

static size_t padded(size_t size)
{
	return (size + sizeof(uint64_t) - 1) & -sizeof(uint64_t);
}

static size_t write_code(struct script_walk *walk, uint8_t *to, size_t room)
{
	__u64 *reported = &area->reported_codes[reported_code_slot(walk->code.id)];
	size_t size;

	if (!walk->code.id || load(reported) == walk->code.id)
		return 0;
	size = script_walk__report_code(walk);
	if (!size || padded(size) > room)
		return 0;
	memcpy(to, &walk->code, size);
	store(reported, walk->code.id);
	return padded(size);
}

/* The codes that do not fit are reported with a later sample. */
static size_t write_scripts(struct own_walk *own, uint8_t *to, const uint64_t *registers)
{
	struct script_walk *walk = &own->walk;
	const size_t for_codes = ROOM_FOR_SCRIPTS - sizeof(walk->report) - sizeof(walk->calls);
	bool goes_on = true;
	size_t size = 0, last;

	memset(own->pages, 0, sizeof(own->pages));
	walk->layout = *process__interpreter();
	walk->registers = (struct script_registers){ registers[HEAP_PC], registers[HEAP_SP],
						     (uintptr_t)__builtin_thread_pointer() };
	script_walk__start(walk, self.tid);
	for (int i = 0; goes_on && i < MAX_SCRIPT_STEPS; i++) {
		goes_on = script_walk__step(walk);
		size += write_code(walk, to + size, for_codes - size);
	}
	last = script_walk__report(walk);
	memcpy(to + size, &walk->report, last);
	return size + padded(last);
}

static size_t write_stack_pointers(const struct own_walk *own, uint8_t *to, size_t chain_size)
{
	size_t size =
		(chain_size - sizeof(struct heap_chain)) / sizeof(uint64_t) * sizeof(*own->sps);
	struct report_header header = { REPORT_STACK_POINTERS, sizeof(header) + size };

	memcpy(to, &header, sizeof(header));
	memcpy(to + sizeof(header), own->sps, size);
	return padded(header.size);
}

size_t stack__write(uint8_t *to, size_t room, const uint64_t *registers, uint64_t salt,
		    unsigned int channel)
{
	struct own_walk *own = &walks[channel];
	bool has_scripts = room > ROOM_FOR_SCRIPTS && process__interpreter();
	size_t size = salt ? walk__write(to, room, registers, end_of_stack(registers[HEAP_SP]),
					 salt, own->sps) :
			     0;

	if (size && has_scripts)
		size += write_stack_pointers(own, to + size, size);
	size = size ?: write_copy(to, registers[HEAP_SP]);
	if (has_scripts && room - size >= ROOM_FOR_SCRIPTS)
		size += write_scripts(own, to + size, registers);
	return size;
}
