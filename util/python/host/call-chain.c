// SPDX-License-Identifier: GPL-2.0-only
/*
 * Builds the "callchain" list of a sample. Making a dictionary for every frame would be most of the
 * cost of calling a handler, so the dictionaries are used again for later samples. A script cannot
 * tell: one is used again only if the script has kept no reference to it, and it still holds
 * exactly the keys and values that it was given. The values are numbers and strings, which cannot
 * change.
 */
#include "util/python/host/host.h"

#include "util/python/host/dict-snapshot.h"

/* A frame that occurs more often than this in one chain gets new dictionaries for the rest. */
#define MAX_KEPT_DICTS 256

G_STATIC_ASSERT(NR_FRAME_KEYS <= MAX_SNAPSHOT_ITEMS && NR_SYMBOL_KEYS <= MAX_SNAPSHOT_ITEMS);

struct kept_dict {
	PyObject *dict;
	/* This is the "sym" dictionary or NULL. The reference to it belongs to @dict. */
	PyObject *symbol;
	/* This holds a snapshot of @dict, and then one of @symbol. */
	u8 snapshots[];
};

struct handler_frame {
	/* Recursion puts a frame in a chain many times, and each time needs its own dictionary. */
	struct kept_dict *first;
	VEC(struct kept_dict *) more;
	/* These are in the order of host.frame_keys. The key of a NULL value is left out. */
	PyObject *values[NR_FRAME_KEYS];
	/* Where the function is known, values[FRAME_SYM] is None and stands for these. */
	PyObject *symbol[NR_SYMBOL_KEYS];
};

static bool is_unused_and_unchanged(PyObject *dict, const u8 *snapshot, size_t size)
{
	return Py_REFCNT(dict) == 1 && dict_snapshot__matches(snapshot, size, dict);
}

/* If the frame's dictionary has changed, its "sym" may have been freed, so the order matters. */
static bool is_reusable(const struct kept_dict *kept, size_t size)
{
	return kept->dict && is_unused_and_unchanged(kept->dict, kept->snapshots, size) &&
	       (!kept->symbol ||
		is_unused_and_unchanged(kept->symbol, kept->snapshots + size, size));
}

static PyObject *make_dict(PyObject *const *keys, PyObject *const *values, u32 count)
{
	g_autoptr(PyObject) dict = PyDict_New();

	for (u32 i = 0; dict && i < count; i++)
		if (values[i] && PyDict_SetItem(dict, keys[i], values[i]))
			return NULL;
	return g_steal_pointer(&dict);
}

static PyObject *make_frame_dict(const struct host *host, const struct handler_frame *frame)
{
	g_autoptr(PyObject) dict = make_dict(host->frame_keys, frame->values, NR_FRAME_KEYS);

	if (dict && frame->values[FRAME_SYM] &&
	    !host__set(dict, host->frame_keys[FRAME_SYM],
		       make_dict(host->symbol_keys, frame->symbol, NR_SYMBOL_KEYS)))
		return NULL;
	return g_steal_pointer(&dict);
}

static bool renew(const struct host *host, const struct handler_frame *frame,
		  struct kept_dict *kept)
{
	size_t size = host->snapshot_size;

	Py_XSETREF(kept->dict, make_frame_dict(host, frame));
	if (!kept->dict)
		return false;
	kept->symbol = PyDict_GetItem(kept->dict, host->keys.sym);
	dict_snapshot__take(kept->snapshots, size, kept->dict);
	if (kept->symbol)
		dict_snapshot__take(kept->snapshots + size, size, kept->symbol);
	return true;
}

/*
 * Returns the dictionary that is kept for a frame which occurs @repeats times further out in the
 * chain. Returns NULL if there are too many, or if memory runs out.
 */
static struct kept_dict *find_kept(struct host *host, struct handler_frame *frame, u32 repeats)
{
	struct kept_dict **kept;

	while (frame->more.nr < repeats)
		if (repeats >= MAX_KEPT_DICTS || !vec__push(&frame->more, NULL))
			return NULL;
	kept = repeats ? &frame->more.at[repeats - 1] : &frame->first;
	if (!*kept)
		*kept = arena__alloc(&host->arena, sizeof(**kept) + 2 * host->snapshot_size);
	return *kept;
}

static PyObject *entry_dict(const struct host *host, const struct host_chain_entry *entry)
{
	struct kept_dict *kept = entry->kept;

	if (unlikely(!kept))
		return entry->frame ?
			       make_frame_dict(host, entry->frame) :
			       Py_BuildValue("{OK}", host->keys.ip, (unsigned long long)entry->ip);
	if (unlikely(!is_reusable(kept, host->snapshot_size)) && !renew(host, entry->frame, kept))
		return NULL;
	return Py_NewRef(kept->dict);
}

/* perf gives a function's bounds as offsets in its file, and the kernel's as addresses. */
static void describe_function(struct host *host, struct handler_frame *frame,
			      const struct place *place, const struct place_names *names, u32 depth)
{
	const struct source_frame *source = &names->frames.at[depth];
	g_autofree char *position = script__source_line(host->script, source);
	u64 start = place->offset - names->offset;

	frame->symbol[SYMBOL_START] = host__number(start);
	frame->symbol[SYMBOL_END] = host__number(start + names->function->size);
	frame->symbol[SYMBOL_BINDING] = host__number(names->function->binding);
	frame->symbol[SYMBOL_NAME] = host__name(host, source->name);
	frame->values[FRAME_SYM] = Py_NewRef(Py_None);
	frame->values[FRAME_SYM_OFF] = host__number(names->offset);
	frame->values[FRAME_SYM_SRCLINE] = position ? host__string(position) : NULL;
}

static bool describe(struct host *host, struct address_frames *address)
{
	const struct place *place = &address->key.place;
	bool lines = !script__options(host->script)->read->no_inline;
	struct place_names names =
		script__names(host->script, place, lines ? SOURCE_INLINES | SOURCE_LINES : 0);

	address->at = arena__alloc(&host->arena, names.frames.nr * sizeof(*address->at));
	if (!address->at)
		return PyErr_NoMemory();
	address->nr = names.frames.nr;
	address->function = (struct function_offset){ names.function, names.offset };
	for (u32 i = 0; i < address->nr; i++) {
		struct handler_frame *frame = &address->at[i];

		frame->values[FRAME_IP] = host__number(address->key.ip);
		frame->values[FRAME_DSO] = host__name(host, place__path(place));
		if (names.function)
			describe_function(host, frame, place, &names, i);
	}
	return !PyErr_Occurred();
}

/* The frames of an address are innermost first, but the entries are outermost first. */
static bool push_entries(struct host *host, struct address_frames *address)
{
	if (!vec__reserve(&host->entries, (u64)host->entries.nr + address->nr))
		return PyErr_NoMemory();
	for (u32 i = address->nr; i--;)
		host->entries.at[host->entries.nr++] = (struct host_chain_entry){
			find_kept(host, &address->at[i], address->times_in_chain), &address->at[i]
		};
	address->times_in_chain++;
	return true;
}

static bool push_level(struct host *host, const struct location *location)
{
	struct host_chain_level level = { { script__place(host->script, location), location->ip },
					  .id = NO_ID,
					  .first_entry = host->entries.nr };
	struct address_frames *address;

	if (!vec__reserve(&host->chain, (u64)host->chain.nr + 1))
		return PyErr_NoMemory();
	if (location->map) {
		level.id = intern_by(&host->addresses, at, &(struct address_frames){ level.key });
		if (level.id == NO_ID)
			return PyErr_NoMemory();
		address = &host->addresses.at[level.id];
		if ((!address->at && !describe(host, address)) || !push_entries(host, address))
			return false;
	} else if (!vec__push(&host->entries, (struct host_chain_entry){ .ip = location->ip })) {
		return PyErr_NoMemory();
	}
	host->chain.at[host->chain.nr++] = level;
	return true;
}

static void pop_level(struct host *host)
{
	const struct host_chain_level *level = &host->chain.at[--host->chain.nr];

	if (level->id != NO_ID)
		host->addresses.at[level->id].times_in_chain--;
	host->entries.nr = level->first_entry;
}

static bool is_at(struct host *host, const struct host_chain_level *level,
		  const struct location *location)
{
	struct frame_address key = { script__place(host->script, location), location->ip };

	return !memcmp(&level->key, &key, sizeof(key));
}

/* A chain usually has the same outer frames as the one before, so only the rest is looked up. */
static bool update_chain(struct host *host, const struct location *chain, u32 depth)
{
	u32 same = 0;

	while (same < MIN(depth, host->chain.nr) &&
	       is_at(host, &host->chain.at[same], &chain[depth - 1 - same]))
		same++;
	while (host->chain.nr > same)
		pop_level(host);
	while (host->chain.nr < depth)
		if (!push_level(host, &chain[depth - 1 - host->chain.nr]))
			return false;
	return true;
}

static PyObject *make_list(const struct host *host)
{
	u32 length = host->entries.nr;
	g_autoptr(PyObject) list = PyList_New(length);

	for (u32 i = 0; list && i < length; i++) {
		PyObject *dict = entry_dict(host, &host->entries.at[i]);

		if (!dict)
			return NULL;
		PyList_SET_ITEM(list, length - 1 - i, dict);
	}
	return g_steal_pointer(&list);
}

PyObject *host__call_chain(struct host *host)
{
	const struct location *chain = NULL;
	u32 depth = 0;

	if (!script__options(host->script)->hide_call_graph)
		chain = script__chain(host->script, &depth);
	if (!update_chain(host, chain, depth))
		return NULL;
	return make_list(host);
}

struct function_offset host__function_at(struct host *host, const struct place *place)
{
	const struct host_chain_level *top =
		host->chain.nr ? &host->chain.at[host->chain.nr - 1] : NULL;
	struct place_names names;

	if (top && top->id != NO_ID && !memcmp(&top->key.place, place, sizeof(*place)))
		return host->addresses.at[top->id].function;
	names = script__names(host->script, place, 0);
	return (struct function_offset){ names.function, names.offset };
}

static void release_frame(struct handler_frame *frame)
{
	for (u32 i = 0; i < NR_FRAME_KEYS; i++)
		Py_XDECREF(frame->values[i]);
	for (u32 i = 0; i < NR_SYMBOL_KEYS; i++)
		Py_XDECREF(frame->symbol[i]);
	if (frame->first)
		Py_XDECREF(frame->first->dict);
	vec__for_each(kept, &frame->more)
		if (*kept)
			Py_XDECREF((*kept)->dict);
	vec__release(&frame->more);
}

void host__release_frames(struct host *host)
{
	vec__for_each(address, &host->addresses)
		for (u32 i = 0; i < address->nr; i++)
			release_frame(&address->at[i]);
	intern__release(&host->addresses);
	vec__release(&host->chain);
	vec__release(&host->entries);
	arena__release(&host->arena);
}
