// SPDX-License-Identifier: GPL-2.0-only
/* Converts between the ids in a profile and the Function and Frame tuples for them. */
#include "util/python/module/module.h"

#include "util/sample/spelling.h"

static PyObject *make_function(struct python_profile *self, u32 id)
{
	struct function function = self->profile->functions.at[id];
	struct dso dso = self->profile->dsos.at[function.dso];

	return module__tuple(module__of(self), CLASS_FUNCTION, "O&O&O&O&O&IKN", python__text,
			     function.name, python__text, dso.name, python__text, dso.path,
			     python__text, dso.build_id, python__text, function.file, function.line,
			     function.start, PyBool_FromLong(function.flags & FUNCTION_INLINED));
}

static PyObject *make_frame(struct python_profile *self, u32 id)
{
	struct frame frame = self->profile->frames.at[id];
	PyObject *function = python_profile__function(self, frame.function);

	return function ? module__tuple(module__of(self), CLASS_FRAME, "NKO&I", function,
					frame.address, python__text, frame.file, frame.line) :
			  NULL;
}

static PyObject *cached(struct python_profile *self, object_list *cache, u32 id,
			PyObject *(*make)(struct python_profile *, u32))
{
	PyObject *value;

	if (!vec__pad(cache, id + 1))
		return PyErr_NoMemory();
	if (cache->at[id])
		return Py_NewRef(cache->at[id]);
	value = make(self, id);
	if (value && !cache->at[id])
		cache->at[id] = Py_NewRef(value);
	return value;
}

PyObject *python_profile__function(struct python_profile *self, u32 function)
{
	return cached(self, &self->functions, function, make_function);
}

PyObject *python_profile__frame(struct python_profile *self, u32 frame)
{
	return cached(self, &self->frames, frame, make_frame);
}

PyObject *python_profile__stack(struct python_profile *self, u32 stack)
{
	g_autoptr(PyObject) frames = PyList_New(0);

	for (; frames && stack != EMPTY_STACK; stack = self->profile->stacks.at[stack].parent)
		if (!python__append(frames, python_profile__frame(
						    self, self->profile->stacks.at[stack].frame)))
			return NULL;
	return frames ? PyList_AsTuple(frames) : NULL;
}

static u32 find_equal(struct python_profile *self, PyObject *wanted, const char *name)
{
	for (u32 id = 0; id < self->profile->functions.nr; id++) {
		g_autoptr(PyObject) candidate = NULL;
		int equal;

		if (strcmp(self->profile->functions.at[id].name, name) != 0)
			continue;
		candidate = python_profile__function(self, id);
		equal = candidate ? PyObject_RichCompareBool(candidate, wanted, Py_EQ) : -1;
		if (equal)
			return equal > 0 ? id : NO_ID;
	}
	PyErr_Format(module__of(self)->classes[CLASS_ERROR], "%R is not in this profile", wanted);
	return NO_ID;
}

u32 python_profile__find_function(struct python_profile *self, PyObject *function)
{
	bool is_tuple = PyTuple_Check(function) && PyTuple_GET_SIZE(function);
	PyObject *name = is_tuple ? PyTuple_GET_ITEM(function, 0) : function;
	g_autoptr(PyObject) encoded = python__bytes(name);
	g_autoptr(GError) err = NULL;
	u32 id;

	if (!encoded)
		return NO_ID;
	if (is_tuple)
		return find_equal(self, function, PyBytes_AS_STRING(encoded));
	id = functions__find(self->profile, PyBytes_AS_STRING(encoded), &err);
	if (id == NO_ID)
		module__raise(module__of(self), err);
	return id;
}
