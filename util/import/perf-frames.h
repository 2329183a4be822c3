/* SPDX-License-Identifier: GPL-2.0-only */
/* Names each distinct address once, as frames of a profile. */
#ifndef PERFSF_IMPORT_PERF_FRAMES_H
#define PERFSF_IMPORT_PERF_FRAMES_H

#include "util/import/import.h"
#include "util/object/object.h"
#include "util/stream/resolver.h"

/* A place in the code, whichever process ran it. */
struct place {
	/* NULL where nothing is mapped; @offset is then the address. */
	struct object *object;
	u64 offset;
};

static inline struct place location__place(const struct location *location)
{
	if (!location->map)
		return (struct place){ NULL, location->lookup };
	return (struct place){ location->map->object,
			       mapping__offset_of(location->map, location->lookup) };
}

/* Frame ids, outermost first: the function with the machine code, then those inlined into it. */
struct frame_list {
	const u32 *at;
	u32 nr;
};

struct frame_namer;

struct frame_namer *frame_namer__new(struct profile *profile, struct object_set *objects,
				     const struct import_options *options);
void frame_namer__free(struct frame_namer *namer);
DEFINE_AUTO(frame_namer)

/* At least one frame. Valid until the next call. @time matters in JIT code alone. */
struct frame_list frame_namer__frames(struct frame_namer *namer, struct place place, u64 time);

#endif
