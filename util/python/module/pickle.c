// SPDX-License-Identifier: GPL-2.0-only
/*
 * Pickles a profile. The bytes are a version number, then the strings and the tables, with all
 * numbers in ULEB128. The same code describes the tables for both writing and reading. The bytes
 * are not trusted, so reading checks every id.
 *
 * Users store pickles, so a new layout needs a new version, and this one must stay readable.
 */
#include "util/python/module/module.h"

#include "util/base/cursor.h"

#define PICKLE_VERSION 3

struct pickled_string {
	const char *text;

	u32 id;
};

struct pickle_codec {
	struct profile *profile;
	u64 version;
	/* These are used for writing. */
	bool writing, out_of_memory;
	VEC(u8) out;
	INTERN(struct pickled_string) strings;
	/* This is used for reading. */
	struct cursor in;
};

static u64 number(struct pickle_codec *codec, u64 value)
{
	if (!codec->writing)
		return cursor__uleb128(&codec->in);
	for (u64 rest = value;; rest >>= 7) {
		codec->out_of_memory |= !vec__push(&codec->out, (rest & 0x7f) | (rest > 0x7f) << 7);
		if (rest <= 0x7f)
			return value;
	}
}

/* Writes or reads a number, which must be below @limit. */
static u32 id(struct pickle_codec *codec, u32 value, u64 limit)
{
	u64 result = number(codec, value);

	codec->in.overrun |= result >= limit;
	return result < limit ? result : 0;
}

/* Writes or reads a count. Each item takes at least a byte, which limits a valid count. */
static u32 count(struct pickle_codec *codec, u32 value)
{
	return id(codec, value, codec->writing ? UINT64_MAX : cursor__left(&codec->in));
}

static const char *text(struct pickle_codec *codec, const char *value)
{
	struct string_pool *pool = &codec->profile->strings;
	u32 known = intern__find_by(&codec->strings, id, &(struct pickled_string){ value });
	u32 index = known == NO_ID ? 0 : codec->strings.at[known].id;

	return pool->strings.at[id(codec, index, pool->strings.nr)];
}

#define NUMBER(field) ((field) = number(codec, field))
#define ID(field, table) ((field) = id(codec, field, codec->profile->table.nr))
#define TEXT(field) ((field) = text(codec, field))

/*
 * Runs the body for each entry of @table from @first on. @entry is a copy when writing, and starts
 * as zeros when reading.
 */
#define for_each_entry(entry, table, first)                                                        \
	for (u32 index = (first), end = index + count(codec, (table)->nr - (first));               \
	     index < end && !codec->in.overrun && !codec->profile->out_of_memory; index++)         \
		for (typeof(*(table)->at) entry = codec->writing ? (table)->at[index] :            \
								   (typeof(entry)){ 0 },           \
					  *once = &entry;                                          \
		     once; once = NULL)

static bool write_string(struct pickle_codec *codec, const char *string, u32 index)
{
	size_t size = strlen(string) + 1;

	if (intern_by(&codec->strings, id, &(struct pickled_string){ string, index }) == NO_ID ||
	    !vec__reserve(&codec->out, codec->out.nr + size))
		return false;
	memcpy(codec->out.at + codec->out.nr, string, size);
	codec->out.nr += size;
	return true;
}

static void code_strings(struct pickle_codec *codec)
{
	for_each_entry(string, &codec->profile->strings.strings, 1) {
		if (codec->writing)
			codec->out_of_memory |= !write_string(codec, string, index);
		else
			profile__string(codec->profile, cursor__string(&codec->in));
	}
}

static void code_functions(struct pickle_codec *codec)
{
	struct profile *profile = codec->profile;

	for_each_entry(dso, &profile->dsos, 1) {
		TEXT(dso.identity), TEXT(dso.path), TEXT(dso.name), TEXT(dso.build_id);
		NUMBER(dso.address_bias), NUMBER(dso.kernel), NUMBER(dso.lacks_symbols);
		if (codec->version > 1)
			NUMBER(dso.is_generated), TEXT(dso.runtime);
		if (!codec->writing)
			profile__add_dso(profile, &dso);
	}
	for_each_entry(function, &profile->functions, 1) {
		TEXT(function.name), TEXT(function.file), ID(function.dso, dsos);
		NUMBER(function.start), NUMBER(function.size), NUMBER(function.flags);
		NUMBER(function.line);
		if (!codec->writing)
			profile__add_function(profile, &function);
	}
	for_each_entry(frame, &profile->frames, 1) {
		NUMBER(frame.address), TEXT(frame.file), NUMBER(frame.line);
		ID(frame.function, functions), NUMBER(frame.inline_depth);
		if (codec->version > 1)
			NUMBER(frame.for_caller);
		if (!codec->writing)
			profile__add_frame(profile, &frame);
	}
}

static void code_rows(struct pickle_codec *codec)
{
	struct profile *profile = codec->profile;

	for_each_entry(stack, &profile->stacks, 1) {
		ID(stack.parent, stacks), ID(stack.frame, frames);
		if (!codec->writing)
			profile__add_stack(profile, stack.parent, stack.frame);
	}
	for_each_entry(context, &profile->contexts, 1) {
		TEXT(context.comm), TEXT(context.label), NUMBER(context.time);
		NUMBER(context.pid), NUMBER(context.tid), NUMBER(context.cpu);
		if (!codec->writing)
			profile__add_context(profile, &context);
	}
	for_each_entry(row, &profile->rows, 1) {
		ID(row.stack, stacks), ID(row.context, contexts);
		if (!codec->writing)
			profile__add_row(profile, row.stack, row.context);
	}
}

static void code_transfers(struct pickle_codec *codec)
{
	struct profile *profile = codec->profile;

	for_each_entry(edge, &profile->edges, 0) {
		ID(edge.site, frames), ID(edge.target, frames), ID(edge.context, contexts);
		NUMBER(edge.calls);
		if (!codec->writing)
			profile__add_edge(profile, &edge);
	}
	for_each_entry(jump, &profile->jumps, 0) {
		ID(jump.from, frames), ID(jump.to, frames), ID(jump.context, contexts);
		NUMBER(jump.conditional), NUMBER(jump.executed), NUMBER(jump.taken);
		if (!codec->writing)
			profile__add_jump(profile, &jump);
	}
}

static void code_costs(struct pickle_codec *codec, u32 which)
{
	struct profile *profile = codec->profile;
	const struct metric *metric = &profile->metrics.at[which];
	u32 rows = id(codec, MAX(metric->values.nr, metric->samples.nr), profile->rows.nr + 1ULL);
	u32 edges = id(codec, metric->edge_values.nr, profile->edges.nr + 1ULL);

	for (u32 row = 0; row < rows && !codec->in.overrun; row++) {
		struct cost cost = metric__cost(metric, row);

		NUMBER(cost.value), NUMBER(cost.samples);
		if (!codec->writing)
			profile__add_cost(profile, which, row, cost);
	}
	for (u32 edge = 0; edge < edges && !codec->in.overrun; edge++) {
		u64 value = number(codec, column__get(&metric->edge_values, edge));

		if (!codec->writing)
			profile__add_edge_cost(profile, which, edge, value);
	}
}

static void code_metrics(struct pickle_codec *codec)
{
	struct profile *profile = codec->profile;

	for_each_entry(metric, &profile->metrics, 0) {
		TEXT(metric.name), TEXT(metric.description), TEXT(metric.unit),
			TEXT(metric.formula);
		NUMBER(metric.sampled), NUMBER(metric.restated);
		if (codec->version > 1)
			NUMBER(metric.is_tracepoint);
		metric.leader = id(codec, metric.leader, index < MAX_METRICS ? index + 1 : 0);
		if (!codec->writing && profile__add_metric(profile, &metric) == NO_ID)
			return;
		profile->metrics.at[index].leader = metric.leader;
		code_costs(codec, index);
	}
	for_each_entry(sample, &profile->timeline, 0) {
		NUMBER(sample.time), NUMBER(sample.value), NUMBER(sample.cpu);
		ID(sample.row, rows), ID(sample.metric, metrics);
		if (codec->version > 1)
			NUMBER(sample.is_interval);
		if (!codec->writing)
			profile->out_of_memory |= !vec__push(&profile->timeline, sample);
	}
}

static void code_facts(struct pickle_codec *codec)
{
	struct profile *profile = codec->profile;

	for_each_entry(walk, &profile->walk_ends, 0) {
		walk.stop = id(codec, walk.stop, NR_WALK_STOPS);
		ID(walk.dso, dsos), NUMBER(walk.samples);
		if (!codec->writing)
			profile__add_walk_end(profile, &walk);
	}
	for_each_entry(property, &profile->properties, 0) {
		TEXT(property.key), TEXT(property.value);
		if (!codec->writing)
			profile__add_property(profile, property.key, property.value);
	}
	for (int source = 0; source < (codec->version > 1 ? NR_WALK_SOURCES : WALK_RUNTIME);
	     source++)
		NUMBER(profile->walk_steps[source]);
	if (codec->version > 1) {
		NUMBER(profile->walk_setup.copy_size), NUMBER(profile->walk_setup.is_live);
		NUMBER(profile->walk_setup.used_bpf);
	}
	NUMBER(profile->has_stacks), NUMBER(profile->merged), NUMBER(profile->lost_samples);
	NUMBER(profile->first_time), NUMBER(profile->last_time), NUMBER(profile->written_at);
}

static void code_live_heap(struct pickle_codec *codec)
{
	struct profile *profile = codec->profile;

	for_each_entry(point, &profile->live_heap, 0) {
		NUMBER(point.time), NUMBER(point.bytes);
		if (!codec->writing)
			profile->out_of_memory |= !vec__push(&profile->live_heap, point);
	}
}

static void code_profile(struct pickle_codec *codec)
{
	code_strings(codec);
	code_functions(codec);
	code_rows(codec);
	code_transfers(codec);
	code_metrics(codec);
	if (codec->version > 2)
		code_live_heap(codec);
	code_facts(codec);
}

PyObject *python_profile__reduce(struct python_profile *self, PyObject *unused)
{
	struct pickle_codec codec = { self->profile, PICKLE_VERSION, .writing = true };
	PyObject *restore = PyObject_GetAttrString(PyType_GetModule(Py_TYPE(self)), "_restore");
	PyObject *state;

	if (!restore)
		return NULL;
	number(&codec, PICKLE_VERSION);
	code_profile(&codec);
	state = codec.out_of_memory ? PyErr_NoMemory() :
				      PyBytes_FromStringAndSize((char *)codec.out.at, codec.out.nr);
	vec__release(&codec.out);
	intern__release(&codec.strings);
	return Py_BuildValue("N(N)", restore, state);
}

static bool decode(struct pickle_codec *codec, GError **err)
{
	codec->version = number(codec, 0);
	if (codec->version > PICKLE_VERSION)
		return fail(
			err,
			"the profile was pickled by a newer perfsf: upgrade this one, or load the recording again");
	code_profile(codec);
	if (!profile__check(codec->profile, err))
		return false;
	if (codec->in.overrun || cursor__left(&codec->in))
		return fail(err, "the pickled profile is damaged");
	profile__sort_timeline(codec->profile);
	return true;
}

PyObject *python__restore(PyObject *target, PyObject *state)
{
	struct module *module = PyModule_GetState(target);
	AUTO(profile) *profile = profile__new();
	struct pickle_codec codec = { profile };
	g_autoptr(GError) err = NULL;
	Py_ssize_t size;
	char *bytes;

	if (PyBytes_AsStringAndSize(state, &bytes, &size))
		return NULL;
	codec.in = cursor__make(bytes, size, false);
	if (profile && !decode(&codec, &err))
		return module__raise(module, err);
	return (PyObject *)python_profile__new(module, g_steal_pointer(&profile), NULL);
}
