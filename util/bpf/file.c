// SPDX-License-Identifier: GPL-2.0-only
#include "util/bpf/file.h"

#include <sys/auxv.h>
#include <sys/stat.h>

#include "util/process/maps.h"

/* Each file has an object set of its own, so that closing it frees everything. */
static struct keyed_file *new_file(const struct bpf_code *code)
{
	struct keyed_file *file = g_new0(struct keyed_file, 1);

	file->code = code;
	file->set = object_set__new(NULL, &(struct object_facts){ .live = true });
	return file;
}

void keyed_file__free(struct keyed_file *file)
{
	object_set__free(file->set);
	g_free(file);
}

struct keyed_file *keyed_file__open(const struct bpf_code *code, const char *path)
{
	AUTO(keyed_file) *file = new_file(code);

	file->object = object_set__open(file->set, path, NULL);
	if (!file->object)
		return NULL;
	file->mapped = object__image(file->object)->file.data;
	return bpf_code__identify(code, file->mapped, &file->key) ? g_steal_pointer(&file) : NULL;
}

struct keyed_file *keyed_file__open_vdso(const struct bpf_code *code)
{
	struct object_description vdso = { .path = "[vdso]", .start = getauxval(AT_SYSINFO_EHDR) };
	AUTO(keyed_file) *file = new_file(code);

	file->mapped = (const void *)vdso.start;
	file->object = object_set__add(file->set, &vdso);
	if (!file->object || !object__image(file->object))
		return NULL;
	return bpf_code__identify(code, file->mapped, &file->key) ? g_steal_pointer(&file) : NULL;
}

/*
 * Tries the file's path first, because a debug file may lie beside it. The link in map_files also
 * reaches a file that is deleted or hidden by a mount, but opening it needs CAP_SYS_ADMIN.
 */
static struct keyed_file *open_mapping(const struct bpf_code *code, pid_t pid, u64 start, u64 end,
				       const struct file_key *wanted)
{
	g_autofree char *link = maps__link(pid, start, end);
	g_autofree char *path = g_file_read_link(link, NULL);
	g_autofree char *inside = path ? g_strdup_printf("/proc/%d/root%s", pid, path) : NULL;
	const char *const ways[] = { inside, link };

	for (size_t i = 0; path && i < ARRAY_SIZE(ways); i++) {
		AUTO(keyed_file) *file = keyed_file__open(code, ways[i]);

		if (file && (!wanted || file_key__equal(&file->key, wanted)))
			return g_steal_pointer(&file);
	}
	return NULL;
}

struct keyed_file *keyed_file__open_mapping(const struct bpf_code *code, pid_t pid, u64 start,
					    u64 end)
{
	return open_mapping(code, pid, start, end, NULL);
}

struct keyed_file *keyed_file__open_requested(const struct bpf_code *code,
					      const struct bpf_request *request)
{
	AUTO(keyed_file) *vdso = NULL;

	if (request->file.inode)
		return open_mapping(code, request->tid, request->start, request->end,
				    &request->file);
	vdso = keyed_file__open_vdso(code);
	return vdso && file_key__equal(&vdso->key, &request->file) ? g_steal_pointer(&vdso) : NULL;
}

/* Inodes are not compared, because stat() and the mapping may disagree on overlays. */
bool file_key__is_at(const struct file_key *key, const char *path)
{
	struct stat status;

	return !stat(path, &status) && (u64)status.st_size == key->size &&
	       ((u64)status.st_mtim.tv_sec << 32 | status.st_mtim.tv_nsec) == key->modified;
}

bool keyed_file__is_unchanged(const struct keyed_file *file)
{
	struct file_key now;

	return bpf_code__identify(file->code, file->mapped, &now) &&
	       file_key__equal(&now, &file->key);
}
