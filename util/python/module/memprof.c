// SPDX-License-Identifier: GPL-2.0-only
/* Converts the tables of a LuaJIT allocation profile to named tuples. */
#include "util/python/module/module.h"

#include "util/import/luajit.h"

/* Takes over the reference to @overrides. */
static PyObject *make_row(struct module *module, const struct lua_location *location,
			  const struct memprof_counts *counts, PyObject *overrides)
{
	g_autoptr(PyObject) owned = overrides;
	PyObject *where = owned ? module__tuple(module, CLASS_LUA_LOCATION, "sO&sO&KK",
						location->id, python__text, location->name,
						lua_source__name(location->source), python__text,
						location->file, location->line, location->trace) :
				  NULL;

	return where ? module__tuple(module, CLASS_LUA_ROW, "NKKKO", where, counts->events,
				     counts->added, counts->removed, owned) :
		       NULL;
}

static PyObject *list_overrides(struct module *module, const struct memprof *memprof,
				const struct memprof_row *row)
{
	g_autoptr(PyObject) list = PyList_New(0);

	for (u32 i = 0; list && i < row->nr_overrides; i++) {
		const struct memprof_override *override = &row->overrides[i];

		if (!python__append(list, make_row(module, &memprof->locations.at[override->owner],
						   &override->counts, PyList_New(0))))
			return NULL;
	}
	return g_steal_pointer(&list);
}

static PyObject *list_rows(struct module *module, const struct memprof *memprof,
			   enum memprof_kind kind)
{
	g_autoptr(PyObject) list = PyList_New(0);

	vec__for_each(row, &memprof->tables[kind])
		if (!list ||
		    !python__append(list,
				    make_row(module, &memprof->locations.at[row->location],
					     &row->counts, list_overrides(module, memprof, row))))
			return NULL;
	return g_steal_pointer(&list);
}

static PyObject *list_holders(struct module *module, const memprof_holders *holders)
{
	g_autoptr(PyObject) list = PyList_New(0);

	vec__for_each(holder, holders)
		if (!list ||
		    !python__append(list, module__tuple(module, CLASS_LUA_HOLDER, "O&KKK",
							python__text, holder->name, holder->bytes,
							holder->allocs, holder->frees)))
			return NULL;
	return g_steal_pointer(&list);
}

static PyObject *make_memprof(struct module *module, const struct memprof *memprof)
{
	g_autoptr(PyObject) allocs = list_rows(module, memprof, MEMPROF_ALLOC);
	g_autoptr(PyObject) reallocs = allocs ? list_rows(module, memprof, MEMPROF_REALLOC) : NULL;
	g_autoptr(PyObject) frees = reallocs ? list_rows(module, memprof, MEMPROF_FREE) : NULL;
	g_autoptr(PyObject) heap = frees ? list_holders(module, &memprof->heap) : NULL;
	g_autoptr(PyObject) peak = heap ? list_holders(module, &memprof->peak) : NULL;

	return peak ? module__tuple(module, CLASS_MEMPROF, "OOOOKOK", allocs, reallocs, frees, heap,
				    memprof->heap_bytes, peak, memprof->peak_bytes) :
		      NULL;
}

static struct memprof *read_memprof(const struct python_input *input, struct diag *diag,
				    GError **err)
{
	AUTO(source) *source = python_input__source(input, err);

	return source ? memprof__load(source, &(struct read_options){ .diag = diag }, err) : NULL;
}

PyObject *python__memprof(PyObject *target, PyObject *argument)
{
	struct module *module = PyModule_GetState(target);
	AUTO(diag) *diag = diag__new(false);
	AUTO(memprof) *memprof = NULL;
	struct python_input input = {};
	g_autoptr(GError) err = NULL;
	PyThreadState *thread;

	if (!python_input__open(&input, module, argument)) {
		python_input__release(&input);
		return NULL;
	}
	module__begin_reading(module);
	thread = PyEval_SaveThread();
	memprof = read_memprof(&input, diag, &err);
	PyEval_RestoreThread(thread);
	module__end_reading(module);
	python_input__release(&input);
	if (!memprof)
		return module__raise(module, err);
	return module__warn(module, diag, &(guint){ 0 }) ? make_memprof(module, memprof) : NULL;
}
