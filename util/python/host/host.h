/* SPDX-License-Identifier: GPL-2.0-only */
/* Declares what the files of the handler host share. References follow the rules in common.h. */
#ifndef PERFSF_PYTHON_HOST_HOST_H
#define PERFSF_PYTHON_HOST_HOST_H

#include "util/python/common/common.h"

#include "util/script/script.h"

/* These strings are needed for every sample, so they are made only once. */
/* clang-format off */
#define FOR_EACH_KEY(X) \
	X(ev_name) X(attr) X(sample) X(raw_buf) X(comm) X(callchain) X(brstack) X(brstacksym) \
	X(iregs) X(uregs) X(pid) X(tid) X(cpu) X(ip) X(time) X(period) X(phys_addr) X(addr) \
	X(values) X(weight) X(transaction) X(datasrc) X(datasrc_decode) X(cpumode) X(symoff) \
	X(sym) X(sym_off) X(sym_srcline) X(dso) X(start) X(end) X(binding) X(name) \
	X(process_event) X(trace_unhandled)
/* clang-format on */

/* The keys of a frame's dictionary and of the "sym" dictionary in it, in perf's order. */
enum frame_key {
	FRAME_IP,
	FRAME_SYM,
	FRAME_SYM_OFF,
	FRAME_SYM_SRCLINE,
	FRAME_DSO,
	NR_FRAME_KEYS
};

enum symbol_key {
	SYMBOL_START,
	SYMBOL_END,
	SYMBOL_BINDING,
	SYMBOL_NAME,
	NR_SYMBOL_KEYS
};

struct frame_address {
	struct place place;
	u64 ip;
};

struct function_offset {
	/* This is NULL if the function is unknown. */
	const struct symbol *symbol;
	u64 offset;
};

/* The frames at one address: its function, and each function that is inlined there. */
struct address_frames {
	struct frame_address key;

	struct handler_frame *at;
	u32 nr;
	u32 times_in_chain;
	struct function_offset function;
};

/* One address of a call chain. */
struct host_chain_level {
	struct frame_address key;
	/* The index in host.addresses. An address in no mapping may be garbage, and gets NO_ID. */
	u32 id;
	/* The index of its outermost frame in host.entries. */
	u32 first_entry;
};

/* One item of the "callchain" list. */
struct host_chain_entry {
	/* If this is NULL, each sample gets a new dictionary. */
	struct kept_dict *kept;
	/* This is NULL for an address in no mapping, whose dictionary has only @ip. */
	struct handler_frame *frame;
	u64 ip;
};

/* The part of a sample's dictionary that is the same for all samples in one function. */
struct sample_template {
	const struct event *event;
	const struct object *object;
	u64 map_start, map_end;
	const struct symbol *function;

	PyObject *dict;
};

struct python_name {
	const char *text;

	PyObject *object;
};

struct host_event {
	/* Each "sample" dictionary starts as a copy of this one, which has all the keys. */
	PyObject *blank_sample;
	/* The one tuple in "values", for an event that records no counter values. */
	PyObject *zero_values;
	const struct tracepoint *tracepoint;
	PyObject *handler_name;
	/* The handler that was found last, and how many parameters it has. */
	PyObject *handler;
	long parameters;
	bool takes_any_number;
};

struct host {
	struct script *script;
	/* The namespace of the user's script. */
	PyObject *globals;
	/* Handlers pass this to the functions of perf_trace_context. */
	PyObject *context;
	/* The record that is being handled. It is NULL outside a handler. */
	const struct resolved *resolved;
	u64 samples, handled;
	/* This is NULL unless the script has set perf_db_export_mode. */
	struct database *database;

#define DECLARE_KEY(name) PyObject *name;
	struct {
		FOR_EACH_KEY(DECLARE_KEY)
	} keys;
	/* These refer to some of @keys again, by enum frame_key and enum symbol_key. */
	PyObject *frame_keys[NR_FRAME_KEYS], *symbol_keys[NR_SYMBOL_KEYS];
	PyObject *array_type;
	Py_ssize_t snapshot_size;
	/* This is indexed by event.index. */
	VEC(struct host_event) events;
	INTERN(struct python_name) names;
	INTERN(struct sample_template) templates;
	INTERN(struct address_frames) addresses;
	struct arena arena;
	/* The latest call chain, outermost first, as addresses and as frames. */
	VEC(struct host_chain_level) chain;
	VEC(struct host_chain_entry) entries;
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

/* Works like host__string(), but converts each text once. @text must live as long as the host. */
PyObject *host__name(struct host *host, const char *text);

/* Works like python__set(), for a key that is already an object. */
static inline bool host__set(PyObject *dict, PyObject *key, PyObject *value)
{
	g_autoptr(PyObject) owned = value;

	return owned && !PyDict_SetItem(dict, key, owned);
}

#define host__number PyLong_FromUnsignedLongLong

/* Returns the "callchain" list of the current sample. */
PyObject *host__call_chain(struct host *host);
/* Finds the function at @place. For the innermost place of the latest chain it needs no search. */
struct function_offset host__function_at(struct host *host, const struct place *place);
void host__release_frames(struct host *host);
/* Returns the argument for process_event(). */
PyObject *host__sample_dict(struct host *host, struct host_event *event, PyObject *call_chain);
/* Where the event has no data source, each part of the result says so. */
u64 host__data_source(const struct sample *sample);
/* Calls the handler for the current sample, whose event is a tracepoint. */
bool host__handle_tracepoint(struct host *host, struct host_event *event);
/* Tells the script's Core module the names of the event's flags and symbolic values. */
bool host__define_labels(struct host *host, struct host_event *event);

/* Has Python start in the active venv, or in the one that holds it. Warns if it cannot. */
PyStatus host__choose_environment(PyConfig *config, const char *support_folder);
bool host__init(struct host *host);
void host__release(struct host *host);
/* Calls @name() if the script has it. Takes over @arguments, a tuple that may be NULL on error. */
bool host__call_hook(struct host *host, const char *name, PyObject *arguments);
/* Gives every record to its handler. An error in the recording sets @err and no exception. */
bool host__feed(struct host *host, GError **err);

#define CONTEXT_NAME "perf_trace_context.context"
PyObject *host__context_module(void);

#endif
