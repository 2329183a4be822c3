// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/hybrid.h"

/* The events that are shown as one. */
struct merged_event {
	char *name;
	struct event *first;
	GPtrArray *pmus;
};

static bool is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/* Splits PMU/HEAD[,TERMS][:MODIFIERS]/[MODIFIERS] into those five parts, from index 1 on. */
static char **split_name(const char *name)
{
	g_auto(GStrv) parts = g_regex_split_simple(
		"^(\\w+)/([^,:=/]+)(?:,([^:/]+))?(?::(\\w+))?/(\\w*)$", name, G_REGEX_RAW, 0);

	return g_strv_length(parts) > 5 ? g_steal_pointer(&parts) : NULL;
}

/* Other PMUs have events with a core's names too, such as arm_dsu_0/cycles/. */
static bool is_core_pmu(const char *name)
{
	return g_str_has_prefix(name, "cpu_") || g_str_has_prefix(name, "armv") ||
	       g_str_has_prefix(name, "apple_");
}

/* The name that a machine with one kind of core would give the event. */
static char *name_without_pmu(const struct event *event)
{
	g_auto(GStrv) parts = is_core_pmu(event->name) ? split_name(event->name) : NULL;

	if (!parts)
		return g_strdup(event->name);
	if (*parts[3])
		return g_strconcat(parts[2], "/", parts[3], "/", parts[4], parts[5], NULL);
	return g_strconcat(parts[2], *parts[4] || *parts[5] ? ":" : "", parts[4], parts[5], NULL);
}

static char *pmu_of(const struct event *event)
{
	static const char *const fixed[PERF_TYPE_MAX] = {
		"cpu", "software", "tracepoint", "cpu", "cpu", "breakpoint",
	};
	const struct perf_event_attr *attr = &event->attr;
	u32 type = (is_generic(attr) ? attr->config >> PERF_PMU_TYPE_SHIFT : 0) ?: attr->type;
	size_t length = strcspn(event->name, "/");

	if (event->name[length] && (is_core_pmu(event->name) || attr->type >= PERF_TYPE_MAX))
		return g_strndup(event->name, length);
	return type < PERF_TYPE_MAX ? g_strdup(fixed[type]) : g_strdup_printf("pmu-%u", type);
}

/* A group is opened once for each kind of core, with a copy of any software event in it. */
static const char *pmu_of_group(const struct recording *recording, const struct event *event)
{
	if (event->attr.type != PERF_TYPE_SOFTWARE && event->attr.type != PERF_TYPE_TRACEPOINT)
		return event->pmu;
	for (u32 i = event->leader;
	     i < recording->events.nr && recording->events.at[i]->leader == event->leader; i++)
		if (is_core_pmu(recording->events.at[i]->pmu))
			return recording->events.at[i]->pmu;
	return NULL;
}

/* An event that was given twice on one PMU stays two events. */
static struct merged_event *find_merged(GArray *all, const char *name, const char *pmu)
{
	for (guint i = 0; i < all->len; i++) {
		struct merged_event *merged = &g_array_index(all, struct merged_event, i);

		if (!strcmp(merged->name, name) &&
		    !g_ptr_array_find_with_equal_func(merged->pmus, pmu, g_str_equal, NULL))
			return merged;
	}
	return NULL;
}

static bool merge(struct recording *recording, GArray *all, struct event *event)
{
	g_autofree char *name = name_without_pmu(event);
	const char *pmu = pmu_of_group(recording, event);
	struct merged_event *merged = pmu ? find_merged(all, name, pmu) : NULL;

	if (merged) {
		event->first_part = merged->first->index;
		event->merged_name = merged->first->merged_name =
			arena__copy(&recording->arena, name, strlen(name));
		g_ptr_array_add(merged->pmus, (char *)pmu);
	} else if (pmu) {
		struct merged_event added = { g_steal_pointer(&name), event, g_ptr_array_new() };

		g_ptr_array_add(added.pmus, (char *)pmu);
		g_array_append_val(all, added);
	}
	return event->merged_name;
}

static void release_merged(void *pointer)
{
	struct merged_event *merged = pointer;

	g_free(merged->name);
	g_ptr_array_unref(merged->pmus);
}

bool recording__merge_hybrid_events(struct recording *recording)
{
	g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct merged_event));

	g_array_set_clear_func(all, release_merged);
	vec__for_each(event, &recording->events) {
		g_autofree char *pmu = pmu_of(*event);

		(*event)->pmu = arena__copy(&recording->arena, pmu, strlen(pmu));
		if (!(*event)->pmu)
			return false;
	}
	vec__for_each(event, &recording->events)
		if (!merge(recording, all, *event))
			return false;
	return true;
}
