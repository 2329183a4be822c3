// SPDX-License-Identifier: GPL-2.0-only
#include "util/sframe/section.h"

struct sframe_place {
	u64 start;
	u32 table, index;
};

/* Holds a function's rows at a fixed width for binary search. It is empty if they are damaged. */
struct row_index {
	u32 nr;
	struct {
		u32 start, offset;
	} rows[];
};

/* The row that applies at some offset, not yet decoded. */
struct row_choice {
	const u8 *row;
	u64 next_start;
};

static bool read_tables(struct sframe *sframe, const struct sframe_source *source, GError **err)
{
	for (u64 offset = 0; offset < source->bytes.size;) {
		struct bytes rest = { source->bytes.data + offset, source->bytes.size - offset };
		struct sframe_table table;

		/* Skip zeros, which come from alignment or from an empty input section. */
		if (offset && !rest.data[0]) {
			offset += SFRAME_ALIGN;
			continue;
		}
		if (!sframe_table__open(&table, rest, source->address + offset, err))
			return false;
		if (!vec__push(&sframe->tables, table))
			return fail_memory(err);
		if (source->is_segment)
			break;
		offset += (table.size + SFRAME_ALIGN - 1) & -SFRAME_ALIGN;
	}
	return true;
}

static int compare_places(const void *left, const void *right, void *context)
{
	const struct sframe_place *a = left, *b = right;

	return COMPARE(a->start, b->start)	   ?:
		       COMPARE(a->table, b->table) ?:
						     COMPARE(a->index, b->index);
}

static bool sort_functions(struct sframe *sframe, const struct sframe_source *source, GError **err)
{
	for (u32 table = 0; table < sframe->tables.nr; table++) {
		for (u32 index = 0; index < sframe->tables.at[table].nr_functions; index++) {
			u64 start = sframe_table__function_start(&sframe->tables.at[table], index);

			if (start < source->code_start || start >= source->code_end || !start)
				continue;
			if (!vec__push(&sframe->sorted,
				       (struct sframe_place){ start, table, index }))
				return fail_memory(err);
		}
	}
	vec__sort(&sframe->sorted, compare_places, NULL);
	sframe->nr_functions = sframe->sorted.nr;
	return true;
}

struct sframe *sframe__open(const struct sframe_source *source, GError **err)
{
	AUTO(sframe) *sframe = g_new0(struct sframe, 1);

	sframe->rows_left_to_index = source->bytes.size;
	sframe->index_threshold = SFRAME_INDEX_THRESHOLD;
	if (!read_tables(sframe, source, err))
		return NULL;
	if (sframe->tables.nr == 1 && (sframe->tables.at[0].flags & SFRAME_SORTED))
		sframe->nr_functions = sframe->tables.at[0].nr_functions;
	else if (!sort_functions(sframe, source, err))
		return NULL;
	/* If this allocation fails, rows are scanned and not indexed. */
	sframe->row_indexes = calloc(MAX(sframe->nr_functions, 1), sizeof(*sframe->row_indexes));
	return g_steal_pointer(&sframe);
}

void sframe__free(struct sframe *sframe)
{
	for (u32 i = 0; sframe->row_indexes && i < sframe->nr_functions; i++)
		free(sframe->row_indexes[i]);
	free(sframe->row_indexes);
	vec__release(&sframe->tables);
	vec__release(&sframe->sorted);
	g_free(sframe);
}

bool sframe__is_for(const struct sframe *sframe, u16 machine, GError **err)
{
	vec__for_each(table, &sframe->tables)
		if (table->abi->elf_machine != machine)
			return fail(err, "the SFrame table is for another CPU");
	return true;
}

static inline u64 start_of(const struct sframe *sframe, u32 rank)
{
	return sframe->sorted.nr ? sframe->sorted.at[rank].start :
				   sframe_table__function_start(sframe->tables.at, rank);
}

static bool read_function(const struct sframe *sframe, u32 rank, struct sframe_function *function)
{
	const struct sframe_place *place;

	if (!sframe->sorted.nr)
		return sframe_table__function(sframe->tables.at, rank, function);
	place = &sframe->sorted.at[rank];
	return sframe_table__function(&sframe->tables.at[place->table], place->index, function);
}

/* Counts the functions that start at or below @address. */
static u32 count_functions_below(const struct sframe *sframe, u64 address)
{
	u32 first = 0;

	if (!sframe->nr_functions)
		return 0;
	for (u32 left = sframe->nr_functions; left > 1; left -= left / 2)
		first += start_of(sframe, first + left / 2) <= address ? left / 2 : 0;
	return first + (start_of(sframe, first) <= address);
}

/* Reads only the row's start and its info byte. */
static inline u32 skip_row(struct cursor *rows, u8 start_width)
{
	u32 start = sframe__read_unsigned(rows, start_width);

	cursor__take(rows, sframe__words_size(cursor__u8(rows)));
	return start;
}

static bool scan_rows(const struct sframe_function *function, u32 offset, struct row_choice *choice)
{
	struct cursor rows = function->rows;
	s64 previous = -1;

	for (u32 i = 0; i < function->nr_rows; i++) {
		const u8 *row = rows.at;
		u32 start = skip_row(&rows, function->start_width);

		if (rows.overrun || start <= previous)
			return false;
		if (start > offset) {
			choice->next_start = start;
			break;
		}
		choice->row = row;
		previous = start;
	}
	return true;
}

static struct row_index *build_index(const struct sframe_function *function)
{
	struct row_index *index =
		malloc(sizeof(*index) + (size_t)function->nr_rows * sizeof(index->rows[0]));
	struct cursor rows = function->rows;

	if (!index)
		return NULL;
	index->nr = function->nr_rows;
	for (u32 i = 0; i < index->nr; i++) {
		index->rows[i].offset = rows.at - function->rows.at;
		index->rows[i].start = skip_row(&rows, function->start_width);
		if (rows.overrun || (i && index->rows[i].start <= index->rows[i - 1].start))
			index->nr = 0;
	}
	return index;
}

/* If several threads build the same index at once, all use the one that was finished first. */
static const struct row_index *get_index(struct sframe *sframe, u32 rank,
					 const struct sframe_function *function)
{
	struct row_index *index, *built;

	if (function->nr_rows < sframe->index_threshold || !sframe->row_indexes)
		return NULL;
	index = __atomic_load_n(&sframe->row_indexes[rank], __ATOMIC_ACQUIRE);
	if (index)
		return index;
	if (__atomic_sub_fetch(&sframe->rows_left_to_index, function->nr_rows, __ATOMIC_RELAXED) <
	    0)
		return NULL;
	built = build_index(function);
	if (__atomic_compare_exchange_n(&sframe->row_indexes[rank], &index, built, false,
					__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		return built;
	free(built);
	return index;
}

static bool search_index(const struct row_index *index, const struct sframe_function *function,
			 u32 offset, struct row_choice *choice)
{
	u32 below = 0;

	if (!index->nr)
		return false;
	for (u32 left = index->nr; left > 1; left -= left / 2)
		below += index->rows[below + left / 2].start <= offset ? left / 2 : 0;
	below += index->rows[below].start <= offset;
	if (below)
		choice->row = function->rows.at + index->rows[below - 1].offset;
	if (below < index->nr)
		choice->next_start = index->rows[below].start;
	return true;
}

static enum sframe_result find_row(struct sframe *sframe, u32 rank, u64 address,
				   struct sframe_match *match)
{
	const struct sframe_function *function = &match->function;
	const struct row_index *index = get_index(sframe, rank, function);
	struct row_choice choice = { .next_start = function->stub_size ?: function->size };
	struct cursor rows = function->rows;
	u32 offset = address - function->start;

	if (function->stub_size)
		offset %= function->stub_size;
	if (!(index ? search_index(index, function, offset, &choice) :
		      scan_rows(function, offset, &choice)))
		return SFRAME_DAMAGED;
	match->end = address + MIN(match->end - address, choice.next_start - offset);
	if (!choice.row)
		return SFRAME_ABSENT;
	rows.at = choice.row;
	return sframe_function__read_row(function, &rows, &match->row) ? SFRAME_FOUND :
									 SFRAME_DAMAGED;
}

enum sframe_result sframe__find(struct sframe *sframe, u64 address, struct sframe_match *match)
{
	struct sframe_function *function = &match->function;
	u32 below = count_functions_below(sframe, address);

	match->end = below < sframe->nr_functions ? start_of(sframe, below) : UINT64_MAX;
	if (!below)
		return SFRAME_ABSENT;
	if (!read_function(sframe, --below, function))
		return SFRAME_DAMAGED;
	/* An empty function may be sorted after a real one at the same address. */
	if (!function->size && below && !read_function(sframe, --below, function))
		return SFRAME_DAMAGED;
	if (address - function->start >= function->size)
		return SFRAME_ABSENT;
	match->end = MIN(match->end, function->start + function->size);
	if (function->nr_rows)
		return find_row(sframe, below, address, match);
	match->row = (struct sframe_row){};
	return function->table->version == 3 && !function->signal ? SFRAME_FOUND : SFRAME_ABSENT;
}
