// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/symbol.h"

#include "util/symbol/names.h"
#include "util/symbol/sources.h"

struct symbolized_object {
	struct shared_map_node node;
	struct object_functions functions;
	struct object_sources sources;
	struct symbolized_object *next;
};

struct symbolizer {
	struct object_set *objects;
	/* This is held while an object is added to the map and the list below. */
	pthread_mutex_t lock;
	struct shared_map by_index;
	struct symbolized_object *list;
};

struct symbolizer *symbolizer__new(struct object_set *objects)
{
	struct symbolizer *symbolizer = g_new0(struct symbolizer, 1);

	symbolizer->objects = objects;
	pthread_mutex_init(&symbolizer->lock, NULL);
	return symbolizer;
}

void symbolizer__free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	while (symbolizer->list) {
		struct symbolized_object *known = symbolizer->list;

		symbolizer->list = known->next;
		object_sources__release(&known->sources);
		object_functions__release(&known->functions);
		free(known);
	}
	pthread_mutex_destroy(&symbolizer->lock);
	g_free(symbolizer);
}

static struct symbolized_object *add_object(struct symbolizer *symbolizer, struct object *object)
{
	struct symbolized_object *known;

	pthread_mutex_lock(&symbolizer->lock);
	known = shared_map__find(&symbolizer->by_index, object->index);
	if (!known && (known = malloc(sizeof(*known)))) {
		object_functions__init(&known->functions, symbolizer->objects, object);
		object_sources__init(&known->sources, &known->functions);
		known->next = symbolizer->list;
		symbolizer->list = known;
		shared_map__add(&symbolizer->by_index, object->index, &known->node);
	}
	pthread_mutex_unlock(&symbolizer->lock);
	return known;
}

/* Returns what is known of @object, with its symbols loaded, or NULL when memory runs out. */
static struct symbolized_object *load(struct symbolizer *symbolizer, struct object *object)
{
	struct symbolized_object *known = shared_map__find(&symbolizer->by_index, object->index) ?:
						  add_object(symbolizer, object);

	if (known)
		object_functions__load(&known->functions);
	else
		names__warn_of_memory(object);
	return known;
}

const struct symbol *symbolizer__function(struct symbolizer *symbolizer, struct object *object,
					  u64 offset, u64 time)
{
	struct symbolized_object *known = load(symbolizer, object);
	const struct found_function *function =
		known ? object_functions__find(&known->functions, offset, time) : NULL;

	return function ? &function->symbol : NULL;
}

struct source_frames symbolizer__source(struct symbolizer *symbolizer, struct object *object,
					u64 offset, u64 time, unsigned int detail)
{
	struct symbolized_object *known = load(symbolizer, object);

	if (!known)
		return (struct source_frames){ &unknown_source_frame, 1 };
	return object_sources__find(&known->sources, offset, time, detail);
}

bool symbolizer__lacks_symbols(struct symbolizer *symbolizer, struct object *object)
{
	struct symbolized_object *known = load(symbolizer, object);

	/* The vDSO comes stripped, and the user can do nothing about it. */
	if (object->kind == OBJECT_VDSO)
		return !object__image(object);
	return !known || !known->functions.complete;
}

const struct runtime *symbolizer__runtime(struct symbolizer *symbolizer, struct object *object)
{
	struct symbolized_object *known = load(symbolizer, object);

	return known ? code_table__runtime(known->functions.code_table) : NULL;
}

void symbolizer__for_each_function(struct symbolizer *symbolizer, struct object *object,
				   void (*visit)(const struct symbol *symbol, void *context),
				   void *context)
{
	struct symbolized_object *known = load(symbolizer, object);

	if (known)
		object_functions__for_each(&known->functions, visit, context);
}

bool symbolizer__for_each_line(struct symbolizer *symbolizer, struct object *object,
			       void (*visit)(const struct line_range *range, void *context),
			       void *context)
{
	struct symbolized_object *known = load(symbolizer, object);

	return known && object_sources__for_each_line(&known->sources, visit, context);
}

struct bytes symbolizer__code(struct symbolizer *symbolizer, struct object *object, u64 address,
			      u64 time)
{
	struct symbolized_object *known = load(symbolizer, object);
	const struct jit_function *function;

	if (known && object__image(object))
		return image__bytes_at(object__image(object), address + known->functions.elf_bias);
	function = known ? jit_table__find(&known->functions.jit, address, time) : NULL;
	if (!function || !function->code)
		return (struct bytes){};
	return (struct bytes){ function->code + (address - function->start),
			       function->size - (address - function->start) };
}
