// SPDX-License-Identifier: GPL-2.0-only
/* Gives the rows of samples, of the code that they lie in, and of context switches. */
#include "util/python/host/database.h"

#include "util/script/decode.h"

#define HOST_PID (-1)

/* These are the bits of a branch type in perf's tables. */
enum {
	IS_BRANCH = 1 << 0,
	IS_CALL = 1 << 1 | IS_BRANCH,
	IS_RETURN = 1 << 2 | IS_BRANCH,
	IS_CONDITIONAL = 1 << 3 | IS_BRANCH,
	OF_SYSTEM_CALL = 1 << 4,
	IS_ASYNCHRONOUS = 1 << 5 | IS_BRANCH,
	OF_INTERRUPT = 1 << 6,
	IS_ABORT = 1 << 7 | IS_BRANCH,
	BEGINS_TRACE = 1 << 8,
	ENDS_TRACE = 1 << 9,
	ENTERS_GUEST = 1 << 11,
	LEAVES_GUEST = 1 << 12,
};

static const struct branch_type {
	int bits;
	const char *name;
} branch_types[] = {
	{ 0, "no branch" },
	{ IS_CALL, "call" },
	{ IS_RETURN, "return" },
	{ IS_CONDITIONAL, "conditional jump" },
	{ IS_BRANCH, "unconditional jump" },
	{ IS_CALL | OF_INTERRUPT, "software interrupt" },
	{ IS_RETURN | OF_INTERRUPT, "return from interrupt" },
	{ IS_CALL | OF_SYSTEM_CALL, "system call" },
	{ IS_RETURN | OF_SYSTEM_CALL, "return from system call" },
	{ IS_ASYNCHRONOUS, "asynchronous branch" },
	{ IS_CALL | IS_ASYNCHRONOUS | OF_INTERRUPT, "hardware interrupt" },
	{ IS_ABORT, "transaction abort" },
	{ IS_BRANCH | BEGINS_TRACE, "trace begin" },
	{ IS_BRANCH | ENDS_TRACE, "trace end" },
	{ IS_CALL | ENTERS_GUEST, "vm entry" },
	{ IS_CALL | LEAVES_GUEST, "vm exit" },
};

struct symbol_row {
	const struct object *object;
	const struct symbol *function;
	/* The name of a function that is inlined in @function, or NULL. */
	const char *inlined;
	/* The offset of code that has no function, or 0. */
	u64 offset;
};

struct path_key {
	u32 parent;
	u32 symbol;
	/* Only an address in no object has one. */
	u64 ip;
};

/* In each table, an entry's id is its index plus one. */
struct database {
	struct host *host;
	struct thread_tables *threads;
	bool has_call_paths, has_machine;
	INTERN(const struct event *) events;
	INTERN(const struct object *) objects;
	INTERN(struct symbol_row) symbols;
	INTERN(struct path_key) paths;
	struct string_pool inlined_names;
	unsigned long long last_sample, last_switch;
};

struct code_ids {
	u32 object, symbol;
	long long offset;
};

#define add_row(database, table, ...)                                                              \
	host__call_hook((database)->host, table, Py_BuildValue(__VA_ARGS__))

/* The functions that return an id return 0 after an exception. */
static u32 no_memory(void)
{
	PyErr_NoMemory();
	return 0;
}

static bool add_branch_types(struct database *database)
{
	const struct branch_type *type, *end = branch_types + ARRAY_SIZE(branch_types);
	bool ok = true;

	for (type = branch_types; ok && type < end; type++)
		ok = add_row(database, "branch_type_table", "(is)", type->bits, type->name);
	for (type = branch_types; ok && type < end; type++)
		if (type->bits != IS_BRANCH && !(type->bits & (BEGINS_TRACE | ENDS_TRACE)))
			ok = add_row(database, "branch_type_table", "(iN)",
				     type->bits | BEGINS_TRACE,
				     PyUnicode_FromFormat("trace begin / %s", type->name)) &&
			     add_row(database, "branch_type_table", "(iN)", type->bits | ENDS_TRACE,
				     PyUnicode_FromFormat("%s / trace end", type->name));
	return ok;
}

static bool is_set(struct host *host, const char *name)
{
	PyObject *value = PyDict_GetItemString(host->globals, name);

	return value && PyObject_IsTrue(value) > 0;
}

bool database__begin(struct host *host)
{
	if (!is_set(host, "perf_db_export_mode"))
		return !PyErr_Occurred();
	host->database = g_new(struct database, 1);
	*host->database = (struct database){ host, thread_tables__new(host),
					     is_set(host, "perf_db_export_callchains") };
	return !PyErr_Occurred() && add_branch_types(host->database);
}

void database__free(struct database *database)
{
	thread_tables__free(database->threads);
	intern__release(&database->events);
	intern__release(&database->objects);
	intern__release(&database->symbols);
	intern__release(&database->paths);
	string_pool__release(&database->inlined_names);
	g_free(database);
}

static bool add_machine(struct database *database)
{
	if (database->has_machine)
		return true;
	database->has_machine = true;
	return add_row(database, "machine_table", "(iis)", MACHINE_ID, HOST_PID, "");
}

static u32 event_id(struct database *database, const struct event *event)
{
	u32 known = database->events.nr, index = intern(&database->events, &event);

	if (index == NO_ID)
		return no_memory();
	if (index == known &&
	    !add_row(database, "evsel_table", "(IN)", index + 1,
		     host__string(script__event_name(database->host->script, event))))
		return 0;
	return index + 1;
}

static u32 object_id(struct database *database, const struct place *place)
{
	const struct object *object = place->object;
	u32 known = database->objects.nr, index = intern(&database->objects, &object);
	struct build_id id;

	if (index != known)
		return index == NO_ID ? no_memory() : index + 1;
	id = object__build_id(place->object);
	if (!add_row(database, "dso_table", "(IiNNs)", index + 1, MACHINE_ID,
		     host__string(object->name), host__string(place__path(place)),
		     build_id__text(&id).hex))
		return 0;
	return index + 1;
}

/* @inlined names a function that is inlined at @place, or is NULL for the one that holds it. */
static u32 symbol_id(struct database *database, const struct place *place,
		     const struct place_names *names, const char *inlined)
{
	const struct symbol *function = names->function;
	struct symbol_row key = { place->object, function, .offset = function ? 0 : place->offset };
	u32 object = object_id(database, place), known = database->symbols.nr, index;
	/* As in perf, bounds are offsets in the file, and for the kernel addresses. */
	u64 start = place->offset - (function ? names->offset : 0);

	if (!object)
		return 0;
	if (inlined &&
	    !(key.inlined = string_pool__add(&database->inlined_names, inlined, strlen(inlined))))
		return no_memory();
	index = intern(&database->symbols, &key);
	if (index != known)
		return index == NO_ID ? no_memory() : index + 1;
	if (!add_row(database, "symbol_table", "(IILLiN)", index + 1, object, (long long)start,
		     (long long)(start + (function ? function->size : 0)),
		     function ? function->binding : 0,
		     host__string(inlined	   ?:
					  function ? function->name :
						     "unknown")))
		return 0;
	return index + 1;
}

static bool find_code(struct database *database, const struct location *location,
		      struct code_ids *ids)
{
	struct place place = script__place(database->host->script, location);
	struct place_names names = script__names(database->host->script, &place, 0);

	if (!location->map)
		return true;
	ids->offset = names.function ? (long long)names.offset : 0;
	ids->symbol = symbol_id(database, &place, &names, NULL);
	ids->object = ids->symbol ? object_id(database, &place) : 0;
	return ids->object;
}

static u32 path_id(struct database *database, struct path_key key)
{
	u32 known = database->paths.nr, index = intern(&database->paths, &key);

	if (index == NO_ID)
		return no_memory();
	if (index == known && !add_row(database, "call_path_table", "(IIIL)", index + 1, key.parent,
				       key.symbol, (long long)key.ip))
		return 0;
	return index + 1;
}

/* Extends the path @id by the function at @location, and by those that are inlined there. */
static u32 extend_path(struct database *database, u32 id, const struct location *location)
{
	struct place place = script__place(database->host->script, location);
	struct place_names names = script__names(database->host->script, &place, SOURCE_INLINES);

	if (!location->map)
		return path_id(database, (struct path_key){ id, .ip = location->ip });
	for (u32 i = names.frames.nr; id && i--;) {
		u32 symbol = symbol_id(database, &place, &names,
				       i + 1 < names.frames.nr ? names.frames.at[i].name : NULL);

		id = symbol ? path_id(database, (struct path_key){ id, symbol }) : 0;
	}
	return id;
}

static bool find_call_path(struct database *database, u32 *id)
{
	const struct location *chain = NULL;
	u32 nr = 0;

	if (database->has_call_paths)
		chain = script__chain(database->host->script, &nr);
	if (!nr)
		return true;
	*id = path_id(database, (struct path_key){});
	while (*id && nr--)
		*id = extend_path(database, *id, &chain[nr]);
	return *id;
}

static bool find_data(struct database *database, struct code_ids *ids)
{
	const struct resolved *resolved = database->host->resolved;
	const struct sample *sample = &resolved->record.sample;
	struct location data;

	if (!(sample->event->attr.sample_type & PERF_SAMPLE_ADDR) ||
	    !decode__address_has_symbol(&sample->event->attr))
		return true;
	data = resolved__locate_any(resolved, sample->addr);
	return find_code(database, &data, ids);
}

/* The zeros are the branch type and the counts that only a processor trace has. */
bool database__add_sample(struct database *database)
{
	const struct resolved *resolved = database->host->resolved;
	const struct sample *sample = &resolved->record.sample;
	struct location leaf = script__leaf(database->host->script);
	u32 event = event_id(database, sample->event), path = 0;
	struct code_ids code = {}, data = {};
	struct thread_ids ids;

	if (!event || !add_machine(database) ||
	    !thread_tables__export(database->threads, sample->pid, sample->tid, resolved->comm,
				   &ids) ||
	    !find_code(database, &leaf, &code) || !find_call_path(database, &path) ||
	    !find_data(database, &data))
		return false;
	return add_row(database, "sample_table", "(KIiIIIILLLiIILLLLLLiiIiii)",
		       ++database->last_sample, event, MACHINE_ID, ids.thread, ids.comm,
		       code.object, code.symbol, code.offset, (long long)sample->ip,
		       (long long)sample->time, (int)sample->cpu, data.object, data.symbol,
		       data.offset, (long long)sample->addr, (long long)sample->period,
		       (long long)decode__weight(sample), (long long)sample->transaction,
		       (long long)host__data_source(sample), 0, 0, path, 0, 0, 0);
}

static bool add_switch(struct database *database, const struct perf_record_switch *record,
		       const struct sample *sample)
{
	bool out = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool preempted = out && (record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	struct thread_ids own, other = {};

	if (!add_machine(database) ||
	    !thread_tables__export(database->threads, sample->pid, sample->tid, NULL, &own))
		return false;
	if (record->header.type == PERF_RECORD_SWITCH_CPU_WIDE &&
	    !thread_tables__export(database->threads, record->next_prev_pid, record->next_prev_tid,
				   NULL, &other))
		return false;
	/* A switch needs a thread that is known, other than the idle one. */
	if (!(own.thread && sample->tid) && !(other.thread && record->next_prev_tid))
		return true;
	return add_row(database, "context_switch_table", "(KiLiIIIIi)", ++database->last_switch,
		       MACHINE_ID, (long long)sample->time, (int)sample->cpu,
		       (out ? own : other).thread, (out ? own : other).comm,
		       (out ? other : own).thread, (out ? other : own).comm, out | preempted << 1);
}

bool database__add_record(struct database *database)
{
	const struct record *record = &database->host->resolved->record;
	u32 type = record->raw->header.type;

	if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE)
		return add_switch(database, &record->raw->context_switch, &record->sample);
	return thread_tables__note(database->threads, record);
}
