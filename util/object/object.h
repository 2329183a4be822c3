/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The things that code was mapped from. An object set interns them from what a recording says,
 * and finds their files on first need, only ever those of the recorded build.
 *
 * One thread adds objects; any thread may call the object__ functions, also meanwhile. Objects and
 * all that they return live as long as their set.
 */
#ifndef PERFSF_OBJECT_OBJECT_H
#define PERFSF_OBJECT_OBJECT_H

#include "util/object/archive.h"
#include "util/object/image.h"
#include "util/object/options.h"

enum object_kind {
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_KERNEL,
	OBJECT_MODULE,
	/* One function of the kernel's own making, from a KSYMBOL record: a BPF program. */
	OBJECT_KERNEL_SYMBOL,
	/* The anonymous memory of one process. In a live set, of all processes. */
	OBJECT_JIT,
	/* [vsyscall], [uprobes] and the like. */
	OBJECT_OTHER,
};

struct object {
	/* Counts from 0 within its set. */
	u32 index;
	enum object_kind kind;
	/* As perf script shows it: the recorded path, [kernel.kallsyms] or /tmp/perf-PID.map. */
	const char *path;
	/* As perf report shows it: libc.so.6, [ext4], "[JIT] tid 42". */
	const char *name;
	bool kernel;
	/* Its offsets are run-time addresses: set mapping.offset to mapping.start. */
	bool absolute;
};

/* What an MMAP, MMAP2 or KSYMBOL record says. Leave 0 what it does not. */
struct object_description {
	/* Verbatim: "[kernel.kallsyms]_text", "//anon", "/bin/x (deleted)". */
	const char *path;
	struct build_id build_id;
	u32 major;
	u32 minor;
	u64 inode;
	u64 generation;
	s32 pid;
	bool kernel;
	/* From a KSYMBOL record, whose name is @path. */
	bool kernel_symbol;
	/* The mapping. For the kernel, @offset is the address of the symbol that ends @path. */
	u64 start;
	u64 size;
	u64 offset;
};

/* What is known of a recording. Zeroed is nothing. Strings are copied. */
struct object_facts {
	const char *kernel_release;
	/* As uname -m gives it. */
	const char *arch;
	/* When it ended, in ns since 1970: the file's modification time. */
	u64 end_time;
	/* Sample times are CLOCK_MONOTONIC (attr.use_clockid), the clock of jitdump files. */
	bool monotonic_clock;
	/* The processes are running now, on this machine. Files are then opened as they are added.
	 */
	bool live;
};

struct object_set;

/* Either may be NULL. Both are copied. */
struct object_set *object_set__new(const struct object_options *options,
				   const struct object_facts *facts);
/* Takes another reference, which object_set__free() gives up. */
struct object_set *object_set__get(struct object_set *set);
void object_set__free(struct object_set *set);
DEFINE_AUTO(object_set)

/* For facts that arrive late, as in a pipe. Leaves @live as it is. */
void object_set__set_facts(struct object_set *set, const struct object_facts *facts);
/* Takes a reference to @archive, and looks for files there first. Call before adding objects. */
void object_set__use_archive(struct object_set *set, struct archive *archive);
/* Sends later warnings to @diag. No other thread may be using the set. */
void object_set__warn_to(struct object_set *set, struct diag *diag);
/*
 * Gives back the memory that reading used: decompressed sections, resident pages of files, and the
 * recording inside the archive. Nothing may be using the set or hold bytes of a section.
 */
void object_set__trim(struct object_set *set);
/* An entry of the build-id header. It applies to objects whose files have not been needed yet. */
void object_set__add_build_id(struct object_set *set, const char *path, struct build_id id);
/* The one object for @description. NULL when memory runs out. */
struct object *object_set__add(struct object_set *set,
			       const struct object_description *description);
/* An ELF file that the user named, opened at once. */
struct object *object_set__open(struct object_set *set, const char *path, GError **err);
/* The object that had @path and object__identity() in another set: to go back from a profile. */
struct object *object_set__add_by_identity(struct object_set *set, const char *path,
					   const char *identity, bool kernel);

/* For the thread that adds. */
u32 object_set__count(const struct object_set *set);
struct object *object_set__at(const struct object_set *set, u32 index);
const struct object_options *object_set__options(const struct object_set *set);

struct object_set *object__set(const struct object *object);
/* Of two objects with one identity, tells whether more files can be found for the first. */
bool object__has_more_files(struct object *object, struct object *other);

/* Recorded, else learnt from the file. Size 0 where there is none. */
struct build_id object__build_id(struct object *object);
/* The build-id in hex, else the path and inode. */
const char *object__identity(struct object *object);

/* NULL where the recorded build cannot be found. A file of another build gives a warning. */
const struct image *object__image(struct object *object);
/* Its separate debug file on this machine or in the archive, or NULL. */
const struct image *object__debug_image(struct object *object);
/* A section's bytes, decompressed, from the image or else its debug file. @address may be NULL. */
struct bytes object__section(struct object *object, const char *name, u64 *address);

/*
 * The link-time address of @offset; @offset itself where the file is missing, and in JIT code.
 * The kernel's addresses lose their random shift, and a module's count from its start.
 */
u64 object__address(struct object *object, u64 offset);
/* The reverse. */
u64 object__offset(struct object *object, u64 address);

#endif
