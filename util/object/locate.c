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
	/* The digest that the recording gives for a file without a build-id, or 0. */
	u64 digest;
	/* The file was mapped by this time of day, if that is not 0. */
	u64 mapped_by;
	const char *symfs;
	struct image *image;
	/* A file was found, but it is another build. */
	bool saw_other_build;
	/* The header's build-id belongs to a file that replaced the one that ran. */
	bool id_is_stale;
	/* The mapped inode was found, but has been written to since. */
	bool overwritten;
};

/* A time in the future comes from another machine's clock, or was set by hand. */
static bool is_between_then_and_now(struct timespec time, u64 then)
{
	return then && nanoseconds(time) > then && nanoseconds(time) <= clock__now(CLOCK_REALTIME);
}

/*
 * cp -p sets the modification time back, so a live set also heeds the time of the last change. A
 * new link or the removal of one moves that time too, and is no reason for doubt.
 */
static bool written_since(const struct object_set *set, const struct stat *status, u64 time)
{
	return is_between_then_and_now(status->st_ctim, time) &&
	       (is_between_then_and_now(status->st_mtim, time) ||
		(set->facts.live && status->st_nlink == 1));
}

static bool is_mapped_file(s32 pid, const struct object_description *where, struct stat *status)
{
	g_autofree char *path =
		pid ? g_strdup_printf("/proc/%d/root%s", pid, where->path) : g_strdup(where->path);

	return !stat(path, status) && status->st_ino == where->inode;
}

/* A file that is overwritten keeps its inode. */
u64 object_set__file_version(const struct object_set *set, const struct object_description *where)
{
	struct stat status;
	bool found =
		is_mapped_file(0, where, &status) || is_mapped_file(where->pid, where, &status);

	for (size_t i = 0; !found && where->inode && i < ARRAY_SIZE(set->recent_pids); i++)
		found = set->recent_pids[i] && is_mapped_file(set->recent_pids[i], where, &status);
	if (!found)
		return 0;
	/* What was mapped is gone, and may differ from what any other mapping had. */
	if (written_since(set, &status, object_set__latest_time(set, where->time)))
		return ~where->time;
	return nanoseconds(status.st_ctim);
}

static bool changed_after_recording(const struct image_search *search,
				    const struct found_file *found)
{
	return search->facts.end_time &&
	       nanoseconds(found->status.st_mtim) > search->facts.end_time;
}

/* Devices are not compared, because stat() and the mapping disagree on overlays and btrfs. */
static bool is_recorded_inode(const struct object_state *state, const struct found_file *found)
{
	const struct object_description *described = &state->described;

	return found->status.st_ino == described->inode &&
	       (!found->generation || !described->generation || state->object.is_injected ||
		found->generation == described->generation);
}

static bool is_recorded_without_id(struct image_search *search, const struct found_file *found)
{
	const struct object_description *described = &search->state->described;

	if (search->digest)
		return digest__of(found->bytes) == search->digest;
	if (search->symfs)
		return true;
	if (changed_after_recording(search, found) ||
	    (described->inode && !is_recorded_inode(search->state, found)))
		return false;
	if (written_since(search->state->set, &found->status, search->mapped_by)) {
		search->overwritten = true;
		return false;
	}
	if (described->inode)
		return true;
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

	return described->inode && !described->build_id.size && !search->digest && !search->symfs &&
	       found->status.st_dev == makedev(described->major, described->minor) &&
	       (!is_recorded_inode(search->state, found) ||
		written_since(search->state->set, &found->status, search->mapped_by)) &&
	       nanoseconds(found->status.st_ctim) <= search->facts.end_time &&
	       object_set__is_of_running_kernel(search->state->set);
}

static bool take(struct image_search *search, struct found_file *found)
{
	search->state->image_modified = found->status.st_mtim;
	search->image = found_file__take_image(found, search->id.size ? &search->id : NULL);
	return search->image;
}

/* The file is looked at again, because it may have been overwritten while it was read. */
static bool learn_digest(struct image_search *search, const struct stat *opened)
{
	u64 digest = search->image->build_id.size ?
			     0 :
			     object_set__digest(search->state->set, search->image->file, opened);
	struct stat now;

	if (digest && !stat(search->image->path, &now) && now.st_ino == opened->st_ino &&
	    (now.st_size != opened->st_size ||
	     nanoseconds(now.st_mtim) != nanoseconds(opened->st_mtim))) {
		search->overwritten = search->saw_other_build = true;
		g_clear_pointer(&search->image, image__free);
		return false;
	}
	search->state->digest = digest;
	return true;
}

static bool __printf(2, 3) try_path(struct image_search *search, const char *format, ...)
{
	g_autofree char *path = NULL;
	struct found_file found = {};
	struct stat status;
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
	status = found.status;
	if (take(search, &found) && search->facts.live)
		return learn_digest(search, &status);
	if (search->image && replaced) {
		search->id_is_stale = true;
		g_clear_pointer(&search->image, image__free);
	}
	search->saw_other_build |= search->id.size && !search->image;
	return search->image;
}

static bool try_stored(struct image_search *search, const char *kind)
{
	struct build_id id = search->id.size ? search->id : object__substitute_id(search->state);
	struct found_file found = {};

	if (search->id_is_stale || !object_set__find_stored(search->state->set, &id, kind, &found))
		return false;
	if (search->id.size || search->digest ||
	    (!search->facts.live && !changed_after_recording(search, &found)))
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
	    !(search->id.size || search->digest || search->facts.live))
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

static bool is_in_place(const struct object_set *set, const struct object_description *where)
{
	u64 version = object_set__file_version(set, where);

	return version && version != ~where->time;
}

static void find_file(struct image_search *search, const struct object_description *where)
{
	struct object_state *state = search->state;

	/* A stored copy spares computing the digest of a file. */
	if (((state->set->archive || search->digest) && try_stored(search, "elf")) ||
	    try_path(search, "%s%s", search->symfs ?: "", state->file_path) ||
	    try_process(search, where) || try_stored(search, "elf") ||
	    try_debuginfod(search, "executable"))
		return;
	/* A file that is still in its place, but closed to us, may be found later by its inode. */
	if (search->facts.live)
		state->digest = search->overwritten || search->saw_other_build ||
						!is_in_place(state->set, where) ?
					DIGEST_OF_NOTHING :
					0;
	if (search->saw_other_build || search->overwritten)
		diag__warn(
			state->set->options.diag,
			"%s is not the build that was recorded: its code is shown by address; add that build with perf-sf buildid-cache --add",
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
		.digest = state->described.generation & DIGEST_FLAG ? state->digest : 0,
		/*
		 * perf inject writes its files after the recording, and makes up their generation.
		 */
		.mapped_by = state->object.is_injected ?
				     0 :
				     object_set__latest_time(state->set, where->time),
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
