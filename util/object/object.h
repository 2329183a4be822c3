/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An object is something that code was mapped from. An object set makes one for each thing that a
 * recording describes, and looks for its files when they are first needed. It accepts only files of
 * the recorded build.
 *
 * Only one thread may add objects, but any thread may call the object__ functions meanwhile.
 * Objects, and all that those functions return, live as long as their set, unless it forgets them.
 */
#ifndef PERFSF_OBJECT_OBJECT_H
#define PERFSF_OBJECT_OBJECT_H

#include "util/base/clock.h"
#include "util/object/archive.h"
#include "util/object/image.h"
#include "util/object/options.h"

enum object_kind {
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_KERNEL,
	OBJECT_MODULE,
	/* A function that the kernel generated, such as a BPF program, from a KSYMBOL record. */
	OBJECT_KERNEL_SYMBOL,
	/* The anonymous memory of one process, from its fork or exec to its next exec or exit. */
	OBJECT_JIT,
	/* A source file or a runtime whose frames the recorder named: see script-frames.h. */
	OBJECT_SCRIPT,
	/* Any other mapping, such as [vsyscall] or [uprobes]. */
	OBJECT_OTHER,
};

struct object {
	/* The objects of a set are numbered from 0, and anew when it forgets some. */
	u32 index;
	enum object_kind kind;
	/*
	 * The path that perf script shows: the recorded one, [kernel.kallsyms] or
	 * /tmp/perf-PID.map.
	 */
	const char *path;
	/* The name that perf report shows, such as libc.so.6, [ext4] or "[JIT] tid 42". */
	const char *name;
	bool kernel;
	/* Its offsets are run-time addresses, so a mapping's offset must equal its start. */
	bool absolute;
	/* It is one compilation of one function, which perf inject has written to a file. */
	bool is_injected;
	/*
	 * The set of runtimes that a file belongs to, or that generated code's process has. Access
	 * it atomically.
	 */
	u32 runtimes;
	/* A live capture notes here whether it has looked for an interpreter, and what it found. */
	bool was_searched;
	const struct interpreter *interpreter;
	/* The last of a recorder's files that needed the object, and that cached it. */
	u32 needed_by_file, cached_for_file;
};

/* What an MMAP, MMAP2 or KSYMBOL record says. Fields that the record lacks must be 0. */
struct object_description {
	/* The path exactly as recorded, such as "[kernel.kallsyms]_text" or "/bin/x (deleted)". */
	const char *path;
	struct build_id build_id;
	u32 major;
	u32 minor;
	u64 inode;
	/* The inode's generation, or a digest of the file: see Documentation/file-format.md. */
	u64 generation;
	s32 pid;
	/* When the mapping was made, and when the process was forked or last called exec. */
	u64 time, process_start;
	bool kernel;
	/* The description comes from a KSYMBOL record, and @path is the symbol's name. */
	bool kernel_symbol;
	/* The object is of the kind OBJECT_SCRIPT, or holds generated code despite its path. */
	bool script, generated;
	/*
	 * These describe the mapping. For the kernel, @offset is the address of the symbol that is
	 * named at the end of @path.
	 */
	u64 start;
	u64 size;
	u64 offset;
};

/* How a process ended, and whether others with generated code had its pid before or after it. */
struct process_life {
	/* The time of its next exec or its exit, or 0 if it outlived the recording. */
	u64 end;
	bool follows_jit, precedes_jit;
};

/* What is known about a recording. A zeroed field is unknown. */
struct object_facts {
	const char *kernel_release;
	/* The CPU, spelled as by uname -m. */
	const char *arch;
	/* When the recording ended, in ns since 1970. This is its file's modification time. */
	u64 end_time;
	/* Sample times are CLOCK_MONOTONIC (attr.use_clockid), the clock of jitdump files. */
	bool monotonic_clock;
	/*
	 * The processes are running now, on this machine. Files are then opened as they are added.
	 */
	bool live;
	/* The clock of a live set's records. */
	clockid_t clock;
	/* Otherwise, that clock showed 0 between these two times, in ns since 1970. */
	s64 earliest_epoch, latest_epoch;
	/* The mappings of each object are counted, so that object_set__forget() can be called. */
	bool forgets;
};

struct object_set;

/* Both arguments are copied, with their strings. Either may be NULL. */
struct object_set *object_set__new(const struct object_options *options,
				   const struct object_facts *facts);
/* Takes another reference, which object_set__free() gives up. */
struct object_set *object_set__get(struct object_set *set);
void object_set__free(struct object_set *set);
DEFINE_AUTO(object_set)

/* Takes a reference to @archive, and looks for files there first. Call before adding objects. */
void object_set__use_archive(struct object_set *set, struct archive *archive);
/* Works out the digest of a file that is about to be mapped. Call before adding objects. */
void object_set__read_ahead(struct object_set *set, const char *path);
/* Sends later warnings to @diag. No other thread may be using the set. */
void object_set__warn_to(struct object_set *set, struct diag *diag);
/*
 * Gives back the memory that reading used: decompressed sections, resident pages of files, and the
 * recording inside the archive. Nothing may be using the set or hold bytes of a section.
 */
void object_set__trim(struct object_set *set);
/*
 * Adds an entry of the build-id header. It affects only objects that have not yet been looked for.
 */
void object_set__add_build_id(struct object_set *set, const char *path, struct build_id id);
/*
 * Returns the object for @description, and makes it if it is new. Returns NULL when memory runs
 * out.
 */
struct object *object_set__add(struct object_set *set,
			       const struct object_description *description);
/*
 * Returns the JIT object of a new process that has inherited the code of @parent, or NULL when
 * memory runs out.
 */
struct object *object_set__add_forked(struct object *parent, s32 pid, u64 start);
/* Returns the count that each mapping of @object must be part of, or NULL if none is kept. */
u32 *object__holders(struct object *object);
/* Tells whether a mapping with this path holds generated code. */
bool object_path__is_anonymous(const char *path);
/* Tells whether @path is named like a jitdump, which a runtime maps only to say where it is. */
bool object_path__is_dump(const char *path);
/* Adds an ELF file that the user named, and opens it at once. */
struct object *object_set__open(struct object_set *set, const char *path, GError **err);
/* Adds the object that had @path and this object__identity() in another set. */
struct object *object_set__add_by_identity(struct object_set *set, const char *path,
					   const char *identity, bool kernel);

/* Only the thread that adds objects may call these two. */
u32 object_set__count(const struct object_set *set);
struct object *object_set__at(const struct object_set *set, u32 index);
const struct object_options *object_set__options(const struct object_set *set);

struct object_set *object__set(const struct object *object);
/* Of two objects with one identity, tells whether more files can be found for the first. */
bool object__has_more_files(struct object *object, struct object *other);

/* Returns the recorded id, or else the one in the file. Its size is 0 if there is none. */
struct build_id object__build_id(struct object *object);
/* Returns the build-id in hexadecimal, or else a digest of the file, or else its path and inode. */
const char *object__identity(struct object *object);
/*
 * Sets the fields by which a mapping record tells which file it means. With @by_content they are
 * the build-id or digest of the file that was found, and otherwise only its inode.
 */
void object__describe(struct object *object, bool by_content,
		      struct object_description *description);

/* Returns NULL if the recorded build cannot be found, and warns if another build was found. */
const struct image *object__image(struct object *object);
/* Returns the separate debug file from this machine or the archive, or NULL. */
const struct image *object__debug_image(struct object *object);
/*
 * Returns a section's decompressed bytes, from the image or else from its debug file. @address may
 * be NULL.
 */
struct bytes object__section(struct object *object, const char *name, u64 *address);

/*
 * Returns the link-time address of @offset. If the file is missing, and in JIT code, that is
 * @offset itself. The kernel's random shift is removed, and a module's addresses count from its
 * start.
 */
u64 object__address(struct object *object, u64 offset);
/* Reverses object__address(). */
u64 object__offset(struct object *object, u64 address);

#endif
