// SPDX-License-Identifier: GPL-2.0-only
/* Makes new profiles by merging and filtering. */
#include "util/python/module/module.h"
#include "util/profile/timeline.h"

static bool add_to(struct profile *sum, GStrvBuilder *inputs, struct module *module, PyObject *item)
{
	struct python_profile *part = (struct python_profile *)item;
	g_autoptr(GError) err = NULL;

	if (!Py_IS_TYPE(item, (PyTypeObject *)module->classes[CLASS_PROFILE]))
		return PyErr_Format(PyExc_TypeError, "expected a Profile, not %s",
				    Py_TYPE(item)->tp_name);
	g_strv_builder_addv(inputs, (const char **)part->inputs);
	return profile__merge(sum, part->profile, &err) || module__raise(module, err);
}

PyObject *python__merge(PyObject *target, PyObject *profiles)
{
	struct module *module = PyModule_GetState(target);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autoptr(PyObject) iterator = PyObject_GetIter(profiles);
	AUTO(profile) *sum = profile__new();
	g_auto(GStrv) inputs = NULL;

	while (iterator && sum) {
		g_autoptr(PyObject) item = PyIter_Next(iterator);

		if (!item || !add_to(sum, builder, module, item))
			break;
	}
	if (PyErr_Occurred())
		return NULL;
	inputs = g_strv_builder_end(builder);
	return (PyObject *)python_profile__new(module, g_steal_pointer(&sum), inputs);
}

/* Replaces the costs of metric @id with those in @slice. */
static void keep_costs(struct profile *profile, u32 id, const struct slice *slice)
{
	struct metric *metric = &profile->metrics.at[id];
	column edge_values = metric->edge_values;

	column__release(&metric->values);
	column__release(&metric->samples);
	metric->total_value = metric->total_samples = 0;
	metric->edge_values = (column){};
	vec__for_each(row, &slice->rows)
		profile__add_cost(profile, id, profile__add_row(profile, row->stack, row->context),
				  row->cost);
	vec__for_each(edge, &slice->edges)
		profile__add_edge_cost(profile, id, *edge, column__get(&edge_values, *edge));
	column__release(&edge_values);
}

static void drop_the_rest(struct profile *profile, const struct filter *filter)
{
	u32 kept = 0;

	vec__for_each(sample, &profile->timeline)
		if (filter__has_row(filter, sample->row))
			profile->timeline.at[kept++] = *sample;
	profile->timeline.nr = kept;
	/* The live heap is that of all blocks, and cannot be narrowed. */
	vec__release(&profile->live_heap);
	for (u32 edge = 0; edge < profile->edges.nr; edge++)
		if (!filter__has_edge(filter, edge))
			profile->edges.at[edge].calls = 0;
	vec__for_each(jump, &profile->jumps)
		if (!filter__has_jump(filter, jump))
			jump->executed = jump->taken = 0;
}

static void add_entry(struct profile *profile, struct timed_sample sample, u64 samples)
{
	profile->out_of_memory |= !vec__push(&profile->timeline, sample);
	profile__add_cost(profile, sample.metric, sample.row,
			  (struct cost){ sample.value, samples });
	profile->first_time = MIN(profile->first_time ?: UINT64_MAX,
				  sample.time - (sample.is_interval ? sample.value : 0));
	profile->last_time = MAX(profile->last_time, sample.time);
}

static void add_parts(struct profile *profile, struct timed_sample sample,
		      const struct selection *selection, struct time_span recording)
{
	struct time_span rest = { sample.time - MIN(sample.value, sample.time), sample.time }, part;

	for (; part = selection__clip(selection, rest, recording), part.end > part.start;
	     rest.start = part.end) {
		sample.time = part.end;
		sample.value = part.end - part.start;
		add_entry(profile, sample, 1);
	}
}

/* Makes the timeline and the costs of @profile anew from the selected times. */
static bool keep_times(struct profile *profile, const struct selection *selection, GError **err)
{
	const struct time_span recording = { profile->first_time, profile->last_time };
	typeof(profile->timeline) all = profile->timeline;
	struct timeline_samples samples = {};

	if (!all.nr)
		return fail(err, "time= needs a recording that was loaded with its timeline");
	profile->out_of_memory |= !timeline_samples__count(&samples, profile);
	profile->timeline = (typeof(all)){};
	profile->first_time = profile->last_time = 0;
	for (u32 metric = 0; metric < profile->metrics.nr; metric++)
		keep_costs(profile, metric, &(struct slice){});
	for (u32 i = 0; i < all.nr; i++) {
		if (all.at[i].is_interval)
			add_parts(profile, all.at[i], selection, recording);
		else if (selection__in_time(selection, all.at[i].time, recording.start,
					    recording.end))
			add_entry(profile, all.at[i], timeline_samples__at(&samples, i));
	}
	timeline_samples__release(&samples);
	vec__release(&all);
	profile__sort_timeline(profile);
	return true;
}

static bool narrow(struct profile *profile, const struct selection *selection, GError **err)
{
	AUTO(filter) *filter = filter__new(profile, selection, err);
	bool estimated = false;

	if (!filter)
		return false;
	for (u32 metric = 0; metric < profile->metrics.nr; metric++) {
		AUTO(slice) *slice = slice__new(profile, metric, selection, 0, err);

		if (!slice)
			return false;
		keep_costs(profile, metric, slice);
		estimated |= slice->estimated;
	}
	drop_the_rest(profile, filter);
	if (estimated) {
		profile->has_stacks = true;
		intern__release(&profile->edges);
		profile__add_property(profile, "stacks", "estimated from call edges");
	}
	return profile__check(profile, err);
}

static PyObject *filtered(struct python_profile *self, const struct selection *selection)
{
	AUTO(profile) *copy = profile__new();
	g_autoptr(GError) err = NULL;

	if (copy &&
	    !(profile__merge(copy, self->profile, &err) &&
	      (!selection__uses(selection, SELECT_TIMES) || keep_times(copy, selection, &err)) &&
	      narrow(copy, selection, &err)))
		return module__raise(module__of(self), err);
	return (PyObject *)python_profile__new(module__of(self), g_steal_pointer(&copy),
					       self->inputs);
}

PyObject *python_profile__filter(struct python_profile *self, PyObject *args, PyObject *kwargs)
{
	static const char *const keywords[] = { "comms", "objects", "functions", "pids", "tids",
						"focus", "ignore",  "time",	 NULL };
	PyObject *values[NR_CRITERIA] = {}, *result = NULL;
	struct selection selection = {};
	bool parsed = PyArg_ParseTupleAndKeywords(args, kwargs, "|$OOOOOOOO", (char **)keywords,
						  &values[SELECT_COMMS], &values[SELECT_DSOS],
						  &values[SELECT_SYMBOLS], &values[SELECT_PIDS],
						  &values[SELECT_TIDS], &values[SELECT_FOCUS],
						  &values[SELECT_IGNORE], &values[SELECT_TIMES]);

	for (enum criterion criterion = 0; parsed && criterion < NR_CRITERIA; criterion++)
		parsed = python__select(module__of(self), &selection, criterion, values[criterion]);
	if (parsed)
		result = filtered(self, &selection);
	selection__release(&selection);
	return result;
}
