// SPDX-License-Identifier: GPL-2.0-only
/* Finds the threads or CPUs to count on, and the row of the output that each belongs to. */
#include "util/base/text.h"
#include "util/capture/target.h"
#include "util/event/cpus.h"
#include "util/stat/counts.h"
#include "util/process/task.h"

static char *label_of_cpu(int cpu, enum stat_split split)
{
	int socket, die;

	if (split == SPLIT_CPU)
		return g_strdup_printf("CPU%d", cpu);
	socket = cpus__topology(cpu, "physical_package_id");
	die = cpus__topology(cpu, "die_id");
	if (split == SPLIT_SOCKET)
		return g_strdup_printf("S%d", socket);
	if (split == SPLIT_DIE)
		return g_strdup_printf("S%d-D%d", socket, die);
	return g_strdup_printf("S%d-D%d-C%d", socket, die, cpus__topology(cpu, "core_id"));
}

static char *label_of(struct counter_place place, enum stat_split split)
{
	g_autofree char *name = NULL, *shown = NULL;

	if (split == SPLIT_NONE)
		return g_strdup("");
	if (split != SPLIT_THREAD)
		return label_of_cpu(place.cpu, split);
	name = task__name(place.tid);
	shown = text__printable(name ?: "");
	return g_strdup_printf("%s-%d", shown, place.tid);
}

static bool add_place(struct counts *counts, pid_t tid, int cpu, GError **err)
{
	struct counter_place place = { tid, cpu, -1 };
	g_autofree char *label = label_of(place, counts->options->split);
	u32 row = 0;

	while (row < counts->rows.nr && strcmp(counts->rows.at[row].label, label) != 0)
		row++;
	if (!vec__pad(&counts->rows, row + 1) || !vec__push(&counts->places, place) ||
	    !vec__push(&counts->row_of_place, row))
		return fail_memory(err);
	if (!counts->rows.at[row].label)
		counts->rows.at[row].label = g_steal_pointer(&label);
	counts->rows.at[row].nr_places++;
	return true;
}

static bool add_threads(struct counts *counts, GError **err)
{
	const struct capture_options *target = &counts->options->capture;
	AUTO_PID_SET tids = {};

	if (!target__check(target, err))
		return false;
	vec__for_each(pid, &target->pids)
		if (!target__add_threads(&tids, *pid, err))
			return false;
	vec__for_each(tid, &target->tids)
		if (!pid_set__add(&tids, *tid))
			return fail_memory(err);
	vec__for_each(tid, &tids.ids)
		if (!add_place(counts, *tid, -1, err))
			return false;
	return true;
}

static bool add_cpus(struct counts *counts, GError **err)
{
	struct perf_cpu_map *cpus = cpus__parse(counts->options->capture.cpus, err);
	bool added = cpus;

	for (int i = 0; added && i < perf_cpu_map__nr(cpus); i++)
		added = add_place(counts, -1, perf_cpu_map__cpu(cpus, i).cpu, err);
	perf_cpu_map__put(cpus);
	return added;
}

bool counts__find_places(struct counts *counts, pid_t command, GError **err)
{
	const struct capture_options *target = &counts->options->capture;

	counts->places.nr = counts->row_of_place.nr = 0;
	vec__for_each(row, &counts->rows)
		row->nr_places = 0;
	if (capture_options__attach(target))
		return add_threads(counts, err);
	if (capture_options__cpu_wide(target))
		return add_cpus(counts, err);
	return add_place(counts, command, -1, err);
}
