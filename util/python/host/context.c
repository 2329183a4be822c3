// SPDX-License-Identifier: GPL-2.0-only
/* The perf_trace_context module tells a handler more about the current sample. */
#include "util/python/host/host.h"

static struct host *host_of(PyObject *context)
{
	struct host *host = PyCapsule_GetPointer(context, CONTEXT_NAME);

	if (!host ||
	    (host->resolved && host->resolved->record.raw->header.type == PERF_RECORD_SAMPLE))
		return host;
	PyErr_SetString(PyExc_RuntimeError,
			"no sample is being handled: call this only from within a handler");
	return NULL;
}

static PyObject *common_field(PyObject *context, const char *name)
{
	struct host *host = host_of(context);
	const struct tracepoint *tracepoint;
	const struct trace_field *field;
	const struct sample *sample;

	if (!host)
		return NULL;
	sample = &host->resolved->record.sample;
	tracepoint = script__tracepoint(host->script, sample->event);
	field = tracepoint ? tracepoint__field(tracepoint, name) : NULL;
	return PyLong_FromLongLong(field ? (s64)trace_field__number(field, sample->raw, 0) : 0);
}

static PyObject *common_pc(PyObject *module, PyObject *context)
{
	return common_field(context, "common_preempt_count");
}

static PyObject *common_flags(PyObject *module, PyObject *context)
{
	return common_field(context, "common_flags");
}

static PyObject *common_lock_depth(PyObject *module, PyObject *context)
{
	return common_field(context, "common_lock_depth");
}

static struct place leaf_place(struct host *host)
{
	struct location leaf = script__leaf(host->script);

	return script__place(host->script, &leaf);
}

static PyObject *perf_sample_insn(PyObject *module, PyObject *context)
{
	struct host *host = host_of(context);
	struct place place;
	struct bytes code;

	if (!host)
		return NULL;
	place = leaf_place(host);
	code = script__instruction(host->script, &place);
	return Py_BuildValue("y#", code.size ? code.data : NULL, (Py_ssize_t)code.size);
}

static PyObject *describe_source(PyObject *context, bool with_text)
{
	struct host *host = host_of(context);
	const struct source_frame *frame;
	struct place place;
	struct bytes text;
	g_autoptr(PyObject) file = NULL;

	if (!host)
		return NULL;
	place = leaf_place(host);
	frame = script__names(host->script, &place, SOURCE_LINES).frames.at;
	file = *frame->file ? host__string(frame->file) : Py_BuildValue("");
	if (!file || !with_text)
		return Py_BuildValue("(OI)", file, frame->line);
	text = script__source_text(host->script, frame);
	return Py_BuildValue("(OIN)", file, frame->line,
			     text.data ? host__text(text.data, text.size) : Py_BuildValue(""));
}

static PyObject *perf_sample_srcline(PyObject *module, PyObject *context)
{
	return describe_source(context, false);
}

static PyObject *perf_sample_srccode(PyObject *module, PyObject *context)
{
	return describe_source(context, true);
}

static PyObject *perf_set_itrace_options(PyObject *module, PyObject *arguments)
{
	return PyLong_FromLong(-1);
}

PyObject *host__context_module(void)
{
	static PyMethodDef functions[] = {
		{ "common_pc", common_pc, METH_O, "The tracepoint's preemption count, or 0." },
		{ "common_flags", common_flags, METH_O, "The tracepoint's interrupt flags, or 0." },
		{ "common_lock_depth", common_lock_depth, METH_O,
		  "The lock depth of very old kernels, or 0." },
		{ "perf_sample_insn", perf_sample_insn, METH_O,
		  "The bytes of the sampled instruction, or None." },
		{ "perf_sample_srcline", perf_sample_srcline, METH_O,
		  "The sample's (file, line)." },
		{ "perf_sample_srccode", perf_sample_srccode, METH_O,
		  "The sample's (file, line, text)." },
		{ "perf_set_itrace_options", perf_set_itrace_options, METH_VARARGS,
		  "Always -1: processor traces are not decoded." },
		{},
	};
	static PyModuleDef definition = { PyModuleDef_HEAD_INIT, "perf_trace_context",
					  "More about the sample that is being handled.", -1,
					  functions };

	return PyModule_Create(&definition);
}
