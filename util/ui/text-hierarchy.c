// SPDX-License-Identifier: GPL-2.0-only
/* Groups the entries of a table by one sort key after another, for --hierarchy. */
#include "util/ui/text-chains.h"
#include "util/ui/text-columns.h"

struct hierarchy_level {
	const struct report_table *table;
	u32 key;
};

struct entry_group {
	u32 *entries;
	u32 nr;
	struct cost cost;
};

typedef VEC(struct entry_group) entry_groups;

static int compare_keys(const void *a, const void *b, void *context)
{
	const struct hierarchy_level *level = context;

	return sort_value__compare(
		level->table->profile,
		&report_table__values(level->table, *(const u32 *)a)[level->key],
		&report_table__values(level->table, *(const u32 *)b)[level->key]);
}

static int compare_groups(const void *left, const void *right, void *level)
{
	const struct entry_group *a = left, *b = right;

	return cost__compare(a->cost, b->cost) ?: compare_keys(a->entries, b->entries, level);
}

/* Splits @whole by the key of @level, with the costliest group first. */
static bool split(struct entry_group whole, struct hierarchy_level *level, entry_groups *groups)
{
	qsort_r(whole.entries, whole.nr, sizeof(u32), compare_keys, level);
	for (u32 *entry = whole.entries; entry < whole.entries + whole.nr; entry++) {
		if ((entry == whole.entries || compare_keys(entry - 1, entry, level)) &&
		    !vec__push(groups, (struct entry_group){ entry }))
			return false;
		groups->at[groups->nr - 1].nr++;
		cost__add(&groups->at[groups->nr - 1].cost,
			  report_table__weight(level->table, 0, *entry));
	}
	vec__sort(groups, compare_groups, level);
	return true;
}

static bool draw_chains(struct table_printer *printer, u32 entry, GError **err)
{
	AUTO(call_tree) *tree = NULL;

	return table_printer__draw_chains(printer, entry, &tree, 0, err);
}

static bool print_groups(struct text_columns *columns, struct entry_group whole, u32 key,
			 GError **err)
{
	struct table_printer *printer = columns->printer;
	u64 total = text__whole(printer->table, printer->options, 0).value;
	bool is_last = key + 1 == printer->table->options.order->nr;
	struct hierarchy_level level = { printer->table, key };
	entry_groups groups = {};
	bool done = split(whole, &level, &groups) || fail_memory(err);

	for (u32 i = 0; done && i < groups.nr && !ferror(printer->out); i++) {
		struct entry_group group = groups.at[i];

		if (percent_of(group.cost.value, total) < printer->options->percent_limit ||
		    printer->nr_lines >= printer->max_lines)
			break;
		text_columns__print_level(columns, (struct id_range){ group.entries, group.nr },
					  key);
		done = is_last ? draw_chains(printer, group.entries[0], err) :
				 print_groups(columns, group, key + 1, err);
	}
	vec__release(&groups);
	return done;
}

bool text_columns__print_hierarchy(struct text_columns *columns, GError **err)
{
	struct table_printer *printer = columns->printer;
	const id_list *order = &printer->table->order;
	g_autofree u32 *entries = g_try_new(u32, order->nr + 1);

	if (!entries)
		return fail_memory(err);
	for (u32 i = 0; i < order->nr; i++)
		entries[i] = order->at[i];
	if (printer->options->max_entries)
		printer->max_lines = printer->nr_lines + printer->options->max_entries;
	return print_groups(columns, (struct entry_group){ entries, order->nr }, 0, err);
}
