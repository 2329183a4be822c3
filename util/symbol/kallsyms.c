// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads kallsyms. A line is "ADDRESS TYPE NAME", and for a module it ends with a tab and
 * "[MODULE]".
 */
#include <elf.h>

#include "util/base/once.h"
#include "util/base/scan.h"
#include "util/symbol/table.h"

/* An address that is further than this from the symbol before it is in no function. */
#define MAX_KERNEL_FUNCTION_SIZE (1 << 20)
/* At most this much padding lies between a module's start and its first function. */
#define MAX_MODULE_PADDING 64
/* A module's code is allocated in pages, which are at least this large. */
#define MODULE_PAGE_SIZE 4096
/* The text is parsed in pieces of this many bytes, because a profile needs few of its symbols. */
#define PIECE_SIZE 4096
#define USUAL_LINE_SIZE 32

struct kallsyms_line {
	u64 address;
	char type;
	struct bytes name;
	struct bytes module;
};

static bool next_line(struct cursor *text, struct kallsyms_line *parsed)
{
	while (cursor__left(text)) {
		struct cursor line = scan__line(text);
		const u8 *tab;

		parsed->address = scan__hex(&line);
		parsed->type = cursor__u8(&line);
		scan__spaces(&line);
		if (line.overrun || !cursor__left(&line) || !parsed->address)
			continue;
		tab = line.end[-1] == ']' ? memchr(line.at, '\t', cursor__left(&line)) : NULL;
		parsed->name = (struct bytes){ line.at, (tab ?: line.end) - line.at };
		parsed->module =
			tab ? (struct bytes){ tab + 1, line.end - tab - 1 } : (struct bytes){};
		return true;
	}
	return false;
}

static bool is_text(struct bytes bytes, const char *text)
{
	return bytes.data && bytes.size == strlen(text) && !memcmp(bytes.data, text, bytes.size);
}

static bool is_code(const struct kallsyms_line *line)
{
	char type = g_ascii_tolower(line->type);

	return (type == 't' || type == 'w') && line->name.data[0] != '$';
}

static void add_line(struct symbol_table *table, const struct kallsyms_line *line, u64 start,
		     u64 end)
{
	struct raw_symbol symbol = {
		.name = (const char *)line->name.data,
		.length = line->name.size,
		.binding = line->type == 'T' ? STB_GLOBAL :
			   line->type == 'W' ? STB_WEAK :
					       STB_LOCAL,
	};

	symbol_table__add(table, start, end, symbol);
}

static u64 address_of(struct bytes kallsyms, const char *name)
{
	struct cursor text = scan__start(kallsyms);
	struct kallsyms_line line;

	while (next_line(&text, &line))
		if (!line.module.size && is_text(line.name, name))
			return line.address;
	return 0;
}

/* A profile that has left its recording is anchored at _text, whatever the recording was. */
static u64 anchor_address(struct bytes kallsyms, const char *symbol)
{
	u64 address = address_of(kallsyms, symbol);

	if (address || strcmp(symbol, "_text"))
		return address;
	address = address_of(kallsyms, "_stext");
	return address ? address - ARM64_HEAD_SIZE : 0;
}

static bool next_kernel_code(struct cursor *text, struct kallsyms_line *line)
{
	while (next_line(text, line))
		if (!line->module.size && is_code(line))
			return true;
	return false;
}

/* Skips about one piece, and stops where the address changes, so that aliases stay together. */
static bool next_boundary(struct cursor *text, u64 *address)
{
	struct kallsyms_line first, line;
	struct cursor before;

	cursor__take(text, PIECE_SIZE);
	/* The start of the next piece is not in the cache yet, so fetch it early. */
	for (size_t ahead = 0; ahead < 256 && cursor__left(text) > PIECE_SIZE + 256;
	     ahead += CACHE_LINE)
		prefetch(text->at + PIECE_SIZE + ahead);
	scan__line(text);
	if (!next_kernel_code(text, &first))
		return false;
	do {
		before = *text;
		if (!next_kernel_code(text, &line))
			return false;
	} while (line.address == first.address);
	*text = before;
	/* An address of 0 tells the caller that the lines are out of order. */
	*address = line.address > first.address ? line.address : 0;
	return true;
}

void kernel_symbols__open(struct kernel_symbols *kernel, struct bytes kallsyms,
			  struct kernel_anchor anchor)
{
	u64 anchor_here = anchor.symbol ? anchor_address(kallsyms, anchor.symbol) : 0, start;
	struct cursor text = scan__start(kallsyms), whole = text;
	struct kallsyms_line line;

	kernel->shift = anchor.address - anchor_here;
	if ((anchor.symbol && !anchor_here) || !next_kernel_code(&text, &line) ||
	    !vec__push(&kernel->pieces, (struct kernel_piece){ .text = whole }))
		return;
	while (next_boundary(&text, &start)) {
		/* The kernel sorts its symbols. An unsorted file is parsed as one piece. */
		if (start <= kernel->pieces.at[kernel->pieces.nr - 1].start) {
			kernel->pieces.nr = 1;
			return;
		}
		if (!vec__push(&kernel->pieces, (struct kernel_piece){ start, text }))
			return;
	}
}

struct symbol_table *kernel_symbols__piece(struct kernel_symbols *kernel, u32 index,
					   pthread_mutex_t *lock)
{
	struct kernel_piece *piece = &kernel->pieces.at[index];
	const struct kernel_piece *next = index + 1 < kernel->pieces.nr ? piece + 1 : NULL;
	struct cursor text = piece->text;
	struct kallsyms_line line;

	if (!once__begin(&piece->parsed, lock))
		return &piece->table;
	text.end = next ? next->text.at : text.end;
	symbol_table__reserve(&piece->table,
			      MIN(cursor__left(&text), PIECE_SIZE) / USUAL_LINE_SIZE);
	while (next_kernel_code(&text, &line)) {
		/* _etext and _einittext only end the function before them, and hold no code. */
		bool is_end = is_text(line.name, "_etext") || is_text(line.name, "_einittext");
		u64 end = line.address + (is_end ? 1 : MAX_KERNEL_FUNCTION_SIZE);

		add_line(&piece->table, &line, line.address + kernel->shift,
			 (next ? MIN(end, next->start) : end) + kernel->shift);
	}
	symbol_table__seal(&piece->table);
	once__end(&piece->parsed, lock);
	return &piece->table;
}

struct symbol_table *kernel_symbols__around(struct kernel_symbols *kernel, u64 address,
					    pthread_mutex_t *lock)
{
	u32 low = 0, high = kernel->pieces.nr;

	while (high - low > 1) {
		u32 middle = (low + high) / 2;

		*(kernel->pieces.at[middle].start <= address - kernel->shift ? &low : &high) =
			middle;
	}
	return kernel_symbols__piece(kernel, low, lock);
}

void kernel_symbols__release(struct kernel_symbols *kernel)
{
	vec__for_each(piece, &kernel->pieces)
		symbol_table__release(&piece->table);
	vec__release(&kernel->pieces);
}

/*
 * A module's size counts its data too, which lies elsewhere from Linux 6.4. So the range may run on
 * into the code of others, and only the page in which the last function begins is surely its own.
 */
static void bound_last_function(struct symbol_table *table, u64 size)
{
	u64 last = 0;

	vec__for_each(range, &table->ranges)
		last = MAX(last, range->start);
	vec__for_each(range, &table->ranges)
		range->end = MIN(size, (last | (MODULE_PAGE_SIZE - 1)) + 1);
}

static void end_at_stubs(struct symbol_table *table, u64 stubs)
{
	vec__for_each(range, &table->ranges)
		if (range->start < stubs)
			range->end = MIN(range->end, stubs);
}

void symbol_table__add_module(struct symbol_table *table, struct kallsyms kallsyms,
			      const char *name, u64 size)
{
	struct cursor text = scan__start(kallsyms.text);
	struct kallsyms_line line;
	u64 lowest = UINT64_MAX;

	while (next_line(&text, &line)) {
		u64 start = line.address - kallsyms.module_start;

		if (is_text(line.module, name) && is_code(&line)) {
			lowest = MIN(lowest, line.address);
			add_line(table, &line, start, size);
		}
	}
	bound_last_function(table, size);
	if (kallsyms.module_stubs)
		end_at_stubs(table, kallsyms.module_stubs - kallsyms.module_start);
	if (kallsyms.module_start_is_guess && lowest - kallsyms.module_start > MAX_MODULE_PADDING)
		symbol_table__release(table);
}
