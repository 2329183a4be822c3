// SPDX-License-Identifier: GPL-2.0-only
#include "util/stat/counts.h"

#include <math.h>
#include <unistd.h>

#include "util/capture/attr.h"
#include "util/capture/target.h"
#include "util/event/pmu.h"

static const char *const tool_names[NR_TOOL_EVENTS] = { NULL, "duration_time", "user_time",
							"system_time" };

static void series__add(struct series *series, double value)
{
	double distance = value - series->mean;

	series->mean += distance / ++series->count;
	series->squares += distance * (value - series->mean);
}

double series__error(const struct series *series)
{
	return series->count > 1 ? sqrt(series->squares / (series->count - 1) / series->count) : 0;
}

char *counts__spell_tool_events(const char *text)
{
	g_autoptr(GRegex) names = g_regex_new("(?<![^,{])((?:duration|user|system)_time)(?![^,}])",
					      G_REGEX_RAW, 0, NULL);

	return g_regex_replace(names, text, -1, 0, "dummy/name=\\1/", 0, NULL);
}

char *counts__default_events(bool on_cpus)
{
	g_autofree char *front = pmu__read("cpu", "events", "stalled-cycles-frontend");
	g_autofree char *back = pmu__read("cpu", "events", "stalled-cycles-backend");

	return g_strconcat(on_cpus ? "cpu-clock" : "task-clock",
			   ",context-switches,cpu-migrations,page-faults,cycles",
			   front ? ",stalled-cycles-frontend" : "",
			   back ? ",stalled-cycles-backend" : "",
			   ",instructions,branches,branch-misses", NULL);
}

const char *counts__detailed_events(unsigned int detail)
{
	static const char *const levels[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
		 "iTLB-load-misses"),
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};

	return detail && detail <= ARRAY_SIZE(levels) ? levels[detail - 1] : NULL;
}

static enum tool_event tool_of(const struct event_spec *spec)
{
	if (spec->attr.type != PERF_TYPE_SOFTWARE || spec->attr.config != PERF_COUNT_SW_DUMMY)
		return TOOL_NONE;
	for (enum tool_event tool = TOOL_DURATION; tool < NR_TOOL_EVENTS; tool++)
		if (!strcmp(spec->name, tool_names[tool]))
			return tool;
	return TOOL_NONE;
}

/* An alias in sysfs may have files beside it, as energy-pkg has energy-pkg.unit. */
static char *alias_file(const struct event_spec *spec, const char *suffix)
{
	const char *slash = strchr(spec->name, '/'), *alias = slash ? slash + 1 : spec->name;
	g_autofree char *file =
		g_strdup_printf("%.*s.%s", (int)strcspn(alias, "/,:"), alias, suffix);

	return spec->pmu ? pmu__read(spec->pmu, "events", file) : NULL;
}

static struct stat_event describe_event(const struct event_spec *spec)
{
	struct stat_event event = { spec, .tool = tool_of(spec) };
	g_autofree char *scale = alias_file(spec, "scale");
	bool is_clock = attr__is_clock(&spec->attr);

	event.unit = alias_file(spec, "unit") ?:
						g_strdup(is_clock   ? "msec" :
							 event.tool ? "ns" :
								      "");
	event.scale = scale ? g_ascii_strtod(scale, NULL) : is_clock ? 1e-6 : 1;
	return event;
}

static u32 first_of_its_kind(const struct counts *counts, const struct stat_event *event)
{
	for (u32 i = counts->events.nr; i-- && event->spec->pmu;) {
		const struct stat_event *other = &counts->events.at[i];

		if (strcmp(other->spec->name, event->spec->name) != 0 ||
		    g_strcmp0(other->cgroup, event->cgroup) != 0 ||
		    g_strcmp0(other->spec->pmu, event->spec->pmu) == 0)
			break;
		if (other->shown_as == i)
			return i;
	}
	return counts->events.nr;
}

static bool add_event(struct counts *counts, const struct event_spec *spec, const char *cgroup,
		      GError **err)
{
	struct stat_event event;
	int fd = -1;

	if (!vec__reserve(&counts->events, counts->events.nr + 1) ||
	    !vec__reserve(&counts->cgroup_fds, counts->events.nr + 1))
		return fail_memory(err);
	if (cgroup && *cgroup && (fd = target__open_cgroup(cgroup, err)) < 0)
		return false;
	event = describe_event(spec);
	event.cgroup = cgroup;
	event.shown_as = first_of_its_kind(counts, &event);
	counts->events.at[counts->events.nr++] = event;
	counts->cgroup_fds.at[counts->cgroup_fds.nr++] = fd;
	return true;
}

struct counts *counts__new(const struct stat_options *options, GError **err)
{
	AUTO(counts) *counts = g_new0(struct counts, 1);
	u32 nr_cgroups = options->cgroups ? g_strv_length(options->cgroups) : 0;

	counts->options = options;
	vec__for_each(spec, &options->capture.specs.events) {
		u32 position = nr_cgroups == 1 ? 0 : spec->origin;
		const char *cgroup = position < nr_cgroups ? options->cgroups[position] : "";

		if (!add_event(counts, spec, nr_cgroups ? cgroup : NULL, err))
			return NULL;
	}
	return g_steal_pointer(&counts);
}

void counts__free(struct counts *counts)
{
	vec__for_each(event, &counts->events)
		g_free(event->unit);
	vec__for_each(row, &counts->rows)
		g_free(row->label);
	vec__for_each(fd, &counts->cgroup_fds)
		if (*fd >= 0)
			close(*fd);
	vec__release(&counts->events);
	vec__release(&counts->rows);
	vec__release(&counts->places);
	vec__release(&counts->row_of_place);
	vec__release(&counts->cgroup_fds);
	vec__release(&counts->cells);
	vec__release(&counts->durations);
	g_free(counts);
}

bool counts__read(struct counts *counts, const struct counting *counting,
		  struct stat_reading *reading, GError **err)
{
	u32 nr_events = counts->events.nr;

	reading->cells.nr = 0;
	if (!vec__pad(&reading->cells, (u64)counts->rows.nr * nr_events))
		return fail_memory(err);
	for (u32 i = 0; i < nr_events; i++) {
		struct stat_event *event = &counts->events.at[i];

		event->is_unsupported = counting__is_unsupported(counting, i);
		event->fell_back_to_user = counting__fell_back_to_user(counting, i) && !event->tool;
		for (u32 place = 0; place < counts->places.nr; place++) {
			size_t cell = (size_t)counts->row_of_place.at[place] * nr_events;
			struct event_count count = counting__read(counting, i, place);

			event_count__add(&reading->cells.at[cell + event->shown_as], &count);
		}
	}
	return true;
}

static struct event_count count_between(const struct counts *counts, u32 cell,
					const struct stat_reading *from,
					const struct stat_reading *to)
{
	enum tool_event tool = counts->events.at[cell % counts->events.nr].tool;
	struct event_count start =
		cell < from->cells.nr ? from->cells.at[cell] : (struct event_count){};
	struct event_count end = to->cells.at[cell];
	u64 time = to->times[tool] - from->times[tool];

	if (tool)
		return (struct event_count){ time, time, time };
	if (end.time_enabled < start.time_enabled)
		return (struct event_count){};
	return (struct event_count){ end.value - start.value, end.time_enabled - start.time_enabled,
				     end.time_running - start.time_running };
}

bool counts__add(struct counts *counts, const struct stat_reading *from,
		 const struct stat_reading *to, GError **err)
{
	if (!vec__pad(&counts->cells, to->cells.nr) ||
	    !vec__push(&counts->durations, to->times[TOOL_DURATION] - from->times[TOOL_DURATION]))
		return fail_memory(err);
	for (enum tool_event tool = TOOL_DURATION; tool < NR_TOOL_EVENTS; tool++)
		series__add(&counts->times[tool], (double)(to->times[tool] - from->times[tool]));
	for (u32 i = 0; i < to->cells.nr; i++) {
		struct event_count count = count_between(counts, i, from, to);
		struct stat_cell *cell = &counts->cells.at[i];
		double value = (double)count.value;

		series__add(&cell->enabled, (double)count.time_enabled);
		series__add(&cell->running, (double)count.time_running);
		/*
		 * A run in which the event waited for a counter throughout says nothing about it.
		 */
		if (count.time_enabled && !count.time_running)
			continue;
		if (count.time_running < count.time_enabled && !counts->options->no_scale)
			value = floor(value * (double)count.time_enabled /
				      (double)count.time_running);
		series__add(&cell->value, value);
	}
	return true;
}

void counts__clear(struct counts *counts)
{
	counts->cells.nr = counts->durations.nr = 0;
	memset(counts->times, 0, sizeof(counts->times));
}
