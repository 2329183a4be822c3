// SPDX-License-Identifier: GPL-2.0-only
/* Names are compared only once, to rank the locations. Later sorts are stable, and by number. */
#include "util/import/memprof-tables.h"

#include "util/base/radix-sort.h"

typedef VEC(struct sort_item) sort_items;

struct table_maker {
	struct memprof *result;
	const struct location_totals *totals;
	/* These are the locations in the order of their names, and then of their ids. */
	sort_items ranked;
	/* For each location, its index in @ranked, and that of the first with the same name. */
	VEC(struct location_rank {
		u32 own;
		u32 of_name;
	})
	ranks;
	sort_items order;
};

static bool rank_namesakes(struct table_maker *maker, u32 start, u32 end)
{
	struct sort_item *ranked = maker->ranked.at;

	for (u32 i = start; end - start > 1 && i < end; i++)
		ranked[i].text = maker->result->locations.at[ranked[i].id].id;
	if (end - start > 1 && !radix_sort__by_text(ranked + start, end - start))
		return false;
	for (u32 i = start; i < end; i++)
		maker->ranks.at[ranked[i].id] = (struct location_rank){ i, start };
	return true;
}

static bool rank_locations(struct table_maker *maker)
{
	u32 nr = maker->result->locations.nr;
	struct sort_item *ranked;

	if (!vec__pad(&maker->ranked, nr) || !vec__pad(&maker->ranks, nr))
		return false;
	ranked = maker->ranked.at;
	for (u32 id = 0; id < nr; id++)
		ranked[id] = (struct sort_item){ .text = maker->result->locations.at[id].name,
						 .id = id };
	if (!radix_sort__by_text(ranked, nr))
		return false;
	for (u32 start = 0, end = 1; start < nr; start = end++) {
		while (end < nr && !strcmp(ranked[start].text, ranked[end].text))
			end++;
		if (!rank_namesakes(maker, start, end))
			return false;
	}
	return true;
}

/* Ranks have 31 bits, so a kind fits between two of them. */
static u64 key_of_override(const struct table_maker *maker, const struct memprof_override *override)
{
	return (u64)maker->ranks.at[override->location].own << 33 | override->kind << 31 |
	       maker->ranks.at[override->owner].own;
}

static bool sort_overrides(struct table_maker *maker, const struct memprof_override *overrides,
			   u32 nr)
{
	struct memprof *result = maker->result;

	if (!vec__pad(&maker->order, nr) || !vec__reserve(&result->overrides, nr))
		return false;
	for (u32 id = 0; id < nr; id++)
		maker->order.at[id] =
			(struct sort_item){ .key = key_of_override(maker, &overrides[id]),
					    .id = id };
	if (!radix_sort__by_key(maker->order.at, nr))
		return false;
	vec__for_each(item, &maker->order)
		result->overrides.at[result->overrides.nr++] = overrides[item->id];
	return true;
}

/* Puts the largest first, by the number at the offset @field of each item. */
static bool sort_descending(struct table_maker *maker, void *items, u32 nr, size_t size,
			    size_t field)
{
	g_autofree u8 *copy = g_try_malloc_n(nr + 1, size);

	if (!copy || !vec__pad(&maker->order, nr))
		return false;
	if (nr)
		memcpy(copy, items, nr * size);
	for (u32 id = 0; id < nr; id++)
		maker->order.at[id] =
			(struct sort_item){ .key = ~*(u64 *)(copy + id * size + field), .id = id };
	if (!radix_sort__by_key(maker->order.at, nr))
		return false;
	for (u32 i = 0; i < nr; i++)
		memcpy((u8 *)items + i * size, copy + maker->order.at[i].id * size, size);
	return true;
}

#define sort_largest_first(maker, vec, field)                                                      \
	sort_descending(maker, (vec)->at, (vec)->nr, sizeof(*(vec)->at),                           \
			offsetof(typeof(*(vec)->at), field))

/* @next is the index of the first override that no row has yet. */
static bool add_rows(struct table_maker *maker, u32 location, u32 *next)
{
	struct memprof *result = maker->result;

	for (u32 kind = 0; kind < NR_MEMPROF_KINDS; kind++) {
		struct memprof_row row = { location, maker->totals[location].counts[kind] };

		for (; *next < result->overrides.nr &&
		       result->overrides.at[*next].location == location &&
		       result->overrides.at[*next].kind == kind;
		     ++*next, row.nr_overrides++)
			row.overrides = row.overrides ?: &result->overrides.at[*next];
		if ((row.counts.events || row.counts.removed) &&
		    !vec__push(&result->tables[kind], row))
			return false;
	}
	return true;
}

static bool list_rows(struct table_maker *maker)
{
	u32 next = 0;

	vec__for_each(item, &maker->ranked)
		if (!add_rows(maker, item->id, &next))
			return false;
	for (u32 kind = 0; kind < NR_MEMPROF_KINDS; kind++)
		if (!sort_largest_first(maker, &maker->result->tables[kind], counts.events))
			return false;
	return true;
}

static bool list_holders(struct table_maker *maker, bool at_peak, memprof_holders *holders)
{
	u32 kept = 0;

	if (!vec__pad(holders, maker->ranks.nr))
		return false;
	for (u32 location = 0; location < maker->ranks.nr; location++) {
		struct memprof_holder *holder = &holders->at[maker->ranks.at[location].of_name];
		const struct location_totals *totals = &maker->totals[location];

		holder->name = maker->result->locations.at[location].name;
		holder->bytes += at_peak ? totals->at_peak : totals->live;
		holder->allocs += totals->allocs;
		holder->frees += totals->frees;
	}
	vec__for_each(holder, holders)
		if (holder->bytes)
			holders->at[kept++] = *holder;
	holders->nr = kept;
	return sort_largest_first(maker, holders, bytes);
}

static bool copy_totals(struct memprof *result, const struct heap_replay *replay)
{
	result->heap_bytes = replay->heap_bytes + replay->leaked_bytes;
	result->peak_bytes = replay->peak_bytes;
	result->peak_event = replay->peak_event;
	result->nr_events = replay->nr_events;
	vec__for_each(totals, &replay->totals)
		if (!vec__push(&result->live_bytes, totals->live) ||
		    !vec__push(&result->bytes_at_peak, totals->at_peak))
			return false;
	return true;
}

bool memprof__make_tables(struct memprof *result, struct heap_replay *replay, GError **err)
{
	struct table_maker maker = { result };
	bool ok;

	if (!heap_replay__finish(replay, result->locations.nr, err))
		return false;
	maker.totals = replay->totals.at;
	ok = copy_totals(result, replay) && rank_locations(&maker) &&
	     sort_overrides(&maker, replay->overrides.at, replay->overrides.nr) &&
	     list_rows(&maker) && list_holders(&maker, false, &result->heap) &&
	     list_holders(&maker, true, &result->peak);
	vec__release(&maker.ranked);
	vec__release(&maker.ranks);
	vec__release(&maker.order);
	return ok || fail_memory(err);
}
