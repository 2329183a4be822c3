// SPDX-License-Identifier: GPL-2.0-only
#include "util/ui/coverage-output.h"

#include "util/symbol/source-text.h"
#include "util/base/text.h"

/* A span is the items of one file, or of all files. */
struct coverage_span {
	const struct coverage_item *at;
	const struct coverage_item *end;
};

struct coverage_count {
	u64 covered;
	u64 all;
};

static bool next_file(const struct coverage *coverage, struct coverage_span *file)
{
	const struct coverage_item *end = coverage->items.at + coverage->items.nr;

	file->at = file->end = file->end ?: coverage->items.at;
	while (file->end < end && file->end->file == file->at->file)
		file->end++;
	return file->at < end;
}

static bool is_covered(const struct coverage_item *item)
{
	if (item->kind == COVERAGE_CONDITION)
		return item->taken && item->taken < item->count;
	return item->count;
}

static struct coverage_count tally_of(struct coverage_span span, enum coverage_kind kind)
{
	struct coverage_count tally = {};

	for (const struct coverage_item *item = span.at; item < span.end; item++) {
		tally.all += item->kind == kind;
		tally.covered += item->kind == kind && is_covered(item);
	}
	return tally;
}

/* Percentages are rounded down, so that 100.0% means that nothing was missed. */
static void print_summary_row(struct coverage_span span, const char *name, FILE *out)
{
	g_autofree char *printable = text__printable(name);

	for (enum coverage_kind kind = 0; kind < NR_COVERAGE_KINDS; kind++) {
		struct coverage_count tally = tally_of(span, kind);
		u64 permille = tally.all ? tally.covered * 1000 / tally.all : 0;
		g_autofree char *cell =
			g_strdup_printf("%" PRIu64 "/%" PRIu64 " %3" PRIu64 ".%" PRIu64 "%%",
					tally.covered, tally.all, permille / 10, permille % 10);

		fprintf(out, "%18s  ", tally.all ? cell : "-");
	}
	fprintf(out, "%s\n", printable);
}

/* Returns the position of @condition among the conditions of its line, from 0. */
static u32 ordinal_of(struct coverage_span file, const struct coverage_item *condition,
		      u32 previous)
{
	const struct coverage_item *before = condition - 1;

	return condition > file.at && before->kind == condition->kind &&
			       before->line == condition->line ?
		       previous + 1 :
		       0;
}

static void print_condition(const struct coverage_item *condition, u32 ordinal, FILE *out)
{
	fprintf(out, "condition %u (%s at %#" PRIx64 ") ", ordinal + 1, condition->mnemonic,
		condition->address);
	if (!condition->count)
		fputs("never ran", out);
	else
		fprintf(out, "%s jumped in %" PRIu64 " run%s",
			condition->taken ? "always" : "never", condition->count,
			condition->count == 1 ? "" : "s");
}

static void print_item(const struct coverage_item *item, u32 ordinal,
		       const struct source_text *source, FILE *out)
{
	g_autofree char *path = text__printable(item->file);
	g_autofree char *text = item->kind == COVERAGE_FUNCTION ? text__printable(item->name) :
				source ? source_text__line(source, item->line) :
					 g_strdup("");

	fprintf(out, "%s:%u: ", path, item->line);
	if (item->kind == COVERAGE_CONDITION)
		print_condition(item, ordinal, out);
	fprintf(out, "%s%s\n", item->kind == COVERAGE_CONDITION && *text ? ": " : "",
		g_strchug(text));
}

static struct source_text *open_source(const struct coverage *coverage, const char *path)
{
	struct diag *diag = coverage->options->read->diag;
	g_autoptr(GError) err = NULL;
	struct source_text *source = source_text__open(path, &err);

	if (!source)
		diag__warn(diag, "source is left out: %s", err->message);
	else if ((s64)(source->modified / NSEC_PER_SEC) > coverage->last_build)
		diag__warn(diag, "%s is newer than the program, and its lines may have moved",
			   path);
	return source;
}

static void print_missed(const struct coverage *coverage, struct coverage_span file,
			 enum coverage_kind kind, FILE *out)
{
	struct coverage_count tally = tally_of(file, kind);
	bool needs_source = kind != COVERAGE_FUNCTION && tally.covered < tally.all;
	AUTO(source_text) *source = needs_source ? open_source(coverage, file.at->file) : NULL;
	u32 ordinal = 0;

	for (const struct coverage_item *item = file.at; item < file.end; item++) {
		ordinal = ordinal_of(file, item, ordinal);
		if (item->kind == kind && !is_covered(item))
			print_item(item, ordinal, source, out);
	}
}

void coverage__print(const struct coverage *coverage, bool summary_only, FILE *out)
{
	static const char *const titles[] = { "Functions never called", "Lines never run",
					      "Conditions not seen both ways" };
	struct coverage_span all = { coverage->items.at, coverage->items.at + coverage->items.nr };

	fprintf(out, "%18s  %18s  %18s  File\n", "Functions", "Lines", "Conditions");
	for (struct coverage_span file = {}; next_file(coverage, &file);)
		print_summary_row(file, file.at->file, out);
	print_summary_row(all, "Total", out);
	for (enum coverage_kind kind = 0; !summary_only && kind < NR_COVERAGE_KINDS; kind++) {
		struct coverage_count tally = tally_of(all, kind);

		if (tally.covered < tally.all)
			fprintf(out, "\n%s:\n", titles[kind]);
		for (struct coverage_span file = {}; next_file(coverage, &file);)
			print_missed(coverage, file, kind, out);
	}
}

/* genhtml ends a name at a comma, and needs the names in one file to differ. */
static bool print_lcov_function(const struct coverage_item *function, struct string_pool *used,
				FILE *out)
{
	g_autofree char *name = g_strdelimit(text__printable(function->name), ",", ';');
	g_autofree char *with_line = NULL;
	u32 known = used->strings.nr;
	const char *unique = string_pool__add(used, name, strlen(name));

	if (unique && used->strings.nr == known) {
		with_line = g_strdup_printf("%s.%u", name, function->line);
		unique = string_pool__add(used, with_line, strlen(with_line));
	}
	if (unique)
		fprintf(out, "FN:%u,%s\nFNDA:%" PRIu64 ",%s\n", function->line, unique,
			function->count, unique);
	return unique;
}

/* Branch 0 falls through and branch 1 jumps. Returns how many of them were seen. */
static u32 print_lcov_condition(const struct coverage_item *condition, u32 ordinal, FILE *out)
{
	u64 ways[] = { condition->count - condition->taken, condition->taken };

	for (u32 way = 0; way < 2; way++) {
		fprintf(out, "BRDA:%u,%u,%u,", condition->line, ordinal, way);
		fprintf(out, condition->count ? "%" PRIu64 "\n" : "-\n", ways[way]);
	}
	return !!ways[0] + !!ways[1];
}

static bool print_lcov_file(struct coverage_span file, FILE *out)
{
	struct string_pool used = {};
	g_autofree char *path = text__printable(file.at->file);
	struct coverage_count functions = tally_of(file, COVERAGE_FUNCTION);
	struct coverage_count lines = tally_of(file, COVERAGE_LINE);
	u32 ordinal = 0, ways_seen = 0;
	bool ok = true;

	fprintf(out, "TN:\nSF:%s\n", path);
	for (const struct coverage_item *item = file.at; item < file.end; item++) {
		ordinal = ordinal_of(file, item, ordinal);
		if (item->kind == COVERAGE_FUNCTION)
			ok &= print_lcov_function(item, &used, out);
		else if (item->kind == COVERAGE_LINE)
			fprintf(out, "DA:%u,%" PRIu64 "\n", item->line, item->count);
		else
			ways_seen += print_lcov_condition(item, ordinal, out);
	}
	fprintf(out, "FNF:%" PRIu64 "\nFNH:%" PRIu64 "\n", functions.all, functions.covered);
	fprintf(out, "BRF:%" PRIu64 "\nBRH:%u\n", 2 * tally_of(file, COVERAGE_CONDITION).all,
		ways_seen);
	fprintf(out, "LF:%" PRIu64 "\nLH:%" PRIu64 "\nend_of_record\n", lines.all, lines.covered);
	string_pool__release(&used);
	return ok;
}

bool coverage__print_lcov(const struct coverage *coverage, FILE *out, GError **err)
{
	for (struct coverage_span file = {}; next_file(coverage, &file);)
		if (!print_lcov_file(file, out))
			return fail_memory(err);
	return true;
}
