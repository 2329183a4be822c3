/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of the handler host share. The rules of common.h for references apply. */
#ifndef PERFSF_PYTHON_HOST_HOST_H
#define PERFSF_PYTHON_HOST_HOST_H

#include "util/python/common/common.h"

#include "util/script/script.h"

/* The dictionary keys that every sample needs, made once. */
/* clang-format off */
#define FOR_EACH_KEY(X) \
	X(ev_name) X(attr) X(sample) X(raw_buf) X(comm) X(callchain) X(brstack) X(brstacksym) \
	X(iregs) X(uregs) X(pid) X(tid) X(cpu) X(ip) X(time) X(period) X(phys_addr) X(addr) \
	X(values) X(weight) X(transaction) X(datasrc) X(datasrc_decode) X(cpumode) X(sym) \
	X(process_event) X(trace_unhandled)
/* clang-format on */

/* A dictionary that a handler has had, and that serves again if it was left as it was. */
struct lent_dict {
	PyObject *dict;
	u64 version;
};

struct frame_copy {
	struct lent_dict entry, symbol;
};

/* An entry of a call chain. Recursion puts one in a chain many times, and each needs a copy. */
struct chain_frame {
	PyObject *pristine, *pristine_symbol;
	VEC(struct frame_copy) copies;
};

/* The entries for one address: one, and one more for each inlined function. */
struct chain_frames {
	struct place place;
	u64 ip;
	struct chain_frame *at;
	u32 nr;
	/* How often the address has come up in the chain of sample number @sample. */
	u32 uses;
	u64 sample;
};

/* The start of a sample's dictionary: all that its event and its address decide. */
struct sample_start {
	struct place place;
	const struct event *event;
	u64 map_start, map_end;
	PyObject *dict;
};

struct host_event {
	/* The "sample" dictionary with all its keys. */
	PyObject *blank_sample;
	const struct tracepoint *tracepoint;
	PyObject *handler_name;
	/* The handler that was found last, and what it takes. */
	PyObject *handler;
	long parameters;
	bool takes_any_number;
};

struct host {
	struct script *script;
	/* The namespace of the user's script. */
	PyObject *globals;
	/* What handlers pass to the functions of perf_trace_context. */
	PyObject *context;
	/* The record being handled; NULL outside a handler. */
	const struct resolved *resolved;
	u64 samples, handled;

#define DECLARE_KEY(name) PyObject *name;
	struct {
		FOR_EACH_KEY(DECLARE_KEY)
	} keys;
	PyObject *array_type;
	/* By event index. */
	VEC(struct host_event) events;
	INTERN(struct chain_frames) frames;
	INTERN(struct sample_start) starts;
	/* The entries of the chain being made, each with a reference. */
	VEC(PyObject *) chain;
	GString *scratch;
};

/* Names are arbitrary bytes. A byte that is not UTF-8 becomes \xNN. */
#define HOST_TEXT_ERRORS "backslashreplace"

static inline PyObject *host__text(const void *text, size_t length)
{
	return PyUnicode_DecodeUTF8(text, length, HOST_TEXT_ERRORS);
}

static inline PyObject *host__string(const char *text)
{
	return host__text(text, strlen(text));
}

/* Like python__set(), for a key that is an object already. */
static inline bool host__set(PyObject *dict, PyObject *key, PyObject *value)
{
	g_autoptr(PyObject) owned = value;

	return owned && !PyDict_SetItem(dict, key, owned);
}

#define host__number PyLong_FromUnsignedLongLong

/* The current sample's "callchain" list. */
PyObject *host__call_chain(struct host *host);
void host__release_frames(struct host *host);
/* The argument of process_event(). */
PyObject *host__sample_dict(struct host *host, struct host_event *event, PyObject *call_chain);
/* Calls the handler of the current sample, which is of a tracepoint. */
bool host__handle_tracepoint(struct host *host, struct host_event *event);
/* Tells the script's Core module the names of the event's flags and symbolic values. */
bool host__define_labels(struct host *host, struct host_event *event);

bool host__init(struct host *host);
void host__release(struct host *host);
/* Calls @name() if the script has it. Takes over @arguments, a tuple that may be NULL on error. */
bool host__call_hook(struct host *host, const char *name, PyObject *arguments);
/* Gives every record to its handler. An error in the recording sets @err and no exception. */
bool host__feed(struct host *host, GError **err);

#define CONTEXT_NAME "perf_trace_context.context"
PyObject *host__context_module(void);

#endif
