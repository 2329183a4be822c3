// SPDX-License-Identifier: GPL-2.0-only
/* Connects the module to the functions of helpers.py, which is built in. */
#include "util/python/module/module.h"

#include "util/base/embed.h"

EMBED(helpers_source, EMBEDDED_FILE("util/python/module/helpers.py"));

bool module__add_helpers(struct module *module, PyObject *target)
{
	g_autoptr(PyObject) code = Py_CompileString(helpers_source, "<perfsf>", Py_file_input);
	g_autoptr(PyObject) ran = NULL;
	g_autoptr(PyObject) installed = NULL;

	module->helpers = code ? PyModule_New("perfsf") : NULL;
	if (!module->helpers ||
	    PyModule_AddObjectRef(module->helpers, "__builtins__", PyEval_GetBuiltins()))
		return false;
	ran = PyEval_EvalCode(code, PyModule_GetDict(module->helpers), NULL);
	installed = ran ? module__call(module, "install", target) : NULL;
	return installed;
}

PyObject *module__helper(struct module *module, const char *name)
{
	return PyDict_GetItemString(PyModule_GetDict(module->helpers), name);
}

PyObject *module__call(struct module *module, const char *helper, PyObject *argument)
{
	return PyObject_CallOneArg(module__helper(module, helper), argument);
}

PyObject *python__describe(PyObject *object)
{
	return module__call(module__of(object), "describe", object);
}

PyObject *python_profile__as_html(struct python_profile *self, PyObject *unused)
{
	return module__call(module__of(self), "profile_as_html", (PyObject *)self);
}

PyObject *python_profile__flame_graph(struct python_profile *self, PyObject *args, PyObject *kwargs)
{
	g_autoptr(PyObject) bound =
		PyMethod_New(module__helper(module__of(self), "FlameGraph"), (PyObject *)self);

	return bound ? PyObject_Call(bound, args, kwargs) : NULL;
}

PyObject *python__record(PyObject *target, PyObject *args, PyObject *kwargs)
{
	return PyObject_Call(module__helper(PyModule_GetState(target), "Recording"), args, kwargs);
}
