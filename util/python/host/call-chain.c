// SPDX-License-Identifier: GPL-2.0-only
/*
 * Building the dictionaries of a chain is most of a handler's cost, so each address gets them once.
 * A script cannot tell: one that it has kept or changed is never handed out again.
 */
#include "util/python/host/host.h"

/* Deeper recursion gets new copies each time. */
#define MAX_KEPT_COPIES 255

/* Changes whenever @dict does. 0 where Python does not keep track. */
static u64 version_of(PyObject *dict)
{
#if PY_VERSION_HEX < 0x030c0000
	return ((PyDictObject *)dict)->ma_version_tag;
#else
	return 0;
#endif
}

static bool is_untouched(const struct lent_dict *lent)
{
	return lent->dict && Py_REFCNT(lent->dict) == 1 && lent->version &&
	       lent->version == version_of(lent->dict);
}

static bool renew(struct host *host, const struct chain_frame *frame, struct frame_copy *copy)
{
	g_autoptr(PyObject) entry = PyDict_Copy(frame->pristine);
	PyObject *symbol =
		entry && frame->pristine_symbol ? PyDict_Copy(frame->pristine_symbol) : NULL;

	if (!entry || (frame->pristine_symbol && !host__set(entry, host->keys.sym, symbol)))
		return false;
	Py_XSETREF(copy->entry.dict, g_steal_pointer(&entry));
	copy->entry.version = version_of(copy->entry.dict);
	copy->symbol = (struct lent_dict){ symbol, symbol ? version_of(symbol) : 0 };
	return true;
}

/* Takes over @entry, which may be NULL. */
static bool append(struct host *host, PyObject *entry)
{
	if (!entry || vec__push(&host->chain, entry))
		return entry;
	Py_DECREF(entry);
	return PyErr_NoMemory();
}

/* A copy's symbol is borrowed from its entry, so it is looked at only if that is untouched. */
static bool append_frame(struct host *host, struct chain_frame *frame, u32 use)
{
	struct frame_copy *copy;

	while (frame->copies.nr <= use)
		if (!vec__push(&frame->copies, (struct frame_copy){}))
			return PyErr_NoMemory();
	copy = &frame->copies.at[use];
	if ((!is_untouched(&copy->entry) || (copy->symbol.dict && !is_untouched(&copy->symbol))) &&
	    !renew(host, frame, copy))
		return false;
	Py_INCREF(copy->entry.dict);
	return append(host, copy->entry.dict);
}

/* perf gives a function's bounds as offsets in its file, and the kernel's as addresses. */
static bool describe_function(struct host *host, struct chain_frame *frame,
			      const struct place *place, const struct place_names *names, u32 depth)
{
	const struct source_frame *source = &names->frames.at[depth];
	g_autofree char *position = script__source_line(host->script, source);
	unsigned long long start = place->offset - names->offset;

	frame->pristine_symbol = Py_BuildValue(
		"{sKsKsisN}", "start", start, "end", start + names->function->size, "binding",
		names->function->binding, "name", host__string(source->name));
	return frame->pristine_symbol &&
	       !PyDict_SetItem(frame->pristine, host->keys.sym, Py_None) &&
	       python__set(frame->pristine, "sym_off", host__number(names->offset)) &&
	       (!position || python__set(frame->pristine, "sym_srcline", host__string(position)));
}

static bool describe(struct host *host, struct chain_frames *frames)
{
	const struct place *place = &frames->place;
	bool lines = !script__options(host->script)->read->no_inline;
	struct place_names names =
		script__names(host->script, place, lines ? SOURCE_INLINES | SOURCE_LINES : 0);

	frames->at = g_try_new0(struct chain_frame, names.frames.nr);
	if (!frames->at)
		return PyErr_NoMemory();
	frames->nr = names.frames.nr;
	for (u32 i = 0; i < frames->nr; i++) {
		struct chain_frame *frame = &frames->at[i];

		frame->pristine = Py_BuildValue("{sK}", "ip", (unsigned long long)frames->ip);
		if (!frame->pristine ||
		    (names.function && !describe_function(host, frame, place, &names, i)) ||
		    !python__set(frame->pristine, "dso", host__string(place__path(place))))
			return false;
	}
	return true;
}

static bool append_location(struct host *host, const struct location *location, u32 max_frames)
{
	struct chain_frames *frames, key = { script__place(host->script, location), location->ip };
	u32 id;

	if (!location->map)
		return append(host,
			      Py_BuildValue("{OK}", host->keys.ip, (unsigned long long)key.ip));
	id = intern_by(&host->frames, at, &key);
	if (id == NO_ID)
		return PyErr_NoMemory();
	frames = &host->frames.at[id];
	if (!frames->at && !describe(host, frames))
		return false;
	frames->uses = frames->sample == host->samples ? MIN(frames->uses + 1, MAX_KEPT_COPIES) : 0;
	frames->sample = host->samples;
	for (u32 i = 0; i < frames->nr && host->chain.nr < max_frames; i++)
		if (!append_frame(host, &frames->at[i], frames->uses))
			return false;
	return true;
}

PyObject *host__call_chain(struct host *host)
{
	u32 depth = 0, max_frames = script__max_frames(host->script);
	const struct location *chain = NULL;
	bool going = true;
	PyObject *list;

	if (!script__options(host->script)->hide_call_graph)
		chain = script__chain(host->script, &depth);
	for (u32 i = 0; going && i < depth && host->chain.nr < max_frames; i++)
		going = append_location(host, &chain[i], max_frames);
	list = going ? PyList_New(host->chain.nr) : NULL;
	for (u32 i = 0; i < host->chain.nr; i++) {
		if (list)
			PyList_SET_ITEM(list, i, host->chain.at[i]);
		else
			Py_DECREF(host->chain.at[i]);
	}
	host->chain.nr = 0;
	return list;
}

void host__release_frames(struct host *host)
{
	vec__for_each(frames, &host->frames) {
		for (u32 i = 0; i < frames->nr; i++) {
			Py_XDECREF(frames->at[i].pristine);
			Py_XDECREF(frames->at[i].pristine_symbol);
			vec__for_each(copy, &frames->at[i].copies)
				Py_XDECREF(copy->entry.dict);
			vec__release(&frames->at[i].copies);
		}
		g_free(frames->at);
	}
	intern__release(&host->frames);
	vec__release(&host->chain);
}
