/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Declares what the files of the perfsf module share.
 *
 * Making a Python object can run arbitrary Python code, which can make a profile's tables grow and
 * move. So code here copies an entry before it converts it, and keeps ids instead of pointers.
 */
#ifndef PERFSF_PYTHON_MODULE_H
#define PERFSF_PYTHON_MODULE_H

#include "util/python/common/common.h"

#include "util/analyze/select/slice.h"
#include "util/base/source.h"
#include "util/sample/options.h"

enum module_class {
	CLASS_PROFILE,
	CLASS_NODE,
	CLASS_STREAM,
	CLASS_SAMPLE,
	CLASS_COLUMN,
	CLASS_ERROR,
	CLASS_WARNING,
	/* The rest are named tuples, which do not refer to a profile. */
	CLASS_EVENT,
	CLASS_FUNCTION,
	CLASS_FRAME,
	CLASS_FUNCTION_COST,
	CLASS_LINE_COST,
	CLASS_STACK,
	CLASS_CALL,
	CLASS_CHANGE,
	CLASS_LUA_LOCATION,
	CLASS_LUA_ROW,
	CLASS_LUA_HOLDER,
	CLASS_MEMPROF,
	NR_CLASSES
};

struct module {
	PyObject *classes[NR_CLASSES];
	/* This module holds the functions of helpers.py. */
	PyObject *helpers;
	/* The number of running loads and open streams, and the SIGBUS action from before them. */
	unsigned int readers;
	struct sigaction bus_action;
};

#define SEALED_CLASS                                                                               \
	(Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION)
#define KEYWORD_METHOD(name, function, doc)                                                        \
	{                                                                                          \
		name, (PyCFunction)(void (*)(void))function, METH_VARARGS | METH_KEYWORDS, doc     \
	}

extern const PyType_Spec profile_spec, node_spec, stream_spec, sample_spec, column_spec;

static inline struct module *module__of(const void *object)
{
	return PyType_GetModuleState(Py_TYPE((PyObject *)object));
}

/* Returns a zeroed instance, with room for @items if the class is of variable size. */
void *module__instance(struct module *module, enum module_class class, Py_ssize_t items);
/* Every tp_dealloc calls this last. */
void module__free_instance(void *object);
/* Makes a named tuple from the arguments of Py_BuildValue(). */
PyObject *module__tuple(struct module *module, enum module_class class, const char *format, ...);
bool module__add_tuples(struct module *module, PyObject *target);
bool module__add_helpers(struct module *module, PyObject *target);
/* Returns a borrowed reference to a function or class of helpers.py. */
PyObject *module__helper(struct module *module, const char *name);
/* Calls such a function. */
PyObject *module__call(struct module *module, const char *helper, PyObject *argument);
/* This is the tp_repr of the module's classes. */
PyObject *python__describe(PyObject *object);
/* Raises the exception that fits @err, and returns NULL. */
PyObject *module__raise(struct module *module, const GError *err);
/*
 * Issues the warnings of @diag from number *@issued on. Returns false if one became an exception.
 */
bool module__warn(struct module *module, const struct diag *diag, guint *issued);
/* Between these two calls, a mapped file that shrinks does not kill the interpreter. */
void module__begin_reading(struct module *module);
void module__end_reading(struct module *module);

/* Bytes that are not UTF-8 become surrogates, as in os.fsdecode(). */
#define MODULE_TEXT_ERRORS "surrogateescape"

static inline PyObject *python__text(const char *text)
{
	return PyUnicode_DecodeUTF8(text, strlen(text), MODULE_TEXT_ERRORS);
}

/* Does the reverse of python__text(), and returns a bytes object. */
PyObject *python__bytes(PyObject *text);

/* A path or a file object to read. The strings are bytes objects. */
struct python_input {
	PyObject *path, *name;
	/* What a file object held is in this temporary file. */
	PyObject *copy;
};

/* @argument may be NULL, for perf.data. Release @input even after a failure. */
bool python_input__open(struct python_input *input, struct module *module, PyObject *argument);
struct source *python_input__source(const struct python_input *input, GError **err);
void python_input__release(struct python_input *input);

/* Holds the keyword arguments that say how to read a file, and the strings that they use. */
struct python_options {
	struct read_options read;
	bool lines;
	bool timeline;
	PyObject *symfs, *kallsyms, *buildid_dir;
};

bool python_options__parse(struct python_options *options, struct module *module, PyObject *kwargs);
void python_options__release(struct python_options *options);
/* @value is None, a string, a number, or an iterable of them. */
bool python__select(struct module *module, struct selection *selection, enum criterion criterion,
		    PyObject *value);

typedef VEC(PyObject *) object_list;

struct python_profile {
	PyObject_HEAD
	struct profile *profile;
	/* The files that the profile was read from. An export must not overwrite them. */
	char **inputs;
	/* The Function and Frame tuples that have been made so far, by id. */
	object_list functions, frames;
};

/* Takes over @profile, which is NULL if memory ran out. */
struct python_profile *python_profile__new(struct module *module, struct profile *profile,
					   char *const *inputs);
PyObject *python_profile__function(struct python_profile *self, u32 function);
PyObject *python_profile__frame(struct python_profile *self, u32 frame);
/* Returns a tuple of frames, innermost first. */
PyObject *python_profile__stack(struct python_profile *self, u32 stack);
/* These two raise an exception on failure. @function is a name or a Function. */
u32 python_profile__find_function(struct python_profile *self, PyObject *function);
struct slice *python_profile__slice(struct python_profile *self, const char *event,
				    unsigned int flags);

/* These are the methods of Profile. */
typedef PyObject *profile_method(struct python_profile *self, PyObject *args, PyObject *kwargs);
profile_method python_profile__functions, python_profile__lines, python_profile__stacks,
	python_profile__callers, python_profile__callees, python_profile__diff,
	python_profile__tree, python_profile__filter, python_profile__export,
	python_profile__flame_graph;
PyObject *python_profile__as_html(struct python_profile *self, PyObject *unused);
PyObject *python_profile__to_pandas(struct python_profile *self, PyObject *unused);
PyObject *python_profile__columns(struct python_profile *self, PyObject *unused);
PyObject *python_profile__reduce(struct python_profile *self, PyObject *unused);

/* These are the functions of the module. */
PyObject *python__load(PyObject *module, PyObject *args, PyObject *kwargs);
PyObject *python__record(PyObject *module, PyObject *args, PyObject *kwargs);
PyObject *python__merge(PyObject *module, PyObject *profiles);
PyObject *python__samples(PyObject *module, PyObject *args, PyObject *kwargs);
PyObject *python__memprof(PyObject *module, PyObject *path);
PyObject *python__restore(PyObject *module, PyObject *state);

#endif
