// SPDX-License-Identifier: GPL-2.0-only
/* Builds the dictionary that describes a sample, with perf's keys in perf's order. */
#include "util/python/host/host.h"
#include "util/script/decode.h"

static bool set_prefixed(PyObject *dict, const char *prefix, const char *name, PyObject *value)
{
	g_autofree char *key = g_strconcat(prefix, name, NULL);

	return python__set(dict, key, value);
}

static bool set_location(struct host *host, PyObject *dict, const char *prefix,
			 const struct location *location)
{
	struct place place = script__place(host->script, location);
	struct place_names names = script__names(host->script, &place, 0);
	struct build_id id;

	if (!location->map)
		return true;
	id = object__build_id(place.object);
	if (!set_prefixed(dict, prefix, "dso", host__string(place__path(&place))) ||
	    !set_prefixed(dict, prefix, "dso_bid", host__string(build_id__text(&id).hex)) ||
	    !set_prefixed(dict, prefix, "dso_map_start", host__number(location->map->start)) ||
	    !set_prefixed(dict, prefix, "dso_map_end", host__number(location->map->end)))
		return false;
	return !names.function ||
	       (set_prefixed(dict, prefix, "symbol", host__string(names.function->name)) &&
		set_prefixed(dict, prefix, "symoff", host__number(names.offset)));
}

static PyObject *make_template(struct host *host, const struct event *event,
			       const struct location *leaf)
{
	g_autoptr(PyObject) dict = Py_BuildValue(
		"{ONOy#OOOyOO}", host->keys.ev_name,
		host__string(script__event_name(host->script, event)), host->keys.attr,
		&event->attr, (Py_ssize_t)sizeof(event->attr), host->keys.sample, Py_None,
		host->keys.raw_buf, "", host->keys.comm, Py_None);
	PyObject *const later[] = { host->keys.callchain, host->keys.brstack, host->keys.brstacksym,
				    host->keys.iregs, host->keys.uregs };

	if (!dict || !set_location(host, dict, "", leaf))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(later); i++)
		if (!host__set(dict, later[i], host__string("")))
			return NULL;
	return g_steal_pointer(&dict);
}

static PyObject *copy_template(struct host *host, const struct event *event)
{
	struct location leaf = script__leaf(host->script);
	struct place place = script__place(host->script, &leaf);
	struct function_offset function = host__function_at(host, &place);
	struct sample_template *template, key = { event };
	g_autoptr(PyObject) dict = NULL;
	u32 id;

	if (leaf.map)
		key = (struct sample_template){ event, place.object, leaf.map->start, leaf.map->end,
						function.symbol };
	id = intern_by(&host->templates, dict, &key);
	if (id == NO_ID)
		return PyErr_NoMemory();
	template = &host->templates.at[id];
	if (!template->dict)
		template->dict = make_template(host, event, &leaf);
	dict = template->dict ? PyDict_Copy(template->dict) : NULL;
	if (dict && function.symbol &&
	    !host__set(dict, host->keys.symoff, host__number(function.offset)))
		return NULL;
	return g_steal_pointer(&dict);
}

static PyObject *describe_data_source(struct host *host, u64 data_src)
{
	decode__data_source(g_string_truncate(host->scratch, 0), data_src);
	return host__string(host->scratch->str);
}

static PyObject *make_value(const struct sample *sample, struct read_value read)
{
	bool has_lost = sample->event->attr.read_format & PERF_FORMAT_LOST;

	return Py_BuildValue(has_lost ? "(KKK)" : "(KK)", (unsigned long long)read.id,
			     (unsigned long long)read.value, (unsigned long long)read.lost);
}

/* Returns a list with an (id, value) for each counter, and the number lost if that was recorded. */
static PyObject *make_values(struct host_event *event, const struct sample *sample)
{
	u32 count = sample->read ? sample__nr_read_values(sample) : 1;
	g_autoptr(PyObject) list = PyList_New(count);

	if (list && !event->zero_values)
		event->zero_values = make_value(sample, (struct read_value){});
	for (u32 i = 0; list && i < count; i++) {
		PyObject *tuple = sample->read ? make_value(sample, sample__read_value(sample, i)) :
						 Py_XNewRef(event->zero_values);

		if (!tuple)
			return NULL;
		PyList_SET_ITEM(list, i, tuple);
	}
	return g_steal_pointer(&list);
}

/* The two times come after the first word, which is either a count or the only value. */
static bool set_counter_times(PyObject *dict, const struct sample *sample)
{
	static const char *const names[] = { "time_enabled", "time_running" };
	u32 word = 1;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!(sample->event->attr.read_format & (PERF_FORMAT_TOTAL_TIME_ENABLED << i)))
			continue;
		if (!python__set(dict, names[i],
				 host__number(word < sample->read_words ? sample->read[word] : 0)))
			return false;
		word++;
	}
	return true;
}

/* A copy of the event's blank sample already has the values that the event does not record. */
static bool set_numbers(struct host *host, struct host_event *event, PyObject *dict,
			const struct sample *sample)
{
	u64 recorded = event->blank_sample ? sample->event->attr.sample_type : UINT64_MAX;

#define SET(key, value) host__set(dict, host->keys.key, value)
#define SET_IF(bit, key, value) (!(recorded & PERF_SAMPLE_##bit) || SET(key, value))
	return SET(pid, PyLong_FromLong(sample->pid)) && SET(tid, PyLong_FromLong(sample->tid)) &&
	       SET_IF(CPU, cpu, host__number(sample->cpu)) && SET(ip, host__number(sample->ip)) &&
	       SET(time, host__number(sample->time)) && SET(period, host__number(sample->period)) &&
	       SET_IF(PHYS_ADDR, phys_addr, host__number(sample->phys_addr)) &&
	       SET_IF(ADDR, addr, host__number(sample->addr)) && set_counter_times(dict, sample) &&
	       SET(values, make_values(event, sample)) &&
	       SET_IF(WEIGHT_TYPE, weight, host__number(decode__weight(sample))) &&
	       SET_IF(TRANSACTION, transaction, host__number(sample->transaction));
}

u64 host__data_source(const struct sample *sample)
{
	const u64 unknown = PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) |
			    PERF_MEM_S(LOCK, NA) | PERF_MEM_S(TLB, NA);

	return sample->event->attr.sample_type & PERF_SAMPLE_DATA_SRC ? sample->data_src : unknown;
}

static bool set_data_source(struct host *host, PyObject *dict, const struct sample *sample)
{
	u64 data_src = host__data_source(sample);
	PyObject *known = PyDict_GetItem(dict, host->keys.datasrc);

	if (known && PyLong_AsUnsignedLongLong(known) == data_src)
		return true;
	return SET(datasrc, host__number(data_src)) &&
	       SET(datasrc_decode, describe_data_source(host, data_src));
}

static PyObject *make_sample(struct host *host, struct host_event *event,
			     const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	g_autoptr(PyObject) dict =
		event->blank_sample ? PyDict_Copy(event->blank_sample) : PyDict_New();
	struct location data;

	if (!dict || !set_numbers(host, event, dict, sample) ||
	    !set_data_source(host, dict, sample) || !SET(cpumode, host__number(sample->cpumode)))
		return NULL;
	if (!event->blank_sample && !(event->blank_sample = PyDict_Copy(dict)))
		return NULL;
	if (!(attr->sample_type & PERF_SAMPLE_ADDR) || !decode__address_has_symbol(attr))
		return g_steal_pointer(&dict);
	data = resolved__locate_any(host->resolved, sample->addr);
	if (PyDict_SetItemString(dict, "addr_correlates_sym", Py_True) ||
	    !set_location(host, dict, "addr_", &data))
		return NULL;
	return g_steal_pointer(&dict);
}

static struct place branch_end(struct host *host, u64 address)
{
	struct location location = resolved__locate_any(host->resolved, address);

	return script__place(host->script, &location);
}

static PyObject *make_branch(struct host *host, const struct perf_branch_entry *branch)
{
	struct place from = branch_end(host, branch->from), to = branch_end(host, branch->to);

	return Py_BuildValue(
		"{sKsKsNsNsNsNsisNsN}", "from", branch->from, "to", branch->to, "mispred",
		PyBool_FromLong(branch->mispred), "predicted", PyBool_FromLong(branch->predicted),
		"in_tx", PyBool_FromLong(branch->in_tx), "abort", PyBool_FromLong(branch->abort),
		"cycles", (int)branch->cycles, "from_dsoname", host__string(place__path(&from)),
		"to_dsoname", host__string(place__path(&to)));
}

static PyObject *name_branch_end(struct host *host, u64 address)
{
	struct place place = branch_end(host, address);
	struct place_names names = script__names(host->script, &place, 0);

	if (!names.function)
		return host__string(UNKNOWN_NAME);
	g_string_printf(host->scratch, "%s+0x%" PRIx64, names.function->name, names.offset);
	return host__string(host->scratch->str);
}

static PyObject *make_named_branch(struct host *host, const struct perf_branch_entry *branch)
{
	return Py_BuildValue("{sNsNsCsCsC}", "from", name_branch_end(host, branch->from), "to",
			     name_branch_end(host, branch->to), "pred", decode__prediction(branch),
			     "in_tx", branch->in_tx ? 'X' : '-', "abort",
			     branch->abort ? 'A' : '-');
}

static PyObject *make_branches(struct host *host, const struct sample *sample,
			       PyObject *(*make)(struct host *, const struct perf_branch_entry *))
{
	g_autoptr(PyObject) list = PyList_New(sample->nr_branches);

	for (u32 i = 0; list && i < sample->nr_branches; i++) {
		PyObject *branch = make(host, &sample->branches[i]);

		if (!branch)
			return NULL;
		PyList_SET_ITEM(list, i, branch);
	}
	return g_steal_pointer(&list);
}

static PyObject *describe_registers(struct host *host, u64 mask, const u64 *values)
{
	decode__registers(g_string_truncate(host->scratch, 0),
			  stream__recording(script__stream(host->script))->arch, mask, values);
	return host__string(host->scratch->str);
}

PyObject *host__sample_dict(struct host *host, struct host_event *event, PyObject *call_chain)
{
	const struct sample *sample = &host->resolved->record.sample;
	const struct perf_event_attr *attr = &sample->event->attr;
	g_autoptr(PyObject) dict = copy_template(host, sample->event);

	if (!dict || !SET(sample, make_sample(host, event, sample)) ||
	    !SET(comm, host__string(host->resolved->comm)) ||
	    PyDict_SetItem(dict, host->keys.callchain, call_chain) ||
	    !SET(brstack, make_branches(host, sample, make_branch)) ||
	    !SET(brstacksym, make_branches(host, sample, make_named_branch)))
		return NULL;
	if ((sample->raw.size &&
	     !SET(raw_buf,
		  PyBytes_FromStringAndSize((const char *)sample->raw.data, sample->raw.size))) ||
	    (sample->intr_abi &&
	     !SET(iregs, describe_registers(host, attr->sample_regs_intr, sample->intr_regs))) ||
	    (sample->user_abi &&
	     !SET(uregs, describe_registers(host, attr->sample_regs_user, sample->user_regs))))
		return NULL;
	return g_steal_pointer(&dict);
}
