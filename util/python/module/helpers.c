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

PyObject *module__call(struct module *module, const char *helper, PyObject *argument)
{
	return PyObject_CallMethod(module->helpers, helper, "(O)", argument);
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
	g_autoptr(PyObject) class = PyObject_GetAttrString(module__of(self)->helpers, "FlameGraph");
	g_autoptr(PyObject) bound = class ? PyMethod_New(class, (PyObject *)self) : NULL;

	return bound ? PyObject_Call(bound, args, kwargs) : NULL;
}

PyObject *python__record(PyObject *target, PyObject *args, PyObject *kwargs)
{
	g_autoptr(PyObject) class = PyObject_GetAttrString(target, "Recording");

	return class ? PyObject_Call(class, args, kwargs) : NULL;
}
