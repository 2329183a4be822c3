// SPDX-License-Identifier: GPL-2.0-only
/* Gets a file's content by its path, from an archive, from the cache or from debuginfod. */
#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/object/internal.h"

/* Up to this size a copy costs less than a mapping, and a copy cannot change while in use. */
#define MAX_COPIED_SIZE (64 << 10)

static bool take_content(struct found_file *found, int fd, const char *path, GError **err)
{
	size_t size = found->status.st_size;
	ssize_t got;
	u8 *copy;

	if (!size || size > MAX_COPIED_SIZE) {
		found->storage = IMAGE_MAPPED;
		return file__map_fd(fd, path, &found->bytes, err);
	}
	copy = malloc(size);
	if (!copy)
		return false;
	got = read(fd, copy, size);
	found->bytes = (struct bytes){ copy, MAX(got, 0) };
	found->storage = IMAGE_ALLOCATED;
	if (got < 0)
		found_file__release(found);
	return got >= 0;
}

/* @err is set only for a file that is there, but cannot be mapped. */
static bool open_file(struct found_file *found, const char *path, GError **err)
{
	int fd = file__open_regular(path, &found->status, NULL);
	long generation = 0;

	if (fd < 0)
		return false;
	if (take_content(found, fd, path, err)) {
		found->path = g_strdup(path);
		found->generation = ioctl(fd, FS_IOC_GETVERSION, &generation) ? 0 : (u32)generation;
	}
	close(fd);
	return found->path;
}

bool found_file__open(struct found_file *found, const char *path)
{
	return open_file(found, path, NULL);
}

bool object_set__open_file(const struct object_set *set, struct found_file *found, const char *path)
{
	g_autoptr(GError) err = NULL;

	if (open_file(found, path, &err))
		return true;
	if (err)
		diag__warn(set->options.diag, "%s", err->message);
	return false;
}

bool found_file__read(struct found_file *found, const char *path)
{
	if (!g_file_get_contents(path, (char **)&found->bytes.data, &found->bytes.size, NULL))
		return false;
	found->path = g_strdup(path);
	found->storage = IMAGE_ALLOCATED;
	return true;
}

struct image *found_file__take_image(struct found_file *found, const struct build_id *id)
{
	AUTO(image) *image =
		found->path ? image__new(found->path, found->bytes, found->storage, NULL) : NULL;

	g_free(found->path);
	*found = (struct found_file){};
	if (image && id && !build_id__equal(&image->build_id, id))
		return NULL;
	return g_steal_pointer(&image);
}

void found_file__release(struct found_file *found)
{
	if (found->storage == IMAGE_MAPPED)
		file__unmap(&found->bytes);
	else if (found->storage == IMAGE_ALLOCATED)
		free((void *)found->bytes.data);
	g_free(found->path);
	*found = (struct found_file){};
}

bool object_set__trusts(const struct object_set *set, const char *path, const struct stat *status)
{
	if (set->options.force || !status->st_uid || status->st_uid == geteuid())
		return true;
	diag__warn(set->options.diag, "%s belongs to another user and is not used%s", path,
		   set->facts.live ? "" : "; -f overrides that");
	return false;
}

/* A name must follow the first byte, or the entry's link would lie a level higher, and lead out. */
char *cache__entry_name(const struct build_id *id, const char *kind)
{
	struct build_id_text text = build_id__text(id);

	return g_strdup_printf(".build-id/%.2s/%s/%s", text.hex, id->size > 1 ? text.hex + 2 : "00",
			       kind);
}

static bool find_cached(const struct object_set *set, const char *name, struct found_file *found)
{
	g_autofree char *path = g_build_filename(set->cache_directory, name, NULL);
	struct stat directory;

	if (object_set__open_file(set, found, path) && !stat(set->cache_directory, &directory) &&
	    object_set__trusts(set, set->cache_directory, &directory) &&
	    object_set__trusts(set, path, &found->status))
		return true;
	found_file__release(found);
	return false;
}

bool object_set__find_stored(struct object_set *set, const struct build_id *id, const char *kind,
			     struct found_file *found)
{
	g_autofree char *name = cache__entry_name(id, kind);
	struct bytes archived = set->archive ? archive__find(set->archive, name) : (struct bytes){};

	if (!id->size)
		return false;
	if (!archived.data)
		return find_cached(set, name, found);
	*found = (struct found_file){ .path = g_steal_pointer(&name), .bytes = archived };
	return true;
}

#define CLIENT_FUNCTION(library, name) ((typeof(name) *)dlsym(library, #name))

bool debuginfod__fetch(const struct build_id *id, const char *kind, struct found_file *found)
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
	g_autofree char *function = g_strconcat("debuginfod_find_", kind, NULL), *path = NULL;
	/* The library loads curl and TLS, which takes longer than a small report does. */
	void *library =
		id->size && servers && *servers ? dlopen("libdebuginfod.so.1", RTLD_NOW) : NULL;
	debuginfod_client *client = library ? CLIENT_FUNCTION(library, debuginfod_begin)() : NULL;
	typeof(debuginfod_find_debuginfo) *find;
	int fd;

	if (!client)
		return false;
	find = dlsym(library, function);
	fd = find(client, id->bytes, id->size, &path);
	CLIENT_FUNCTION(library, debuginfod_end)(client);
	if (fd < 0)
		return false;
	close(fd);
	return found_file__open(found, path);
}
