// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/annotate/annotate-internal.h"
#include "util/base/source.h"

#include <sys/stat.h>

#include "util/base/text.h"
#include "util/object/companions.h"

static void look_in_input(struct annotator *annotator, const char *path)
{
	struct archive *archive;
	struct source *source;
	struct stat status;

	/* A pipe has been read to its end. */
	if (!strcmp(path, "-") || stat(path, &status) || !S_ISREG(status.st_mode) ||
	    !(source = source__open(path, NULL)))
		return;
	g_ptr_array_add(annotator->sources, source);
	annotator->input_time = MAX(annotator->input_time, source->modified);
	if (archive__recognise(source->head) && (archive = archive__open(source->all, NULL))) {
		g_ptr_array_add(annotator->archives, archive);
		object_set__use_archive(annotator->objects, archive);
	}
}

static void free_source(void *source)
{
	source__free(source);
}

static void free_archive(void *archive)
{
	archive__free(archive);
}

struct annotator *annotator__new(const struct profile *profile,
				 const struct annotate_options *options)
{
	struct annotator *annotator = g_new0(struct annotator, 1);
	struct object_facts facts = { .kernel_release = profile__property(profile, "os release"),
				      .arch = profile__property(profile, "arch") };
	struct object_options finding = read_options__for_objects(options->read);

	annotator->profile = profile;
	annotator->sources = g_ptr_array_new_with_free_func(free_source);
	annotator->archives = g_ptr_array_new_with_free_func(free_archive);
	annotator->objects = object_set__new(&finding, NULL);
	annotator->read = options->read;
	annotator->symbolizer = symbolizer__new(annotator->objects);
	annotator->files = source_files__new(options->prefix_maps, annotator->read->symfs);
	for (const char *const *input = options->inputs; input && *input; input++)
		look_in_input(annotator, *input);
	facts.end_time = annotator->input_time;
	object_set__set_facts(annotator->objects, &facts);
	return annotator;
}

void annotator__free(struct annotator *annotator)
{
	if (!annotator)
		return;
	source_files__free(annotator->files);
	symbolizer__free(annotator->symbolizer);
	object_set__free(annotator->objects);
	g_ptr_array_unref(annotator->archives);
	g_ptr_array_unref(annotator->sources);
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
	return symbolizer__source(annotator->symbolizer, work->object,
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

static void check_source(struct annotating *work, const char *path, const struct source_file *file)
{
	u64 built = work->object ? object__build_time(work->object) : 0;

	if (!file->path)
		annotating__note(
			work, "%s was not found; if it has moved, use --prefix-map OLD=NEW", path);
	else if (file->text->modified > (s64)((built				   ?:
						       work->annotator->input_time ?:
										     UINT64_MAX) /
					      NSEC_PER_SEC))
		annotating__note(work, "%s is newer than the %s, so its lines may not match",
				 file->path, built ? "build" : "profile");
}

void annotating__add_line(struct annotating *work, annotation_rows *rows, const char **current_file,
			  const struct spot *line)
{
	const struct source_file *file = source_files__get(work->annotator->files, line->file);

	if (*current_file != line->file) {
		*current_file = line->file;
		if (*line->file)
			check_source(work, line->file, file);
		text__append_printable(work->text, *line->file ? line->file : "[unknown]");
		annotating__add_row(work, rows,
				    (struct annotation_row){ ANNOTATION_FILE, .file = line->file });
	}
	if (file->text) {
		g_autofree char *text = source_text__line(file->text, line->number);

		g_string_append(work->text, text);
	}
	annotating__add_row(work, rows,
			    (struct annotation_row){ ANNOTATION_SOURCE, .file = line->file,
						     .line = line->number, .self = line->self,
						     .inclusive = line->inclusive,
						     .callee = line->callee });
}

static struct object *object_of(struct annotator *annotator, const struct function *function)
{
	const struct dso *dso = &annotator->profile->dsos.at[function->dso];

	if (function->dso == UNKNOWN_ID || !*dso->path)
		return NULL;
	return object_set__add_again(annotator->objects, dso->path, dso->identity, dso->kernel);
}

struct annotation *annotator__annotate(struct annotator *annotator, u32 function, u32 metric,
				       GError **err)
{
	AUTO(annotation) *result = g_new0(struct annotation, 1);
	g_autoptr(GString) text = g_string_new(NULL);
	struct annotating work = { annotator, result, &annotator->profile->functions.at[function],
				   &annotator->profile->metrics.at[metric], .text = text };
	bool counted;

	result->function = function;
	work.object = object_of(annotator, work.function);
	counted = annotating__count(&work, err);
	if (counted) {
		annotating__list_lines(&work);
		annotating__list_instructions(&work);
	}
	intern__release(&work.spots);
	intern__release(&work.calls);
	if (!counted || (work.out_of_memory && !fail_memory(err)))
		return NULL;
	return g_steal_pointer(&result);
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
