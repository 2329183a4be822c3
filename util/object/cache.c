// SPDX-License-Identifier: GPL-2.0-only
/*
 * An entry is CACHE/PATH/BUILD-ID/KIND, reached through the link CACHE/.build-id/BU/ILD-ID. An
 * archive holds the same entries under the link's name.
 */
#include "util/object/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/object/internal.h"

/* Other users must not read kernel addresses or private programs. */
#define DIRECTORY_MODE 0700
#define MAX_ENTRIES_PER_OBJECT 3

struct stored_file {
	/* The original path, which names the entry's directory. */
	const char *origin;
	struct build_id id;
	const char *kind;
	struct bytes content;
	/* This is set if @content is an ELF file. */
	const struct image *image;
	/* When the original was written, if that is known. */
	struct timespec modified;
};

struct stored_files {
	struct stored_file at[MAX_ENTRIES_PER_OBJECT];
	u32 nr;
	struct bytes kallsyms;
};

static void stored_files__release(struct stored_files *entries)
{
	free((void *)entries->kallsyms.data);
}

static void add_entry(struct stored_files *entries, struct stored_file entry)
{
	if (entry.image)
		entry.content = entry.image->file;
	if (entry.content.size && entry.id.size)
		entries->at[entries->nr++] = entry;
}

static void list_kallsyms(struct stored_files *entries, struct object_state *state,
			  struct build_id id)
{
	entries->kallsyms = object__kallsyms_to_store(state);
	add_entry(entries,
		  (struct stored_file){ state->object.path, id, "kallsyms", entries->kallsyms });
}

static void list_images(struct stored_files *entries, struct object_state *state,
			struct build_id id)
{
	struct object *object = &state->object;
	const struct image *image = object__image(object), *supplement;
	struct stored_file entry = { .origin = state->file_path };

	if (!image)
		return;
	entry.id = id.size ? id : object__inode_id(state);
	entry.modified = state->image_modified;
	entry.kind = object->kind == OBJECT_VDSO ? "vdso" : "elf";
	entry.image = image;
	add_entry(entries, entry);
	entry.id = image->build_id.size ? image->build_id : entry.id;
	entry.kind = "debug";
	entry.image = object__debug_image(object);
	add_entry(entries, entry);
	supplement = object__dwarf_supplement(object);
	if (supplement)
		add_entry(entries, (struct stored_file){ supplement->path, supplement->build_id,
							 "debug", .image = supplement });
}

static bool make_directory(const char *path, GError **err)
{
	return !g_mkdir_with_parents(path, DIRECTORY_MODE) ||
	       fail_errno(err, "cannot make %s", path);
}

/* Under sudo, $HOME may belong to the user, who could redirect root's writes with a link. */
static bool passes_through_users_directory(const char *directory)
{
	g_autofree char *path = g_canonicalize_filename(directory, NULL);
	struct stat status;

	for (char *slash = path + strlen(path); slash > path; slash = strrchr(path, '/')) {
		*slash = '\0';
		if (!lstat(path, &status) && status.st_uid)
			return true;
	}
	return false;
}

static bool prepare_cache(const struct object_set *set, GError **err)
{
	const char *directory = set->cache_directory;
	struct stat status;

	if ((!geteuid() && passes_through_users_directory(directory)) ||
	    (!stat(directory, &status) && status.st_uid != geteuid()))
		return fail(err, "the cache %s belongs to another user", directory);
	return make_directory(directory, err);
}

/* Makes the directory that the entry's link leads to, unless there is one. */
static bool make_entry_directory(const struct object_set *set, const struct stored_file *entry,
				 const char *link, GError **err)
{
	/* A canonical path has no "..", so it cannot lead out of the cache. */
	g_autofree char *origin = g_canonicalize_filename(entry->origin, "/");
	struct build_id_text id = build_id__text(&entry->id);
	g_autofree char *directory = g_build_filename(set->cache_directory, origin, id.hex, NULL);
	g_autofree char *target = g_build_filename("../..", origin, id.hex, NULL);
	g_autofree char *links = g_path_get_dirname(link);

	if (!prepare_cache(set, err))
		return false;
	if (g_file_test(link, G_FILE_TEST_IS_DIR))
		return true;
	if (!make_directory(directory, err) || !make_directory(links, err))
		return false;
	unlink(link);
	return !symlink(target, link) || errno == EEXIST || fail_errno(err, "cannot make %s", link);
}

static bool holds_build(const char *path, const struct build_id *id)
{
	AUTO(image) *image = image__open(path, NULL);

	return image && build_id__equal(&image->build_id, id);
}

/* Package managers replace files and never overwrite them, so a hard link is as good as a copy. */
static bool link_packaged_file(const struct stored_file *entry, const char *path)
{
	const struct image *image = entry->image;
	struct stat status;

	if (!image || !g_str_has_prefix(image->path, "/usr/") ||
	    g_str_has_prefix(image->path, "/usr/local/") ||
	    g_str_has_prefix(image->path, "/usr/src/") || stat(image->path, &status) ||
	    status.st_uid || linkat(AT_FDCWD, image->path, AT_FDCWD, path, AT_SYMLINK_FOLLOW))
		return false;
	if (holds_build(path, &image->build_id))
		return true;
	unlink(path);
	return false;
}

static bool explain_bad_copy(const struct stored_file *entry, GError **err)
{
	return errno == ENOMEM ? fail_errno(err, "cannot check the copy of %s", entry->origin) :
				 fail(err, "%s changed while it was recorded", entry->origin);
}

static bool write_copy(const struct stored_file *entry, const char *path, GError **err)
{
	g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
	int fd = mkostemp(temporary, O_CLOEXEC);
	bool written = fd >= 0 && file__write_all(fd, entry->content.data, entry->content.size);

	if (written && entry->modified.tv_sec)
		futimens(fd, (struct timespec[]){ entry->modified, entry->modified });
	if (fd >= 0 && close(fd))
		written = false;
	if (written)
		errno = 0;
	/* If the file was overwritten, its mapping shows the new bytes. */
	if (written && entry->image && entry->image->build_id.size &&
	    !holds_build(temporary, &entry->image->build_id))
		explain_bad_copy(entry, err);
	else if (!written || rename(temporary, path))
		fail_errno(err, "cannot write %s", path);
	else
		return true;
	unlink(temporary);
	return false;
}

static char *cache_path(const struct object_set *set, const struct build_id *id, const char *kind)
{
	g_autofree char *name = cache__entry_name(id, kind);

	return g_build_filename(set->cache_directory, name, NULL);
}

static bool is_stored(const struct stored_file *entry, const char *path)
{
	struct stat status;

	if (stat(path, &status) || !status.st_size)
		return false;
	if (!entry->image)
		return true;
	if (!entry->image->build_id.size)
		return nanoseconds(status.st_mtim) == nanoseconds(entry->modified);
	/* perf links files into the cache, so one may have been overwritten since. */
	return holds_build(path, &entry->image->build_id);
}

static bool store_entry(const struct object_set *set, const struct stored_file *entry, GError **err)
{
	g_autofree char *path = cache_path(set, &entry->id, entry->kind);
	g_autofree char *link = g_path_get_dirname(path);

	return is_stored(entry, path) ||
	       (make_entry_directory(set, entry, link, err) &&
		(link_packaged_file(entry, path) || write_copy(entry, path, err)));
}

bool cache__store(struct object *object, GError **err)
{
	__attribute__((cleanup(stored_files__release))) struct stored_files entries = {};
	struct object_state *state = state_of(object);
	struct build_id id = object__build_id(object);
	g_autofree char *kallsyms = cache_path(state->set, &id, "kallsyms");

	if (!object->kernel)
		list_images(&entries, state, id);
	else if (id.size && access(kallsyms, F_OK))
		list_kallsyms(&entries, state, id);
	for (u32 i = 0; i < entries.nr; i++)
		if (!store_entry(state->set, &entries.at[i], err))
			return false;
	return true;
}

struct jit_file_listener {
	void (*stored)(const char *path, struct build_id id, void *context);
	void *context;
};

static bool store_jit_file(struct object_set *set, struct found_file *found, const char *origin,
			   const char *kind, const struct jit_file_listener *listener, GError **err)
{
	struct stored_file entry = { origin, build_id__digest(found->bytes), kind, found->bytes };
	bool stored = !entry.content.size || store_entry(set, &entry, err);

	if (stored && entry.content.size)
		listener->stored(origin, entry.id, listener->context);
	found_file__release(found);
	return stored;
}

bool cache__store_jit_files(struct object_set *set,
			    void (*stored)(const char *path, struct build_id id, void *context),
			    void *context, GError **err)
{
	struct jit_file_listener listener = { stored, context };

	vec__for_each(process, &set->jit_processes) {
		g_autofree char *map_path = jit__map_path(process->pid);
		struct found_file found = {};

		if (jit__open_map(set, process, &found) &&
		    !store_jit_file(set, &found, map_path, "jitmap", &listener, err))
			return false;
		if (jit__open_dump(set, process, &found) &&
		    !store_jit_file(set, &found, process->dump_path, "jitdump", &listener, err))
			return false;
	}
	return true;
}

static void list_jit_file(struct stored_files *entries, struct object_state *state,
			  const char *path, const char *kind, struct bytes content)
{
	if (path)
		add_entry(entries,
			  (struct stored_file){ path, jit__file_id(state, path), kind, content });
}

bool cache__write_to_archive(struct object *object, FILE *archive, struct string_pool *written)
{
	__attribute__((cleanup(stored_files__release))) struct stored_files entries = {};
	struct object_state *state = state_of(object);
	struct build_id id = object__recorded_build_id(state);

	if (object->kernel) {
		bool placed = object->kind != OBJECT_KERNEL || object__kernel_anchor(object).symbol;

		list_kallsyms(&entries, state, id.size && placed ? id : object__inode_id(state));
	} else if (object->kind == OBJECT_JIT) {
		list_jit_file(&entries, state, object->path, "jitmap", object__jit_map(object));
		list_jit_file(&entries, state, jit__dump_path(state), "jitdump",
			      object__jit_dump(object));
	} else {
		list_images(&entries, state, id);
	}
	for (u32 i = 0; i < entries.nr; i++) {
		g_autofree char *name = cache__entry_name(&entries.at[i].id, entries.at[i].kind);

		archive__write_once(archive, name, entries.at[i].content, written);
	}
	return entries.nr;
}
