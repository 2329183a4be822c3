// SPDX-License-Identifier: GPL-2.0-only
/* Writes what the page knows of the code: its stacks, functions, objects and source lines. */
#include "util/analyze/annotate/annotate.h"
#include "util/export/html-page.h"
#include "util/profile/objects.h"
#include "util/symbol/source-files.h"

/* These are as in page/source.js. A listing starts at its function's head if that is this near. */
#define CONTEXT_LINES 2
#define LONGEST_LEAD 200
/* This is as in page/tree.js, and lies beyond enum function_flag. */
#define FLAG_TRUNCATED 256

struct page_function {
	u32 id;
	u32 object;
	u32 file;
};

struct page_step {
	u32 function;
	u32 file;
	u32 line;
};

struct page_file {
	const char *path;

	/* This is one of the objects that were built from it. */
	u32 dso;
};

/* The page lists these lines of a file. */
struct listed_lines {
	u32 file;
	u64 first, last;
};

struct page_code {
	VEC(struct page_function) functions;
	VEC(struct page_step) steps;
	INTERN(u32) dsos;
	INTERN(struct page_file) files;
	VEC(struct listed_lines) listed;
};

static u32 add_file(struct page_code *code, const char *path, u32 dso)
{
	return intern_by(&code->files, dso, &(struct page_file){ path, dso });
}

/* The steps of one function follow each other. */
static bool add_function(struct page_code *code, const struct profile *profile, u32 id)
{
	const struct function *function = &profile->functions.at[id];
	struct page_function added;

	if (code->functions.nr && code->functions.at[code->functions.nr - 1].id == id)
		return true;
	added = (struct page_function){ id, intern(&code->dsos, &function->dso),
					add_file(code, function->file, function->dso) };
	return added.object != NO_ID && added.file != NO_ID && vec__push(&code->functions, added);
}

static bool list_lines(struct page_code *code, const struct function *function,
		       const struct frame *frame, u32 file)
{
	u64 first = MAX(frame->line, CONTEXT_LINES + 1) - CONTEXT_LINES;

	if (frame->file == function->file && function->line &&
	    frame->line - function->line <= LONGEST_LEAD)
		first = MIN(first, function->line);
	return vec__push(&code->listed,
			 (struct listed_lines){ file, first, (u64)frame->line + CONTEXT_LINES });
}

static int compare_listed(const void *left, const void *right, void *unused)
{
	const struct listed_lines *a = left, *b = right;

	return COMPARE(a->file, b->file) ?: COMPARE(a->first, b->first);
}

static bool gather_code(struct page_code *code, const struct html_page *page)
{
	const struct profile *profile = page->stacks->profile;

	/* The first file stands for none. */
	if (add_file(code, profile->functions.at[UNKNOWN_ID].file, UNKNOWN_ID) == NO_ID)
		return false;
	vec__for_each(id, &page->stacks->steps) {
		const struct frame *frame = &profile->frames.at[*id];
		const struct function *function = &profile->functions.at[frame->function];
		struct page_step step = {};

		if (!add_function(code, profile, frame->function))
			return false;
		step.function = code->functions.nr - 1;
		if (page->job->options.with_source && frame->line) {
			step.file = add_file(code, frame->file, function->dso);
			step.line = frame->line;
			if (step.file == NO_ID || !list_lines(code, function, frame, step.file))
				return false;
		}
		if (!vec__push(&code->steps, step))
			return false;
	}
	vec__sort(&code->listed, compare_listed, NULL);
	/* The root has the first step, even where there is no other node. */
	return code->steps.nr || vec__push(&code->steps, (struct page_step){});
}

static void write_nodes(struct html_page *page, const struct page_code *code)
{
	const struct stack_set *stacks = page->stacks;
	const struct page_step *steps = code->steps.at;
	struct json_writer *json = &page->json;

	json__begin_object(json, "nodes");
	write_column(json, "up", path, &stacks->paths, path - stacks->paths.at - path->parent);
	write_column(json, "function", path, &stacks->paths, steps[path->step].function);
	if (page->job->options.with_source) {
		write_column(json, "file", path, &stacks->paths, steps[path->step].file);
		write_column(json, "line", path, &stacks->paths, steps[path->step].line);
	}
	json__end_object(json);
}

static u32 flags_of(const struct function *function)
{
	bool is_cut =
		(function->flags & FUNCTION_SYNTHETIC) && !strcmp(function->name, TRUNCATED_NAME);

	return function->flags | (is_cut ? FLAG_TRUNCATED : 0);
}

static void write_functions(struct html_page *page, const struct page_code *code)
{
	const struct function *all = page->stacks->profile->functions.at;
	struct json_writer *json = &page->json;

	json__begin_object(json, "functions");
	json__column(json, "name", each, &code->functions,
		     json__text(json, NULL, all[each->id].name));
	write_column(json, "object", each, &code->functions, each->object);
	write_column(json, "file", each, &code->functions, each->file);
	write_column(json, "line", each, &code->functions, all[each->id].line);
	write_column(json, "flags", each, &code->functions, flags_of(&all[each->id]));
	json__end_object(json);
}

/* The page can choose frames only if the profile has them all. */
static bool may_choose_frames(const struct html_page *page)
{
	const struct read_options *read = page->job->options.read;

	return read && read->frames <= FRAMES_ALL &&
	       !profile__property(page->stacks->profile, PROPERTY_FRAMES);
}

static void write_objects(struct html_page *page, const struct page_code *code)
{
	enum frame_choice first = page->job->options.frames ?: FRAMES_ALL;
	struct json_writer *json = &page->json;
	bool has_choice = first == FRAMES_SCRIPT;

	json__begin_array(json, "objects");
	vec__for_each(id, &code->dsos) {
		const struct dso *dso = &page->stacks->profile->dsos.at[*id];
		struct frame_role role = object__frame_role(dso->object);

		json__begin_object(json, NULL);
		json__text(json, "name", dso->name);
		json__text(json, "path", dso->path);
		json__bool(json, "kernel", dso->kernel);
		json__bool(json, "named", role.is_named);
		json__bool(json, "script", role.is_script);
		json__bool(json, "interpreter", role.is_interpreter);
		json__end_object(json);
		has_choice |= role.is_script;
	}
	json__end_array(json);
	json__text(json, "frames",
		   has_choice && may_choose_frames(page) ? frame_choice__name(first) : "");
}

/* Writes the numbers or the texts of the lines from @first up to @end, each once. */
static void write_lines(struct json_writer *json, const struct source_text *text,
			const struct listed_lines *first, const struct listed_lines *end,
			bool numbers)
{
	u64 line = 0;

	json__begin_array(json, numbers ? "numbers" : "lines");
	for (const struct listed_lines *lines = first; lines < end; lines++) {
		for (line = MAX(line, lines->first); line <= MIN(lines->last, text->lines.nr);
		     line++) {
			g_autofree char *content = numbers ? NULL : source_text__line(text, line);

			if (numbers)
				json__count(json, NULL, line);
			else
				json__text(json, NULL, content);
		}
	}
	json__end_array(json);
}

static void write_source(struct html_page *page, struct source_files *sources,
			 const struct page_file *file, const struct listed_lines *first,
			 const struct listed_lines *end)
{
	const struct profile *profile = page->stacks->profile;
	const struct source_file *source = source_files__get(sources, file->path);
	struct object_options options = read_options__for_objects(page->job->options.read);
	g_autofree char *warning = source_file__warning(
		source, file->path, profile__object(profile, file->dso, &options), profile);

	json__text(&page->json, "warning", warning);
	if (!source->text)
		return;
	write_lines(&page->json, source->text, first, end, true);
	write_lines(&page->json, source->text, first, end, false);
}

static void write_files(struct html_page *page, const struct page_code *code)
{
	const struct export_options *options = &page->job->options;
	AUTO(source_files) *sources = source_files__new(
		options->prefix_maps, options->read ? options->read->symfs : NULL);
	u32 next = 0;

	json__begin_array(&page->json, "files");
	for (u32 id = 0; id < code->files.nr; id++) {
		u32 first = next;

		while (next < code->listed.nr && code->listed.at[next].file == id)
			next++;
		json__begin_object(&page->json, NULL);
		json__text(&page->json, "path", code->files.at[id].path);
		if (id && next > first)
			write_source(page, sources, &code->files.at[id], &code->listed.at[first],
				     code->listed.at + next);
		json__end_object(&page->json);
	}
	json__end_array(&page->json);
}

bool html_page__write_code(struct html_page *page)
{
	struct page_code code = {};
	bool ok = gather_code(&code, page);

	if (ok) {
		write_nodes(page, &code);
		write_functions(page, &code);
		write_objects(page, &code);
		write_files(page, &code);
	}
	vec__release(&code.functions);
	vec__release(&code.steps);
	intern__release(&code.dsos);
	intern__release(&code.files);
	vec__release(&code.listed);
	return ok;
}
