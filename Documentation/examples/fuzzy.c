// SPDX-License-Identifier: GPL-2.0-only
/* A module for spell.py: nearest(word, words) is the word that takes the fewest edits to reach. */
#include <Python.h>

#define LONGEST 63

static int min(int a, int b)
{
	return a < b ? a : b;
}

/* Letters of @to beyond LONGEST are not compared. */
static int edit_distance(const char *from, const char *to)
{
	int row[LONGEST + 1], length = (int)strnlen(to, LONGEST);

	for (int j = 0; j <= length; j++)
		row[j] = j;
	for (; *from; from++) {
		int diagonal = row[0]++;

		for (int j = 1; j <= length; j++) {
			int replace = diagonal + (*from != to[j - 1]);

			diagonal = row[j];
			row[j] = min(replace, min(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

static PyObject *nearest(PyObject *module, PyObject *arguments)
{
	PyObject *words, *best = Py_None;
	int least = INT_MAX;
	const char *word;

	if (!PyArg_ParseTuple(arguments, "sO!", &word, &PyList_Type, &words))
		return NULL;
	for (Py_ssize_t i = 0; i < PyList_GET_SIZE(words); i++) {
		const char *candidate = PyUnicode_AsUTF8(PyList_GET_ITEM(words, i));
		int distance;

		if (!candidate)
			return NULL;
		distance = edit_distance(word, candidate);
		if (distance < least) {
			least = distance;
			best = PyList_GET_ITEM(words, i);
		}
	}
	return Py_NewRef(best);
}

PyMODINIT_FUNC PyInit_fuzzy(void)
{
	static PyMethodDef methods[] = { { "nearest", nearest, METH_VARARGS }, {} };
	static PyModuleDef module = { PyModuleDef_HEAD_INIT, "fuzzy", .m_methods = methods };

	return PyModule_Create(&module);
}
