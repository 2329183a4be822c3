// SPDX-License-Identifier: GPL-2.0-only
#include "util/bpf/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/intern.h"
#include "util/base/vec.h"

#define MAX_CACHE_BYTES (512 << 20)

struct cache_entry {
	char name[NAME_MAX + 1];
	time_t used;
	off_t size;
};

static bool is_private(const struct stat *status)
{
	return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* Under sudo the home directory may be another user's, and we must create nothing in it. */
static bool make_own_directory(const char *path)
{
	g_autofree char *parent = g_path_get_dirname(path);
	struct stat status;

	if (!stat(path, &status))
		return status.st_uid == geteuid();
	return strcmp(parent, path) && make_own_directory(parent) &&
	       (!mkdir(path, S_IRWXU) || errno == EEXIST);
}

int bpf_cache__open(void)
{
	g_autofree char *path = g_build_filename(g_get_user_cache_dir(), "perf-sf/tables", NULL);
	int cache = make_own_directory(path) ? open(path, O_DIRECTORY | O_CLOEXEC) : -1;
	struct stat status;

	if (cache < 0 || (!fstat(cache, &status) && is_private(&status)))
		return cache;
	close(cache);
	return -1;
}

char *bpf_cache__name(const struct keyed_file *file)
{
	struct build_id id = object__build_id(file->object);
	const struct file_key *own = &file->code->own_file;
	u64 facts[] = { file->key.owner,    file->key.size,
			file->key.modified, !!object__debug_image(file->object),
			own->size,	    own->modified };

	if (!id.size || file->object->kind != OBJECT_FILE)
		return NULL;
	return g_strdup_printf("%s-%016" PRIx64, build_id__text(&id).hex,
			       hash__bytes(facts, sizeof(facts)));
}

/* A cache entry holds this checksum, followed by its content. */
static u64 checksum(const char *name, struct bytes content)
{
	static const char version[] = PERFSF_VERSION;
	u64 sum = hash__mix(hash__bytes(version, sizeof(version)), hash__bytes(name, strlen(name)));

	return hash__mix(sum, hash__bytes(content.data, content.size));
}

static bool map_entry(int fd, const char *name, struct bytes *content)
{
	struct bytes entry;
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || !is_private(&status) ||
	    !file__map_fd(fd, name, &entry, NULL))
		return false;
	if (entry.size > sizeof(u64)) {
		*content = (struct bytes){ entry.data + sizeof(u64), entry.size - sizeof(u64) };
		if (*(const u64 *)entry.data == checksum(name, *content))
			return true;
	}
	file__unmap(&entry);
	return false;
}

bool bpf_cache__map(int cache, const char *name, struct bytes *content)
{
	int fd = openat(cache, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	bool ok;

	if (fd < 0)
		return false;
	ok = map_entry(fd, name, content);
	close(fd);
	return ok;
}

void bpf_cache__unmap(struct bytes content)
{
	file__unmap(&(struct bytes){ content.data - sizeof(u64), content.size + sizeof(u64) });
}

static int compare_newest_first(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct cache_entry *)b)->used,
		       ((const struct cache_entry *)a)->used);
}

static void prune(int cache)
{
	DIR *directory = fdopendir(openat(cache, ".", O_DIRECTORY | O_CLOEXEC));
	VEC(struct cache_entry) entries = {};
	struct dirent *file;
	struct stat status;
	u64 total = 0;

	if (!directory)
		return;
	while ((file = readdir(directory))) {
		struct cache_entry entry;

		if (fstatat(cache, file->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(status.st_mode))
			continue;
		entry = (struct cache_entry){ .used = status.st_atime, .size = status.st_size };
		g_strlcpy(entry.name, file->d_name, sizeof(entry.name));
		if (!vec__push(&entries, entry))
			break;
	}
	closedir(directory);
	vec__sort(&entries, compare_newest_first, NULL);
	vec__for_each(entry, &entries) {
		total += entry->size;
		if (total > MAX_CACHE_BYTES)
			unlinkat(cache, entry->name, 0);
	}
	vec__release(&entries);
}

void bpf_cache__write(int cache, const char *name, struct bytes content)
{
	g_autofree char *temporary = g_strdup_printf("%s.%d", name, getpid());
	int fd = openat(cache, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	u64 sum = checksum(name, content);
	bool ok;

	if (fd < 0)
		return;
	ok = file__write_all(fd, &sum, sizeof(sum)) &&
	     file__write_all(fd, content.data, content.size);
	if (close(fd) || !ok || renameat(cache, temporary, cache, name))
		unlinkat(cache, temporary, 0);
	prune(cache);
}
