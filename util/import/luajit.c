// SPDX-License-Identifier: GPL-2.0-only
/* Imports the memprof and sysprof files of Tarantool's LuaJIT. Both start with a symbol table. */
#include "util/import/luajit-reader.h"
#include "util/import/perf-heap.h"

/* The number of allocations comes first, and so is the default. */
enum {
	METRIC_ALLOCATIONS,
	METRIC_BYTES,
	METRIC_LIVE_BYTES,
	METRIC_PEAK_BYTES
};

static const enum heap_metric metrics[] = {
	[METRIC_ALLOCATIONS] = HEAP_ALLOCATIONS,
	[METRIC_BYTES] = HEAP_BYTES,
	[METRIC_LIVE_BYTES] = HEAP_LIVE_BYTES,
	[METRIC_PEAK_BYTES] = HEAP_PEAK_BYTES,
};

static bool recognise(struct bytes head)
{
	return head.size >= 3 && !memcmp(head.data, "ljs", 3);
}

struct memprof *memprof__load(struct source *source, const struct read_options *options,
			      GError **err)
{
	AUTO(lua_reader) *reader = NULL;

	if (perf_importer.recognise(source->head))
		return memprof__load_recording(source, options, err);
	if (!recognise(source->head))
		fail(err, "not a LuaJIT memprof file, nor a recording of --heap");
	else if (selection__uses(&options->selection, SELECT_TIMES))
		fail(err, "a LuaJIT memprof file has no times to select");
	else
		reader = lua_reader__open(source, options->diag, err);
	if (reader && reader->kind == 'p')
		fail(err, "this is a sysprof file, of CPU samples; use perf-sf report");
	else if (reader && memprof__read_events(reader, err))
		return g_steal_pointer(&reader->result);
	g_prefix_error(err, "%s: ", source->name);
	return NULL;
}

static bool add_metrics(struct profile *profile)
{
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
		struct metric metric = heap_metric(metrics[i], false);

		if (profile__add_metric(profile, &metric) == NO_ID)
			return false;
	}
	return true;
}

static void add_cost(struct profile *profile, const struct lua_location *location, u32 metric,
		     u64 value)
{
	u32 stack;

	if (!value)
		return;
	stack = profile__add_stack(profile, EMPTY_STACK,
				   lua_location__add_frame(location, profile));
	profile__add_cost(profile, metric, profile__add_row(profile, stack, UNKNOWN_ID),
			  (struct cost){ value, 0 });
}

static bool add_allocations(struct profile *profile, const struct memprof *memprof, GError **err)
{
	const struct lua_location *locations = memprof->locations.at;

	if (!add_metrics(profile))
		return fail_memory(err);
	for (u32 kind = MEMPROF_ALLOC; kind <= MEMPROF_REALLOC; kind++) {
		vec__for_each(row, &memprof->tables[kind]) {
			const struct lua_location *location = &locations[row->location];

			add_cost(profile, location, METRIC_ALLOCATIONS, row->counts.events);
			add_cost(profile, location, METRIC_BYTES, row->counts.added);
		}
	}
	for (u32 id = 0; id < memprof->live_bytes.nr; id++) {
		add_cost(profile, &locations[id], METRIC_LIVE_BYTES, memprof->live_bytes.at[id]);
		add_cost(profile, &locations[id], METRIC_PEAK_BYTES, memprof->bytes_at_peak.at[id]);
	}
	return true;
}

static bool read_events(struct lua_reader *reader, struct profile *profile,
			const struct import_options *options, GError **err)
{
	if (reader->kind == 'p')
		return sysprof__read_samples(reader, profile, options, err);
	return memprof__read_events(reader, err) && add_allocations(profile, reader->result, err);
}

static bool load(struct profile *profile, struct source *source,
		 const struct import_options *options, GError **err)
{
	AUTO(lua_reader) *reader = lua_reader__open(source, options->read->diag, err);

	if (reader && read_events(reader, profile, options, err)) {
		if (reader->stream.cut)
			profile__add_property(profile, PROPERTY_CUT_SHORT, "cut short");
		return profile__check(profile, err);
	}
	g_prefix_error(err, "%s: ", source->name);
	return false;
}

const struct importer luajit_importer = { recognise, load };
