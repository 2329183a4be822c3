// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/annotate/annotate-internal.h"

#include "util/base/text.h"
#include "util/object/companions.h"
#include "util/profile/objects.h"

struct annotator *annotator__new(struct profile *profile, const struct annotate_options *options)
{
	struct annotator *annotator = g_new0(struct annotator, 1);

	annotator->profile = profile;
	annotator->read = options->read;
	annotator->intel_syntax = options->intel_syntax;
	annotator->files = source_files__new(options->prefix_maps, annotator->read->symfs);
	return annotator;
}

void annotator__free(struct annotator *annotator)
{
	if (!annotator)
		return;
	function_index__free(annotator->index);
	source_files__free(annotator->files);
	vec__for_each(entry, &annotator->symbolizers)
		symbolizer__free(entry->symbolizer);
	intern__release(&annotator->symbolizers);
	string_pool__release(&annotator->paths);
	g_free(annotator);
}

const char *annotating__path(struct annotating *work, const char *path)
{
	const char *kept = string_pool__add(&work->annotator->paths, path, strlen(path));

	work->out_of_memory |= !kept;
	return kept ?: "";
}

struct source_frames annotating__source_at(struct annotating *work, u64 address)
{
	struct annotator *annotator = work->annotator;

	if (!work->object)
		return (struct source_frames){};
	return symbolizer__source(work->symbolizer, work->object,
				  object__offset(work->object, address), 0,
				  SOURCE_LINES | (annotator->read->no_inline ? 0 : SOURCE_INLINES));
}

static const char *keep(struct annotating *work, const char *text)
{
	const char *kept = arena__copy(&work->result->arena, text, strlen(text));

	work->out_of_memory |= !kept;
	return kept ?: "";
}

void annotating__note(struct annotating *work, const char *format, ...)
{
	g_autofree char *text = NULL, *printable = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	printable = text__printable(text);
	vec__for_each(note, &work->result->notes)
		if (!strcmp(*note, printable))
			return;
	work->out_of_memory |= !vec__push(&work->result->notes, keep(work, printable));
}

void annotating__add_row(struct annotating *work, annotation_rows *rows, struct annotation_row row)
{
	row.text = keep(work, work->text->str);
	row.file = row.file ?: "";
	row.jump_row = NO_ID;
	if (!row.inclusive)
		row.callee = NO_ID;
	work->out_of_memory |= !vec__push(rows, row);
	g_string_truncate(work->text, 0);
}

char *source_file__warning(const struct source_file *file, const char *path, struct object *object,
			   const struct profile *profile)
{
	u64 built = object ? object__build_time(object) : 0;
	/* A program and its source that were copied together may be in either order. */
	u64 reference = built ? (built / NSEC_PER_SEC + 1) * NSEC_PER_SEC : profile->written_at;

	if (!file->path)
		return g_strdup_printf(
			"%s was not found; if it has moved, use --prefix-map OLD=NEW", path);
	if (reference && file->text->modified > reference)
		return g_strdup_printf("%s is newer than the %s, so its lines may not match",
				       file->path, built ? "build" : "profile");
	return NULL;
}

static void check_source(struct annotating *work, const char *path, const struct source_file *file)
{
	g_autofree char *warning =
		source_file__warning(file, path, work->object, work->annotator->profile);

	if (warning)
		annotating__note(work, "%s", warning);
}

void annotating__add_line(struct annotating *work, annotation_rows *rows, const char **current_file,
			  const struct position_cost *line)
{
	const struct source_file *file = source_files__get(work->annotator->files, line->file);

	if (*current_file != line->file) {
		*current_file = line->file;
		if (*line->file)
			check_source(work, line->file, file);
		text__append_printable(work->text, *line->file ? line->file : UNKNOWN_NAME);
		annotating__add_row(work, rows,
				    (struct annotation_row){ ANNOTATION_FILE, .file = line->file });
	}
	if (file->text) {
		g_autofree char *text = source_text__line(file->text, line->number);

		g_string_append(work->text, text);
	}
	annotating__add_row(work, rows,
			    (struct annotation_row){
				    ANNOTATION_SOURCE, .file = line->file, .line = line->number,
				    .self = line->self, .innermost = line->innermost,
				    .inclusive = line->inclusive, .callee = line->callee });
}

static bool find_object(struct annotating *work, GError **err)
{
	struct annotator *annotator = work->annotator;
	struct object_options options = read_options__for_objects(annotator->read);
	struct set_symbolizer *entry;
	u32 id;

	work->object = profile__object(annotator->profile, work->function->dso, &options);
	if (!work->object)
		return true;
	id = intern_by(&annotator->symbolizers, symbolizer,
		       &(struct set_symbolizer){ object__set(work->object) });
	if (id == NO_ID)
		return fail_memory(err);
	entry = &annotator->symbolizers.at[id];
	work->symbolizer = entry->symbolizer = entry->symbolizer ?: symbolizer__new(entry->set);
	return true;
}

static struct annotation *annotate(struct annotator *annotator, u32 function, u32 metric,
				   GError **err)
{
	AUTO(annotation) *result = g_new0(struct annotation, 1);
	g_autoptr(GString) text = g_string_new(NULL);
	struct annotating work = { annotator, result, &annotator->profile->functions.at[function],
				   &annotator->profile->metrics.at[metric], .text = text };
	bool counted;

	result->function = function;
	counted = find_object(&work, err) && annotating__count(&work, err);
	if (counted) {
		annotating__list_lines(&work);
		annotating__list_instructions(&work);
	}
	intern__release(&work.positions);
	intern__release(&work.calls);
	if (!counted || (work.out_of_memory && !fail_memory(err)))
		return NULL;
	return g_steal_pointer(&result);
}

struct annotation *annotator__annotate(struct annotator *annotator, u32 function, u32 metric,
				       GError **err)
{
	struct profile *profile = annotator->profile;

	if (!annotator->index || annotator->index->slice->metric != &profile->metrics.at[metric]) {
		function_index__free(annotator->index);
		annotator->index =
			function_index__new(profile, metric, &annotator->read->selection, err);
	}
	return annotator->index ? annotate(annotator, function, metric, err) : NULL;
}

void annotation__free(struct annotation *annotation)
{
	if (!annotation)
		return;
	vec__release(&annotation->lines);
	vec__release(&annotation->instructions);
	vec__release(&annotation->notes);
	arena__release(&annotation->arena);
	g_free(annotation);
}
