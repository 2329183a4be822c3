// SPDX-License-Identifier: GPL-2.0-only
/* Loads profiles from files, and exports them. */
#include "util/python/module/module.h"

#include "util/base/output.h"
#include "util/export/export.h"
#include "util/import/import.h"

/* Python's cache of attributes would keep each new copy of a name that is not interned. */
static bool has_method(PyObject *object, const char *text)
{
	g_autoptr(PyObject) name = PyUnicode_InternFromString(text);

	return name && PyObject_HasAttr(object, name);
}

static bool is_file_object(PyObject *argument, const char *method)
{
	return !PyUnicode_Check(argument) && has_method(argument, method) &&
	       !has_method(argument, "__fspath__");
}

bool python_input__open(struct python_input *input, struct module *module, PyObject *argument)
{
	g_autoptr(PyObject) spooled = NULL;

	if (argument && is_file_object(argument, "read")) {
		spooled = module__call(module, "spool", argument);
		if (!spooled)
			return false;
		input->copy = Py_NewRef(PyTuple_GET_ITEM(spooled, 0));
		return PyUnicode_FSConverter(PyTuple_GET_ITEM(spooled, 1), &input->path) &&
		       PyUnicode_FSConverter(PyTuple_GET_ITEM(spooled, 2), &input->name);
	}
	if (argument)
		PyUnicode_FSConverter(argument, &input->path);
	else
		input->path = PyBytes_FromString("perf.data");
	input->name = Py_XNewRef(input->path);
	return input->path;
}

struct source *python_input__source(const struct python_input *input, GError **err)
{
	return source__open_as(PyBytes_AS_STRING(input->path), PyBytes_AS_STRING(input->name), err);
}

void python_input__release(struct python_input *input)
{
	PyObject *type, *value, *traceback;

	/* Python warns of a file that is dropped while it is open. */
	PyErr_Fetch(&type, &value, &traceback);
	if (input->copy)
		Py_XDECREF(PyObject_CallMethod(input->copy, "close", NULL));
	PyErr_Restore(type, value, traceback);
	Py_CLEAR(input->copy);
	Py_CLEAR(input->path);
	Py_CLEAR(input->name);
}

static PyObject *load(struct module *module, char **paths, char **names,
		      const struct python_options *options)
{
	struct import_options import = { .read = &options->read,
					 .names = (const char *const *)names,
					 .lines = options->lines,
					 .timeline = options->timeline,
					 .jumps = options->lines };
	g_autoptr(GError) err = NULL;
	AUTO(profile) *profile = NULL;
	PyThreadState *thread;

	module__begin_reading(module);
	thread = PyEval_SaveThread();
	profile = import__load((const char *const *)paths, &import, &err);
	PyEval_RestoreThread(thread);
	module__end_reading(module);
	if (!profile)
		return module__raise(module, err);
	if (!module__warn(module, options->read.diag, &(guint){ 0 }))
		return NULL;
	return (PyObject *)python_profile__new(module, g_steal_pointer(&profile), names);
}

PyObject *python__load(PyObject *target, PyObject *args, PyObject *kwargs)
{
	struct module *module = PyModule_GetState(target);
	Py_ssize_t given = PyTuple_GET_SIZE(args), nr = MAX(given, 1), opened = 0;
	g_autofree struct python_input *inputs = g_new0(struct python_input, nr);
	g_autofree char **paths = g_new0(char *, nr + 1);
	g_autofree char **names = g_new0(char *, nr + 1);
	struct python_options options = {};
	bool ok = python_options__parse(&options, module, kwargs);
	PyObject *profile = NULL;

	for (; ok && opened < nr; opened++) {
		struct python_input *input = &inputs[opened];

		ok = python_input__open(input, module,
					given ? PyTuple_GET_ITEM(args, opened) : NULL);
		paths[opened] = ok ? PyBytes_AS_STRING(input->path) : NULL;
		names[opened] = ok ? PyBytes_AS_STRING(input->name) : NULL;
	}
	if (ok)
		profile = load(module, paths, names, &options);
	while (opened--)
		python_input__release(&inputs[opened]);
	python_options__release(&options);
	return profile;
}

static bool write_file(struct python_profile *self, const char *path,
		       const struct exporter *exporter, const struct export_options *options,
		       GError **err)
{
	AUTO(output) *output = output__open(path, 0666, (const char *const *)self->inputs, err);

	return output && export__write(exporter, self->profile, options, output->file, err) &&
	       output__commit(output, err);
}

/* The export is finished first, because a file object's code could change the profile's tables. */
static bool write_object(struct python_profile *self, PyObject *file,
			 const struct exporter *exporter, const struct export_options *options,
			 GError **err)
{
	g_autoptr(PyObject) result = NULL;
	g_autofree char *data = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&data, &size);
	bool written, complete;

	if (!out)
		return fail_memory(err);
	written = export__write(exporter, self->profile, options, out, err);
	complete = !ferror(out);
	if ((fclose(out) || !complete) && written)
		return fail_memory(err);
	if (written)
		result = PyObject_CallFunction(module__helper(module__of(self), "write"), "Oy#",
					       file, data, (Py_ssize_t)size);
	return result;
}

/* A failure sets either @err or an exception. */
static bool write_to(struct python_profile *self, PyObject *target, const char *format,
		     const struct export_options *options, GError **err)
{
	bool is_object = is_file_object(target, "write");
	g_autoptr(PyObject) name =
		is_object ? module__call(module__of(self), "name_of", target) : Py_NewRef(target);
	g_autoptr(PyObject) path = NULL;
	const struct exporter *exporter;

	if (!name || !PyUnicode_FSConverter(name, &path))
		return false;
	exporter = format ? exporter__by_name(format, err) :
			    exporter__by_path(PyBytes_AS_STRING(path), err);
	if (!exporter)
		return false;
	return is_object ? write_object(self, target, exporter, options, err) :
			   write_file(self, PyBytes_AS_STRING(path), exporter, options, err);
}

PyObject *python_profile__export(struct python_profile *self, PyObject *args, PyObject *kwargs)
{
	static const char *const keywords[] = { "path",
						"format",
						"event",
						"weight",
						"compress",
						"separate_threads",
						"separate_callers",
						NULL };
	AUTO(diag) *diag = diag__new(false);
	struct read_options read = { .diag = diag };
	struct export_options options = { .diag = diag, .read = &read, .title = self->inputs[0] };
	int compress = true, separate_threads = false;
	const char *format = NULL, *weight = NULL;
	g_autoptr(GError) err = NULL;
	PyObject *target;
	u8 separate_callers = 0;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|z$zzppb", (char **)keywords, &target,
					 &format, &options.event, &weight, &compress,
					 &separate_threads, &separate_callers))
		return NULL;
	options.no_compress = !compress;
	options.separate_threads = separate_threads;
	options.separate_callers = separate_callers;
	if ((weight && !export__parse_weight(weight, &options.weight, &err)) ||
	    !write_to(self, target, format, &options, &err))
		return err ? module__raise(module__of(self), err) : NULL;
	return module__warn(module__of(self), diag, &(guint){ 0 }) ? Py_NewRef(Py_None) : NULL;
}
