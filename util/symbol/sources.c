// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/sources.h"

#include "util/base/limits.h"
#include "util/base/once.h"
#include "util/object/script-frames.h"
#include "util/symbol/dwarf.h"
#include "util/symbol/names.h"

struct stored_source {
	struct shared_map_node node;
	u32 nr;
	struct source_frame frames[];
};

struct source_query {
	struct found_function *function;
	u64 address;
	u64 time;
	unsigned int detail;
};

const struct source_frame unknown_source_frame = { .name = "", .file = "", .decl_file = "" };

void object_sources__init(struct object_sources *sources, struct object_functions *functions)
{
	*sources = (struct object_sources){ .functions = functions,
					    .no_function.plain_frame = unknown_source_frame };
	pthread_mutex_init(&sources->lock, NULL);
}

void object_sources__release(struct object_sources *sources)
{
	debug_info__free(sources->debug_info);
	intern__release(&sources->inlined_names);
	string_pool__release(&sources->strings);
	arena__release(&sources->arena);
	pthread_mutex_destroy(&sources->lock);
}

static const struct object_options *options_of(const struct object_sources *sources)
{
	return object_set__options(sources->functions->objects);
}

static struct debug_info *debug_info_of(struct object_sources *sources)
{
	struct object *object = sources->functions->object;

	if (once__begin(&sources->has_debug_info, &sources->lock)) {
		if (object->kind != OBJECT_VDSO && object->kind != OBJECT_JIT &&
		    object->kind != OBJECT_SCRIPT)
			sources->debug_info =
				debug_info__open(object, options_of(sources), &sources->strings);
		once__end(&sources->has_debug_info, &sources->lock);
	}
	return sources->debug_info;
}

static const char *keep_text(struct object_sources *sources, const char *text)
{
	return string_pool__add(&sources->strings, text, MAX_NAME_LENGTH) ?: "";
}

static const char *shown_name(struct object_sources *sources, const char *mangled)
{
	u32 index = intern_by(&sources->inlined_names, shown, &(struct inlined_name){ mangled });

	if (index == NO_ID)
		return mangled;
	if (!sources->inlined_names.at[index].shown) {
		g_autoptr(GString) name =
			names__shown(mangled, strlen(mangled), options_of(sources));

		sources->inlined_names.at[index].shown = keep_text(sources, name->str);
	}
	return sources->inlined_names.at[index].shown;
}

static void find_jit_line(struct object_sources *sources, const struct source_query *query,
			  struct source_frame *frame)
{
	const struct jit_table *jit = &sources->functions->jit;
	const struct jit_function *function = jit_table__find(jit, query->address, query->time);
	struct bytes file;

	if (function && jit_table__line(jit, function, query->address, &file, &frame->line))
		frame->file = frame->decl_file =
			string_pool__add(&sources->strings, (const char *)file.data, file.size) ?:
												  "";
}

/* Drops what was not asked for. Without inlined frames, the innermost position remains. */
static u32 keep_details(struct source_frame *frames, u32 count, unsigned int detail)
{
	if (!(detail & SOURCE_INLINES)) {
		frames->decl_file = frames[count - 1].decl_file;
		frames->decl_line = frames[count - 1].decl_line;
		count = 1;
	}
	for (u32 i = 0; i < count && !(detail & SOURCE_LINES); i++)
		frames[i] = (struct source_frame){ frames[i].name, "", 0, "" };
	return count;
}

static u32 find_script_frames(struct object_sources *sources, const struct source_query *query,
			      struct source_frame *frames)
{
	const struct script_frame *frame;
	u32 count = 0;

	for (u64 number = query->address;
	     (frame = object_set__frame(sources->functions->objects, number)); number = frame->host)
		frames[count++] =
			(struct source_frame){ frame->function->name, frame->function->file,
					       frame->line, frame->function->file,
					       frame->function->line };
	return keep_details(frames, MAX(count, 1), query->detail);
}

static u32 find_table_frames(struct object_sources *sources, const struct source_query *query,
			     struct source_frame *frames)
{
	const struct code_table *table = sources->functions->code_table;
	struct source_place places[MAX_INLINE_DEPTH];
	u32 count = table->ops->find_places(table, query->address, places, MAX_INLINE_DEPTH);

	for (u32 i = 0; i < count; i++) {
		const char *file = keep_text(sources, places[i].file);

		frames[i] = (struct source_frame){ keep_text(sources, places[i].function), file,
						   places[i].line, file, places[i].function_line };
	}
	return keep_details(frames, MAX(count, 1), query->detail);
}

static u32 find_dwarf_frames(struct object_sources *sources, const struct source_query *query,
			     struct source_frame *frames)
{
	u32 count = debug_info__frames(sources->debug_info,
				       query->address + sources->functions->elf_bias, query->detail,
				       frames);

	for (u32 i = 0; i + 1 < count; i++)
		frames[i].name = shown_name(sources, frames[i].name);
	return count;
}

/* Fills at least one of MAX_INLINE_DEPTH @frames, and returns how many. */
static u32 find_frames(struct object_sources *sources, const struct source_query *query,
		       struct source_frame *frames)
{
	const struct object_functions *functions = sources->functions;
	u32 count = 1;

	frames[0] = unknown_source_frame;
	if (functions->object->kind == OBJECT_JIT && (query->detail & SOURCE_LINES))
		find_jit_line(sources, query, frames);
	else if (functions->object->kind == OBJECT_SCRIPT)
		count = find_script_frames(sources, query, frames);
	else if (sources->debug_info)
		count = find_dwarf_frames(sources, query, frames);
	else if (functions->code_table)
		count = find_table_frames(sources, query, frames);
	frames[count - 1].name = query->function->plain_frame.name;
	return count;
}

static struct shared_map *map_for(const struct source_query *query)
{
	return &query->function->sources[query->detail - 1];
}

static struct stored_source *store_source(struct object_sources *sources,
					  const struct source_query *query)
{
	struct source_frame frames[MAX_INLINE_DEPTH];
	u32 count = find_frames(sources, query, frames);
	struct stored_source *stored =
		arena__alloc(&sources->arena, sizeof(*stored) + count * sizeof(*frames));

	if (!stored) {
		names__warn_of_memory(sources->functions->object);
		return NULL;
	}
	stored->nr = count;
	memcpy(stored->frames, frames, count * sizeof(*frames));
	shared_map__add(map_for(query), query->address, &stored->node);
	return stored;
}

static const struct stored_source *answer(struct object_sources *sources,
					  const struct source_query *query)
{
	const struct stored_source *stored = shared_map__find(map_for(query), query->address);

	if (stored)
		return stored;
	pthread_mutex_lock(&sources->lock);
	stored = shared_map__find(map_for(query), query->address) ?: store_source(sources, query);
	pthread_mutex_unlock(&sources->lock);
	return stored;
}

/* Otherwise the function's name is all that there is to know. */
static bool has_details(struct object_sources *sources)
{
	const struct object_functions *functions = sources->functions;

	return functions->object->kind == OBJECT_JIT || functions->object->kind == OBJECT_SCRIPT ||
	       debug_info_of(sources) || functions->code_table;
}

struct source_frames object_sources__find(struct object_sources *sources, u64 offset, u64 time,
					  unsigned int detail)
{
	struct source_query query = {
		.function = object_functions__find(sources->functions, offset, time) ?:
				    &sources->no_function,
		.address = object__address(sources->functions->object, offset),
		.time = time,
		.detail = detail & (SOURCE_INLINES | SOURCE_LINES),
	};
	const struct stored_source *stored =
		query.detail && has_details(sources) ? answer(sources, &query) : NULL;

	if (!stored)
		return (struct source_frames){ &query.function->plain_frame, 1 };
	return (struct source_frames){ stored->frames, stored->nr };
}

bool object_sources__for_each_line(struct object_sources *sources,
				   void (*visit)(const struct line_range *range, void *context),
				   void *context)
{
	if (!debug_info_of(sources))
		return false;
	pthread_mutex_lock(&sources->lock);
	debug_info__for_each_line(sources->debug_info, visit, context);
	pthread_mutex_unlock(&sources->lock);
	return true;
}
