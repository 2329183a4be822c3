// SPDX-License-Identifier: GPL-2.0-only
/* The Column class gives samples as arrays, without a Python object for each sample. */
#include "util/python/module/module.h"

#include "util/profile/keys.h"
#include "util/profile/timeline.h"

enum {
	COLUMN_TIME,
	COLUMN_VALUE,
	COLUMN_SAMPLES,
	COLUMN_EVENT,
	COLUMN_PID,
	COLUMN_TID,
	COLUMN_CPU,
	COLUMN_STACK,
	COLUMN_FUNCTION,
	/* This holds the id of the context, and only to_pandas() uses it. */
	COLUMN_COMM,
	NR_COLUMNS
};

struct python_column {
	PyObject_VAR_HEAD
	s64 values[];
};

static int get_buffer(struct python_column *self, Py_buffer *view, int flags)
{
	if (PyBuffer_FillInfo(view, (PyObject *)self, self->values, Py_SIZE(self) * sizeof(s64),
			      true, flags))
		return -1;
	/* A consumer that asks for no shape gets plain bytes. */
	if (view->shape) {
		view->itemsize = sizeof(s64);
		view->shape = &self->ob_base.ob_size;
		view->format = view->format ? "q" : NULL;
	}
	return 0;
}

static Py_ssize_t get_length(struct python_column *self)
{
	return Py_SIZE(self);
}

static PyObject *get_item(struct python_column *self, Py_ssize_t index)
{
	if (index < 0 || index >= Py_SIZE(self))
		return PyErr_Format(PyExc_IndexError, "column index out of range");
	return PyLong_FromLongLong(self->values[index]);
}

/* pandas uses this method if it exists, and otherwise iterates. */
static PyObject *as_array(PyObject *self, PyObject *args, PyObject *kwargs)
{
	g_autoptr(PyObject) numpy = PyImport_ImportModule("numpy");

	return numpy ? PyObject_CallMethod(numpy, "asarray", "N", PyMemoryView_FromObject(self)) :
		       NULL;
}

static const PyMethodDef methods[] = {
	KEYWORD_METHOD("__array__", as_array,
		       "__array__($self, /, *args, **kwargs)\n--\n\nA numpy view of the values."),
	{},
};

const PyType_Spec column_spec = {
	.name = "perfsf.Column",
	.basicsize = sizeof(struct python_column),
	.itemsize = sizeof(s64),
	.flags = SEALED_CLASS,
	.slots =
		(PyType_Slot[]){
			{ Py_tp_doc,
			  "Read-only 64-bit integers, which numpy and pandas take as they are." },
			{ Py_tp_dealloc, module__free_instance },
			{ Py_tp_repr, python__describe },
			{ Py_tp_methods, (void *)methods },
			{ Py_bf_getbuffer, get_buffer },
			{ Py_sq_length, get_length },
			{ Py_tp_iter, PySeqIter_New },
			{ Py_sq_item, get_item },
			{},
		},
};

static void fill_entry(struct python_column **columns, size_t index, const struct profile *profile,
		       const struct timed_sample *sample, u64 samples)
{
	const struct row *row = &profile->rows.at[sample->row];
	const struct context *context = &profile->contexts.at[row->context];
	u32 host = profile->stacks.at[stack__host(profile, row->stack)].frame;
	const s64 values[NR_COLUMNS] = {
		[COLUMN_TIME] = sample->time,
		[COLUMN_VALUE] = sample->value,
		[COLUMN_SAMPLES] = samples,
		[COLUMN_EVENT] = sample->metric,
		[COLUMN_PID] = context->pid,
		[COLUMN_TID] = context->tid,
		[COLUMN_CPU] = sample->cpu,
		[COLUMN_STACK] = row->stack,
		[COLUMN_FUNCTION] = profile->frames.at[host].function,
		[COLUMN_COMM] = row->context,
	};

	for (int i = 0; i < NR_COLUMNS && columns[i]; i++)
		columns[i]->values[index] = values[i];
}

/* Gives each metric its index in Profile.events, or NO_ID if it only restates others. */
static u32 *number_events(const struct profile *profile)
{
	u32 *events = g_new(u32, profile->metrics.nr), listed = 0;

	for (u32 i = 0; i < profile->metrics.nr; i++) {
		events[i] = profile->metrics.at[i].restated ? NO_ID : listed;
		listed += !metric__is_of_one_pmu(&profile->metrics.at[i]);
	}
	return events;
}

/* Returns the number of entries. If @columns is NULL, it only counts them. */
static size_t fill(struct python_column **columns, const struct profile *profile,
		   const struct timeline_samples *samples)
{
	g_autofree u32 *events = number_events(profile);
	size_t count = 0;

	vec__for_each(timed, &profile->timeline) {
		struct timed_sample sample = *timed;

		sample.metric = events[timed->metric];
		if (columns && events[timed->metric] != NO_ID)
			fill_entry(columns, count, profile, &sample,
				   timeline_samples__at(samples, timed - profile->timeline.at));
		count += events[timed->metric] != NO_ID;
	}
	if (profile->timeline.nr)
		return count;
	for (u32 metric = 0; metric < profile->metrics.nr; metric++) {
		for (u32 row = 0; events[metric] != NO_ID && row < profile->rows.nr; row++) {
			struct cost cost = metric__cost(&profile->metrics.at[metric], row);
			struct timed_sample sample = { 0, cost.value, row, events[metric],
						       .cpu = CONTEXT_UNKNOWN };

			if (columns && !cost__is_zero(cost))
				fill_entry(columns, count, profile, &sample, cost.samples);
			count += !cost__is_zero(cost);
		}
	}
	return count;
}

/* Makes the first @nr columns. */
static PyObject *make_columns(struct python_profile *self, int nr)
{
	static const char *const names[NR_COLUMNS] = { "time",	   "value", "samples", "event",
						       "pid",	   "tid",   "cpu",     "stack",
						       "function", "comm" };
	struct python_column *columns[NR_COLUMNS] = {};
	g_autoptr(PyObject) table = PyDict_New();
	struct timeline_samples samples = {};
	size_t count = fill(NULL, self->profile, &samples);
	bool made = table && (timeline_samples__count(&samples, self->profile) || PyErr_NoMemory());

	for (int i = 0; made && i < nr; i++) {
		columns[i] = module__instance(module__of(self), CLASS_COLUMN, count);
		made = columns[i] && !PyDict_SetItemString(table, names[i], (PyObject *)columns[i]);
	}
	if (made)
		fill(columns, self->profile, &samples);
	timeline_samples__release(&samples);
	for (int i = 0; i < NR_COLUMNS; i++)
		Py_XDECREF(columns[i]);
	return made ? g_steal_pointer(&table) : NULL;
}

PyObject *python_profile__columns(struct python_profile *self, PyObject *unused)
{
	return make_columns(self, COLUMN_COMM);
}

PyObject *python_profile__to_pandas(struct python_profile *self, PyObject *unused)
{
	g_autoptr(PyObject) columns = make_columns(self, NR_COLUMNS);
	g_autoptr(PyObject) comms = columns ? PyList_New(0) : NULL;

	for (u32 id = 0; comms && id < self->profile->contexts.nr; id++)
		if (!python__append(comms, python__text(self->profile->contexts.at[id].comm)))
			return NULL;
	if (!comms)
		return NULL;
	return PyObject_CallFunction(module__helper(module__of(self), "to_pandas"), "OOO", self,
				     columns, comms);
}
