/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A quick test of whether a small dictionary still has the same keys and values in the same order.
 *
 * CPython keeps all items of an ordinary dictionary in one block of memory. A snapshot is a copy of
 * that block, and the test compares the bytes, so it does not depend on their layout, which differs
 * between versions of Python. Walking the items with PyDict_Next() takes several times as long.
 *
 * Items are compared by address. The caller must therefore keep the keys and values alive.
 */
#ifndef PERFSF_PYTHON_HOST_DICT_SNAPSHOT_H
#define PERFSF_PYTHON_HOST_DICT_SNAPSHOT_H

#include "util/python/common/common.h"

/* The smallest block that CPython makes has room for five items, so no other block is shorter. */
#define MAX_SNAPSHOT_ITEMS 5

/* Returns the size of the smallest block, which is that of a snapshot, or -1 after an error. */
static inline Py_ssize_t dict_snapshot__size(void)
{
	g_autoptr(PyObject) dict = Py_BuildValue("{si}", "", 0);
	g_autoptr(PyObject) size = dict ? PyObject_CallMethod(dict, "__sizeof__", NULL) : NULL;

	return size ? PyLong_AsSsize_t(size) - PyDict_Type.tp_basicsize : -1;
}

/* @dict must be new, and have from one to MAX_SNAPSHOT_ITEMS keys, which are strings. */
static inline void dict_snapshot__take(void *snapshot, size_t size, PyObject *dict)
{
	memcpy(snapshot, ((PyDictObject *)dict)->ma_keys, size);
}

static inline bool dict_snapshot__matches(const void *snapshot, size_t size, PyObject *object)
{
	const PyDictObject *dict = (PyDictObject *)object;

	/* An empty dictionary has no block of its own, and that of an instance has two. */
	return PyDict_CheckExact(object) && dict->ma_used && !dict->ma_values &&
	       !memcmp(snapshot, dict->ma_keys, size);
}

#endif
