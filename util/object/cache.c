// SPDX-License-Identifier: GPL-2.0-only
/* An archive holds the same files as the cache, under the names of the links to their entries. */
#include "util/object/cache.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/output.h"
#include "util/object/jit.h"

#define MAX_ENTRIES_PER_OBJECT (MAX_JIT_GENERATIONS * (NR_JIT_KINDS + 1))

/* What happens to a file of the same build that the cache has already. */
enum stored_copy {
	COPY_STAYS,
	BETTER_COPY_STAYS,
	COPY_IS_REPLACED,
};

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
	/* The digest of @content, if that is what identifies it. */
	u64 digest;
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
	if (entry.content.size && entry.id.size && entries->nr < MAX_ENTRIES_PER_OBJECT)
		entries->at[entries->nr++] = entry;
}

static void list_kallsyms(struct stored_files *entries, struct object_state *state,
			  struct build_id id)
{
	entries->kallsyms = object__kallsyms_to_store(state);
	add_entry(entries,
		  (struct stored_file){ state->object.path, id, "kallsyms", entries->kallsyms });
}

/* A separate debug file has the sections of its program, but without their bytes. */
static const char *kind_of_image(const struct object *object, const struct image *image)
{
	for (u32 i = 0; i < image->nr_sections; i++)
		if (image->sections[i].type == SHT_NOBITS &&
		    (image->sections[i].flags & SHF_EXECINSTR))
			return "debug";
	return object->kind == OBJECT_VDSO ? "vdso" : "elf";
}

static void list_images(struct stored_files *entries, struct object_state *state,
			struct build_id id)
{
	struct object *object = &state->object;
	const struct image *image = object__image(object), *supplement;
	struct stored_file entry = { .origin = state->file_path };

	if (!image)
		return;
	entry.id = id.size ? id : object__substitute_id(state);
	entry.digest = state->digest;
	entry.modified = state->image_modified;
	entry.kind = kind_of_image(object, image);
	entry.image = image;
	add_entry(entries, entry);
	entry.id = image->build_id.size ? image->build_id : entry.id;
	entry.kind = "debug";
	entry.digest = 0;
	supplement = object__dwarf_supplement(object);
	entry.image = object__debug_image(object) ?: state->images[PART_FETCHED_DEBUG];
	add_entry(entries, entry);
	if (supplement)
		add_entry(entries, (struct stored_file){ supplement->path, supplement->build_id,
							 "debug", .image = supplement });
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

	if (!image || !image->build_id.size || !g_str_has_prefix(image->path, "/usr/") ||
	    g_str_has_prefix(image->path, "/usr/local/") ||
	    g_str_has_prefix(image->path, "/usr/src/") || stat(image->path, &status) ||
	    status.st_uid || linkat(AT_FDCWD, image->path, AT_FDCWD, path, AT_SYMLINK_FOLLOW))
		return false;
	if (holds_build(path, &image->build_id))
		return true;
	unlink(path);
	return false;
}

/* If the original was overwritten, its mapping has shown the new bytes. */
static bool check_copy(const struct stored_file *entry, int copy, const char *path, GError **err)
{
	const struct build_id *id = &entry->image->build_id;
	AUTO(image) *image = NULL;
	struct bytes content;

	if (!file__map_fd(copy, path, &content, err))
		return false;
	image = image__new(path, content, IMAGE_MAPPED, NULL);
	if (image && (entry->digest ? digest__of(image->file) == entry->digest :
				      !id->size || build_id__equal(&image->build_id, id)))
		return true;
	return fail(err, "%s changed while it was recorded", entry->origin);
}

static bool write_copy(const struct stored_file *entry, const char *path, GError **err)
{
	AUTO(output) *output = output__open(path, 0600, NULL, err);
	int fd;

	if (!output)
		return false;
	fd = fileno(output->file);
	if (!file__write_all(fd, entry->content.data, entry->content.size))
		return errno == EFAULT ?
			       fail(err, "%s changed while it was recorded", entry->origin) :
			       fail_errno(err, "cannot write %s", path);
	if (entry->image && !check_copy(entry, fd, path, err))
		return false;
	if (entry->modified.tv_sec)
		futimens(fd, (struct timespec[]){ entry->modified, entry->modified });
	return output__commit(output, err);
}

static bool is_stored(const struct stored_file *entry, const char *path)
{
	struct stat status;

	if (stat(path, &status) || !status.st_size)
		return false;
	/* perf links files into the cache, so one may have been overwritten since. */
	return !entry->image || !entry->image->build_id.size ||
	       holds_build(path, &entry->image->build_id);
}

/* Returns a bit for each source of names that stripping may remove. */
static u32 names_in(const struct image *image)
{
	static const char *const sections[] = { ".symtab", ".debug_line", ".debug_info" };
	u32 set = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		set |= !!image__section(image, sections[i]) << i;
	return set;
}

/* If each of the two has something that the other lacks, the user must choose. */
static bool is_better(const struct stored_file *entry, const char *path, struct diag *diag)
{
	AUTO(image) *stored = entry->image ? image__open(path, NULL) : NULL;

	if (!stored || !(names_in(entry->image) & ~names_in(stored)))
		return false;
	if (!(names_in(stored) & ~names_in(entry->image)))
		return true;
	diag__warn(
		diag,
		"the cache keeps its copy of %s, which was stripped in another way: --update replaces it",
		entry->origin);
	return false;
}

static bool store_entry(struct cache *cache, const struct stored_file *entry, enum stored_copy copy,
			struct diag *diag, GError **err)
{
	g_autofree char *path = cache__path(cache, &entry->id, entry->kind);

	if (!cache__claim(cache, entry->origin, &entry->id, err))
		return false;
	if (copy != COPY_IS_REPLACED && is_stored(entry, path) &&
	    (copy == COPY_STAYS || !is_better(entry, path, diag)))
		return true;
	if (link_packaged_file(entry, path) || write_copy(entry, path, err))
		return true;
	cache__remove_if_empty(cache, &entry->id);
	return false;
}

struct build_id cache__id_of(struct object *object)
{
	struct object_state *state = state_of(object);
	const struct image *image = state->set->facts.live && object->kind == OBJECT_FILE ?
					    object__image(object) :
					    NULL;

	if (state->digest)
		return digest__to_id(state->digest);
	return image ? image->build_id : object__build_id(object);
}

static bool has_file(const struct cache *cache, const struct build_id *id, const char *kind)
{
	g_autofree char *path = cache__path(cache, id, kind);

	return id->size && !access(path, F_OK);
}

static bool has_jit_files(const struct cache *cache, struct object_state *state)
{
	jit__find_files(state);
	vec__for_each(source, &state->jit->sources)
		if (!has_file(cache, &source->id, jit_kind_names[source->kind]))
			return false;
	return state->jit->sources.nr;
}

/* Older recorders stored a file under its inode, which a later build may have had too. */
static bool has_inode(const struct cache *cache, const struct object_state *state)
{
	struct build_id id = object__inode_id(state);
	g_autofree char *path = cache__path(cache, &id, "elf");
	u64 end = state->set->facts.end_time;
	struct stat status;

	return !stat(path, &status) && (!end || nanoseconds(status.st_mtim) <= end);
}

bool cache__has(const struct cache *cache, struct object *object)
{
	struct build_id id = cache__id_of(object);
	g_autofree char *path =
		cache__path(cache, &id, object->kind == OBJECT_VDSO ? "vdso" : "elf");

	if (object->kind == OBJECT_JIT)
		return has_jit_files(cache, state_of(object));
	if (state_of(object)->digest)
		return has_file(cache, &id, "elf");
	if (!id.size)
		return has_inode(cache, state_of(object));
	return holds_build(path, &id) || (object->kernel && has_file(cache, &id, "kallsyms"));
}

struct object *cache__open_file(struct object_set *set, const char *path, const char *origin,
				GError **err)
{
	struct object *object = object_set__open(set, path, err);
	struct object_state *state = state_of(object);
	struct stat status;

	if (!object)
		return NULL;
	state->file_path = object_set__keep(set, origin) ?: state->file_path;
	if (!stat(path, &status))
		state->image_modified = status.st_mtim;
	if (!object__image(object)->build_id.size)
		state->digest = digest__of(object__image(object)->file);
	return object;
}

static bool store_object(struct cache *cache, struct object *object, enum stored_copy copy,
			 GError **err)
{
	__attribute__((cleanup(stored_files__release))) struct stored_files entries = {};
	struct object_state *state = state_of(object);
	struct build_id id = cache__id_of(object);

	if (object->kernel && has_file(cache, &id, "kallsyms"))
		return cache__claim(cache, object->path, &id, err);
	if (!id.size)
		return true;
	if (object->kernel)
		list_kallsyms(&entries, state, id);
	else
		list_images(&entries, state, id);
	for (u32 i = 0; i < entries.nr; i++)
		if (!store_entry(cache, &entries.at[i], copy, state->set->options.diag, err))
			return false;
	return true;
}

bool cache__store(struct cache *cache, struct object *object, GError **err)
{
	return store_object(cache, object, COPY_STAYS, err);
}

bool cache__improve(struct cache *cache, struct object *object, GError **err)
{
	return store_object(cache, object, BETTER_COPY_STAYS, err);
}

bool cache__replace(struct cache *cache, struct object *object, GError **err)
{
	return store_object(cache, object, COPY_IS_REPLACED, err);
}

static void list_jit_files(struct stored_files *entries, struct object_state *state)
{
	jit__find_files(state);
	vec__for_each(source, &state->jit->sources) {
		add_entry(entries,
			  (struct stored_file){ state->object.path, source->id,
						jit_kind_names[source->kind], source->whole });
		if (source->times.size)
			add_entry(entries, (struct stored_file){ state->object.path, source->id,
								 JIT_TIMES, source->times });
	}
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
		list_jit_files(&entries, state);
	} else {
		list_images(&entries, state, id);
	}
	for (u32 i = 0; i < entries.nr; i++) {
		g_autofree char *name = cache__entry_name(&entries.at[i].id, entries.at[i].kind);

		archive__write_once(archive, name, entries.at[i].content, written);
	}
	return entries.nr;
}
