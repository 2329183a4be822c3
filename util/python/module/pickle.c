// SPDX-License-Identifier: GPL-2.0-only
/*
 * A profile as bytes: a version, then its strings and tables, all in ULEB128. One description of
 * the tables serves both directions. The bytes may come from anywhere, so reading checks every id.
 * Pickles get stored: a change of layout needs a new version, and must still read this one.
 */
#include "util/python/module/module.h"

#include "util/base/cursor.h"

#define PICKLE_VERSION 1

struct codec {
	struct profile *profile;
	/* Set when writing. */
	GString *out;
	GHashTable *string_ids;
	/* Set when reading. */
	struct cursor in;
};

static u64 number(struct codec *codec, u64 value)
{
	if (!codec->out)
		return cursor__uleb128(&codec->in);
	for (u64 rest = value;; rest >>= 7) {
		g_string_append_c(codec->out, (rest & 0x7f) | (rest > 0x7f) << 7);
		if (rest <= 0x7f)
			return value;
	}
}

/* A number below @limit. */
static u32 id(struct codec *codec, u32 value, u64 limit)
{
	u64 result = number(codec, value);

	codec->in.overrun |= result >= limit;
	return result < limit ? result : 0;
}

/* Each item takes at least a byte. */
static u32 count(struct codec *codec, u32 value)
{
	return id(codec, value, codec->out ? UINT64_MAX : cursor__left(&codec->in));
}

static const char *text(struct codec *codec, const char *value)
{
	struct string_pool *pool = &codec->profile->strings;
	u32 index =
		codec->out ? GPOINTER_TO_UINT(g_hash_table_lookup(codec->string_ids, value)) : 0;

	return pool->strings.at[id(codec, index, pool->strings.nr)];
}

#define NUMBER(field) ((field) = number(codec, field))
#define ID(field, table) ((field) = id(codec, field, codec->profile->table.nr))
#define TEXT(field) ((field) = text(codec, field))

/* Runs the body for each entry of @table from @first on: a copy when writing, else a blank. */
#define for_each_entry(entry, table, first)                                                        \
	for (u32 index = (first), end = index + count(codec, (table)->nr - (first));               \
	     index < end && !codec->in.overrun && !codec->profile->out_of_memory; index++)         \
		for (typeof(*(table)->at) entry = codec->out ? (table)->at[index] :                \
							       (typeof(entry)){ 0 },               \
					  *once = &entry;                                          \
		     once; once = NULL)

static void code_strings(struct codec *codec)
{
	for_each_entry(string, &codec->profile->strings.strings, 1) {
		if (!codec->out) {
			profile__string(codec->profile, cursor__string(&codec->in));
			continue;
		}
		g_hash_table_insert(codec->string_ids, (void *)string, GUINT_TO_POINTER(index));
		g_string_append_len(codec->out, string, strlen(string) + 1);
	}
}

static void code_code(struct codec *codec)
{
	struct profile *profile = codec->profile;

	for_each_entry(dso, &profile->dsos, 1) {
		TEXT(dso.identity), TEXT(dso.path), TEXT(dso.name), TEXT(dso.build_id);
		NUMBER(dso.address_bias), NUMBER(dso.kernel), NUMBER(dso.lacks_symbols);
		if (!codec->out)
			profile__add_dso(profile, &dso);
	}
	for_each_entry(function, &profile->functions, 1) {
		TEXT(function.name), TEXT(function.file), ID(function.dso, dsos);
		NUMBER(function.start), NUMBER(function.size), NUMBER(function.flags);
		NUMBER(function.line);
		if (!codec->out)
			profile__add_function(profile, &function);
	}
	for_each_entry(frame, &profile->frames, 1) {
		NUMBER(frame.address), TEXT(frame.file), NUMBER(frame.line);
		ID(frame.function, functions), NUMBER(frame.inline_depth);
		if (!codec->out)
			profile__add_frame(profile, &frame);
	}
}

static void code_rows(struct codec *codec)
{
	struct profile *profile = codec->profile;

	for_each_entry(stack, &profile->stacks, 1) {
		ID(stack.parent, stacks), ID(stack.frame, frames);
		if (!codec->out)
			profile__add_stack(profile, stack.parent, stack.frame);
	}
	for_each_entry(context, &profile->contexts, 1) {
		TEXT(context.comm), TEXT(context.label), NUMBER(context.time);
		NUMBER(context.pid), NUMBER(context.tid), NUMBER(context.cpu);
		if (!codec->out)
			profile__add_context(profile, &context);
	}
	for_each_entry(row, &profile->rows, 1) {
		ID(row.stack, stacks), ID(row.context, contexts);
		if (!codec->out)
			profile__add_row(profile, row.stack, row.context);
	}
}

static void code_transfers(struct codec *codec)
{
	struct profile *profile = codec->profile;

	for_each_entry(edge, &profile->edges, 0) {
		ID(edge.site, frames), ID(edge.target, frames), ID(edge.context, contexts);
		NUMBER(edge.calls);
		if (!codec->out)
			profile__add_edge(profile, &edge);
	}
	for_each_entry(jump, &profile->jumps, 0) {
		ID(jump.from, frames), ID(jump.to, frames), ID(jump.context, contexts);
		NUMBER(jump.conditional), NUMBER(jump.executed), NUMBER(jump.taken);
		if (!codec->out)
			profile__add_jump(profile, &jump);
	}
}

static void code_costs(struct codec *codec, u32 which)
{
	struct profile *profile = codec->profile;
	const struct metric *metric = &profile->metrics.at[which];
	u32 rows = id(codec, MAX(metric->values.nr, metric->samples.nr), profile->rows.nr + 1ULL);
	u32 edges = id(codec, metric->edge_values.nr, profile->edges.nr + 1ULL);

	for (u32 row = 0; row < rows && !codec->in.overrun; row++) {
		struct cost cost = metric__cost(metric, row);

		NUMBER(cost.value), NUMBER(cost.samples);
		if (!codec->out)
			profile__add_cost(profile, which, row, cost);
	}
	for (u32 edge = 0; edge < edges && !codec->in.overrun; edge++) {
		u64 value = number(codec, column__get(&metric->edge_values, edge));

		if (!codec->out)
			profile__add_edge_cost(profile, which, edge, value);
	}
}

static void code_metrics(struct codec *codec)
{
	struct profile *profile = codec->profile;

	for_each_entry(metric, &profile->metrics, 0) {
		TEXT(metric.name), TEXT(metric.description), TEXT(metric.unit),
			TEXT(metric.formula);
		NUMBER(metric.sampled), NUMBER(metric.restated);
		metric.leader = id(codec, metric.leader, index < MAX_METRICS ? index + 1 : 0);
		if (!codec->out && profile__add_metric(profile, &metric) == NO_ID)
			return;
		profile->metrics.at[index].leader = metric.leader;
		code_costs(codec, index);
	}
	for_each_entry(sample, &profile->timeline, 0) {
		NUMBER(sample.time), NUMBER(sample.value), NUMBER(sample.cpu);
		ID(sample.row, rows), ID(sample.metric, metrics);
		if (!codec->out)
			profile->out_of_memory |= !vec__push(&profile->timeline, sample);
	}
}

static void code_facts(struct codec *codec)
{
	struct profile *profile = codec->profile;

	for_each_entry(walk, &profile->walk_ends, 0) {
		walk.stop = id(codec, walk.stop, NR_WALK_STOPS);
		ID(walk.dso, dsos), NUMBER(walk.samples);
		if (!codec->out)
			profile__add_walk_end(profile, &walk);
	}
	for_each_entry(property, &profile->properties, 0) {
		TEXT(property.key), TEXT(property.value);
		if (!codec->out)
			profile__add_property(profile, property.key, property.value);
	}
	for (int source = 0; source < NR_WALK_SOURCES; source++)
		NUMBER(profile->walk_steps[source]);
	NUMBER(profile->has_stacks), NUMBER(profile->merged), NUMBER(profile->lost_samples);
	NUMBER(profile->first_time), NUMBER(profile->last_time), NUMBER(profile->written_at);
}

static void code_profile(struct codec *codec)
{
	code_strings(codec);
	code_code(codec);
	code_rows(codec);
	code_transfers(codec);
	code_metrics(codec);
	code_facts(codec);
}

PyObject *python_profile__reduce(struct python_profile *self, PyObject *unused)
{
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GHashTable) string_ids = g_hash_table_new(NULL, NULL);
	struct codec codec = { self->profile, out, string_ids };
	PyObject *restore = PyObject_GetAttrString(PyType_GetModule(Py_TYPE(self)), "_restore");

	if (!restore)
		return NULL;
	number(&codec, PICKLE_VERSION);
	code_profile(&codec);
	return Py_BuildValue("N(y#)", restore, out->str, (Py_ssize_t)out->len);
}

static bool decode(struct codec *codec, GError **err)
{
	if (number(codec, 0) > PICKLE_VERSION)
		return fail(err, "the profile was pickled by a newer perfsf");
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
	struct codec codec = { profile };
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
