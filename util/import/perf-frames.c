// SPDX-License-Identifier: GPL-2.0-only
#include "util/import/perf-frames.h"

#include "util/symbol/symbol.h"

struct site {
	struct place place;
	/* In JIT code, the function that was there at the time. */
	const struct symbol *jit_symbol;

	/* The frame itself if there is one, else where they start in @inlined. */
	u32 first;
	u32 nr;
};

struct named_symbol {
	const struct symbol *symbol;

	u32 function;
};

struct frame_namer {
	struct profile *profile;
	struct symbolizer *symbolizer;
	unsigned int detail;
	INTERN(struct site) sites;
	INTERN(struct named_symbol) symbols;
	VEC(u32) inlined;
	/* By object index; 0 until known. */
	VEC(u32) dsos;
};

struct frame_namer *frame_namer__new(struct profile *profile, struct object_set *objects,
				     const struct import_options *options)
{
	struct frame_namer *namer = g_new0(struct frame_namer, 1);

	namer->profile = profile;
	namer->symbolizer = symbolizer__new(objects);
	namer->detail = (options->lines ? SOURCE_LINES : 0) |
			(options->read->no_inline ? 0 : SOURCE_INLINES);
	return namer;
}

void frame_namer__free(struct frame_namer *namer)
{
	symbolizer__free(namer->symbolizer);
	intern__release(&namer->sites);
	intern__release(&namer->symbols);
	vec__release(&namer->inlined);
	vec__release(&namer->dsos);
	g_free(namer);
}

static u32 add_dso(struct frame_namer *namer, struct place place)
{
	struct object *object = place.object;
	struct build_id id = object__build_id(object);
	struct build_id_text text = build_id__text(&id);
	struct dso dso = {
		.identity = object__identity(object),
		.path = object->path,
		.name = object->name,
		.build_id = text.hex,
		.address_bias =
			object->absolute ? 0 : object__address(object, place.offset) - place.offset,
		.kernel = object->kernel,
		.lacks_symbols = symbolizer__lacks_symbols(namer->symbolizer, object),
		.object = object,
	};

	return profile__add_dso(namer->profile, &dso);
}

static u32 dso_of(struct frame_namer *namer, struct place place)
{
	u32 *known;

	while (place.object && namer->dsos.nr <= place.object->index &&
	       !namer->profile->out_of_memory)
		namer->profile->out_of_memory = !vec__push(&namer->dsos, UNKNOWN_ID);
	if (!place.object || namer->profile->out_of_memory)
		return UNKNOWN_ID;
	known = &namer->dsos.at[place.object->index];
	if (!*known)
		*known = add_dso(namer, place);
	return *known;
}

static u32 add_nameless(struct frame_namer *namer, struct place place, u64 address)
{
	struct function function = { .start = address,
				     .dso = dso_of(namer, place),
				     .flags = FUNCTION_UNNAMED };
	char name[32];

	g_snprintf(name, sizeof(name), "0x%016" PRIx64, address);
	function.name = profile__string(namer->profile, name);
	return profile__add_function(namer->profile, &function);
}

/* Its file is that of its entry, so that it does not depend on which address came first. */
static u32 add_function(struct frame_namer *namer, struct place place, const struct symbol *symbol,
			u64 time)
{
	struct function function = {
		.name = profile__string(namer->profile, symbol->name),
		.start = symbol->start,
		.size = symbol->size,
		.dso = dso_of(namer, place),
		.flags = symbol->unnamed ? FUNCTION_UNNAMED : 0,
	};

	if (namer->detail & SOURCE_LINES) {
		struct source_frames entry = symbolizer__source(
			namer->symbolizer, place.object,
			object__offset(place.object, symbol->start), time, namer->detail);

		function.file = profile__string(namer->profile, entry.at[entry.nr - 1].decl_file);
		function.line = entry.at[entry.nr - 1].decl_line;
	}
	return profile__add_function(namer->profile, &function);
}

static u32 function_of(struct frame_namer *namer, struct place place, u64 address, u64 time)
{
	struct named_symbol key = {};
	u32 id;

	if (place.object)
		key.symbol =
			symbolizer__function(namer->symbolizer, place.object, place.offset, time);
	if (!key.symbol)
		return add_nameless(namer, place, address);
	id = intern_by(&namer->symbols, function, &key);
	if (id == NO_ID) {
		namer->profile->out_of_memory = true;
		return UNKNOWN_ID;
	}
	if (!namer->symbols.at[id].function)
		namer->symbols.at[id].function = add_function(namer, place, key.symbol, time);
	return namer->symbols.at[id].function;
}

static u32 add_inlined(struct frame_namer *namer, struct place place,
		       const struct source_frame *source)
{
	struct function function = {
		.name = profile__string(namer->profile, source->name),
		.file = profile__string(namer->profile, source->decl_file),
		.line = source->decl_line,
		.dso = dso_of(namer, place),
		.flags = FUNCTION_INLINED,
	};

	return profile__add_function(namer->profile, &function);
}

static void name_site(struct frame_namer *namer, struct site *site, u64 time)
{
	struct profile *profile = namer->profile;
	struct place place = site->place;
	struct frame frame = { .address = place.object ?
						  object__address(place.object, place.offset) :
						  place.offset };
	struct source_frames source;

	frame.function = function_of(namer, place, frame.address, time);
	site->nr = 1;
	if (!place.object || !namer->detail) {
		site->first = profile__add_frame(profile, &frame);
		return;
	}
	source = symbolizer__source(namer->symbolizer, place.object, place.offset, time,
				    namer->detail);
	if (!vec__reserve(&namer->inlined, (u64)namer->inlined.nr + source.nr)) {
		profile->out_of_memory = true;
		return;
	}
	for (; frame.inline_depth < source.nr; frame.inline_depth++) {
		const struct source_frame *level = &source.at[source.nr - 1 - frame.inline_depth];

		if (frame.inline_depth)
			frame.function = add_inlined(namer, place, level);
		frame.file = profile__string(profile, level->file);
		frame.line = level->line;
		namer->inlined.at[namer->inlined.nr + frame.inline_depth] =
			profile__add_frame(profile, &frame);
	}
	site->nr = source.nr;
	site->first = source.nr == 1 ? namer->inlined.at[namer->inlined.nr] : namer->inlined.nr;
	namer->inlined.nr += source.nr == 1 ? 0 : source.nr;
}

struct frame_list frame_namer__frames(struct frame_namer *namer, struct place place, u64 time)
{
	static const u32 unknown = UNKNOWN_ID;
	struct site key = { place }, *site;
	u32 id;

	if (place.object && place.object->kind == OBJECT_JIT)
		key.jit_symbol =
			symbolizer__function(namer->symbolizer, place.object, place.offset, time);
	id = intern_by(&namer->sites, first, &key);
	if (unlikely(id == NO_ID)) {
		namer->profile->out_of_memory = true;
		return (struct frame_list){ &unknown, 1 };
	}
	site = &namer->sites.at[id];
	if (unlikely(!site->nr))
		name_site(namer, site, time);
	return (struct frame_list){ site->nr == 1 ? &site->first : namer->inlined.at + site->first,
				    site->nr };
}
