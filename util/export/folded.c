// SPDX-License-Identifier: GPL-2.0-only
/* Writes folded stacks, one line for each: "thread;outermost;...;innermost weight". */
#include "util/base/text.h"
#include "util/export/export.h"

struct folded_writer {
	const struct export_job *job;
	const struct stack_set *stacks;
	/* These are the escaped names of the steps. */
	VEC(const char *) names;
	struct arena arena;
	id_list steps;
	GString *line;
};

static char *escape(const char *name)
{
	GString *text = g_string_new(NULL);

	text__append_printable(text, name);
	g_string_replace(text, ";", "\\x3b", 0);
	return g_string_free(text, FALSE);
}

static const char *comm_of(const struct stack_set *stacks, const struct stack_row *row)
{
	return stacks->contexts.at[row->context].context->comm;
}

static int compare_lines(const void *left, const void *right, void *stacks)
{
	const struct stack_row *a = left, *b = right;

	return strcmp(comm_of(stacks, a), comm_of(stacks, b)) ?: COMPARE(a->path, b->path);
}

/* Escapes a first character that would make a spreadsheet take the line for a formula. */
static void print_escaping_start(FILE *out, const char *line)
{
	if (strchr("=+-@\" ", *line))
		fprintf(out, "\\x%02x", *line++);
	fputs(line, out);
}

static bool write_line(struct folded_writer *writer, const struct stack_row *row, u64 weight)
{
	const struct stack_path *paths = writer->stacks->paths.at;
	g_autofree char *comm = escape(comm_of(writer->stacks, row));

	for (u32 path = row->path; path != ROOT_PATH; path = paths[path].parent)
		if (!vec__push(&writer->steps, paths[path].step))
			return false;
	g_string_assign(writer->line, comm);
	while (writer->steps.nr) {
		if (writer->line->len)
			g_string_append_c(writer->line, ';');
		g_string_append(writer->line,
				writer->names.at[writer->steps.at[--writer->steps.nr]]);
	}
	print_escaping_start(writer->job->out, writer->line->str);
	fprintf(writer->job->out, " %" PRIu64 "\n", weight);
	return true;
}

static bool write_lines(struct folded_writer *writer, const struct metric_series *series)
{
	const struct stack_row *last =
		series->rows.nr ? &series->rows.at[series->rows.nr - 1] : NULL;
	u64 weight = 0;

	vec__for_each(row, &series->rows) {
		weight += export_job__weigh(writer->job, row->cost);
		if (row != last && !compare_lines(row, row + 1, (void *)writer->stacks))
			continue;
		if (weight && !write_line(writer, row, weight))
			return false;
		weight = 0;
	}
	return true;
}

static bool escape_names(struct folded_writer *writer)
{
	for (u32 step = 0; step < writer->stacks->steps.nr; step++) {
		const char *name = stack_set__function(writer->stacks, step)->name;
		g_autofree char *escaped = escape(*name ? name : UNKNOWN_NAME);
		const char *kept = arena__copy(&writer->arena, escaped, strlen(escaped));

		if (!kept || !vec__push(&writer->names, kept))
			return false;
	}
	return true;
}

static bool write_folded(const struct export_job *job, GError **err)
{
	AUTO(stack_set) *stacks =
		export_job__stacks(job, (struct stack_set_options){ STEP_NAME }, err);
	g_autoptr(GString) line = g_string_new(NULL);
	struct folded_writer writer = { job, stacks, .line = line };
	bool written;

	if (!stacks)
		return false;
	vec__sort(&stacks->series.at->rows, compare_lines, stacks);
	written = escape_names(&writer) && write_lines(&writer, stacks->series.at);
	vec__release(&writer.steps);
	vec__release(&writer.names);
	arena__release(&writer.arena);
	return written || fail_memory(err);
}

const struct exporter folded_exporter = {
	.name = "folded",
	.file_names = { "*.folded", "*.collapsed" },
	.default_weight = EXPORT_WEIGHT_SAMPLES,
	.write = write_folded,
};
