// SPDX-License-Identifier: GPL-2.0-only
/* Reads the JVM, and decides whether what is there now was there at the time of a sample. */
#include <errno.h>

#include "util/runtime/hotspot/jvm.h"

/* For this long after memory was seen to be reused, any collection may have freed more. */
#define SUSPICION_TIME (5 * NSEC_PER_SEC)
/* Freeing takes a full collection, or a concurrent one or a sweep, which last longer than this. */
#define SHORT_DELAY (50 * NSEC_PER_MSEC)
#define MAX_TRUSTED_DELAY NSEC_PER_SEC
/* A byte below this ends a compressed number, whose further bytes have six bits more each. */
#define FIRST_HIGH_BYTE 192
#define MAX_NUMBER_SIZE 5
#define FIRST_WITHOUT_ZERO_BYTES 20

bool jvm__read(struct frame_walker *jvm, u64 address, void *to, size_t size)
{
	errno = 0;
	if (!jvm->has_ended && process__read(jvm->process.pid, address, to, size))
		return true;
	jvm->has_ended |= errno == ESRCH;
	return false;
}

u64 jvm__number(struct frame_walker *jvm, u64 address, size_t size)
{
	u64 number = 0;

	return jvm__read(jvm, address, &number, size) ? number : 0;
}

u32 jvm__take_number(const struct frame_walker *jvm, struct cursor *stream)
{
	u32 number = 0;

	for (u32 i = 0; i < MAX_NUMBER_SIZE; i++) {
		u32 byte = cursor__u8(stream);

		number += (byte - (jvm->version >= FIRST_WITHOUT_ZERO_BYTES)) << 6 * i;
		if (byte < FIRST_HIGH_BYTE)
			break;
	}
	return number;
}

static void update_count(struct frame_walker *jvm, struct collection_count *known, u64 address)
{
	u64 count = jvm__number(jvm, address, sizeof(u32));

	if (count != known->count && !jvm->has_ended)
		*known = (struct collection_count){ count, clock__now(jvm->process.clock) };
}

void jvm__count_collections(struct frame_walker *jvm)
{
	const struct jvm_layout *layout = &jvm->layout;
	u64 heap = jvm__pointer(jvm, layout->object_heap);

	update_count(jvm, &jvm->collections, heap + layout->collections);
	/* Where the JVM does not list the second count, it follows the first. */
	update_count(jvm, &jvm->full_collections,
		     layout->full_collections != -1 ? heap + layout->full_collections :
						      heap + layout->collections + 4);
}

struct freshness jvm__first_seen(struct frame_walker *jvm, bool replaces)
{
	u64 now = clock__now(jvm->process.clock), from = now - MIN(now, MAX_TRUSTED_DELAY);

	if (replaces)
		jvm->reused_at = now;
	jvm__count_collections(jvm);
	if (jvm->reused_at && now < jvm->reused_at + SUSPICION_TIME)
		from = replaces ? now : MAX(now - SHORT_DELAY, jvm->collections.since);
	from = MAX(from, jvm->full_collections.since);
	from = MAX(from, MIN(jvm->collections.since, now - SHORT_DELAY));
	return (struct freshness){ jvm->now, from };
}
