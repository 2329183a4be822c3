// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/unmapped.h"

#include <sys/stat.h>

#include "util/object/lifetime.h"
#include "util/process/maps.h"
#include "util/process/proc.h"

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
	g_autofree char *link = maps__link(pid, mapping->start, mapping->end);
	g_autofree char *maps =
		lstat(link, &(struct stat){}) ? proc__read(pid, "maps", NULL) : NULL;
	struct listed_mapping listed;

	if (!maps || !*maps)
		return false;
	for (char *rest = maps; maps__next(&rest, &listed);)
		if (listed.start < mapping->end && listed.end > mapping->start &&
		    (listed.protection & PROT_EXEC) && strchr(listed.path, '/'))
			return false;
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
