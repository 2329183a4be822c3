// SPDX-License-Identifier: GPL-2.0-only
/* Converts keyword arguments to read options and selections. */
#include "util/python/module/module.h"

#include "util/sample/spelling.h"

static bool is_function(const struct module *module, PyObject *value)
{
	return Py_IS_TYPE(value, (PyTypeObject *)module->classes[CLASS_FUNCTION]);
}

/* Spells a Function so that it does not fit its namesakes. */
static PyObject *spell_function(PyObject *function)
{
	PyObject *name, *object, *path, *build_id, *file, *line, *start;
	g_autoptr(PyObject) address = NULL;
	int inlined;

	if (!PyArg_ParseTuple(function, "OOOOOOOp", &name, &object, &path, &build_id, &file, &line,
			      &start, &inlined) ||
	    !(address = PyNumber_ToBase(start, 16)))
		return NULL;
	return PyUnicode_FromFormat("%S:%S:%S%s", object, address, name,
				    inlined ? INLINED_SUFFIX : "");
}

static bool select_item(struct module *module, struct selection *selection,
			enum criterion criterion, PyObject *item)
{
	bool numeric = criterion >= SELECT_PIDS && criterion <= SELECT_CPUS;
	g_autoptr(PyObject) text = numeric && !PyUnicode_Check(item) ? PyNumber_ToBase(item, 10) :
				   is_function(module, item)	     ? spell_function(item) :
								       Py_NewRef(item);
	g_autoptr(PyObject) encoded = text ? python__bytes(text) : NULL;
	g_autoptr(GError) err = NULL;

	if (!encoded)
		return false;
	if (criterion <= SELECT_SYMBOLS)
		selection__add_name(selection, criterion, PyBytes_AS_STRING(encoded));
	else if (!selection__add(selection, criterion, PyBytes_AS_STRING(encoded), &err))
		module__raise(module, err);
	return !err;
}

bool python__select(struct module *module, struct selection *selection, enum criterion criterion,
		    PyObject *value)
{
	g_autoptr(PyObject) ranges = NULL;
	g_autoptr(PyObject) items = NULL;

	if (!value || value == Py_None)
		return true;
	if (criterion == SELECT_TIMES) {
		ranges = module__call(module, "time_ranges", value);
		if (!ranges)
			return false;
		value = ranges;
	}
	/* A numpy array has an index method too, which fails unless it holds a single number. */
	if (PyUnicode_Check(value) || (PyIndex_Check(value) && !PySequence_Check(value)) ||
	    is_function(module, value))
		return select_item(module, selection, criterion, value);
	items = PySequence_Tuple(value);
	if (items && !PyTuple_GET_SIZE(items))
		return PyErr_Format(PyExc_ValueError,
				    "an empty list selects nothing; None selects all");
	for (Py_ssize_t i = 0; items && i < PyTuple_GET_SIZE(items); i++)
		if (!select_item(module, selection, criterion, PyTuple_GET_ITEM(items, i)))
			return false;
	return items;
}

static bool convert_path(PyObject *path, PyObject **owner, const char **text)
{
	if (path == Py_None)
		return true;
	if (!PyUnicode_FSConverter(path, owner))
		return false;
	*text = PyBytes_AS_STRING(*owner);
	return true;
}

bool python_options__parse(struct python_options *options, struct module *module, PyObject *kwargs)
{
	static const char *const keywords[] = {
		"inline",    "lines", "demangle", "short_names", "timeline",	"force",
		"max_stack", "jobs",  "symfs",	  "kallsyms",	 "buildid_dir", "cpus",
		"time",	     "tiers", "frames",	  "wakers",	 NULL
	};
	int inlines = true, lines = true, demangle = true, short_names = false, timeline = true;
	int force = false, max_stack = 0, jobs = 0, tiers = false, wakers = false;
	PyObject *symfs = Py_None, *kallsyms = Py_None, *cache = Py_None, *cpus = NULL,
		 *time = NULL;
	g_autoptr(PyObject) no_args = PyTuple_New(0);
	struct read_options *read = &options->read;
	const char *frames = "all";
	g_autoptr(GError) err = NULL;

	if (!PyArg_ParseTupleAndKeywords(no_args, kwargs, "|$ppppppiiOOOOOpsp", (char **)keywords,
					 &inlines, &lines, &demangle, &short_names, &timeline,
					 &force, &max_stack, &jobs, &symfs, &kallsyms, &cache,
					 &cpus, &time, &tiers, &frames, &wakers))
		return false;
	if (max_stack < 0 || jobs < 0)
		return PyErr_Format(PyExc_ValueError, "max_stack and jobs cannot be negative");
	*read = (struct read_options){
		.diag = diag__new(false),
		.force = force,
		.threads = jobs,
		.max_stack = max_stack,
		.no_inline = !inlines,
		.no_demangle = !demangle,
		.short_names = short_names,
		.tiers = tiers,
		.wakers = wakers,
	};
	if (!frame_choice__parse(&read->frames, frames, &err))
		return PyErr_Format(PyExc_ValueError, "frames: %s", err->message);
	options->lines = lines;
	options->timeline = timeline;
	return convert_path(symfs, &options->symfs, &read->symfs) &&
	       convert_path(kallsyms, &options->kallsyms, &read->kallsyms) &&
	       convert_path(cache, &options->buildid_dir, &read->buildid_dir) &&
	       python__select(module, &read->selection, SELECT_CPUS, cpus) &&
	       python__select(module, &read->selection, SELECT_TIMES, time);
}

void python_options__release(struct python_options *options)
{
	g_clear_pointer(&options->read.diag, diag__free);
	selection__release(&options->read.selection);
	Py_CLEAR(options->symfs);
	Py_CLEAR(options->kallsyms);
	Py_CLEAR(options->buildid_dir);
}
