/* SPDX-License-Identifier: GPL-2.0-only */
/* The files of util/object share these definitions. */
#ifndef PERFSF_OBJECT_INTERNAL_H
#define PERFSF_OBJECT_INTERNAL_H

#include <sys/stat.h>

#include "util/base/clock.h"
#include "util/base/intern.h"
#include "util/base/once.h"
#include "util/object/companions.h"
#include "util/object/lifetime.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define KCORE_NAME "[kernel.kcore]"
#define ANONYMOUS_PATH "//anon"

/* A real generation has 32 bits. With this bit, the others are a digest of the file's content. */
#define DIGEST_FLAG (UINT64_C(1) << 63)
/* The file was gone before the recorder could read it, so no file is known to be right. */
#define DIGEST_OF_NOTHING DIGEST_FLAG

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
	PART_JIT_FILES,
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
	bool searched[NR_PARTS];
	struct image *images[NR_PARTS];
	struct timespec image_modified;
	struct build_id build_id;
	/* The digest of a file that has no build-id, or 0 if it is unknown. */
	u64 digest;
	char *identity;
	/* The object's own kallsyms. */
	struct found_file names;
	struct kallsyms kallsyms;
	/* Only a JIT object has this. */
	struct jit_process *jit;

	/* The mappings and forked processes that refer to the object, in a set that forgets. */
	u32 holders;
	/* The number of calls of object_set__forget() in a row that found no holder. */
	u32 idle_rounds;
	bool is_forgotten;
};

struct object_key {
	const char *path;
	u64 device;
	u64 inode;
	u64 generation;
	/* A load address or a time, which keeps objects with one path apart. */
	u64 variant;
	struct build_id build_id;
	u8 kind;
	u8 unused[2];

	struct object_state *state;
};

typedef INTERN(struct object_key) object_table;

struct jit_listing {
	s64 pid;
	u64 start;

	/* The entries of the header, each as "ID KIND STATE ORIGIN;". */
	char *entries;
};

struct path_build_id {
	const char *path;

	struct build_id id;
};

typedef INTERN(struct path_build_id) path_build_id_table;

struct object_set {
	/*
	 * The digests of the files that were read ahead. They never change once objects are added.
	 */
	VEC(struct early_digest {
		struct stat status;
		u64 digest;
	})
	early_digests;
	struct object_options options;
	struct object_facts facts;
	char *cache_directory;
	struct archive *archive;
	object_table objects;
	struct script_frames *script_frames;
	/*
	 * In a live set, these are the last processes that mapped a file, at pid modulo the size.
	 */
	s32 recent_pids[32];

	/* Guards the remaining fields. Take it after an object's lock, never before. */
	pthread_mutex_t lock;
	struct string_pool strings;
	/* The header's build-ids. A path that is listed with several has an empty id. */
	path_build_id_table build_ids;
	/* A build-id could not be kept, so no more objects are added. */
	bool out_of_memory;
	/* What the header says of each process's JIT files. */
	INTERN(struct jit_listing) jit_listings;
	/* Only the thread that adds objects uses these. */
	struct jit_leftover *leftovers;
	u32 nr_leftovers, held_directories;
	/* In a live set, all forks, execs and exits before this time of a record are known. */
	u64 known_until;
	/* Before this time, though, records of some were lost. */
	u64 lost_until;
	/* The lock guards the calls of @life_of, which may take long. */
	process_life_reader *life_of;
	void *life_context;
	pthread_mutex_t life_lock;
	struct found_file running_kallsyms;
	/* In a live set, these are the modules that were loaded when that was read. */
	char *kallsyms_modules;
	/* Reading @running_kallsyms is slow, so it has a lock of its own. */
	pthread_mutex_t kallsyms_lock;
};

static inline struct object_state *state_of(const struct object *object)
{
	return (struct object_state *)object;
}

struct script_frames *script_frames__new(void);
void script_frames__free(struct script_frames *frames);

/* Runs @find unless @part has been looked for already. */
void object__find_once(struct object_state *state, enum object_part part,
		       void (*find)(struct object_state *state));
/* Returns the id from the object's mapping record, or else from the recording's header. */
struct build_id object__recorded_build_id(const struct object_state *state);
/* Makes a substitute id from the path and inode, for a file that has no build-id. */
struct build_id object__inode_id(const struct object_state *state);
/* Returns the id under which a file without a build-id is stored. */
struct build_id object__substitute_id(const struct object_state *state);
struct build_id digest__to_id(u64 digest);
u64 digest__of(struct bytes content);
/* Returns the same for the file that had @status, more quickly if that was read ahead. */
u64 object_set__digest(const struct object_set *set, struct bytes content,
		       const struct stat *status);
/* These convert the time of a record to bounds on the time of day. They return 0 if unknown. */
u64 object_set__earliest_time(const struct object_set *set, u64 time);
u64 object_set__latest_time(const struct object_set *set, u64 time);
/* Returns the set's own copy of @text. Returns NULL if @text is NULL or memory runs out. */
const char *object_set__keep(struct object_set *set, const char *text);
/* Returns NULL if no such JIT object has been added. */
struct object_state *object_set__find_jit(struct object_set *set, s32 pid, u64 start);
void object_state__free(struct object_state *state);
struct build_id object_set__header_build_id(struct object_set *set, const char *path);
/* Tells whether the recording was made under the kernel that runs now, perhaps in another boot. */
bool object_set__is_of_running_kernel(struct object_set *set);

/* @where describes a mapping of the file in some process. */
void object__find_image(struct object_state *state, const struct object_description *where);

/* Returns a number that differs between the contents that a live process's file has had. */
u64 object_set__file_version(const struct object_set *set, const struct object_description *where);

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

/* Returns the name of a module without its brackets, as the kernel has it. Free it. */
char *object__bare_module_name(const struct object_state *state);
/* Turns /lib/modules/.../snd-pcm.ko.xz into [snd_pcm]. */
char *module__name(const char *path);
/* Returns the path, ending in .ko, under which the kernel @release lists the module, or NULL. */
char *module__installed_path(struct object_state *state, const char *release);

#endif
