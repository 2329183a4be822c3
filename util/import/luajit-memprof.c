// SPDX-License-Identifier: GPL-2.0-only
/* Replays allocation events over a map of the live blocks, and sums them by location. */
#include "util/base/huge-pages.h"
#include "util/import/luajit-reader.h"
#include "util/import/luajit-tables.h"

#define FIRST_MAP_BITS 10
#define BATCH_SIZE 32
/* LuaJIT marks an object without symbols with this byte, which is meant for the symbol table. */
#define MISPLACED_C_SYMBOL 0x01

enum event_code {
	EVENT_SYMBOL,
	EVENT_ALLOC,
	EVENT_FREE,
	EVENT_REALLOC
};

struct memprof_event {
	enum memprof_kind kind;
	u32 location;
	u64 old_address;
	u64 old_size;
	u64 new_address;
	u64 new_size;
};

struct live_block {
	/* The address is 0 in a free slot. */
	u64 address;
	u64 size;
	u32 owner;
};

/* A hash table with open addressing. Blocks can be removed, so it grows only with the live ones. */
struct block_map {
	struct live_block *slots;
	size_t nr;
	size_t mask;
	unsigned int bits;
};

struct memprof_replay {
	struct lua_reader *reader;
	struct memprof *result;
	struct block_map blocks;
	/* The array is indexed by location. */
	VEC(struct location_totals) totals;
	INTERN(struct memprof_override) overrides;
	u64 all_bytes;
	/* Events wait here while their slots in @blocks are fetched into the cache. */
	struct memprof_event batch[BATCH_SIZE];
	u64 nr_applied;
};

static size_t first_slot_of(const struct block_map *map, u64 address)
{
	return hash__mix(address, 0) * 0x9e3779b97f4a7c15 >> (64 - map->bits);
}

/* gcc drops a call to a function that only prefetches. */
static inline __attribute__((always_inline)) void prefetch_run(const struct block_map *map,
							       u64 address)
{
	size_t first = first_slot_of(map, address);

	prefetch(&map->slots[first]);
	prefetch(&map->slots[(first + 2) & map->mask]);
}

static struct live_block *find_slot(const struct block_map *map, u64 address)
{
	size_t i = first_slot_of(map, address);

	while (map->slots[i].address && map->slots[i].address != address)
		i = (i + 1) & map->mask;
	return &map->slots[i];
}

static bool grow_map(struct block_map *map)
{
	struct block_map old = *map;
	unsigned int bits = old.slots ? old.bits + 1 : FIRST_MAP_BITS;
	struct live_block *slots = huge_pages__alloc_zeroed(sizeof(*slots) << bits);

	if (!slots)
		return false;
	*map = (struct block_map){ slots, old.nr, ((size_t)1 << bits) - 1, bits };
	for (size_t i = 0; old.slots && i <= old.mask; i++)
		if (old.slots[i].address)
			*find_slot(map, old.slots[i].address) = old.slots[i];
	free(old.slots);
	return true;
}

/* Later blocks of the same run move into the gap, so that no search ends too early. */
static void remove_block(struct block_map *map, const struct live_block *block)
{
	size_t hole = block - map->slots;

	for (size_t i = (hole + 1) & map->mask; map->slots[i].address; i = (i + 1) & map->mask) {
		size_t displacement = (i - first_slot_of(map, map->slots[i].address)) & map->mask;

		if (displacement >= ((i - hole) & map->mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].address = 0;
	map->nr--;
}

/* Saves what the location held at the last peak, because its live bytes are about to change. */
static struct location_totals *totals_to_change(struct memprof_replay *replay, u32 location)
{
	struct location_totals *totals = &replay->totals.at[location];

	if (totals->peak_event != replay->result->peak_event) {
		totals->peak_event = replay->result->peak_event;
		totals->at_peak = totals->live;
	}
	return totals;
}

static void subtract_block(struct memprof_replay *replay, const struct live_block *block)
{
	struct location_totals *totals = totals_to_change(replay, block->owner);

	totals->live -= block->size;
	totals->frees++;
	replay->result->heap_bytes -= block->size;
}

static void count(struct memprof_counts *counts, u64 added, u64 removed)
{
	counts->events++;
	counts->added += added;
	counts->removed += removed;
}

static bool release_block(struct memprof_replay *replay, const struct memprof_event *event)
{
	struct live_block *block = find_slot(&replay->blocks, event->old_address);
	u32 id;

	if (!block->address)
		return true;
	id = intern_by(&replay->overrides, counts,
		       &(struct memprof_override){ event->location, block->owner, event->kind });
	if (id == NO_ID)
		return false;
	count(&replay->overrides.at[id].counts, event->new_size, block->size);
	subtract_block(replay, block);
	remove_block(&replay->blocks, block);
	return true;
}

static bool acquire_block(struct memprof_replay *replay, const struct memprof_event *event)
{
	struct memprof *result = replay->result;
	struct block_map *map = &replay->blocks;
	struct location_totals *totals;
	struct live_block *block;

	if (unlikely(map->nr > map->mask / 2) && !grow_map(map))
		return false;
	block = find_slot(map, event->new_address);
	if (unlikely(block->address))
		subtract_block(replay, block);
	else
		map->nr++;
	*block = (struct live_block){ event->new_address, event->new_size, event->location };
	totals = totals_to_change(replay, event->location);
	totals->live += event->new_size;
	totals->allocs++;
	result->heap_bytes += event->new_size;
	if (result->heap_bytes > result->peak_bytes) {
		result->peak_bytes = result->heap_bytes;
		result->peak_event = replay->nr_applied;
	}
	return true;
}

static bool apply(struct memprof_replay *replay, const struct memprof_event *event)
{
	struct memprof_counts *counts;

	if (event->location == replay->totals.nr &&
	    !vec__push(&replay->totals, (struct location_totals){}))
		return false;
	replay->nr_applied++;
	counts = &replay->totals.at[event->location].counts[event->kind];
	/* A request that failed changed nothing. */
	if (unlikely(event->kind != MEMPROF_FREE && !event->new_address)) {
		count(counts, 0, 0);
		return true;
	}
	count(counts, event->new_size, event->old_size);
	return (event->kind == MEMPROF_ALLOC || release_block(replay, event)) &&
	       (event->kind == MEMPROF_FREE || acquire_block(replay, event));
}

static bool apply_batch(struct memprof_replay *replay, GError **err)
{
	while (replay->nr_applied < replay->result->nr_events)
		if (!apply(replay, &replay->batch[replay->nr_applied % BATCH_SIZE]))
			return fail_memory(err);
	return true;
}

static inline bool add_to_batch(struct memprof_replay *replay, const struct memprof_event *event,
				GError **err)
{
	const struct block_map *map = &replay->blocks;

	if (unlikely(event->location == NO_ID))
		return fail_memory(err);
	if (__builtin_add_overflow(replay->all_bytes, event->new_size, &replay->all_bytes) ||
	    __builtin_add_overflow(replay->all_bytes, event->old_size, &replay->all_bytes))
		return fail(err, "the sizes add up to more than 64 bits");
	prefetch_run(map, event->old_address);
	prefetch_run(map, event->new_address);
	replay->batch[replay->result->nr_events++ % BATCH_SIZE] = *event;
	return replay->result->nr_events % BATCH_SIZE || apply_batch(replay, err);
}

/*
 * Decodes up to eight bytes of a ULEB128 at once. Lengths vary so much that a loop's branch would
 * often be mispredicted.
 */
static inline __attribute__((always_inline)) u64 take_number(struct cursor *cursor)
{
	u64 word, ends;

	if (unlikely(cursor__left(cursor) < sizeof(word)))
		return cursor__uleb128(cursor);
	memcpy(&word, cursor->at, sizeof(word));
	word = GUINT64_FROM_LE(word);
	ends = ~word & 0x8080808080808080;
	if (unlikely(!ends))
		return cursor__uleb128(cursor);
	cursor->at += (__builtin_ctzll(ends) + 1) / 8;
	word &= ends ^ (ends - 1);
	word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
	word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
	return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
}

static bool is_misplaced_symbol(const struct memprof_replay *replay, u8 header,
				struct cursor *cursor)
{
	struct cursor ahead = *cursor;

	if (header != MISPLACED_C_SYMBOL || replay->result->symbols_version < 3)
		return false;
	cursor__uleb128(&ahead);
	cursor__uleb128(&ahead);
	return cursor__u8(&ahead) == '/' || ahead.overrun;
}

static enum record_status unusual_event(struct memprof_replay *replay, u8 header,
					struct cursor *cursor, GError **err)
{
	u8 version = replay->result->events_version, source = header >> 2;

	if (cursor->overrun)
		return RECORD_SHORT;
	if (header == LUAJIT_EPILOGUE)
		return RECORD_LAST;
	if (is_misplaced_symbol(replay, header, cursor))
		return lua_reader__symbol(replay->reader, SYMBOL_C, cursor, err);
	if (source < LUA_INTERNAL || source > LUA_TRACE || (source == LUA_TRACE && version < 2))
		return record__checked(
			fail(err, "unknown source %u in the event byte 0x%02x", source, header));
	if (version < 3 || source == LUA_INTERNAL)
		return record__checked(fail(err, "unknown kind of event 0x%02x", header));
	return lua_reader__symbol(replay->reader, source - LUA_FUNCTION, cursor, err);
}

static inline __attribute__((always_inline)) enum record_status
parse_event(void *context, struct cursor *cursor, GError **err)
{
	static const u8 kinds[] = { [EVENT_ALLOC] = MEMPROF_ALLOC,
				    [EVENT_FREE] = MEMPROF_FREE,
				    [EVENT_REALLOC] = MEMPROF_REALLOC };
	struct memprof_replay *replay = context;
	u8 header = cursor__u8(cursor), code = header & 3;
	struct lua_location_fields at = { .source = header >> 2 };
	struct memprof_event event = { .kind = kinds[code] };
	u8 last_source = replay->result->events_version > 1 ? LUA_TRACE : LUA_C_FUNCTION;

	if (unlikely(code == EVENT_SYMBOL || !at.source || at.source > last_source))
		return unusual_event(replay, header, cursor, err);
	if (at.source == LUA_TRACE)
		at.trace = take_number(cursor);
	if (at.source == LUA_TRACE ? replay->reader->traces_have_code : at.source != LUA_INTERNAL)
		at.address = take_number(cursor);
	if (at.source == LUA_FUNCTION)
		at.line = take_number(cursor);
	if (code != EVENT_ALLOC) {
		event.old_address = take_number(cursor);
		event.old_size = take_number(cursor);
	}
	if (code != EVENT_FREE) {
		event.new_address = take_number(cursor);
		event.new_size = take_number(cursor);
	}
	if (unlikely(cursor->overrun))
		return RECORD_SHORT;
	event.location = lua_reader__locate(replay->reader, &at);
	return record__checked(add_to_batch(replay, &event, err));
}

static bool summarise(struct memprof_replay *replay)
{
	g_clear_pointer(&replay->blocks.slots, free);
	for (u32 location = 0; location < replay->totals.nr; location++)
		if (!vec__push(&replay->result->live_bytes,
			       totals_to_change(replay, location)->live))
			return false;
	return memprof__make_tables(replay->result, replay->totals.at, replay->overrides.at,
				    replay->overrides.nr);
}

bool memprof__read_events(struct lua_reader *reader, GError **err)
{
	struct memprof_replay replay = { .reader = reader, .result = reader->result };
	bool ok = (grow_map(&replay.blocks) || fail_memory(err)) &&
		  lua_stream__parse(&reader->stream, parse_event, &replay, err) &&
		  apply_batch(&replay, err) && lua_reader__finish(reader, err) &&
		  (summarise(&replay) || fail_memory(err));

	free(replay.blocks.slots);
	vec__release(&replay.totals);
	intern__release(&replay.overrides);
	return ok;
}
