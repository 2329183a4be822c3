// SPDX-License-Identifier: GPL-2.0-only
/* Gives each record to the script's handler for it. */
#include "util/python/host/database.h"
#include "util/python/host/dict-snapshot.h"
#include "util/script/starter.h"

static void list_frame_keys(struct host *host)
{
	PyObject *const frame[] = { host->keys.ip, host->keys.sym, host->keys.sym_off,
				    host->keys.sym_srcline, host->keys.dso };
	PyObject *const symbol[] = { host->keys.start, host->keys.end, host->keys.binding,
				     host->keys.name };

	memcpy(host->frame_keys, frame, sizeof(host->frame_keys));
	memcpy(host->symbol_keys, symbol, sizeof(host->symbol_keys));
}

bool host__init(struct host *host)
{
#define MAKE_KEY(name) &&(host->keys.name = PyUnicode_InternFromString(#name))
	host->scratch = g_string_new(NULL);
	host->context = PyCapsule_New(host, CONTEXT_NAME, NULL);
	/* This subclass of bytearray has the same name, so that it prints like one. */
	host->array_type =
		PyObject_CallFunction((PyObject *)&PyType_Type, "s(O){s(s)}", "bytearray",
				      &PyByteArray_Type, "__slots__", "values");
	if (!(host->context && host->array_type FOR_EACH_KEY(MAKE_KEY)))
		return false;
	list_frame_keys(host);
	host->snapshot_size = dict_snapshot__size();
	return host->snapshot_size > 0;
}

PyObject *host__name(struct host *host, const char *text)
{
	u32 id = intern_by(&host->names, object, &(struct python_name){ text });

	if (id == NO_ID)
		return PyErr_NoMemory();
	if (!host->names.at[id].object)
		host->names.at[id].object = host__string(text);
	return Py_XNewRef(host->names.at[id].object);
}

void host__release(struct host *host)
{
#define RELEASE_KEY(name) Py_XDECREF(host->keys.name);
	FOR_EACH_KEY(RELEASE_KEY)
	vec__for_each(event, &host->events) {
		Py_XDECREF(event->blank_sample);
		Py_XDECREF(event->zero_values);
		Py_XDECREF(event->handler_name);
		Py_XDECREF(event->handler);
	}
	vec__for_each(template, &host->templates)
		Py_XDECREF(template->dict);
	vec__for_each(name, &host->names)
		Py_XDECREF(name->object);
	vec__release(&host->events);
	intern__release(&host->templates);
	intern__release(&host->names);
	host__release_frames(host);
	g_clear_pointer(&host->database, database__free);
	Py_XDECREF(host->array_type);
	Py_XDECREF(host->context);
	if (host->scratch)
		g_string_free(host->scratch, TRUE);
}

bool host__call_hook(struct host *host, const char *name, PyObject *arguments)
{
	PyObject *hook = PyDict_GetItemString(host->globals, name);
	g_autoptr(PyObject) owned = arguments;
	g_autoptr(PyObject) result = NULL;

	if (!arguments || !hook || !PyCallable_Check(hook))
		return arguments;
	host->handled++;
	result = PyObject_CallObject(hook, arguments);
	return result;
}

/* A tracepoint whose format is missing is handled like any other event. */
static bool set_up_tracepoint(struct host *host, struct host_event *state,
			      const struct event *event)
{
	g_autofree char *name = NULL;

	state->tracepoint = script__tracepoint(host->script, event);
	if (!state->tracepoint)
		return true;
	name = tracepoint__handler_name(state->tracepoint);
	state->handler_name = PyUnicode_InternFromString(name);
	return state->handler_name && host__define_labels(host, state);
}

static bool call_process_event(struct host *host, struct host_event *event)
{
	PyObject *handler = PyDict_GetItem(host->globals, host->keys.process_event);
	g_autoptr(PyObject) call_chain = NULL;
	g_autoptr(PyObject) sample = NULL;
	g_autoptr(PyObject) result = NULL;

	if (!handler || !PyCallable_Check(handler))
		return true;
	host->handled++;
	Py_INCREF(handler);
	call_chain = host__call_chain(host);
	sample = call_chain ? host__sample_dict(host, event, call_chain) : NULL;
	result = sample ? PyObject_CallOneArg(handler, sample) : NULL;
	Py_DECREF(handler);
	return result;
}

static bool handle_sample(struct host *host, const struct event *event)
{
	struct host_event *state;

	if (!vec__pad(&host->events, event->index + 1))
		return PyErr_NoMemory();
	state = &host->events.at[event->index];
	host->samples++;
	if (!state->tracepoint && !state->blank_sample && !set_up_tracepoint(host, state, event))
		return false;
	if (state->tracepoint)
		return host__handle_tracepoint(host, state);
	return host->database ? database__add_sample(host->database) :
				call_process_event(host, state);
}

static bool handle_switch(struct host *host, const struct perf_record_switch *record,
			  const struct sample *sample)
{
	bool out = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool preempted = out && (record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	bool has_other = record->header.type == PERF_RECORD_SWITCH_CPU_WIDE;

	/* The constant arguments would describe a virtual machine, which is not supported. */
	return host__call_hook(
		host, "context_switch",
		Py_BuildValue("(KiiiiiiNNii)", (unsigned long long)sample->time, sample->cpu,
			      sample->pid, sample->tid, has_other ? (int)record->next_prev_pid : -1,
			      has_other ? (int)record->next_prev_tid : -1, -1, PyBool_FromLong(out),
			      PyBool_FromLong(preempted), 0, -1));
}

static bool handle_record(struct host *host, const union perf_event *raw,
			  const struct sample *sample)
{
	switch (raw->header.type) {
	case PERF_RECORD_SAMPLE:
		return handle_sample(host, sample->event);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (host->database)
			return database__add_record(host->database);
		return handle_switch(host, &raw->context_switch, sample);
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		return host__call_hook(
			host, raw->header.type == PERF_RECORD_THROTTLE ? "throttle" : "unthrottle",
			Py_BuildValue("(KKKiii)", raw->throttle.time, raw->throttle.id,
				      raw->throttle.stream_id, sample->cpu, sample->pid,
				      sample->tid));
	default:
		return !host->database || database__add_record(host->database);
	}
}

bool host__feed(struct host *host, GError **err)
{
	bool going = true;

	host->handled = 0;
	while (going && (host->resolved = script__next(host->script, err)))
		going = handle_record(host, host->resolved->record.raw,
				      &host->resolved->record.sample) &&
			!PyErr_CheckSignals();
	host->resolved = NULL;
	if (going && host->samples && !host->handled)
		diag__warn(script__options(host->script)->read->diag,
			   "the script has no handler for any of the %" PRIu64
			   " samples: script -g python writes one to start from",
			   host->samples);
	return going && !*err && !PyErr_CheckSignals();
}
