// SPDX-License-Identifier: GPL-2.0-only
/*
 * Walks the calling thread's stack by the rules that the recorder has published. Where one is
 * missing, the caller sends a copy of the stack, and the recorder publishes the rules that it used.
 */
#include <string.h>

#include "util/heap/hooks/hooks.h"

/* The linker defines these. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

static uint64_t nr_changes;

void walk__forget_rules(void)
{
	__atomic_add_fetch(&nr_changes, 1, __ATOMIC_SEQ_CST);
}

uint64_t walk__salt(void)
{
	return (hash_of((void *)(long)self.pid) + load(&nr_changes)) * 0xbf58476d1ce4e5b9 +
	       process_began;
}

static uintptr_t without_signature(uintptr_t address)
{
#if defined(__aarch64__)
	register uintptr_t link asm("x30") = address;

	/* This is xpaclri, which an older CPU ignores. */
	asm("hint 7" : "+r"(link));
	return link;
#else
	return address;
#endif
}

static bool is_own_code(uintptr_t address)
{
	return address - (uintptr_t)__ehdr_start < (uintptr_t)(__etext - __ehdr_start);
}

static bool is_slot(uintptr_t slot, uintptr_t sp, uintptr_t end)
{
	return slot >= sp && slot < end && !(slot % sizeof(uintptr_t));
}

size_t walk__write(uint8_t *to, size_t room, const uint64_t *registers, uintptr_t end,
		   uint64_t salt, uint32_t *sps)
{
	uintptr_t address = registers[HEAP_PC], sp = registers[HEAP_SP], fp = registers[HEAP_FP];
	struct heap_chain *report = (struct heap_chain *)to;
	size_t nr = 0,
	       most = room > sizeof(*report) ? (room - sizeof(*report)) / sizeof(uint64_t) : 0;
	uint64_t steps = 0;

	for (most = most < MAX_HEAP_CHAIN ? most : MAX_HEAP_CHAIN; nr < most;) {
		union heap_rule rule = heap_rule__find(area->rules, salt, address);
		uintptr_t cfa = (rule.kind == HEAP_RULE_FROM_FP ? fp : sp) + rule.cfa_offset;
		bool is_own = is_own_code(address);

		sps[nr] = sp;
		report->addresses[nr] = address;
		nr += !is_own;
		if (rule.kind == HEAP_RULE_OUTERMOST) {
			report->header =
				(struct report_header){ REPORT_WALK,
							sizeof(*report) + nr * sizeof(uint64_t) };
			memcpy(report->steps, &steps, sizeof(steps));
			return report->header.size;
		}
		if (!rule.kind || cfa <= sp || !is_slot(cfa + rule.ra_offset, sp, end) ||
		    (rule.fp_offset && !is_slot(cfa + rule.fp_offset, sp, end)))
			break;
		steps += (uint64_t)!is_own << 16 * rule.source;
		address = without_signature(*(const uintptr_t *)(cfa + rule.ra_offset)) - 1;
		fp = rule.fp_offset ? *(const uintptr_t *)(cfa + rule.fp_offset) : fp;
		sp = cfa;
	}
	return 0;
}
