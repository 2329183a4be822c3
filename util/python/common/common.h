/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Declares what the handler host and the perfsf module share. A function that returns an object
 * returns a new reference. NULL or false means that a Python exception is set.
 */
#ifndef PERFSF_PYTHON_COMMON_COMMON_H
#define PERFSF_PYTHON_COMMON_COMMON_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "util/tracepoint/field.h"

static inline void python__release(PyObject *object)
{
	Py_DECREF(object);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PyObject, python__release)

/* These two take over the reference to @value, which may be NULL after an error. */
static inline bool python__append(PyObject *list, PyObject *value)
{
	g_autoptr(PyObject) owned = value;

	return owned && !PyList_Append(list, owned);
}

static inline bool python__set(PyObject *dict, const char *key, PyObject *value)
{
	g_autoptr(PyObject) owned = value;
	g_autoptr(PyObject) name =
		owned ? PyUnicode_DecodeUTF8(key, strlen(key), "surrogateescape") : NULL;

	return name && !PyDict_SetItem(dict, name, owned);
}

/*
 * Returns a tracepoint's field as an int, a str or a list of ints, or None if @raw does not hold
 * it. @errors names the Python error handler for text that is not UTF-8.
 */
PyObject *python__field(const struct trace_field *field, struct bytes raw, const char *errors);

#endif
