/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of util/object share. */
#ifndef PERFSF_OBJECT_INTERNAL_H
#define PERFSF_OBJECT_INTERNAL_H

#include <sys/stat.h>

#include "util/base/intern.h"
#include "util/object/companions.h"

#define KERNEL_NAME "[kernel.kallsyms]"

/* Where _text lies in a kernel that was not shifted. */
#define X86_64_KERNEL_AREA UINT64_C(0xffffffff80000000)
#define X86_64_KERNEL_TEXT UINT64_C(0xffffffff81000000)
#define ARM64_KERNEL_AREA UINT64_C(0xffff000000000000)
#define ARM64_KERNEL_TEXT UINT64_C(0xffff800080000000)

/* The content of a file that was found. Zeroed is none. */
struct found_file {
	char *path;
	struct bytes bytes;
	enum image_storage storage;
	/* Zeroed unless it is a file of its own. */
	struct stat status;
	u64 generation;
};

/* The parts of an object that are looked for once. */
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
	/* As first described. */
	struct object_description described;
	/* The path of the file: without " (deleted)". */
	const char *file_path;

	/* Recursive, as one part may need another. */
	pthread_mutex_t lock;
	/* A bit for each part that has been looked for. */
	u32 searched;
	struct image *images[NR_PARTS];
	struct timespec image_modified;
	struct build_id build_id;
	char *identity;
	/* Its own kallsyms or JIT map. */
	struct found_file names;
	struct found_file jit_dump;
	struct kallsyms kallsyms;
};

struct object_key {
	const char *path;
	u64 device;
	u64 inode;
	u64 generation;
	/* What else keeps objects of one path apart: a load address, a modification time. */
	u64 variant;
	struct build_id build_id;
	u8 kind;
	u8 unused[2];

	struct object_state *state;
};

/* A process with JIT code. In a live set, handles reach into its mount namespace after it ends. */
struct jit_process {
	s32 pid;

	/* The pid as the process knows it. */
	s32 own_pid;
	/* Directories, or -1. */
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
	bool live;
	char *cache_directory;
	struct archive *archive;
	INTERN(struct object_key) objects;
	/* In a live set, the last processes to map a file, by pid modulo the size. */
	s32 recent_pids[32];

	/* Guards the rest. Taken after an object's lock, never before. */
	pthread_mutex_t lock;
	struct string_pool strings;
	struct object_facts facts;
	/* Path to struct build_id; none where the header gives a path several. */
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

/* Runs @find unless @part is settled. */
void object__find_once(struct object_state *state, enum object_part part,
		       void (*find)(struct object_state *state));
/* From its mapping or else the header. */
struct build_id object__recorded_build_id(const struct object_state *state);
/* Stands in for the build-id of a file that has none. */
struct build_id object__inode_id(const struct object_state *state);
struct object_facts object_set__facts(struct object_set *set);
struct build_id object_set__header_build_id(struct object_set *set, const char *path);
/* It was recorded under the kernel that runs now, though perhaps in another boot. */
bool object_set__is_of_running_kernel(struct object_set *set);

/* locate.c. @where tells of a process that maps the file. */
void object__find_image(struct object_state *state, const struct object_description *where);

/* found.c */
bool found_file__open(struct found_file *found, const char *path);
/* For files that cannot be mapped, as in /proc. */
bool found_file__read(struct found_file *found, const char *path);
/* Empties @found. NULL unless it was an ELF file, and has @id if that is not NULL. */
struct image *found_file__take_image(struct found_file *found, const struct build_id *id);
void found_file__release(struct found_file *found);
/* Warns of a file or directory that belongs to neither this user nor root. */
bool object_set__trusts(const struct object_set *set, const char *path, const struct stat *status);
/* Relative to the cache or an archive. @kind is "elf", "debug", "kallsyms" and so on. */
char *cache__entry_name(const struct build_id *id, const char *kind);
/* From an archive, else the cache. */
bool object_set__find_stored(struct object_set *set, const struct build_id *id, const char *kind,
			     struct found_file *found);
/* @kind is "executable" or "debuginfo". */
bool debuginfod__fetch(const struct build_id *id, const char *kind, struct found_file *found);

/* kernel.c. The lines of kallsyms that name the object, in the form that the cache keeps. */
struct bytes object__kallsyms_to_store(struct object_state *state);

/* jit-files.c */
bool jit__is_dump_path(const char *path);
/* @dump_path is NULL, or a string of the set. False when memory runs out. */
bool jit__note_process(struct object_set *set, s32 pid, const char *dump_path);
void jit__release(struct object_set *set);
char *jit__map_path(s32 pid);
/* From where the process wrote them. */
bool jit__open_map(struct object_set *set, const struct jit_process *process,
		   struct found_file *found);
bool jit__open_dump(struct object_set *set, const struct jit_process *process,
		    struct found_file *found);
/* NULL where the object's process had no jitdump. */
const char *jit__dump_path(struct object_state *state);
/* What the file at @path is stored under. */
struct build_id jit__file_id(const struct object_state *state, const char *path);

#endif
