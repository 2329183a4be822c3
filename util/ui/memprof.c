// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/memprof.h"

#include "util/base/text.h"

struct memprof_printer {
	const struct memprof *memprof;
	bool human_readable;
	FILE *out;
};

static void print_text(const struct memprof_printer *printer, const char *before, const char *text)
{
	g_autofree char *printable = text__printable(text);

	fprintf(printer->out, "%s%s", before, printable);
}

static void print_size(const struct memprof_printer *printer, const char *before, u64 bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB" };
	size_t unit = 0;
	u64 scale = 1;

	for (; printer->human_readable && bytes / scale >= 1024 && unit + 1 < ARRAY_SIZE(units);
	     unit++)
		scale *= 1024;
	if (bytes % scale)
		fprintf(printer->out, "%s%.2f%s", before, (double)bytes / (double)scale,
			units[unit]);
	else
		fprintf(printer->out, "%s%" PRIu64 "%s", before, bytes / scale, units[unit]);
}

static void print_row(const struct memprof_printer *printer, const struct memprof_row *row)
{
	const struct lua_location *locations = printer->memprof->locations.at;

	print_text(printer, "", locations[row->location].name);
	fprintf(printer->out, ": %" PRIu64 " events", row->counts.events);
	print_size(printer, "\t+", row->counts.added);
	print_size(printer, "\t-", row->counts.removed);
	if (row->nr_overrides)
		fputs("\n\tOverrides:", printer->out);
	for (u32 i = 0; i < row->nr_overrides; i++)
		print_text(printer, "\n\t\t", locations[row->overrides[i].owner].name);
	fputs(row->nr_overrides ? "\n\n" : "\n", printer->out);
}

static void print_tables(const struct memprof_printer *printer)
{
	static const char *const titles[] = { "ALLOCATIONS", "REALLOCATIONS", "DEALLOCATIONS" };

	for (u32 kind = 0; kind < NR_MEMPROF_KINDS; kind++) {
		fprintf(printer->out, "%s\n", titles[kind]);
		vec__for_each(row, &printer->memprof->tables[kind])
			print_row(printer, row);
		fputc('\n', printer->out);
	}
}

static void print_heap(const struct memprof_printer *printer)
{
	fputs("HEAP SUMMARY:\n", printer->out);
	vec__for_each(holder, &printer->memprof->heap) {
		print_text(printer, "", holder->name);
		print_size(printer, " holds ", holder->bytes);
		fprintf(printer->out, ": %" PRIu64 " allocs, %" PRIu64 " frees\n", holder->allocs,
			holder->frees);
	}
	fputc('\n', printer->out);
}

static void print_alias(const struct memprof_printer *printer, const struct memprof_alias *alias)
{
	unsigned int number = 0;

	fprintf(printer->out, "%s:\n", alias->name);
	for (const char *text = alias->text; *(text += strspn(text, "\n"));) {
		g_autofree char *line = g_strndup(text, strcspn(text, "\n"));

		fprintf(printer->out, "%u", ++number);
		print_text(printer, "\t| ", line);
		fputc('\n', printer->out);
		text += strlen(line);
	}
	fputs("\n\n", printer->out);
}

static void print_peak(const struct memprof_printer *printer)
{
	const struct memprof *memprof = printer->memprof;

	print_size(printer, "PEAK LIVE HEAP: ", memprof->peak_bytes);
	fprintf(printer->out, " after event %" PRIu64 " of %" PRIu64 "\n", memprof->peak_event,
		memprof->nr_events);
	vec__for_each(holder, &memprof->peak) {
		print_text(printer, "", holder->name);
		print_size(printer, " held ", holder->bytes);
		fputc('\n', printer->out);
	}
	fputc('\n', printer->out);
}

void memprof__print(const struct memprof *memprof, const struct memprof_print_options *options,
		    FILE *out)
{
	struct memprof_printer printer = { memprof, options->human_readable, out };

	if (!options->leak_only)
		print_tables(&printer);
	print_heap(&printer);
	if (memprof->aliases.nr)
		fputs("ALIASES:\n", out);
	vec__for_each(alias, &memprof->aliases)
		print_alias(&printer, alias);
	if (!options->leak_only)
		print_peak(&printer);
}
