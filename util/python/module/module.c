// SPDX-License-Identifier: GPL-2.0-only
/* Defines the module object, its exceptions and its warnings. */
#include "util/python/module/module.h"

#include "util/base/file.h"
#include "util/base/text.h"

void *module__instance(struct module *module, enum module_class class, Py_ssize_t items)
{
	return PyType_GenericAlloc((PyTypeObject *)module->classes[class], items);
}

void module__free_instance(void *object)
{
	PyTypeObject *type = Py_TYPE(object);

	type->tp_free(object);
	Py_DECREF(type);
}

PyObject *module__raise(struct module *module, const GError *err)
{
	g_autoptr(PyObject) message = python__text(err->message);
	g_autoptr(PyObject) arguments = NULL;

	if (!message)
		return NULL;
	if (err->domain != SYSTEM_ERROR)
		PyErr_SetObject(module->classes[CLASS_ERROR], message);
	else if (err->code == ENOMEM)
		PyErr_NoMemory();
	else if ((arguments = Py_BuildValue("iO", err->code, message)))
		PyErr_SetObject(PyExc_OSError, arguments);
	return NULL;
}

bool module__warn(struct module *module, const struct diag *diag, guint *issued)
{
	while (*issued < diag__warnings(diag)->len)
		if (PyErr_WarnEx(module->classes[CLASS_WARNING],
				 diag__warnings(diag)->pdata[(*issued)++], 1))
			return false;
	return true;
}

void module__begin_reading(struct module *module)
{
	if (module->readers++)
		return;
	sigaction(SIGBUS, NULL, &module->bus_action);
	file__survive_shrinking();
}

void module__end_reading(struct module *module)
{
	if (!--module->readers)
		sigaction(SIGBUS, &module->bus_action, NULL);
}

PyObject *python__bytes(PyObject *text)
{
	if (!PyUnicode_Check(text))
		return PyErr_Format(PyExc_TypeError, "expected a str, not %s",
				    Py_TYPE(text)->tp_name);
	return PyUnicode_AsEncodedString(text, "utf-8", "surrogateescape");
}

static PyObject *printable(PyObject *target, PyObject *text)
{
	g_autoptr(PyObject) bytes = python__bytes(text);
	g_autofree char *safe = bytes ? text__printable(PyBytes_AS_STRING(bytes)) : NULL;

	return safe ? python__text(safe) : NULL;
}

static bool add_exception(PyObject *target, PyObject **class, const char *name, const char *doc,
			  PyObject *base)
{
	*class = PyErr_NewExceptionWithDoc(name, doc, base, NULL);
	return *class && !PyModule_AddType(target, (PyTypeObject *)*class);
}

static int execute(PyObject *target)
{
	const PyType_Spec *specs[] = {
		[CLASS_PROFILE] = &profile_spec, [CLASS_NODE] = &node_spec,
		[CLASS_STREAM] = &stream_spec,	 [CLASS_SAMPLE] = &sample_spec,
		[CLASS_COLUMN] = &column_spec,
	};
	struct module *module = PyModule_GetState(target);
	bool added;

	for (size_t i = 0; i < ARRAY_SIZE(specs); i++) {
		module->classes[i] =
			PyType_FromModuleAndSpec(target, (PyType_Spec *)specs[i], NULL);
		if (!module->classes[i] ||
		    PyModule_AddType(target, (PyTypeObject *)module->classes[i]))
			return -1;
	}
	added = add_exception(target, &module->classes[CLASS_ERROR], "perfsf.Error",
			      "An input cannot be read, or a request cannot be met.",
			      PyExc_ValueError) &&
		add_exception(target, &module->classes[CLASS_WARNING], "perfsf.ProfileWarning",
			      "Part of an input is missing, damaged or out of date.",
			      PyExc_UserWarning) &&
		module__add_tuples(module, target) && module__add_helpers(module, target) &&
		!PyModule_AddStringConstant(target, "__version__", PERFSF_VERSION);
	return added ? 0 : -1;
}

#define READ_OPTIONS                                                                               \
	"inline=True, lines=True, demangle=True, short_names=False, tiers=False, frames='all', "   \
	"wakers=False, timeline=True, force=False, "                                               \
	"max_stack=0, jobs=0, symfs=None, kallsyms=None, buildid_dir=None, cpus=None, time=None"

static const PyMethodDef functions[] = {
	KEYWORD_METHOD(
		"load", python__load,
		"load($module, /, *paths, " READ_OPTIONS ")\n--\n\n"
		"Read and merge perf recordings, archives, callgrind files or LuaJIT profiles.\n\n"
		"Each is a path or a file object.\n"
		"The options are those of perf-sf report. Without `timeline`, memory follows\n"
		"distinct stacks and not samples. Other threads run meanwhile."),
	KEYWORD_METHOD("samples", python__samples,
		       "samples($module, path='perf.data', /, *, " READ_OPTIONS ")\n--\n\n"
		       "Iterate over the samples of a perf recording or archive, in time order."),
	KEYWORD_METHOD(
		"record", python__record,
		"record($module, /, *options, path=None, **read_options)\n--\n\n"
		"Profile a with block. `options` go to perf-sf record, and `read_options` to\n"
		"load(). The recording is kept if it has a `path`."),
	{ "merge", python__merge, METH_O,
	  "merge($module, profiles, /)\n--\n\n"
	  "The sum of the profiles. Objects are matched by build-id, events by name." },
	{ "memprof", python__memprof, METH_O,
	  "memprof($module, path, /)\n--\n\nThe tables of a heap recording, or of a LuaJIT memprof file." },
	{ "printable", printable, METH_O,
	  "printable($module, text, /)\n--\n\n"
	  "The text with control characters and invalid bytes escaped, as safe for a terminal." },
	{ "_restore", python__restore, METH_O,
	  "_restore($module, state, /)\n--\n\nUnpickle a profile." },
	{},
};

/* Without m_clear the module is never unloaded, so its classes outlive their instances. */
static PyModuleDef definition = {
	PyModuleDef_HEAD_INIT,
	.m_name = "perfsf",
	.m_doc = "Read, analyse and export perf recordings, callgrind files and LuaJIT profiles.",
	.m_size = sizeof(struct module),
	.m_methods = (PyMethodDef *)functions,
	.m_slots = (PyModuleDef_Slot[]){ { Py_mod_exec, execute }, {} },
};

PyMODINIT_FUNC PyInit_perfsf(void);

PyMODINIT_FUNC PyInit_perfsf(void)
{
	return PyModuleDef_Init(&definition);
}
