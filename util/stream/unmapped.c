// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/unmapped.h"

#include <sys/stat.h>

#include "util/object/lifetime.h"

struct gone_search {
	/* For each object, whether its file is deleted. */
	bool *deleted;
	const gone_mappings *before;
	gone_mappings now;
	struct process *process;
};

/* A mapping that was split or merged has another name in map_files, so the list decides. */
static bool is_gone(s32 pid, const struct mapping *mapping)
{
	g_autofree char *link = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
						mapping->start, mapping->end);
	g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid), *maps = NULL;
	char *rest;

	if (!lstat(link, &(struct stat){}) || !g_file_get_contents(path, &maps, NULL, NULL) ||
	    !*maps)
		return false;
	for (char *line = strtok_r(maps, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		u64 start = strtoull(line, &line, 16), end = strtoull(line + !!*line, &line, 16);

		if (start < mapping->end && end > mapping->start && strlen(line) > 3 &&
		    line[3] == 'x' && strchr(line, '/'))
			return false;
	}
	return true;
}

static void check_mapping(const struct mapping *mapping, void *context)
{
	struct gone_search *search = context;
	struct gone_mapping gone = { search->process->pid, mapping->start, mapping->end };

	if (!mapping->object || !search->deleted[mapping->object->index] ||
	    !is_gone(search->process->pid, mapping))
		return;
	if (intern__find(search->before, &gone) == NO_ID)
		intern(&search->now, &gone);
	else
		address_space__unmap(&search->process->space, gone.start, gone.end);
}

static void check_process(const struct thread *thread, void *context)
{
	struct gone_search *search = context;
	struct address_space *space;

	if (thread->tid != thread->process->pid)
		return;
	search->process = thread->process;
	space = address_space__get(thread->process->space);
	address_space__for_each(space, check_mapping, search);
	address_space__put(space);
}

void unmapped__remove(gone_mappings *gone, struct machine *machine, struct object_set *objects)
{
	u32 count = object_set__count(objects);
	struct gone_search search = { calloc(count + 1, sizeof(bool)), gone };

	for (u32 i = 0; search.deleted && i < count; i++)
		search.deleted[i] = object__is_deleted(object_set__at(objects, i));
	if (search.deleted)
		machine__for_each_thread(machine, check_process, &search);
	free(search.deleted);
	intern__release(gone);
	*gone = search.now;
}
