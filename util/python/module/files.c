// SPDX-License-Identifier: GPL-2.0-only
/* Loads profiles from files, and exports them. */
#include "util/python/module/module.h"

#include "util/base/output.h"
#include "util/export/export.h"
#include "util/import/import.h"

static GPtrArray *convert_paths(PyObject *args)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(1, g_free, TRUE);

	for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(args); i++) {
		g_autoptr(PyObject) path = NULL;

		if (!PyUnicode_FSConverter(PyTuple_GET_ITEM(args, i), &path))
			return NULL;
		g_ptr_array_add(paths, g_strdup(PyBytes_AS_STRING(path)));
	}
	if (!paths->len)
		g_ptr_array_add(paths, g_strdup("perf.data"));
	return g_steal_pointer(&paths);
}

static PyObject *load(struct module *module, char **paths, const struct python_options *options)
{
	struct import_options import = { .read = &options->read,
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
	return (PyObject *)python_profile__new(module, g_steal_pointer(&profile), paths);
}

PyObject *python__load(PyObject *target, PyObject *args, PyObject *kwargs)
{
	struct module *module = PyModule_GetState(target);
	g_autoptr(GPtrArray) paths = convert_paths(args);
	struct python_options options = {};
	PyObject *profile = NULL;

	if (paths && python_options__parse(&options, module, kwargs))
		profile = load(module, (char **)paths->pdata, &options);
	python_options__release(&options);
	return profile;
}

static bool write_file(struct python_profile *self, const char *path, const char *format,
		       const struct export_options *options, GError **err)
{
	const struct exporter *exporter =
		format ? exporter__by_name(format, err) : exporter__by_path(path, err);
	AUTO(output) *output =
		exporter ? output__open(path, 0666, (const char *const *)self->inputs, err) : NULL;

	return output && export__write(exporter, self->profile, options, output->file, err) &&
	       output__commit(output, err);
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
	g_autoptr(PyObject) path = NULL;
	g_autoptr(GError) err = NULL;
	u8 separate_callers = 0;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O&|z$zzppb", (char **)keywords,
					 PyUnicode_FSConverter, &path, &format, &options.event,
					 &weight, &compress, &separate_threads, &separate_callers))
		return NULL;
	options.no_compress = !compress;
	options.separate_threads = separate_threads;
	options.separate_callers = separate_callers;
	if ((weight && !export__parse_weight(weight, &options.weight, &err)) ||
	    !write_file(self, PyBytes_AS_STRING(path), format, &options, &err))
		return module__raise(module__of(self), err);
	return module__warn(module__of(self), diag, &(guint){ 0 }) ? Py_NewRef(Py_None) : NULL;
}
