// SPDX-License-Identifier: GPL-2.0-only
/* Calls the handlers of tracepoints, which are SYSTEM__EVENT() and trace_unhandled(). */
#include "util/python/host/host.h"

/* A handler's arguments start with the event's name and the context, then the common values. */
#define FIRST_COMMON 2
#define NR_COMMON 6

/* Scripts for perf expect an array to be a bytearray. Ours also has its elements in .values. */
static PyObject *make_field(struct host *host, const struct trace_field *field)
{
	struct bytes raw = host->resolved->record.sample.raw, bytes;
	g_autoptr(PyObject) value = python__field(field, raw, HOST_TEXT_ERRORS);
	g_autoptr(PyObject) array = NULL;

	if (!value || !PyList_Check(value))
		return g_steal_pointer(&value);
	bytes = trace_field__bytes(field, raw);
	array = PyObject_CallFunction(host->array_type, "y#", bytes.data, (Py_ssize_t)bytes.size);
	if (!array || PyObject_SetAttr(array, host->keys.values, value))
		return NULL;
	return g_steal_pointer(&array);
}

/* Returns a list of the arguments that every handler starts with. */
static PyObject *start_arguments(struct host *host, const struct host_event *event)
{
	const struct sample *sample = &host->resolved->record.sample;
	const struct trace_field *pid = tracepoint__field(event->tracepoint, "common_pid");

	return Py_BuildValue("[OOiKKiNN]", event->handler_name, host->context, (int)sample->cpu,
			     (unsigned long long)(sample->time / NSEC_PER_SEC),
			     (unsigned long long)(sample->time % NSEC_PER_SEC),
			     pid && sample->raw.data ?
				     (int)trace_field__number(pid, sample->raw, 0) :
				     sample->tid,
			     host__string(host->resolved->comm), host__call_chain(host));
}

/* Appends each field to a list, or sets it in a dictionary. */
static bool add_fields(struct host *host, const struct tracepoint *tracepoint, PyObject *to)
{
	for (u32 i = 0; i < tracepoint->nr_fields; i++) {
		const struct trace_field *field = &tracepoint->fields[i];
		g_autoptr(PyObject) value = NULL;

		if (field->is_common)
			continue;
		value = make_field(host, field);
		if (!value || (PyList_Check(to) ? PyList_Append(to, value) :
						  PyDict_SetItemString(to, field->name, value)))
			return false;
	}
	return true;
}

/* trace_unhandled() gets all but its first two arguments in one dictionary. */
static bool add_fields_dict(struct host *host, const struct tracepoint *tracepoint,
			    PyObject *arguments)
{
	static const char *const names[NR_COMMON] = { "common_cpu",  "common_s",
						      "common_ns",   "common_pid",
						      "common_comm", "common_callchain" };
	g_autoptr(PyObject) fields = PyDict_New();

	for (int i = 0; fields && i < NR_COMMON; i++)
		if (PyDict_SetItemString(fields, names[i],
					 PyList_GET_ITEM(arguments, FIRST_COMMON + i)))
			return false;
	return fields && add_fields(host, tracepoint, fields) &&
	       !PyList_SetSlice(arguments, FIRST_COMMON, FIRST_COMMON + NR_COMMON, NULL) &&
	       !PyList_Append(arguments, fields);
}

static void inspect_handler(struct host_event *event, PyObject *handler)
{
	PyObject *function = PyMethod_Check(handler) ? PyMethod_GET_FUNCTION(handler) : handler;
	PyCodeObject *code =
		PyFunction_Check(function) ? (PyCodeObject *)PyFunction_GET_CODE(function) : NULL;

	Py_INCREF(handler);
	Py_XSETREF(event->handler, handler);
	event->parameters = code ? code->co_argcount - (function != handler) : 0;
	event->takes_any_number = !code || (code->co_flags & CO_VARARGS);
}

/* Newer kernels add fields at the end. A handler with too few parameters does not get those. */
static bool fit_arguments(struct host *host, struct host_event *event, PyObject *arguments,
			  PyObject *call_chain)
{
	Py_ssize_t count = PyList_GET_SIZE(arguments);
	g_autoptr(PyObject) sample = NULL;

	if (event->parameters == count + 1) {
		sample = host__sample_dict(host, event, call_chain);
		return sample && !PyList_Append(arguments, sample);
	}
	if (event->takes_any_number || event->parameters >= count ||
	    event->parameters < FIRST_COMMON + NR_COMMON)
		return true;
	diag__warn(script__options(host->script)->read->diag,
		   "the handler of %s has no parameters for its last %zd fields",
		   event->tracepoint->full_name, count - event->parameters);
	return !PyList_SetSlice(arguments, event->parameters, count, NULL);
}

bool host__handle_tracepoint(struct host *host, struct host_event *event)
{
	PyObject *own = PyDict_GetItem(host->globals, event->handler_name);
	PyObject *handler = own ?: PyDict_GetItem(host->globals, host->keys.trace_unhandled);
	g_autoptr(PyObject) arguments = NULL;
	g_autoptr(PyObject) call_chain = NULL;
	g_autoptr(PyObject) result = NULL;

	if (!handler || !PyCallable_Check(handler))
		return true;
	if (handler != event->handler)
		inspect_handler(event, handler);
	arguments = start_arguments(host, event);
	call_chain = arguments ? PySequence_GetItem(arguments, FIRST_COMMON + NR_COMMON - 1) : NULL;
	if (!call_chain ||
	    !(own ? add_fields : add_fields_dict)(host, event->tracepoint, arguments) ||
	    !fit_arguments(host, event, arguments, call_chain))
		return false;
	host->handled++;
	result = PyObject_Vectorcall(event->handler, PySequence_Fast_ITEMS(arguments),
				     PyList_GET_SIZE(arguments), NULL);
	return result;
}

struct label_target {
	struct host *host;
	PyObject *event_name;
};

/* As in perf, a script may define these functions itself. Usually they come from Core. */
static void call_core(struct host *host, const char *name, PyObject *arguments)
{
	PyObject *core = PyDict_GetItemString(PyImport_GetModuleDict(), "Core");
	PyObject *function = PyDict_GetItemString(host->globals, name);
	g_autoptr(PyObject) owned = arguments;

	if (!function && core && PyModule_Check(core))
		function = PyDict_GetItemString(PyModule_GetDict(core), name);
	if (function && arguments)
		Py_XDECREF(PyObject_CallObject(function, arguments));
}

static void define_label(const struct field_label *label, void *context)
{
	const struct label_target *target = context;

	if (!PyErr_Occurred() && label->delimiter)
		call_core(
			target->host, "define_flag_field",
			Py_BuildValue("(Oss)", target->event_name, label->field, label->delimiter));
	if (!PyErr_Occurred())
		call_core(target->host,
			  label->delimiter ? "define_flag_value" : "define_symbolic_value",
			  Py_BuildValue(label->delimiter ? "(OsKs)" : "(OsLs)", target->event_name,
					label->field, (unsigned long long)label->value,
					label->text));
}

bool host__define_labels(struct host *host, struct host_event *event)
{
	tracepoint__for_each_label(event->tracepoint, define_label,
				   &(struct label_target){ host, event->handler_name });
	return !PyErr_Occurred();
}
