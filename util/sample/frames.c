// SPDX-License-Identifier: GPL-2.0-only
#include "util/sample/frames.h"

#include "util/base/parallel.h"
#include "util/base/text.h"
#include "util/runtime/advice.h"
#include "util/sample/spelling.h"
#include "util/sample/frame-choice.h"

/* Naming fewer addresses than this takes less time than starting a thread. */
#define MIN_SHARED_ADDRESSES 128

/* The frames of one address. */
struct frame_range {
	/* The frame's id if there is only one frame, else the index of the first in @inlined. */
	u32 first;
	u32 nr;
};

/* An address that has no frames yet. */
struct new_address {
	struct place_names names;
	/* The next one in the same object, or NO_ID. */
	u32 next;
};

struct object_entry {
	/* UNKNOWN_ID until the object is in the profile. */
	u32 dso;
	/* The first of its new addresses, or NO_ID. */
	u32 first_new;
};

struct named_symbol {
	const struct symbol *symbol;
	u32 function;
};

struct frame_namer {
	struct profile *profile;
	struct symbolizer *symbolizer;
	unsigned int detail, threads;
	INTERN(struct raw_frame) addresses;
	/* The frames of the addresses that have been named. Those have the lowest numbers. */
	VEC(struct frame_range) ranges;
	VEC(u32) inlined;
	/* The addresses that have not been named yet. */
	VEC(struct new_address) new_addresses;
	/* The indices of the objects that have new addresses. */
	VEC(u32) busy_objects;
	/* By object index. */
	VEC(struct object_entry) objects;
	INTERN(struct named_symbol) symbols;
};

struct frame_namer *frame_namer__new(struct profile *profile, struct symbolizer *symbolizer,
				     unsigned int detail, unsigned int threads)
{
	struct frame_namer *namer = g_new(struct frame_namer, 1);

	*namer = (struct frame_namer){ profile, symbolizer, detail, threads };
	return namer;
}

void frame_namer__free(struct frame_namer *namer)
{
	intern__release(&namer->addresses);
	vec__release(&namer->ranges);
	vec__release(&namer->inlined);
	vec__release(&namer->new_addresses);
	vec__release(&namer->busy_objects);
	vec__release(&namer->objects);
	intern__release(&namer->symbols);
	g_free(namer);
}

/* Makes sure that nothing can fail between interning an address and queueing it. */
static bool make_room(struct frame_namer *namer, const struct object *object)
{
	while (object && namer->objects.nr <= object->index)
		if (!vec__push(&namer->objects, (struct object_entry){ UNKNOWN_ID, NO_ID }))
			return false;
	return vec__reserve(&namer->ranges, (u64)namer->addresses.nr + 1) &&
	       vec__reserve(&namer->new_addresses, (u64)namer->new_addresses.nr + 1) &&
	       vec__reserve(&namer->busy_objects, namer->objects.nr);
}

static void queue_address(struct frame_namer *namer, const struct raw_frame *raw)
{
	struct new_address *added = &namer->new_addresses.at[namer->new_addresses.nr];

	*added = (struct new_address){ { .address = raw->lookup }, NO_ID };
	if (raw->object) {
		struct object_entry *entry = &namer->objects.at[raw->object->index];

		if (entry->first_new == NO_ID)
			namer->busy_objects.at[namer->busy_objects.nr++] = raw->object->index;
		added->next = entry->first_new;
		entry->first_new = namer->new_addresses.nr;
	}
	namer->new_addresses.nr++;
}

u32 frame_namer__add(struct frame_namer *namer, const struct raw_frame *raw)
{
	u32 known = namer->addresses.nr;
	u32 number =
		make_room(namer, raw->object) ? intern_by(&namer->addresses, time, raw) : NO_ID;

	if (number == known)
		queue_address(namer, raw);
	namer->profile->out_of_memory |= number == NO_ID;
	return number;
}

/* Runs on any thread, and writes only to the entries of its own object. */
static void look_up_object(u32 index, void *context)
{
	struct frame_namer *namer = context;
	struct object_entry *entry = &namer->objects.at[namer->busy_objects.at[index]];

	for (u32 i = entry->first_new; i != NO_ID; i = namer->new_addresses.at[i].next) {
		const struct raw_frame *raw = &namer->addresses.at[namer->ranges.nr + i];
		struct place place = { raw->object, raw->lookup, raw->lookup, raw->jit_function };

		namer->new_addresses.at[i].names =
			place__names(&place, namer->symbolizer, raw->time, namer->detail);
	}
	entry->first_new = NO_ID;
}

static u32 add_dso(struct frame_namer *namer, const struct raw_frame *raw)
{
	struct object *object = raw->object;
	struct build_id id = object__build_id(object);
	struct build_id_text text = build_id__text(&id);
	struct code_origin origin = object__origin(object);
	struct dso dso = {
		.identity = object__identity(object),
		.path = object->path,
		.name = object->name,
		.build_id = text.hex,
		.address_bias =
			object->absolute ? 0 : object__address(object, raw->lookup) - raw->lookup,
		.kernel = object->kernel,
		.lacks_symbols = symbolizer__lacks_symbols(namer->symbolizer, object),
		.is_generated = origin.is_generated,
		.runtime = origin.runtime ? origin.runtime->name : NULL,
		.object = object,
	};

	return profile__add_dso(namer->profile, &dso);
}

static u32 dso_of(struct frame_namer *namer, const struct raw_frame *raw)
{
	u32 *known;

	if (!raw->object)
		return UNKNOWN_ID;
	known = &namer->objects.at[raw->object->index].dso;
	if (!*known)
		*known = add_dso(namer, raw);
	return *known;
}

static u32 add_nameless(struct frame_namer *namer, const struct raw_frame *raw, u64 address)
{
	struct function function = { .start = address,
				     .dso = dso_of(namer, raw),
				     .flags = FUNCTION_UNNAMED };
	char name[32];

	g_snprintf(name, sizeof(name), "0x%016" PRIx64, address);
	if (!raw->object && raw->is_in_kernel)
		function.flags |= FUNCTION_IN_KERNEL;
	else if (!raw->object && address == NATIVE_CODE_ADDRESS)
		function = (struct function){ .flags = FUNCTION_SYNTHETIC };
	function.name = profile__string(namer->profile,
					function.start == address ? name : NATIVE_CODE_NAME);
	return profile__add_function(namer->profile, &function);
}

/*
 * Each compilation is a file of its own, named jitted-PID-NUMBER.so. Together they are one object.
 */
static u32 add_injected_dso(struct frame_namer *namer, const struct raw_frame *raw)
{
	const char *path = raw->object->path;
	g_autofree char *common = g_strndup(path, strrchr(path, '-') - path);

	return profile__add_dso(namer->profile,
				&(struct dso){ common, common, text__base_name(common), "" });
}

/*
 * In most machine code a dot starts a compiler's suffix, of which there is no complete list. So the
 * language decides. A Go program may hold C code too.
 */
static u32 dotted_flag(struct frame_namer *namer, struct object *object, const char *name)
{
	const struct runtime *runtime;

	if (!name || !strchr(name, '.'))
		return 0;
	if (object->kind == OBJECT_JIT || object->kind == OBJECT_SCRIPT || object->is_injected)
		return FUNCTION_DOTTED;
	runtime = symbolizer__runtime(namer->symbolizer, object);
	if (!runtime || !runtime->has_dotted_symbols)
		return 0;
	return name[function_name__plain_length(name)] ? 0 : FUNCTION_DOTTED;
}

/* A function takes the file of its entry point, whichever of its addresses came first. */
static u32 add_function(struct frame_namer *namer, const struct raw_frame *raw,
			const struct symbol *symbol)
{
	struct function function = {
		.name = profile__string(namer->profile, symbol->name),
		.start = symbol->start,
		.size = symbol->size,
		.dso = dso_of(namer, raw),
		.flags = symbol->unnamed ? FUNCTION_UNNAMED :
					   dotted_flag(namer, raw->object, symbol->name),
	};

	if (symbol->is_compilation) {
		function.start = function.size = 0;
		function.dso =
			raw->object->is_injected ? add_injected_dso(namer, raw) : function.dso;
	}
	/* Instantiations whose names have become the same are one function. */
	if (object_set__options(object__set(raw->object))->short_names &&
	    strstr(symbol->name, "<>")) {
		function.start = function.size = 0;
		function.flags |= FUNCTION_FOLDED;
	}
	if (symbol->file) {
		function.file = profile__string(namer->profile, symbol->file);
		function.line = symbol->line;
	} else if (namer->detail & SOURCE_LINES) {
		u64 offset = object__offset(raw->object, symbol->start);
		struct place start = { raw->object, offset, offset, raw->jit_function };
		struct source_frames entry =
			place__names(&start, namer->symbolizer, raw->time, namer->detail).frames;

		function.file = profile__string(namer->profile, entry.at[entry.nr - 1].decl_file);
		function.line = entry.at[entry.nr - 1].decl_line;
	}
	return profile__add_function(namer->profile, &function);
}

static u32 function_of(struct frame_namer *namer, const struct raw_frame *raw,
		       const struct place_names *names)
{
	u32 id;

	if (!names->function)
		return add_nameless(namer, raw, names->address);
	id = intern_by(&namer->symbols, function, &(struct named_symbol){ names->function });
	if (id == NO_ID) {
		namer->profile->out_of_memory = true;
		return UNKNOWN_ID;
	}
	if (!namer->symbols.at[id].function)
		namer->symbols.at[id].function = add_function(namer, raw, names->function);
	return namer->symbols.at[id].function;
}

static u32 add_inlined(struct frame_namer *namer, const struct raw_frame *raw,
		       const struct source_frame *source)
{
	struct function function = {
		.name = profile__string(namer->profile, source->name),
		.file = profile__string(namer->profile, source->decl_file),
		.line = source->decl_line,
		.dso = dso_of(namer, raw),
		.flags = FUNCTION_INLINED | dotted_flag(namer, raw->object, source->name),
	};

	return profile__add_function(namer->profile, &function);
}

static struct frame_range add_frames(struct frame_namer *namer, const struct raw_frame *raw,
				     const struct place_names *names)
{
	struct profile *profile = namer->profile;
	struct source_frames source = names->frames;
	struct frame frame = { .address = names->address,
			       .function = function_of(namer, raw, names) };
	u32 first = namer->inlined.nr;

	profile->out_of_memory |= !vec__reserve(&namer->inlined, (u64)first + source.nr);
	if (!source.nr || profile->out_of_memory)
		return (struct frame_range){ profile__add_frame(profile, &frame), 1 };
	for (; frame.inline_depth < source.nr; frame.inline_depth++) {
		const struct source_frame *level = &source.at[source.nr - 1 - frame.inline_depth];

		if (frame.inline_depth)
			frame.function = add_inlined(namer, raw, level);
		frame.file = profile__string(profile, level->file);
		frame.line = level->line;
		namer->inlined.at[first + frame.inline_depth] = profile__add_frame(profile, &frame);
	}
	if (source.nr == 1)
		return (struct frame_range){ namer->inlined.at[first], 1 };
	namer->inlined.nr += source.nr;
	return (struct frame_range){ first, source.nr };
}

void frame_namer__name_new(struct frame_namer *namer)
{
	unsigned int threads = namer->new_addresses.nr < MIN_SHARED_ADDRESSES ? 1 : namer->threads;

	parallel__for_each(namer->busy_objects.nr, threads, look_up_object, namer);
	vec__for_each(address, &namer->new_addresses) {
		u32 number = namer->ranges.nr++;

		namer->ranges.at[number] =
			add_frames(namer, &namer->addresses.at[number], &address->names);
	}
	namer->new_addresses.nr = namer->busy_objects.nr = 0;
}

struct frame_list frame_namer__frames(const struct frame_namer *namer, u32 number)
{
	static const struct frame_range unknown = { UNKNOWN_ID, 1 };
	const struct frame_range *range = number == NO_ID ? &unknown : &namer->ranges.at[number];

	return (struct frame_list){ range->nr == 1 ? &range->first :
						     namer->inlined.at + range->first,
				    range->nr };
}
