// SPDX-License-Identifier: GPL-2.0-only
/* Defines SampleStream and Sample. A sample's names are found only when they are asked for. */
#include "util/python/module/module.h"

#include <structmember.h>

#include "util/sample/namer.h"
#include "util/sample/reader.h"
#include "util/tracepoint/tracing-data.h"

/* Each sample holds a reference to its stream, which keeps the stream's objects alive. */
struct python_stream {
	PyObject_HEAD
	struct python_options options;
	struct source *source;
	struct sample_reader *reader;
	struct stream *stream;
	/* This profile holds the frames that have been asked for. */
	struct python_profile *names;
	struct sample_namer *namer;
	guint warnings_issued;
	bool ended;
};

struct python_sample {
	PyObject_VAR_HEAD
	struct python_stream *owner;
	const struct event *event;
	/* This is a GRefString. */
	char *comm;
	unsigned long long time, period, ip, address;
	int pid, tid, cpu;
	struct raw_stack stack;
	u8 raw[];
};

static void stream_dealloc(struct python_stream *self)
{
	g_clear_pointer(&self->namer, sample_namer__free);
	sample_reader__free(self->reader);
	source__free(self->source);
	Py_XDECREF(self->names);
	python_options__release(&self->options);
	module__end_reading(module__of(self));
	module__free_instance(self);
}

static bool open_stream(struct python_stream *self, const struct python_input *input)
{
	g_autoptr(GError) err = NULL;
	PyThreadState *thread = PyEval_SaveThread();

	/* Use no worker threads, because the program may fork while the stream is open. */
	self->options.read.threads = 1;
	self->source = python_input__source(input, &err);
	if (self->source)
		self->reader = sample_reader__open(self->source, &self->options.read, 0, &err);
	PyEval_RestoreThread(thread);
	if (!self->reader)
		return module__raise(module__of(self), err);
	self->stream = sample_reader__stream(self->reader);
	self->names = python_profile__new(module__of(self), profile__new(), NULL);
	if (self->names)
		self->namer = sample_namer__new(self->names->profile, self->stream,
						&self->options.read, self->options.lines);
	return self->namer;
}

PyObject *python__samples(PyObject *target, PyObject *args, PyObject *kwargs)
{
	struct module *module = PyModule_GetState(target);
	struct python_input input = {};
	PyObject *argument = NULL;
	struct python_stream *self;

	if (!PyArg_ParseTuple(args, "|O", &argument))
		return NULL;
	self = module__instance(module, CLASS_STREAM, 0);
	if (!self)
		return NULL;
	module__begin_reading(module);
	if (!python_options__parse(&self->options, module, kwargs) ||
	    !python_input__open(&input, module, argument) || !open_stream(self, &input))
		Py_CLEAR(self);
	python_input__release(&input);
	return (PyObject *)self;
}

/* This runs no Python code, so @resolved stays valid throughout. */
static PyObject *make_sample(struct python_stream *owner, const struct resolved *resolved)
{
	const struct sample *sample = &resolved->record.sample;
	struct python_sample *self =
		module__instance(module__of(owner), CLASS_SAMPLE, sample->raw.size);

	if (!self)
		return NULL;
	self->owner = (struct python_stream *)Py_NewRef(owner);
	self->event = sample->event;
	self->comm = g_ref_string_acquire((char *)resolved->comm);
	if (sample->raw.size)
		memcpy(self->raw, sample->raw.data, sample->raw.size);
	self->time = sample->time;
	self->period = sample->period;
	self->ip = sample->ip;
	self->address = sample->addr;
	self->pid = sample->pid;
	self->tid = sample->tid;
	self->cpu = sample->cpu;
	self->stack = sample_namer__intern(owner->namer, resolved);
	return (PyObject *)self;
}

static PyObject *stream_next(struct python_stream *self)
{
	g_autoptr(GError) err = NULL;
	const struct resolved *resolved =
		self->ended ? NULL : sample_reader__next(self->reader, &err);
	g_autoptr(PyObject) sample = NULL;

	self->ended = !resolved;
	if (err)
		return module__raise(module__of(self), err);
	if (resolved && !(sample = make_sample(self, resolved)))
		return NULL;
	if (!module__warn(module__of(self), self->options.read.diag, &self->warnings_issued))
		return NULL;
	return g_steal_pointer(&sample);
}

static PyObject *get_lost_samples(struct python_stream *self, void *unused)
{
	return PyLong_FromUnsignedLongLong(stream__lost_samples(self->stream));
}

static PyObject *get_notes(struct python_stream *self, void *unused)
{
	g_autoptr(PyObject) notes = PyList_New(0);

	for (enum gap gap = 0; notes && gap < NR_GAPS; gap++) {
		g_autofree char *text = gaps__describe(stream__gaps(self->stream), gap);

		if (text && !python__append(notes, python__text(text)))
			return NULL;
	}
	return g_steal_pointer(&notes);
}

static const PyGetSetDef stream_attributes[] = {
	{ "notes", (getter)get_notes, NULL, "What else the part read so far lacks." },
	{ "lost_samples", (getter)get_lost_samples, NULL,
	  "Samples dropped in the part read so far." },
	{},
};

const PyType_Spec stream_spec = {
	.name = "perfsf.SampleStream",
	.basicsize = sizeof(struct python_stream),
	.flags = SEALED_CLASS,
	.slots =
		(PyType_Slot[]){
			{ Py_tp_doc, "An iterator of samples, from samples()." },
			{ Py_tp_dealloc, stream_dealloc },
			{ Py_tp_iter, PyObject_SelfIter },
			{ Py_tp_iternext, stream_next },
			{ Py_tp_getset, (void *)stream_attributes },
			{},
		},
};

static void sample_dealloc(struct python_sample *self)
{
	g_ref_string_release(self->comm);
	Py_DECREF(self->owner);
	module__free_instance(self);
}

static PyObject *get_comm(struct python_sample *self, void *unused)
{
	return python__text(self->comm);
}

static PyObject *get_event(struct python_sample *self, void *unused)
{
	return python__text(self->event->merged_name);
}

static PyObject *get_pmu(struct python_sample *self, void *unused)
{
	return python__text(self->event->pmu);
}

static PyObject *get_cut(struct python_sample *self, void *unused)
{
	return walk_stop__is_cut(self->stack.stop) ?
		       python__text(walk_stop__name(self->stack.stop)) :
		       Py_NewRef(Py_None);
}

static PyObject *get_function(struct python_sample *self, void *unused)
{
	struct python_profile *names = self->owner->names;
	const struct profile *profile = names->profile;
	u32 host = stack__host(profile, sample_namer__leaf(self->owner->namer, self->stack));

	if (profile->out_of_memory)
		return PyErr_NoMemory();
	return python_profile__function(
		names, profile->frames.at[profile->stacks.at[host].frame].function);
}

static PyObject *get_frame(struct python_sample *self, void *unused)
{
	struct python_profile *names = self->owner->names;
	u32 leaf = sample_namer__leaf(self->owner->namer, self->stack);

	if (names->profile->out_of_memory)
		return PyErr_NoMemory();
	return python_profile__frame(names, names->profile->stacks.at[leaf].frame);
}

/* The [truncated] root is left out, because the attribute "cut" tells more. */
static PyObject *get_stack(struct python_sample *self, void *unused)
{
	struct python_profile *names = self->owner->names;
	const struct profile *profile = names->profile;
	u32 stack = sample_namer__stack(self->owner->namer, self->stack);
	g_autoptr(PyObject) frames = profile->out_of_memory ? PyErr_NoMemory() : PyList_New(0);

	for (; frames && stack != EMPTY_STACK; stack = profile->stacks.at[stack].parent) {
		u32 frame = profile->stacks.at[stack].frame;

		if (!(profile__function_of(profile, frame)->flags & FUNCTION_SYNTHETIC) &&
		    !python__append(frames, python_profile__frame(names, frame)))
			return NULL;
	}
	return frames ? PyList_AsTuple(frames) : NULL;
}

static PyObject *get_fields(struct python_sample *self, void *unused)
{
	const struct tracepoint *tracepoint = stream__tracepoint(self->owner->stream, self->event);
	g_autoptr(PyObject) fields = PyDict_New();

	for (u32 i = 0; fields && tracepoint && i < tracepoint->nr_fields; i++) {
		const struct trace_field *field = &tracepoint->fields[i];

		if (!field->is_common &&
		    !python__set(fields, field->name,
				 python__field(field, (struct bytes){ self->raw, Py_SIZE(self) },
					       MODULE_TEXT_ERRORS)))
			return NULL;
	}
	return g_steal_pointer(&fields);
}

#define AT(field) offsetof(struct python_sample, field), READONLY

static const PyMemberDef sample_members[] = {
	{ "time", T_ULONGLONG, AT(time), "In nanoseconds, on the recording's clock." },
	{ "period", T_ULONGLONG, AT(period), "How much of the event the sample stands for." },
	{ "ip", T_ULONGLONG, AT(ip), "The run-time address of the sampled instruction." },
	{ "address", T_ULONGLONG, AT(address), "The data address, where it was recorded; else 0." },
	{ "pid", T_INT, AT(pid), "The process." },
	{ "tid", T_INT, AT(tid), "The thread." },
	{ "cpu", T_INT, AT(cpu), "-1 where it was not recorded." },
	{},
};

static const PyGetSetDef sample_attributes[] = {
	{ "comm", (getter)get_comm, NULL, "The thread's name at the time." },
	{ "event", (getter)get_event, NULL, "The event's name." },
	{ "pmu", (getter)get_pmu, NULL, "The PMU that took the sample, such as cpu_atom." },
	{ "function", (getter)get_function, NULL, "The function that holds the instruction." },
	{ "frame", (getter)get_frame, NULL, "The innermost frame, which may be inlined." },
	{ "stack", (getter)get_stack, NULL, "The frames, innermost first." },
	{ "cut", (getter)get_cut, NULL, "Why the stack is not whole, or None." },
	{ "fields", (getter)get_fields, NULL, "A tracepoint's fields by name." },
	{},
};

const PyType_Spec sample_spec = {
	.name = "perfsf.Sample",
	.basicsize = sizeof(struct python_sample),
	.itemsize = 1,
	.flags = SEALED_CLASS,
	.slots =
		(PyType_Slot[]){
			{ Py_tp_doc, "One sample. It stays valid for as long as it is kept." },
			{ Py_tp_dealloc, sample_dealloc },
			{ Py_tp_repr, python__describe },
			{ Py_tp_members, (void *)sample_members },
			{ Py_tp_getset, (void *)sample_attributes },
			{},
		},
};
