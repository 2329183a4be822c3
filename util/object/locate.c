// SPDX-License-Identifier: GPL-2.0-only
/* Finds the image of the recorded build, and never accepts another build. */
#include <link.h>
#include <sys/auxv.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "util/object/internal.h"

struct image_search {
	struct object_state *state;
	struct object_facts facts;
	struct build_id id;
	const char *symfs;
	struct image *image;
	/* A file was found, but it is another build. */
	bool saw_other_build;
	/* The header's build-id belongs to a file that replaced the one that ran. */
	bool id_is_stale;
};

static bool changed_after_recording(const struct image_search *search,
				    const struct found_file *found)
{
	return search->facts.end_time &&
	       nanoseconds(found->status.st_mtim) > search->facts.end_time;
}

/* Devices are not compared, because stat() and the mapping disagree on overlays and btrfs. */
static bool is_recorded_inode(const struct object_description *described,
			      const struct found_file *found)
{
	return found->status.st_ino == described->inode &&
	       (!found->generation || !described->generation ||
		found->generation == described->generation);
}

static bool is_recorded_without_id(const struct image_search *search,
				   const struct found_file *found)
{
	const struct object_description *described = &search->state->described;

	if (search->symfs)
		return true;
	if (changed_after_recording(search, found))
		return false;
	if (described->inode)
		return is_recorded_inode(described, found);
	return !search->facts.kernel_release ||
	       object_set__is_of_running_kernel(search->state->set);
}

/*
 * perf reads the header's ids from the paths when it ends, so a file that was replaced during the
 * recording is listed with the new id.
 */
static bool replaced_during_recording(const struct image_search *search,
				      const struct found_file *found)
{
	const struct object_description *described = &search->state->described;

	return described->inode && !described->build_id.size && !search->symfs &&
	       found->status.st_dev == makedev(described->major, described->minor) &&
	       !is_recorded_inode(described, found) &&
	       nanoseconds(found->status.st_ctim) <= search->facts.end_time &&
	       object_set__is_of_running_kernel(search->state->set);
}

static bool take(struct image_search *search, struct found_file *found)
{
	search->state->image_modified = found->status.st_mtim;
	search->image = found_file__take_image(found, search->id.size ? &search->id : NULL);
	return search->image;
}

static bool __printf(2, 3) try_path(struct image_search *search, const char *format, ...)
{
	g_autofree char *path = NULL;
	struct found_file found = {};
	va_list arguments;
	bool replaced;

	va_start(arguments, format);
	path = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (search->id_is_stale || !object_set__open_file(search->state->set, &found, path))
		return false;
	if (!search->id.size && !is_recorded_without_id(search, &found)) {
		search->saw_other_build = true;
		found_file__release(&found);
		return false;
	}
	replaced = replaced_during_recording(search, &found);
	if (take(search, &found) && replaced) {
		search->id_is_stale = true;
		g_clear_pointer(&search->image, image__free);
	}
	search->saw_other_build |= search->id.size && !search->image;
	return search->image;
}

static bool try_stored(struct image_search *search, const char *kind)
{
	struct build_id id = search->id.size ? search->id : object__inode_id(search->state);
	struct found_file found = {};

	if (search->id_is_stale || !object_set__find_stored(search->state->set, &id, kind, &found))
		return false;
	if (search->id.size || !changed_after_recording(search, &found))
		return take(search, &found);
	found_file__release(&found);
	return false;
}

/* A short process may be gone already, while its parent still has the same mounts. */
static bool try_recent_processes(struct image_search *search)
{
	const struct object_set *set = search->state->set;

	for (size_t i = 0; search->id.size && i < ARRAY_SIZE(set->recent_pids); i++)
		if (set->recent_pids[i] && try_path(search, "/proc/%d/root%s", set->recent_pids[i],
						    search->state->file_path))
			return true;
	return false;
}

/* Going through /proc reaches files that are deleted or in another mount namespace. */
static bool try_process(struct image_search *search, const struct object_description *where)
{
	bool saw_other_build = search->saw_other_build;

	if (where->pid <= 0 || search->symfs ||
	    !(search->id.size || search->state->set->facts.live))
		return false;
	if (try_path(search, "/proc/%d/root%s", where->pid, search->state->file_path) ||
	    try_path(search, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, where->pid, where->start,
		     where->start + where->size) ||
	    ((search->id.size || where->inode) && try_path(search, "/proc/%d/exe", where->pid)) ||
	    try_recent_processes(search))
		return true;
	search->saw_other_build = saw_other_build;
	return false;
}

static bool try_debuginfod(struct image_search *search, const char *kind)
{
	struct found_file found = {};

	return !search->state->set->facts.live && !search->id_is_stale &&
	       debuginfod__fetch(&search->id, kind, &found) && take(search, &found);
}

static void find_file(struct image_search *search, const struct object_description *where)
{
	struct object_state *state = search->state;

	if ((state->set->archive && try_stored(search, "elf")) ||
	    try_path(search, "%s%s", search->symfs ?: "", state->file_path) ||
	    try_process(search, where) || try_stored(search, "elf") ||
	    try_debuginfod(search, "executable"))
		return;
	if (search->saw_other_build)
		diag__warn(state->set->options.diag,
			   "%s is not the build that was recorded: its code is shown by address",
			   state->file_path);
}

static struct bytes own_vdso(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return (struct bytes){};
	return (struct bytes){ (const u8 *)header,
			       header->e_shoff + (size_t)header->e_shnum * header->e_shentsize };
}

static void find_vdso(struct image_search *search)
{
	u64 start = search->state->described.start;
	bool is_32_bit = start && start <= UINT32_MAX;

	if (search->id.size || (is_32_bit == (sizeof(long) == 4) &&
				object_set__is_of_running_kernel(search->state->set)))
		if (take(search,
			 &(struct found_file){ .path = g_strdup("[vdso]"), .bytes = own_vdso() }))
			return;
	if (!try_stored(search, "vdso") && search->symfs)
		try_path(search, "%s/[vdso]", search->symfs);
}

static void find_vmlinux(struct image_search *search)
{
	static const char *const places[] = { "%s/usr/lib/debug/boot/vmlinux-%s",
					      "%s/usr/lib/debug/lib/modules/%s/vmlinux",
					      "%s/boot/vmlinux-%s",
					      "%s/lib/modules/%s/build/vmlinux" };
	const char *release = search->facts.kernel_release;

	search->id = object__build_id(&search->state->object);
	if (!search->id.size || try_stored(search, "elf"))
		return;
	for (size_t i = 0; release && i < ARRAY_SIZE(places); i++)
		if (try_path(search, places[i], search->symfs ?: "", release))
			return;
}

/* Distributions keep an unstripped copy of each module, at the same path below /usr/lib/debug. */
static void find_module(struct image_search *search)
{
	const char *root = search->symfs ?: "";
	g_autofree char *path = NULL;

	if (!search->id.size || try_stored(search, "elf"))
		return;
	path = module__installed_path(search->state, search->facts.kernel_release);
	if (!path || !(try_path(search, "%s/usr/lib/debug%s", root, path) ||
		       try_path(search, "%s%s", root, path)))
		try_path(search, "%s%s", root, search->state->file_path);
}

void object__find_image(struct object_state *state, const struct object_description *where)
{
	const char *symfs = state->set->options.symfs;
	struct image_search search = {
		.state = state,
		.facts = state->set->facts,
		.id = object__recorded_build_id(state),
		.symfs = symfs && *symfs ? symfs : NULL,
	};

	if (state->object.kind == OBJECT_FILE)
		find_file(&search, where);
	else if (state->object.kind == OBJECT_VDSO)
		find_vdso(&search);
	else if (state->object.kind == OBJECT_KERNEL)
		find_vmlinux(&search);
	else if (state->object.kind == OBJECT_MODULE)
		find_module(&search);
	__atomic_store_n(&state->images[PART_IMAGE], search.image, __ATOMIC_RELEASE);
}
