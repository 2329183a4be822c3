// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/coverage/coverage.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "util/analyze/coverage/coverage-code.h"
#include "util/analyze/coverage/executions.h"
#include "util/base/text.h"
#include "util/profile/objects.h"

/*
 * The disassembler may misread a little unusual code, but with another build most addresses are
 * wrong.
 */
#define MAX_MISPLACED_PERCENT 2

/* This is the state while one object of one run is counted. */
struct coverage_run {
	struct coverage *coverage;
	const char *path;
	const struct executions *executions;
	struct object_set *objects;
	u32 dso;
	const char *identity;
	const struct object_code *code;
	/* These remember the last file that was matched against the patterns, and the result. */
	const char *file;
	bool file_is_wanted;
	bool out_of_memory;
};

struct coverage *coverage__new(const struct coverage_options *options)
{
	struct coverage *coverage = g_new0(struct coverage, 1);

	coverage->options = options;
	coverage->has_conditions = true;
	return coverage;
}

void coverage__free(struct coverage *coverage)
{
	vec__for_each(program, &coverage->programs)
		g_clear_pointer(&program->code, object_code__free);
	intern__release(&coverage->programs);
	string_pool__release(&coverage->strings);
	intern__release(&coverage->items);
	g_free(coverage);
}

static bool matches_any(const char *const *patterns, const char *path)
{
	for (; patterns && *patterns; patterns++)
		if (!fnmatch(*patterns, path, 0) || !fnmatch(*patterns, text__base_name(path), 0))
			return true;
	return false;
}

/* Returns the item for @key, or NULL if its file is left out. */
static struct coverage_item *add_item(struct coverage_run *run, const struct coverage_item *key)
{
	const struct coverage_options *options = run->coverage->options;
	u32 id;

	if (key->file != run->file) {
		run->file = key->file;
		run->file_is_wanted =
			(!options->include || matches_any(options->include, key->file)) &&
			!matches_any(options->exclude, key->file);
	}
	if (!run->file_is_wanted)
		return NULL;
	id = intern_by(&run->coverage->items, count, key);
	run->out_of_memory |= id == NO_ID;
	return id == NO_ID ? NULL : &run->coverage->items.at[id];
}

static u64 times_run(const struct code_instruction *instruction, const struct execution *execution)
{
	if (instruction->kind == INSTRUCTION_PLAIN)
		return execution->fetches - MIN(execution->repeats, MAX(execution->fetches, 1) - 1);
	if (instruction->kind != INSTRUCTION_CONDITIONAL_JUMP && execution->calls)
		return MIN(execution->fetches, execution->calls + execution->jumps);
	return execution->fetches;
}

/* Within one function, a line has run as often as its most frequent instruction. */
static void count_line(struct coverage_run *run, const struct code_instruction *instruction,
		       u64 count)
{
	struct coverage_item *line =
		add_item(run, &(struct coverage_item){ instruction->file, .line = instruction->line,
						       .kind = COVERAGE_LINE });

	if (!line)
		return;
	if (line->visit != run->coverage->nr_visits)
		line->share = 0;
	line->visit = run->coverage->nr_visits;
	line->count += count - MIN(count, line->share);
	line->share = MAX(line->share, count);
}

/* Valgrind records a jump into another function as a call. */
static void count_condition(struct coverage_run *run, const struct code_instruction *instruction,
			    const struct execution *execution)
{
	struct coverage_item *condition =
		add_item(run, &(struct coverage_item){ instruction->file, run->identity,
						       instruction->address, instruction->line,
						       COVERAGE_CONDITION,
						       .mnemonic = instruction->mnemonic });

	if (!condition)
		return;
	condition->count += execution->fetches;
	condition->taken += MIN(execution->jumps + execution->calls, execution->fetches);
}

static void count_entries(struct coverage_run *run, const struct code_function *function)
{
	struct execution entry = executions__at(run->executions, run->dso, function->start);
	u64 count = times_run(&run->code->instructions.at[function->first], &entry);
	struct coverage_item *item;

	/* The compiler moved these rare paths out of a function that is counted already. */
	if (strstr(function->name, ".cold"))
		return;
	item = add_item(run, &(struct coverage_item){ function->file, function->name,
						      .line = function->line,
						      .kind = COVERAGE_FUNCTION });
	if (item && count)
		item->count += count - MIN(entry.loops, count - 1);
}

static void count_function(struct coverage_run *run, const struct code_function *function)
{
	run->coverage->nr_visits++;
	count_entries(run, function);
	for (u32 i = function->first; i < function->end; i++) {
		const struct code_instruction *instruction = &run->code->instructions.at[i];
		struct execution execution =
			executions__at(run->executions, run->dso, instruction->address);

		/*
		 * Lazy binding adds to the count of a call, so the line's other instructions are
		 * more exact.
		 */
		if (instruction->kind != INSTRUCTION_CALL || i == function->first ||
		    instruction[-1].line != instruction->line ||
		    instruction[-1].file != instruction->file)
			count_line(run, instruction, times_run(instruction, &execution));
		else
			count_line(run, instruction, MIN(execution.fetches, 1));
		if (instruction->kind == INSTRUCTION_CONDITIONAL_JUMP)
			count_condition(run, instruction, &execution);
	}
}

/* A callgrind file has no build-id, so the build is checked by where its instructions start. */
static bool check_build(const struct coverage_run *run, const char *object, GError **err)
{
	u64 fitting = 0, misplaced = 0;

	vec__for_each(instruction, &run->code->instructions)
		fitting +=
			!!executions__at(run->executions, run->dso, instruction->address).fetches;
	vec__for_each(execution, &run->executions->table)
		misplaced += execution->dso == run->dso && execution->fetches &&
			     object_code__splits_instruction(run->code, execution->address);
	if (misplaced * 100 > (fitting + misplaced) * MAX_MISPLACED_PERCENT)
		return fail(
			err,
			"%s is not the build that was profiled: its instructions start elsewhere",
			object);
	return true;
}

static void check_age(const struct coverage_run *run, const char *object)
{
	struct stat built, profiled;

	if (stat(object, &built))
		return;
	run->coverage->last_build = MAX(run->coverage->last_build, built.st_mtime);
	if (!stat(run->path, &profiled) && built.st_mtime > profiled.st_mtime)
		diag__warn(run->coverage->options->read->diag,
			   "%s is newer than %s, and may not be the build that was profiled",
			   object, run->path);
}

static struct object_code *read_code(struct coverage_run *run, struct object *object, GError **err)
{
	AUTO(symbolizer) *symbolizer = symbolizer__new(run->objects);

	return object_code__read(symbolizer, object, &run->coverage->strings, err);
}

static bool add_object(struct coverage_run *run, const char *path, GError **err)
{
	struct coverage *coverage = run->coverage;
	struct object *object = object_set__open(run->objects, path, err);
	const char *identity = object ? object__identity(object) : NULL;
	const struct object_code *code;
	u32 id;

	if (!object)
		return false;
	run->identity = string_pool__add(&coverage->strings, identity, strlen(identity));
	id = intern_by(&coverage->programs, code, &(struct coverage_object){ run->identity });
	if (!run->identity || id == NO_ID)
		return fail_memory(err);
	if (!coverage->programs.at[id].code)
		coverage->programs.at[id].code = read_code(run, object, err);
	run->code = code = coverage->programs.at[id].code;
	if (!code || !check_build(run, path, err))
		return false;
	check_age(run, path);
	if (code->nr_left_out)
		diag__warn(
			coverage->options->read->diag,
			"%s: functions outside .text are left out (%u): callgrind does not place them",
			path, code->nr_left_out);
	vec__for_each(function, &code->functions)
		count_function(run, function);
	return !run->out_of_memory || fail_memory(err);
}

/* Finds an object by its path, or else by its base name. Links are followed, as Valgrind does. */
static u32 find_dso(const struct profile *profile, const char *path)
{
	g_autofree char *real = realpath(path, NULL);
	u32 found = NO_ID;

	for (u32 id = 1; id < profile->dsos.nr; id++) {
		const struct dso *dso = &profile->dsos.at[id];

		if (!strcmp(dso->path, real ?: path))
			return id;
		if (!strcmp(dso->name, text__base_name(real ?: path)))
			found = id;
	}
	return found;
}

static u32 find_program(const struct profile *profile)
{
	vec__for_each(function, &profile->functions)
		if (function->dso != UNKNOWN_ID && !strcmp(function->name, "main"))
			return function->dso;
	vec__for_each(context, &profile->contexts)
		for (u32 id = 1; id < profile->dsos.nr; id++)
			if (profile->dsos.at[id].name == context->comm)
				return id;
	return NO_ID;
}

static bool add_objects(struct coverage_run *run, const struct profile *profile, GError **err)
{
	const struct coverage_options *options = run->coverage->options;

	for (const char *const *path = options->objects; path && *path; path++) {
		run->dso = find_dso(profile, *path);
		if (run->dso == NO_ID)
			diag__warn(options->read->diag, "%s: no code of %s ran", run->path, *path);
		if (!add_object(run, *path, err))
			return false;
	}
	if (options->objects)
		return true;
	run->dso = find_program(profile);
	if (run->dso == NO_ID)
		return fail(err, "cannot tell which object is the program; name it with --object");

	g_autofree char *path =
		g_strconcat(options->read->symfs ?: "", profile->dsos.at[run->dso].path, NULL);

	return add_object(run, path, err);
}

bool coverage__add_run(struct coverage *coverage, const struct profile *profile, const char *path,
		       GError **err)
{
	AUTO(executions) *executions = executions__new(profile, NULL, err);
	struct object_options finding = read_options__for_objects(coverage->options->read);
	struct coverage_run run = { coverage, path, executions,
				    profile__later_objects(profile, &finding) };

	if (!executions)
		return false;
	if (!executions->exact)
		return fail(err,
			    "%s does not count instructions by address; run valgrind "
			    "--tool=callgrind --dump-instr=yes --collect-jumps=yes",
			    path);
	if (!profile->jumps.nr) {
		coverage->has_conditions = false;
		diag__warn(coverage->options->read->diag,
			   "%s has no jumps, so conditions are left out; add --collect-jumps=yes",
			   path);
	}
	if (add_objects(&run, profile, err))
		return true;
	g_prefix_error(err, "%s: ", path);
	return false;
}

static int compare_items(const void *left, const void *right, void *unused)
{
	const struct coverage_item *a = left, *b = right;

	if (a->file != b->file)
		return strcmp(a->file, b->file);
	if (a->kind != b->kind || a->line != b->line)
		return COMPARE(a->kind, b->kind) ?: COMPARE(a->line, b->line);
	return g_strcmp0(a->name, b->name) ?: COMPARE(a->address, b->address);
}

bool coverage__finish(struct coverage *coverage, GError **err)
{
	u32 kept = 0;

	vec__for_each(item, &coverage->items)
		if (item->kind != COVERAGE_CONDITION || coverage->has_conditions)
			coverage->items.at[kept++] = *item;
	coverage->items.nr = kept;
	vec__sort(&coverage->items, compare_items, NULL);
	return kept ||
	       fail(err,
		    "no source file is left to cover: check the options that choose files, and build with -g");
}
