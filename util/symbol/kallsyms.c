// SPDX-License-Identifier: GPL-2.0-only
/* Reading kallsyms: "ADDRESS TYPE NAME", then a tab and "[MODULE]" outside the kernel proper. */
#include <elf.h>

#include "util/symbol/scan.h"
#include "util/symbol/table.h"

/* No function is larger; what lies further from the last symbol is something else. */
#define MAX_KERNEL_FUNCTION_SIZE (1 << 20)
/* A module's first function follows its start, but for padding. */
#define MAX_MODULE_PADDING 64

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

void symbol_table__add_kernel(struct symbol_table *table, struct bytes kallsyms,
			      struct kernel_anchor anchor)
{
	u64 anchor_here = anchor.symbol ? address_of(kallsyms, anchor.symbol) : 0;
	struct cursor text = scan__start(kallsyms);
	struct kallsyms_line line;

	if (anchor.symbol && !anchor_here)
		return;
	while (next_line(&text, &line)) {
		u64 start = line.address - anchor_here + anchor.address;
		/* The marks at the ends of sections bound the last function, and hold no code. */
		bool is_end = is_text(line.name, "_etext") || is_text(line.name, "_einittext");

		if (!line.module.size && is_code(&line))
			add_line(table, &line, start,
				 start + (is_end ? 1 : MAX_KERNEL_FUNCTION_SIZE));
	}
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
	if (kallsyms.module_start_is_guess && lowest - kallsyms.module_start > MAX_MODULE_PADDING)
		symbol_table__release(table);
}
