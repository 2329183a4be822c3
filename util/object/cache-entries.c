// SPDX-License-Identifier: GPL-2.0-only
#include "util/object/cache-entries.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/file.h>
#include <unistd.h>

#include "util/object/internal.h"

/* Other users must not read kernel addresses or private programs. */
#define DIRECTORY_MODE 0700
#define CLAIM_PREFIX "claim-"
/* Linkers write ids of 8, 16 or 20 bytes. */
#define MIN_ID_DIGITS 16

static const char *const kinds[] = { "elf",    "debug",	  "vdso",     "kallsyms",
				     "jitmap", "jitdump", "jittimes", NULL };

struct cache_claim {
	struct build_id id;
	u8 unused[3];

	/* The first and the last file that needed the entry, counted from 0. */
	u32 first, last;
};

typedef INTERN(struct cache_claim) cache_claims;

struct cache {
	char *directory;
	/* The name of this recorder's claims, or NULL if it does not rotate. */
	char *claim_name;
	cache_claims claims;
	u32 newest_file, oldest_file;
};

struct cache *cache__new(const struct object_options *options, bool rotating)
{
	struct cache *cache = g_new0(struct cache, 1);
	g_autofree char *unique = rotating ? g_uuid_string_random() : NULL;

	cache->directory = object_options__cache_directory(options);
	cache->claim_name = rotating ? g_strconcat(CLAIM_PREFIX, unique, NULL) : NULL;
	return cache;
}

void cache__free(struct cache *cache)
{
	if (!cache)
		return;
	intern__release(&cache->claims);
	g_free(cache->claim_name);
	g_free(cache->directory);
	g_free(cache);
}

const char *cache__directory(const struct cache *cache)
{
	return cache->directory;
}

char *cache__path(const struct cache *cache, const struct build_id *id, const char *kind)
{
	g_autofree char *name = cache__entry_name(id, kind);

	return g_build_filename(cache->directory, name, NULL);
}

static char *link_of(const struct cache *cache, const struct build_id *id)
{
	g_autofree char *path = cache__path(cache, id, "elf");

	return g_path_get_dirname(path);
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

static bool make_directory(const char *path, GError **err)
{
	return !g_mkdir_with_parents(path, DIRECTORY_MODE) ||
	       fail_errno(err, "cannot make %s", path);
}

/* Returns a descriptor that keeps other perf-sf processes from changing entries, or -1. */
static int lock_cache(const struct cache *cache, GError **err)
{
	const char *directory = cache->directory;
	struct stat status;
	int lock;

	if ((!geteuid() && passes_through_users_directory(directory)) ||
	    (!stat(directory, &status) && status.st_uid != geteuid())) {
		fail(err,
		     "the cache %s belongs to another user: name one of your own with --buildid-dir",
		     directory);
		return -1;
	}
	if (!make_directory(directory, err))
		return -1;
	lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock < 0)
		fail_errno(err, "cannot open %s", directory);
	else
		TEMP_FAILURE_RETRY(flock(lock, LOCK_EX));
	return lock;
}

static void unlock_cache(const int *lock)
{
	if (*lock >= 0)
		close(*lock);
}

#define AUTO_LOCK __attribute__((cleanup(unlock_cache))) int

/* Sets *@is_new unless the directory was there already, as one of perf's may be. */
static bool make_entry(const struct cache *cache, const char *origin, const struct build_id *id,
		       bool *is_new, GError **err)
{
	/* A canonical path has no "..", so it cannot lead out of the cache. */
	g_autofree char *path = g_canonicalize_filename(origin, "/"), *link = link_of(cache, id);
	struct build_id_text text = build_id__text(id);
	g_autofree char *directory = g_build_filename(cache->directory, path, text.hex, NULL);
	g_autofree char *target = g_build_filename("../..", path, text.hex, NULL);
	g_autofree char *links = g_path_get_dirname(link);

	if (g_file_test(link, G_FILE_TEST_IS_DIR))
		return true;
	*is_new = access(directory, F_OK);
	if (!make_directory(directory, err) || !make_directory(links, err))
		return false;
	unlink(link);
	return !symlink(target, link) || errno == EEXIST || fail_errno(err, "cannot make %s", link);
}

struct entry_content {
	u32 claims, files;
	/* It has a file that perf-sf does not write. perf adds "probes" to each that it needs. */
	bool is_shared;
};

static struct entry_content read_entry(const char *directory, bool remove_claims)
{
	g_autoptr(GDir) files = g_dir_open(directory, 0, NULL);
	struct entry_content content = {};

	for (const char *name; files && (name = g_dir_read_name(files));) {
		g_autofree char *path = g_build_filename(directory, name, NULL);

		if (!g_str_has_prefix(name, CLAIM_PREFIX)) {
			content.files++;
			content.is_shared |= !g_strv_contains(kinds, name);
		} else if (!remove_claims || unlink(path)) {
			content.claims++;
		}
	}
	return content;
}

static bool add_claim(struct cache *cache, const struct build_id *id)
{
	struct cache_claim claim = { *id, .first = cache->newest_file };
	g_autofree char *path = cache__path(cache, id, cache->claim_name);
	u32 index = intern_by(&cache->claims, first, &claim);

	if (index == NO_ID)
		return false;
	cache->claims.at[index].last = cache->newest_file;
	return g_file_set_contents_full(path, "", 0, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

bool cache__claim(struct cache *cache, const char *origin, const struct build_id *id, GError **err)
{
	AUTO_LOCK lock = lock_cache(cache, err);
	g_autofree char *link = link_of(cache, id);
	bool is_new = false;

	if (lock < 0 || !make_entry(cache, origin, id, &is_new, err))
		return false;
	if (!cache->claim_name || !(is_new || read_entry(link, false).claims) ||
	    !add_claim(cache, id))
		read_entry(link, true);
	utimensat(AT_FDCWD, link, NULL, 0);
	return true;
}

static FTS *open_tree(const char *root)
{
	return fts_open((char *const[]){ (char *)root, NULL },
			FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FTS, fts_close)

static bool remove_tree(const char *root, GError **err)
{
	g_autoptr(FTS) tree = open_tree(root);

	for (FTSENT *file; tree && (file = fts_read(tree));)
		if (file->fts_info != FTS_D && remove(file->fts_path) && errno != ENOENT)
			return fail_errno(err, "cannot remove %s", file->fts_path);
	return tree || fail_errno(err, "cannot read %s", root);
}

static void remove_empty_parents(const char *root, const char *path)
{
	g_autofree char *parent = g_path_get_dirname(path);

	if (strlen(parent) > strlen(root) && !rmdir(parent))
		remove_empty_parents(root, parent);
}

/* Returns the directory that the link of @id leads to, or NULL unless that is within the cache. */
static char *resolve_link(const struct cache *cache, const struct build_id *id)
{
	g_autofree char *link = link_of(cache, id), *directory = realpath(link, NULL);
	g_autofree char *root = realpath(cache->directory, NULL);

	if (!directory || !root || !g_str_has_prefix(directory, root) ||
	    directory[strlen(root)] != '/')
		return NULL;
	return g_steal_pointer(&directory);
}

/* The link stays if it leads to another entry of the same build. */
static bool remove_entry(const struct cache *cache, const char *directory,
			 const struct build_id *id, GError **err)
{
	g_autofree char *link = link_of(cache, id), *root = realpath(cache->directory, NULL);

	if (directory && !remove_tree(directory, err))
		return false;
	if (directory && root)
		remove_empty_parents(root, directory);
	if (access(link, F_OK))
		unlink(link);
	remove_empty_parents(cache->directory, link);
	return true;
}

bool cache__remove_item(struct cache *cache, const struct cache_item *item, GError **err)
{
	AUTO_LOCK lock = lock_cache(cache, err);

	return lock >= 0 && remove_entry(cache, item->directory, &item->id, err);
}

bool cache__remove(struct cache *cache, const struct build_id *id, GError **err)
{
	AUTO_LOCK lock = lock_cache(cache, err);
	g_autofree char *directory = resolve_link(cache, id);

	return lock >= 0 && remove_entry(cache, directory, id, err);
}

void cache__remove_if_empty(struct cache *cache, const struct build_id *id)
{
	g_autofree char *link = link_of(cache, id);

	if (!read_entry(link, false).files)
		cache__remove(cache, id, NULL);
}

/* Copies that a killed recorder had begun have a suffix. */
static bool is_file_of_entry(const char *name)
{
	g_autofree char *stem = g_strndup(name, strcspn(name, "."));

	return g_strv_contains(kinds, stem) || !strcmp(name, "probes") ||
	       g_str_has_prefix(name, CLAIM_PREFIX);
}

/* Other directories may be named like an id too: in a program's path, or in a mistaken cache. */
static bool is_entry(FTS *tree, const FTSENT *directory)
{
	size_t length = directory->fts_namelen;

	if (!directory->fts_level || length < MIN_ID_DIGITS || length > 2 * BUILD_ID_SIZE ||
	    !build_id__parse(directory->fts_name).size)
		return false;
	for (const FTSENT *child = fts_children(tree, 0); child; child = child->fts_link)
		if (child->fts_info == FTS_F && is_file_of_entry(child->fts_name))
			return true;
	return strstr(directory->fts_path, "/" KCORE_NAME "/");
}

static u64 size_of_tree(const char *root)
{
	g_autoptr(FTS) tree = open_tree(root);
	u64 size = 0;

	for (FTSENT *file; tree && (file = fts_read(tree));)
		size += file->fts_info == FTS_F ? file->fts_statp->st_size : 0;
	return size;
}

static bool add_item(struct cache_listing *listing, const char *root, const FTSENT *entry)
{
	/* Looking at its files has left a slash at the end of the path. */
	g_autofree char *directory = g_canonicalize_filename(entry->fts_path, "/");
	const char *origin = directory + strlen(root);

	if (!vec__reserve(listing, listing->nr + 1))
		return false;
	listing->at[listing->nr++] = (struct cache_item){
		.id = build_id__parse(entry->fts_name),
		.directory = g_strdup(directory),
		.origin = g_path_get_dirname(origin + (origin[1] == '[')),
		.size = size_of_tree(directory),
		.used = nanoseconds(entry->fts_statp->st_mtim),
	};
	return true;
}

static int compare_use(const void *left, const void *right, void *context)
{
	const struct cache_item *a = left, *b = right;

	return COMPARE(a->used, b->used) ?: strcmp(a->directory, b->directory);
}

bool cache__list(const struct cache *cache, struct cache_listing *listing, GError **err)
{
	g_autofree char *root = realpath(cache->directory, NULL);
	g_autoptr(FTS) tree = root ? open_tree(root) : NULL;

	if (!tree)
		return errno == ENOENT || fail_errno(err, "cannot read %s", cache->directory);
	for (FTSENT *file; (file = fts_read(tree));) {
		if (file->fts_info == FTS_DNR) {
			errno = file->fts_errno;
			return fail_errno(err, "cannot read %s", file->fts_path);
		}
		if (file->fts_info != FTS_D || !is_entry(tree, file))
			continue;
		if (!add_item(listing, root, file))
			return fail_memory(err);
		fts_set(tree, file, FTS_SKIP);
	}
	vec__sort(listing, compare_use, NULL);
	return true;
}

void cache_listing__release(struct cache_listing *listing)
{
	vec__for_each(item, listing) {
		g_free(item->directory);
		g_free(item->origin);
	}
	vec__release(listing);
}

void cache__next_file(struct cache *cache)
{
	cache->newest_file++;
}

/* For a build that it saw at another path, perf makes a second directory but uses our link. */
static bool has_second_entry(const struct cache_listing *listing, const struct build_id *id)
{
	u32 count = 0;

	vec__for_each(item, listing)
		count += build_id__equal(&item->id, id);
	return count > 1;
}

static void give_up(struct cache *cache, const struct build_id *id, bool keep_for_good)
{
	AUTO_LOCK lock = lock_cache(cache, NULL);
	g_autofree char *claim = cache__path(cache, id, cache->claim_name);
	g_autofree char *directory = resolve_link(cache, id);
	struct entry_content content;

	/* Without our claim, someone else has needed the entry since. */
	if (lock < 0 || !directory || unlink(claim))
		return;
	content = read_entry(directory, keep_for_good);
	if (!keep_for_good && !content.claims && !content.is_shared)
		remove_entry(cache, directory, id, NULL);
}

void cache__drop_file(struct cache *cache, bool deleted)
{
	AUTO_CACHE_LISTING listing = {};
	u32 file = cache->oldest_file++;
	cache_claims kept = {};
	bool listed = false, complete = false;

	vec__for_each(claim, &cache->claims) {
		if (claim->first > file || (deleted && claim->last > file)) {
			intern_by(&kept, first, claim);
			continue;
		}
		if (deleted && !listed)
			complete = cache__list(cache, &listing, NULL);
		listed = true;
		give_up(cache, &claim->id, !complete || has_second_entry(&listing, &claim->id));
	}
	intern__release(&cache->claims);
	cache->claims = kept;
}
