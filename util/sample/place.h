/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the names at an address of a sample. All names of recorded code come from here. */
#ifndef PERFSF_SAMPLE_PLACE_H
#define PERFSF_SAMPLE_PLACE_H

#include "util/stream/resolver.h"
#include "util/symbol/symbol.h"

/*
 * All that the names at an address depend on. It has no padding, so it can be the key of a cache.
 */
struct place {
	/* NULL where nothing is mapped. */
	struct object *object;
	/* The offset in the object, or the address itself where there is no object. */
	u64 offset;
	/* The offset to look up, which is less by one for a return address. */
	u64 lookup;
	/* JIT code reuses its addresses, so this is the function that was there at the time. */
	const struct symbol *jit_function;
};

struct place_names {
	/* NULL where it is not known. */
	const struct symbol *function;
	/* The link-time address that was looked up. */
	u64 address;
	/* The distance from the function's start. */
	u64 offset;
	/* Empty unless details were asked for and the address is mapped. */
	struct source_frames frames;
};

static inline struct place location__place(const struct location *location,
					   struct symbolizer *symbolizer, u64 time)
{
	const struct mapping *map = location->map;
	struct place place = { NULL, location->ip, location->lookup };

	if (!map)
		return place;
	place.object = map->object;
	place.lookup = mapping__offset_of(map, location->lookup);
	place.offset = mapping__offset_of(map, location->ip);
	if (unlikely(map->object->kind == OBJECT_JIT))
		place.jit_function =
			symbolizer__function(symbolizer, map->object, place.lookup, time);
	return place;
}

/* @detail is a set of enum source_detail. */
struct place_names place__names(const struct place *place, struct symbolizer *symbolizer, u64 time,
				unsigned int detail);

#endif
