/* SPDX-License-Identifier: GPL-2.0-only */
/* The files of util/object share these definitions. */
#ifndef PERFSF_OBJECT_INTERNAL_H
#define PERFSF_OBJECT_INTERNAL_H

#include <sys/stat.h>

#include "util/base/intern.h"
#include "util/object/companions.h"

#define KERNEL_NAME "[kernel.kallsyms]"

/* The start of the kernel's address range, and the address of _text without randomisation. */
#define X86_64_KERNEL_AREA UINT64_C(0xffffffff80000000)
#define X86_64_KERNEL_TEXT UINT64_C(0xffffffff81000000)
#define ARM64_KERNEL_AREA UINT64_C(0xffff000000000000)
#define ARM64_KERNEL_TEXT UINT64_C(0xffff800080000000)

/* The content of a file that was found. A zeroed struct means that none was. */
struct found_file {
	char *path;
	struct bytes bytes;
	enum image_storage storage;
	/* This is zeroed for content that is not a file of its own, such as an archive's entry. */
	struct stat status;
	u64 generation;
};

/* Each of these parts of an object is looked for only once. */
enum object_part {
	PART_IMAGE,
	PART_IDENTITY,
	PART_DEBUG,
	PART_FETCHED_DEBUG,
	PART_SUPPLEMENT,
	PART_MINI_DEBUG,
	PART_KALLSYMS,
	PART_JIT_MAP,
	PART_JIT_DUMP,
	NR_PARTS
};

struct object_state {
	struct object object;
	struct object_set *set;
	/* The description that the object was first added with. */
	struct object_description described;
	/* The path of the file, without any " (deleted)". */
	const char *file_path;

	/* The lock is recursive, because finding one part may need another. */
	pthread_mutex_t lock;
	/* A bit for each part that has been looked for. */
	u32 searched;
	struct image *images[NR_PARTS];
	struct timespec image_modified;
	struct build_id build_id;
	char *identity;
	/* The object's own kallsyms or JIT map. */
	struct found_file names;
	struct found_file jit_dump;
	struct kallsyms kallsyms;
};

struct object_key {
	const char *path;
	u64 device;
	u64 inode;
	u64 generation;
	/* A load address or a modification time, which keeps objects with one path apart. */
	u64 variant;
	struct build_id build_id;
	u8 kind;
	u8 unused[2];

	struct object_state *state;
};

/*
 * A process with JIT code. A live set keeps its directories open, so that files in its mount
 * namespace can still be read after it ends.
 */
struct jit_process {
	s32 pid;

	/* The pid as the process knows it. */
	s32 own_pid;
	/* These are descriptors of directories, or -1. */
	int map_directory;
	int dump_directory;
	const char *dump_path;
};

struct path_build_id {
	const char *path;

	struct build_id id;
};

struct object_set {
	struct object_options options;
	struct object_facts facts;
	char *cache_directory;
	struct archive *archive;
	INTERN(struct object_key) objects;
	/*
	 * In a live set, these are the last processes that mapped a file, at pid modulo the size.
	 */
	s32 recent_pids[32];

	/* Guards the remaining fields. Take it after an object's lock, never before. */
	pthread_mutex_t lock;
	struct string_pool strings;
	/* The header's build-ids. A path that is listed with several has an empty id. */
	INTERN(struct path_build_id) build_ids;
	/* A build-id could not be kept, so no more objects are added. */
	bool out_of_memory;
	INTERN(struct jit_process) jit_processes;
	u32 held_directories;
	struct found_file running_kallsyms;
	/* Reading @running_kallsyms is slow, so it has a lock of its own. */
	pthread_mutex_t kallsyms_lock;
};

static inline struct object_state *state_of(const struct object *object)
{
	return (struct object_state *)object;
}

static inline u64 nanoseconds(struct timespec time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

/* Runs @find unless @part has been looked for already. */
void object__find_once(struct object_state *state, enum object_part part,
		       void (*find)(struct object_state *state));
/* Returns the id from the object's mapping record, or else from the recording's header. */
struct build_id object__recorded_build_id(const struct object_state *state);
/* Makes a substitute id from the path and inode, for a file that has no build-id. */
struct build_id object__inode_id(const struct object_state *state);
struct build_id object_set__header_build_id(struct object_set *set, const char *path);
/* Tells whether the recording was made under the kernel that runs now, perhaps in another boot. */
bool object_set__is_of_running_kernel(struct object_set *set);

/* @where describes a mapping of the file in some process. */
void object__find_image(struct object_state *state, const struct object_description *where);

/* Opens a regular file, and maps or copies its content. */
bool found_file__open(struct found_file *found, const char *path);
/* The same, with a warning if the file is there but does not fit in memory. */
bool object_set__open_file(const struct object_set *set, struct found_file *found,
			   const char *path);
/* Reads a file that cannot be mapped, such as one in /proc. */
bool found_file__read(struct found_file *found, const char *path);
/*
 * Turns @found into an image, and leaves it empty. Returns NULL if it is not an ELF file, or if @id
 * is given and the file has another.
 */
struct image *found_file__take_image(struct found_file *found, const struct build_id *id);
void found_file__release(struct found_file *found);
/* Warns and returns false if a file or directory belongs to neither this user nor root. */
bool object_set__trusts(const struct object_set *set, const char *path, const struct stat *status);
/* Returns a path within the cache or an archive. @kind is "elf", "debug", "kallsyms" and so on. */
char *cache__entry_name(const struct build_id *id, const char *kind);
/* Looks in the set's archive, and then in the cache. */
bool object_set__find_stored(struct object_set *set, const struct build_id *id, const char *kind,
			     struct found_file *found);
/* @kind is "executable" or "debuginfo". */
bool debuginfod__fetch(const struct build_id *id, const char *kind, struct found_file *found);

/* Returns the object's lines of kallsyms, as the cache stores them. Free them with free(). */
struct bytes object__kallsyms_to_store(struct object_state *state);

/* Turns /lib/modules/.../snd-pcm.ko.xz into [snd_pcm]. */
char *module__name(const char *path);
/* Returns the path, ending in .ko, under which the kernel @release lists the module, or NULL. */
char *module__installed_path(struct object_state *state, const char *release);

/* Tells whether @path is named like a jitdump file. */
bool jit__is_dump_path(const char *path);
/* @dump_path must be NULL or a string that the set owns. Returns false when memory runs out. */
bool jit__note_process(struct object_set *set, s32 pid, const char *dump_path);
void jit__release(struct object_set *set);
char *jit__map_path(s32 pid);
/* These open the files at the place where the process wrote them. */
bool jit__open_map(struct object_set *set, const struct jit_process *process,
		   struct found_file *found);
bool jit__open_dump(struct object_set *set, const struct jit_process *process,
		    struct found_file *found);
/* Returns NULL if the object's process had no jitdump. */
const char *jit__dump_path(struct object_state *state);
/* Returns the id under which the file at @path is stored. */
struct build_id jit__file_id(const struct object_state *state, const char *path);

#endif
