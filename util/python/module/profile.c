// SPDX-License-Identifier: GPL-2.0-only
/* Defines the Profile class and its attributes. */
#include "util/python/module/module.h"

#include "util/analyze/select/notes.h"

struct python_profile *python_profile__new(struct module *module, struct profile *profile,
					   char *const *inputs)
{
	struct python_profile *self =
		profile ? module__instance(module, CLASS_PROFILE, 0) : PyErr_NoMemory();

	if (!self) {
		profile__free(profile);
		return NULL;
	}
	self->profile = profile;
	self->inputs = inputs ? g_strdupv((char **)inputs) : g_new0(char *, 1);
	return self;
}

static void release_list(object_list *list)
{
	vec__for_each(item, list)
		Py_XDECREF(*item);
	vec__release(list);
}

static void dealloc(struct python_profile *self)
{
	release_list(&self->functions);
	release_list(&self->frames);
	g_strfreev(self->inputs);
	profile__free(self->profile);
	module__free_instance(self);
}

struct slice *python_profile__slice(struct python_profile *self, const char *event,
				    unsigned int flags)
{
	g_autoptr(GError) err = NULL;
	u32 metric = profile__find_metric(self->profile, event, &err);
	struct slice *slice =
		metric == NO_ID ? NULL : slice__new(self->profile, metric, NULL, flags, &err);

	if (!slice)
		module__raise(module__of(self), err);
	return slice;
}

static PyObject *make_event(struct python_profile *self, u32 id)
{
	const struct metric *metric = &self->profile->metrics.at[id];

	return module__tuple(module__of(self), CLASS_EVENT, "O&O&KK", python__text, metric->name,
			     python__text, metric->unit, metric->total_value,
			     metric->total_samples);
}

static PyObject *get_events(struct python_profile *self, void *unused)
{
	g_autoptr(PyObject) events = PyList_New(0);

	for (u32 id = 0; events && id < self->profile->metrics.nr; id++)
		if (!metric__is_of_one_pmu(&self->profile->metrics.at[id]) &&
		    !python__append(events, make_event(self, id)))
			return NULL;
	return g_steal_pointer(&events);
}

static PyObject *get_function_table(struct python_profile *self, void *unused)
{
	g_autoptr(PyObject) functions = PyList_New(0);

	for (u32 id = 0; functions && id < self->profile->functions.nr; id++)
		if (!python__append(functions, python_profile__function(self, id)))
			return NULL;
	return g_steal_pointer(&functions);
}

static PyObject *get_event(struct python_profile *self, PyObject *args, PyObject *kwargs)
{
	g_autoptr(GError) err = NULL;
	const char *name = NULL;
	u32 metric;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|z", (char *[]){ "name", NULL }, &name))
		return NULL;
	metric = profile__find_metric(self->profile, name, &err);
	return metric == NO_ID ? module__raise(module__of(self), err) : make_event(self, metric);
}

static PyObject *get_properties(struct python_profile *self, void *unused)
{
	g_autoptr(PyObject) properties = PyDict_New();

	vec__for_each(property, &self->profile->properties)
		if (!properties ||
		    !python__set(properties, property->key,
				 python__text(profile__property(self->profile, property->key))))
			return NULL;
	return g_steal_pointer(&properties);
}

static PyObject *get_notes(struct python_profile *self, void *unused)
{
	AUTO(slice) *slice = python_profile__slice(self, NULL, 0);
	g_autoptr(GPtrArray) notes =
		slice ? slice__all_notes(slice, (struct share_base){ slice->total.value }, NULL) :
			NULL;
	g_autoptr(PyObject) lines = notes ? PyList_New(0) : NULL;

	if (!lines)
		return slice && !notes ? PyErr_NoMemory() : NULL;
	for (guint i = 0; i < notes->len; i++)
		if (!python__append(lines, python__text(notes->pdata[i])))
			return NULL;
	return g_steal_pointer(&lines);
}

static PyObject *get_lost_samples(struct python_profile *self, void *unused)
{
	return PyLong_FromUnsignedLongLong(self->profile->lost_samples);
}

static PyObject *get_has_stacks(struct python_profile *self, void *unused)
{
	return PyBool_FromLong(self->profile->has_stacks);
}

static PyObject *get_function(struct python_profile *self, PyObject *name)
{
	u32 id = python_profile__find_function(self, name);

	return id == NO_ID ? NULL : python_profile__function(self, id);
}

static PyObject *get_stack(struct python_profile *self, PyObject *number)
{
	Py_ssize_t id = PyNumber_AsSsize_t(number, PyExc_IndexError);

	if (id == -1 && PyErr_Occurred())
		return NULL;
	if (id < 0 || id >= self->profile->stacks.nr)
		return PyErr_Format(PyExc_IndexError, "there is no stack %zd", id);
	return python_profile__stack(self, id);
}

static const PyGetSetDef attributes[] = {
	{ "events", (getter)get_events, NULL, "What was measured, with the totals." },
	{ "function_table", (getter)get_function_table, NULL,
	  "A list of every Function, as the column `function` numbers them." },
	{ "properties", (getter)get_properties, NULL, "Facts of the source, such as `cmdline`." },
	{ "notes", (getter)get_notes, NULL, "What is missing: lost samples, cut stacks, symbols." },
	{ "lost_samples", (getter)get_lost_samples, NULL, "Samples that the recorder dropped." },
	{ "has_stacks", (getter)get_has_stacks, NULL,
	  "False for a callgrind file: stacks() and tree() are then estimates." },
	{},
};

static const PyMethodDef methods[] = {
	KEYWORD_METHOD(
		"event", get_event,
		"event($self, /, name=None)\n--\n\n"
		"The event of that name. None, here and elsewhere, is the first with a cost."),
	{ "function", (PyCFunction)get_function, METH_O,
	  "function($self, name, /)\n--\n\n"
	  "The function of that name. An ambiguous name raises Error, which lists candidates." },
	{ "stack", (PyCFunction)get_stack, METH_O,
	  "stack($self, number, /)\n--\n\nThe frames for a value of the column `stack`." },
	KEYWORD_METHOD("functions", python_profile__functions,
		       "functions($self, /, event=None)\n--\n\n"
		       "Each function's cost, the greatest inclusive cost first."),
	KEYWORD_METHOD("lines", python_profile__lines,
		       "lines($self, /, event=None)\n--\n\n"
		       "Each source line's cost, the greatest inclusive cost first."),
	KEYWORD_METHOD("stacks", python_profile__stacks,
		       "stacks($self, /, event=None)\n--\n\n"
		       "Each distinct stack of each thread, the costliest first."),
	KEYWORD_METHOD("callers", python_profile__callers,
		       "callers($self, /, function, event=None)\n--\n\n"
		       "The calls into a function, the costliest first."),
	KEYWORD_METHOD("callees", python_profile__callees,
		       "callees($self, /, function, event=None)\n--\n\n"
		       "The calls out of a function, the costliest first."),
	KEYWORD_METHOD("tree", python_profile__tree,
		       "tree($self, /, function=None, event=None, *, bottom_up=False)\n--\n\n"
		       "The root of the call tree of everything, or of one function."),
	KEYWORD_METHOD(
		"filter", python_profile__filter,
		"filter($self, /, *, comms=None, objects=None, functions=None, pids=None, "
		"tids=None, focus=None, ignore=None, time=None)\n--\n\n"
		"A profile of the samples that pass. Each argument is one value or several;\n"
		"`focus` and `ignore` are regular expressions over whole stacks."),
	KEYWORD_METHOD("diff", python_profile__diff,
		       "diff($self, /, after, event=None, *, inclusive=False, shares=False)\n--\n\n"
		       "What changed from this profile to `after`, the greatest change first."),
	KEYWORD_METHOD(
		"export", python_profile__export,
		"export($self, /, path, format=None, *, event=None, weight=None, "
		"compress=True, separate_threads=False, separate_callers=0)\n--\n\n"
		"Write a format of perf-sf export other than perf; by default as `path` implies."),
	{ "columns", (PyCFunction)python_profile__columns, METH_NOARGS,
	  "columns($self, /)\n--\n\n"
	  "Arrays by name, with an entry for each sample; without a timeline, for each stack." },
	{ "to_pandas", (PyCFunction)python_profile__to_pandas, METH_NOARGS,
	  "to_pandas($self, /)\n--\n\n"
	  "A DataFrame of columns(), with event, comm, function, object and file as categories." },
	KEYWORD_METHOD("flame_graph", python_profile__flame_graph,
		       "flame_graph($self, /, event=None, *, height=520)\n--\n\n"
		       "A flame graph for a notebook to show. `height` is in pixels."),
	{ "_repr_html_", (PyCFunction)python_profile__as_html, METH_NOARGS,
	  "_repr_html_($self, /)\n--\n\nA notebook shows a profile as its flame graph." },
	{ "__reduce__", (PyCFunction)python_profile__reduce, METH_NOARGS,
	  "__reduce__($self, /)\n--\n\nPickle the profile." },
	{},
};

const PyType_Spec profile_spec = {
	.name = "perfsf.Profile",
	.basicsize = sizeof(struct python_profile),
	.flags = SEALED_CLASS,
	.slots =
		(PyType_Slot[]){
			{ Py_tp_doc,
			  "Costs by stack, from load(). It never changes, and needs no file." },
			{ Py_tp_dealloc, dealloc },
			{ Py_tp_repr, python__describe },
			{ Py_tp_getset, (void *)attributes },
			{ Py_tp_methods, (void *)methods },
			{},
		},
};
