/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * JIT files are named by pid, but belong to one process, in one namespace, for one exec. The files
 * of util/object that decide whose they are, find them and store them share these definitions.
 */
#ifndef PERFSF_OBJECT_JIT_H
#define PERFSF_OBJECT_JIT_H

#include "util/object/internal.h"

/* The identity of a JIT object begins with this. */
#define JIT_PREFIX "jit:"
/* So does the path of a header entry about a JIT file: see Documentation/file-format.md. */
#define JIT_LISTING_PREFIX "[jit] "
/* A file's times come from a clock that lags by up to two ticks, of 10 ms at most. */
#define FILE_TIME_LAG (20 * NSEC_PER_MSEC)

enum jit_kind {
	JIT_MAP,
	JIT_DUMP,
	NR_JIT_KINDS
};

/* The name of the file beside a map in the cache that says when its lines were written. */
#define JIT_TIMES "jittimes"
/* The names of the kinds in the cache and in the header. */
extern const char *const jit_kind_names[NR_JIT_KINDS];

/* What /proc says of a process. An exec moves the stack. All zeros mean that there is none. */
struct process_marks {
	/* When it was forked, in clock ticks since boot. */
	u64 forked;
	u64 stack;
};

/* One state of a file that usually only grows. */
struct jit_version {
	u64 device, inode, size, modified;
	/* A hash of both ends of the first @size bytes. */
	u64 ends;
};

/* A map file as an earlier process left it. The next one may append to it. */
struct jit_leftover {
	struct jit_version version;
	/* Processes that began by this time of a record, or later, did not write it. */
	u64 before;
};

/* What a recorder has seen of one file of a process. */
struct jit_copy {
	struct jit_version version;
	/* The entry in the cache. It is empty if there is none. */
	struct build_id id;
	/* The part of the entry that names this process's code. */
	u64 from, to;
	/* The file held no more than that at this time, by the clock of the records. */
	u64 looked_at;
	/* A recording refers to the entry, so what it holds must stay. */
	bool listed;
	bool refused;
	/* The process may have added to the file since, but that could not be taken. */
	bool is_behind;
};

/* A file that a reader has found. */
struct jit_source {
	enum jit_kind kind;
	struct build_id id;
	/* The whole file, and the part of it to use. */
	struct bytes whole, part;
	/* This is empty if the parent's object holds the file. */
	struct found_file file;
	/* When the lines of a map were written, and the file that holds that in the same way. */
	struct bytes times;
	struct found_file times_file;
	bool is_inherited;
	/* As in struct jit_file. */
	u64 complete_until;
};

struct jit_process {
	/* The process whose generated code this one inherited by fork, or NULL. */
	struct object_state *parent;
	/* The set's lock guards this. It is NULL if the process has mapped no jitdump. */
	char *dump_path;

	/* These are known only if the process was seen running. */
	struct process_marks marks;
	/*
	 * The marks are the process's alone if it lived until this time of the records. Before that
	 * they may be of a later one with its pid, and siblings of one clock tick have equal marks.
	 */
	u64 identified_at;
	/* The pid as the process knows it. */
	s32 own_pid;
	/* The user that it runs as, or 0. */
	uid_t user;
	/* These descriptors reach another mount namespace even after it ends, or are -1. */
	int directories[NR_JIT_KINDS];
	/* We see another directory at the path of the file's. */
	bool is_foreign[NR_JIT_KINDS];
	u64 tmp_device, tmp_inode;
	/* A process in another pid namespace has had the same map file at the same time. */
	bool shares_map;
	/* An earlier or a later process with generated code has the same map file. */
	bool has_predecessor, has_successor;

	/* The earliest time of day at which it can have written a file, or 0. */
	u64 began;
	/* In a live set, the time of the last record that may have been its end, or 0. */
	u64 end;
	bool replaced;
	struct jit_copy copies[NR_JIT_KINDS];

	VEC(struct jit_source) sources;
};

char *jit__map_path(s32 pid);

/* Gives a new JIT object its process. Returns false when memory runs out. */
bool jit_process__make(struct object_state *state);
void jit_process__free(struct object_state *state);
void jit_process__set_dump(struct object_state *state, const char *path);
/* Notes the namespaces and the start of whichever process has the object's pid now. */
void jit_process__inspect(struct object_state *state);
/* Tells whether the process that was inspected still runs the same program. */
bool jit_process__is_running(const struct object_state *state);
/* The same, but also sure that the one inspected was the object's. */
bool jit_process__is_known_to_run(const struct object_state *state);
struct process_marks process_marks__read(s32 pid);
/* Returns the time of day of the fork, or a little earlier. */
u64 process_marks__fork_time(struct process_marks marks);

/* Returns the path by which the process knows its file, or NULL if it has none. Free it. */
char *jit_process__path(const struct object_state *state, enum jit_kind kind);
/* Looks at the file, or opens it, at the place where the process would write it. */
bool jit_process__stat(const struct object_state *state, enum jit_kind kind, struct stat *status);
bool jit_process__open(const struct object_state *state, enum jit_kind kind,
		       struct found_file *found);
/* Tells whether a file that was last written at @modified is older than @time of day. */
bool jit__is_older(u64 modified, u64 time);
/* Warns that a file is not used. @why continues a sentence that begins with its path. */
void jit_process__refuse(const struct object_state *state, enum jit_kind kind, const char *why);
#define JIT_IS_OLDER "is older than the process"
#define JIT_IS_NEWER "was written after the process had ended or called exec"

struct jit_version jit_version__of(const struct found_file *found);
/* Tells whether @found begins with what @version held. */
bool jit_version__is_start_of(const struct jit_version *version, const struct found_file *found);
/* Returns the version of @found that an earlier process is known to have left, or NULL. */
const struct jit_version *jit_process__leftover(const struct object_state *state,
						const struct found_file *found);

/* Takes an entry of the header if it is about a JIT file. */
bool jit__add_listed(struct object_set *set, const char *path, struct build_id id);
/* Finds the object's files, and puts them in jit->sources. */
void jit__find_files(struct object_state *state);
char *jit__identity(struct object_state *state);
struct object *jit__add_by_identity(struct object_set *set, const char *path, const char *identity);

#endif
