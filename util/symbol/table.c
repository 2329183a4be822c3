// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/table.h"

#include <elf.h>

void symbol_table__reserve(struct symbol_table *table, size_t count)
{
	(void)(vec__reserve(&table->symbols, table->symbols.nr + count) &&
	       vec__reserve(&table->ranges, table->ranges.nr + count));
}

void symbol_table__add(struct symbol_table *table, u64 start, u64 end, struct raw_symbol symbol)
{
	if (start < end && !(vec__push(&table->symbols, symbol) &&
			     range_index__add(&table->ranges, start, end, table->symbols.nr - 1)))
		table->out_of_memory = true;
}

static int binding_rank(const struct raw_symbol *symbol)
{
	return symbol->binding == STB_GLOBAL ? 2 : symbol->binding != STB_WEAK;
}

/* Returns true if @later is the better name for an address that it shares with @earlier. */
static bool is_preferred(const struct raw_symbol *later, const struct raw_symbol *earlier)
{
	size_t later_underscores, earlier_underscores;

	if (!later->sized || !earlier->sized)
		return !earlier->sized;
	if (binding_rank(later) != binding_rank(earlier))
		return binding_rank(later) > binding_rank(earlier);
	later_underscores = strspn(later->name, "_");
	earlier_underscores = strspn(earlier->name, "_");
	if (later_underscores != earlier_underscores)
		return later_underscores < earlier_underscores;
	return raw_symbol__length(later) > raw_symbol__length(earlier);
}

static void drop_aliases(struct symbol_table *table)
{
	const struct raw_symbol *symbols = table->symbols.at;
	struct indexed_range *ranges = table->ranges.at;
	u32 kept = 0;

	for (u32 i = 0; i < table->ranges.nr; i++) {
		if (!kept || ranges[kept - 1].start != ranges[i].start)
			ranges[kept++] = ranges[i];
		else if (is_preferred(&symbols[ranges[i].item], &symbols[ranges[kept - 1].item]))
			ranges[kept - 1] = ranges[i];
	}
	table->ranges.nr = kept;
}

/*
 * A symbol of no size is dropped if it lies in a function, and otherwise ends at the next symbol.
 */
static void bound_labels(struct symbol_table *table)
{
	struct indexed_range *ranges = table->ranges.at;
	u64 function_end = 0;
	u32 kept = 0;

	for (u32 i = 0; i < table->ranges.nr; i++) {
		struct indexed_range range = ranges[i];

		if (table->symbols.at[range.item].sized)
			function_end = MAX(function_end, range.end);
		else if (range.start < function_end)
			continue;
		else if (i + 1 < table->ranges.nr)
			range.end = MIN(range.end, ranges[i + 1].start);
		ranges[kept++] = range;
	}
	table->ranges.nr = kept;
}

void symbol_table__seal(struct symbol_table *table)
{
	if (table->out_of_memory || !range_index__sort(&table->ranges)) {
		symbol_table__release(table);
		table->out_of_memory = true;
		return;
	}
	drop_aliases(table);
	bound_labels(table);
	range_index__seal(&table->ranges);
	range_directory__build(&table->directory, &table->ranges);
}

void symbol_table__release(struct symbol_table *table)
{
	vec__release(&table->ranges);
	vec__release(&table->symbols);
	free(table->directory.firsts);
	table->directory = (struct range_directory){};
}
