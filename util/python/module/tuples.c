// SPDX-License-Identifier: GPL-2.0-only
/* Defines the named tuples that hold results. */
#include "util/python/module/module.h"

static const struct tuple_class {
	const char *name;
	const char *fields;
	const char *doc;
} tuple_classes[NR_CLASSES] = {
	[CLASS_EVENT] = { "Event", "name unit total samples",
			  "One measured quantity. `total` is in `unit`: nanoseconds, bytes or count." },
	[CLASS_FUNCTION] = { "Function", "name object path build_id file line address inlined",
			     "A function of one object. Inlined copies are a function of their own." },
	[CLASS_FRAME] = { "Frame", "function address file line",
			  "A link-time address and its source position, at one level of inlining." },
	[CLASS_FUNCTION_COST] = { "FunctionCost",
				  "function self inclusive self_samples inclusive_samples calls",
				  "As in report: inlined code is the self cost of the function that\n"
				  "holds it. `calls` is known for callgrind files only." },
	[CLASS_LINE_COST] = { "LineCost",
			      "function file line self inclusive self_samples inclusive_samples",
			      "The cost of a source line. Inlined code is self cost at its own line,\n"
			      "under the function that holds it." },
	[CLASS_STACK] = { "Stack", "frames comm pid tid value samples",
			  "A distinct stack of one thread, innermost frame first." },
	[CLASS_CALL] = { "Call", "caller callee value samples calls",
			 "The inclusive cost of a callee under one caller." },
	[CLASS_CHANGE] = { "Change", "name object before after change noise",
			   "A function's cost in two profiles. `noise`: sampling could explain it." },
	[CLASS_LUA_LOCATION] = { "LuaLocation", "id name source file line trace",
				 "Where memory was allocated. `id` is the same on every reading of a file." },
	[CLASS_LUA_ROW] = { "LuaRow", "location events added removed overrides",
			    "Allocator calls at a location; `overrides` splits them by earlier owner." },
	[CLASS_LUA_HOLDER] = { "LuaHolder", "name bytes allocs frees",
			       "The live blocks of the locations with one name." },
	[CLASS_MEMPROF] = { "Memprof",
			    "allocations reallocations deallocations heap heap_bytes peak peak_bytes",
			    "An allocation profile: its tables, and the heap at the end and peak." },
};

static PyObject *make_class(PyObject *factory, const struct tuple_class *description)
{
	g_autoptr(PyObject) class =
		PyObject_CallFunction(factory, "ss", description->name, description->fields);
	g_autoptr(PyObject) home = class ? python__text("perfsf") : NULL;
	g_autoptr(PyObject) doc = home ? python__text(description->doc) : NULL;

	if (!doc || PyObject_SetAttrString(class, "__module__", home) ||
	    PyObject_SetAttrString(class, "__doc__", doc))
		return NULL;
	return g_steal_pointer(&class);
}

bool module__add_tuples(struct module *module, PyObject *target)
{
	g_autoptr(PyObject) collections = PyImport_ImportModule("collections");
	g_autoptr(PyObject) factory =
		collections ? PyObject_GetAttrString(collections, "namedtuple") : NULL;

	for (int i = CLASS_EVENT; factory && i < NR_CLASSES; i++) {
		module->classes[i] = make_class(factory, &tuple_classes[i]);
		if (!module->classes[i] ||
		    PyModule_AddObjectRef(target, tuple_classes[i].name, module->classes[i]))
			return false;
	}
	return factory;
}

PyObject *module__tuple(struct module *module, enum module_class class, const char *format, ...)
{
	g_autoptr(PyObject) fields = NULL;
	va_list args;

	va_start(args, format);
	fields = Py_VaBuildValue(format, args);
	va_end(args);
	return fields ? PyObject_CallObject(module->classes[class], fields) : NULL;
}
