// SPDX-License-Identifier: GPL-2.0-only
/* A line for each stack: "thread;outermost;...;innermost weight". */
#include "util/base/text.h"
#include "util/export/stacks.h"

struct folder {
	const struct export_job *job;
	const struct stacks *stacks;
	/* Each step's name as it is written. */
	GPtrArray *names;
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

static const char *comm_of(const struct stacks *stacks, const struct stack_row *row)
{
	return stacks->contexts.at[row->context].context->comm;
}

static int compare_lines(const void *left, const void *right, void *stacks)
{
	const struct stack_row *a = left, *b = right;

	return strcmp(comm_of(stacks, a), comm_of(stacks, b)) ?: COMPARE(a->path, b->path);
}

/* A spreadsheet takes a line for a formula by its first character. */
static void print_defused(FILE *out, const char *line)
{
	if (strchr("=+-@\" ", *line))
		fprintf(out, "\\x%02x", *line++);
	fputs(line, out);
}

static bool write_line(struct folder *folder, const struct stack_row *row, u64 weight)
{
	const struct path *paths = folder->stacks->paths.at;
	g_autofree char *comm = escape(comm_of(folder->stacks, row));

	for (u32 path = row->path; path != ROOT_PATH; path = paths[path].parent)
		if (!vec__push(&folder->steps, paths[path].step))
			return false;
	g_string_assign(folder->line, comm);
	while (folder->steps.nr) {
		if (folder->line->len)
			g_string_append_c(folder->line, ';');
		g_string_append(folder->line,
				folder->names->pdata[folder->steps.at[--folder->steps.nr]]);
	}
	print_defused(folder->job->out, folder->line->str);
	fprintf(folder->job->out, " %" PRIu64 "\n", weight);
	return true;
}

static bool write_lines(struct folder *folder, const struct series *series)
{
	const struct stack_row *last =
		series->rows.nr ? &series->rows.at[series->rows.nr - 1] : NULL;
	u64 weight = 0;

	vec__for_each(row, &series->rows) {
		weight += export_job__weigh(folder->job, row->cost);
		if (row != last && !compare_lines(row, row + 1, (void *)folder->stacks))
			continue;
		if (weight && !write_line(folder, row, weight))
			return false;
		weight = 0;
	}
	return true;
}

static bool write_folded(const struct export_job *job, GError **err)
{
	AUTO(stacks) *stacks = stacks__new(job, &(struct stacks_options){ STEP_NAME }, err);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GString) line = g_string_new(NULL);
	struct folder folder = { job, stacks, names, .line = line };
	bool written;

	if (!stacks)
		return false;
	for (u32 step = 0; step < stacks->steps.nr; step++) {
		const char *name = stacks__function(stacks, step)->name;

		g_ptr_array_add(names, escape(*name ? name : "[unknown]"));
	}
	vec__sort(&stacks->series.at->rows, compare_lines, stacks);
	written = write_lines(&folder, stacks->series.at);
	vec__release(&folder.steps);
	return written || fail_memory(err);
}

const struct exporter folded_exporter = {
	.name = "folded",
	.file_names = { "*.folded", "*.collapsed" },
	.default_weight = EXPORT_WEIGHT_SAMPLES,
	.write = write_folded,
};
