// SPDX-License-Identifier: GPL-2.0-only
#include "util/inject/inject.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "arch/arch.h"
#include "util/export/perf-data.h"
#include "util/inject/jit-image.h"
#include "util/perfdata/writer.h"
#include "util/record/build-ids.h"
#include "util/stream/stream.h"
#include "util/stream/track.h"

struct injected_function {
	const struct symbol *symbol;
	/* A forked process has its parent's functions, and needs mappings of its own. */
	s64 pid;

	/* It is empty if the function's code is unknown. */
	struct build_id id;
	/* Its mapping was last written in this generation. */
	u64 generation;
};

struct injection {
	const struct inject_options *options;
	struct record_options storing;
	struct build_ids *build_ids;
	const struct recording *from;

	struct symbolizer *symbolizer;
	INTERN(struct injected_function) functions;
	/* It rises with each record that may hide a mapping of ours. */
	u64 generation;
	u32 nr_files;
	union perf_event *record;
	struct location chain[MAX_STACK_DEPTH + 1];
};

static char *image_path(const struct injection *injection, const struct injected_function *function)
{
	return g_strdup_printf("%s/jitted-%" PRId64 "-%td.so", injection->options->jit_folder,
			       function->pid, function - injection->functions.at);
}

static bool write_image(struct injection *injection, struct injected_function *function,
			const struct place *place, u64 time, GError **err)
{
	const struct arch *arch = arch__find(injection->from->arch);
	struct jit_image image = { injection->symbolizer, *place, time };
	g_autofree char *path = image_path(injection, function);
	g_autoptr(GByteArray) file = NULL;
	AUTO(output) *output = NULL;

	image.code =
		symbolizer__code(image.symbolizer, place->object, function->symbol->start, time);
	if (!image.code.size)
		return true;
	if (!arch || injection->from->swapped)
		return fail(err,
			    "--jit needs a recording of a known CPU, in this machine's byte order");
	image.machine = arch->elf_machine;
	file = jit_image__build(&image);
	/* The id is a hash of the file as it would be without one. */
	function->id = image.id = build_id__digest((struct bytes){ file->data, file->len });
	function->id.size = BUILD_ID_SIZE;
	g_byte_array_unref(file);
	file = jit_image__build(&image);
	output = output__open(path, 0600, NULL, err);
	if (output)
		fwrite(file->data, 1, file->len, output->file);
	injection->nr_files++;
	return output && output__commit(output, err);
}

static bool write_mapping(struct injection *injection, const struct injected_function *function,
			  const struct sample *sample, struct writer *writer, GError **err)
{
	struct perf_record_mmap2 *mapping = &injection->record->mmap2;
	g_autofree char *path = image_path(injection, function);
	size_t size = offsetof(typeof(*mapping), filename) + roundup(strlen(path) + 1, sizeof(u64));

	*mapping = (struct perf_record_mmap2){
		.header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, (u16)size },
		.pid = sample->pid,
		.tid = sample->tid,
		.start = function->symbol->start,
		.len = function->symbol->size,
		.pgoff = JIT_IMAGE_CODE,
		.prot = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
	};
	g_strlcpy(mapping->filename, path, sizeof(mapping->filename));
	track__identify_file(mapping, &(struct object_description){ .build_id = function->id });
	sample__append_id(sample, &sample->event->attr, injection->record);
	return writer__add(writer, injection->record, err);
}

static bool map_function(struct injection *injection, const struct place *place,
			 const struct sample *sample, struct writer *writer, GError **err)
{
	struct injected_function *function, key = { place->jit_function, sample->pid };
	u32 index = intern_by(&injection->functions, id, &key);

	if (index == NO_ID)
		return fail_memory(err);
	function = &injection->functions.at[index];
	if (function->generation == injection->generation)
		return true;
	if (!function->generation && !write_image(injection, function, place, sample->time, err))
		return false;
	function->generation = injection->generation;
	return !function->id.size || write_mapping(injection, function, sample, writer, err);
}

static bool map_functions(struct injection *injection, const struct resolved *resolved,
			  struct writer *writer, GError **err)
{
	const struct sample *sample = &resolved->record.sample;
	u32 nr = resolved__chain(resolved, injection->chain, MAX_STACK_DEPTH);

	injection->chain[nr++] = resolved__leaf(resolved);
	for (u32 i = 0; i < nr; i++) {
		struct place place =
			location__place(&injection->chain[i], injection->symbolizer, sample->time);

		if (place.jit_function && !map_function(injection, &place, sample, writer, err))
			return false;
	}
	return true;
}

static void begin(void *context, struct stream *stream, struct recording *to)
{
	struct injection *injection = context;

	injection->from = stream__recording(stream);
	if (injection->options->build_ids)
		injection->build_ids =
			build_ids__new(stream__objects(stream), to, &injection->storing);
	if (injection->options->jit_folder)
		injection->symbolizer = symbolizer__new(stream__objects(stream));
}

static const struct record *edit(void *context, const struct resolved *resolved,
				 struct writer *writer, GError **err)
{
	struct injection *injection = context;
	u32 type = resolved->record.raw->header.type;

	if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
		injection->generation++;
	if (type == PERF_RECORD_SAMPLE && injection->symbolizer &&
	    !map_functions(injection, resolved, writer, err))
		return NULL;
	return injection->build_ids ? build_ids__note(injection->build_ids, resolved) :
				      &resolved->record;
}

static void end(void *context, bool is_whole)
{
	struct injection *injection = context;

	if (is_whole && injection->build_ids)
		build_ids__end_file(injection->build_ids);
	if (is_whole && injection->symbolizer && !injection->nr_files)
		diag__warn(
			injection->options->read->diag,
			"no sample is in code that a jitdump describes, so --jit added nothing: have the runtime write one, as node does with --perf-prof");
	g_clear_pointer(&injection->symbolizer, symbolizer__free);
}

bool inject__run(struct source *source, const struct inject_options *options, struct output *output,
		 GError **err)
{
	g_autofree struct injection *injection = g_new0(struct injection, 1);
	g_autofree union perf_event *record = g_malloc(MAX_RECORD_SIZE);
	const struct recording_editor editor = { begin, edit, end, injection };
	struct read_options read = *options->read;
	bool done;

	/* The files get the runtime's own names. */
	read.tiers = read.no_demangle = true;
	injection->options = options;
	injection->storing = (struct record_options){ .capture.diag = read.diag,
						      .all_build_ids = options->all_build_ids };
	injection->record = record;
	injection->generation = 1;
	done = export__edited_perf_data(source, &read, &editor, output, err);
	g_clear_pointer(&injection->build_ids, build_ids__free);
	intern__release(&injection->functions);
	return done;
}
