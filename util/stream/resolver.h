/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns ordered records into samples with call chains. The resolver follows threads and address
 * spaces, and unwinds stack copies, on worker threads if asked. Records come out in the order in
 * which they went in. One thread calls all of these functions.
 */
#ifndef PERFSF_STREAM_RESOLVER_H
#define PERFSF_STREAM_RESOLVER_H

#include "util/base/diag.h"
#include "util/perfdata/record.h"
#include "util/process/address-space.h"

struct object_set;
struct process;
struct raw_batch;

/* The most threads that work on one stream, the caller's included. */
#define MAX_STREAM_THREADS 16

/*
 * A sample's stack copy is already unwound: sample.callchain holds the kernel's frames and then the
 * user's, and sample.walk says how the walk ended. A sample's record.raw may be only a header.
 */
struct resolved {
	struct record record;
	/* The thread's name at that time, ":TID" if unknown. Valid until the next pull. */
	const char *comm;
	/* For a sample, its process's mappings and the kernel's at that time. */
	const struct address_space *user;
	const struct address_space *kernel;
	/* The set that holds the names of its woven frames. */
	const struct object_set *objects;
	/* The set of its process's runtimes. */
	u32 runtimes;
	/* What a record_preparer left here, or zeros. */
	u32 prepared[3];
	/* Records of mappings have been lost, so @user may have parts that are hidden. */
	bool has_lost_mappings;
	/* The record is the exit of the last thread of a process. */
	bool ends_process;
	/* Its user registers may still be those of the program before an exec. */
	bool may_be_in_exec;
	/* For a live sample, an enum script_gap. */
	u8 script_gap;
};

/*
 * Does a consumer's share of the work on @nr records, right after they were unwound and on the same
 * thread. @thread is below MAX_STREAM_THREADS, and is 0 for the thread that takes the records.
 */
typedef void record_preparer(void *context, unsigned int thread, struct resolved *records, u32 nr);

/* One address of a sample. Relative to its object, it is mapping__offset_of(map, lookup). */
struct location {
	/* As the recording has it, and as perf prints it. */
	u64 ip;
	/* The address to look up: within the call, where @ip is a plain return address. */
	u64 lookup;
	/* NULL where nothing is mapped. */
	const struct mapping *map;
	bool kernel;
	/* A script frame has no machine code of its own. The frame just inside it runs it. */
	bool is_script;
};

/* Where a resolver fetches its records, in time order. */
struct record_source {
	/*
	 * False at the end, and on an error. A live source reads from @input, and returns false at
	 * the end of each raw batch. For other sources, @input is NULL.
	 */
	bool (*next)(void *context, struct raw_batch *input, struct record *record, GError **err);
	/* Says that the oldest record is no longer needed. May be NULL. */
	void (*release)(void *context);
	/* Tells a live source of a process that has begun, ended or mapped code. May be NULL. */
	void (*note_process)(void *context, struct process *process, bool has_ended);
	void *context;
	/*
	 * Workers may call these, one at a time: they never block, and records are cheap to keep.
	 */
	bool any_thread;
	/* Another thread submits raw batches to resolver__queue(). */
	bool live;
};

struct resolver_options {
	struct record_source source;
	struct diag *diag;
	/* The number of threads that unwind, including the caller. 0 means one for each CPU. */
	unsigned int threads;
	/* Leave stack copies as they are. */
	bool no_unwind;
	/* Mappings and samples shared a ring, so a LOST record may stand for both. */
	bool mixed_rings;
};

struct resolver;

/* @recording and @objects must outlive it. If recording->arch is NULL, the host's is used. */
struct resolver *resolver__new(const struct recording *recording, struct object_set *objects,
			       const struct resolver_options *options);
void resolver__free(struct resolver *resolver);
DEFINE_AUTO(resolver)

/* The next record, valid until the next call. NULL at the end, and on an error. */
const struct resolved *resolver__pull(struct resolver *resolver, GError **err);

/* As stream__prepare_with(). */
void resolver__prepare_with(struct resolver *resolver, record_preparer *prepare, void *context);

/* The threads and mappings after the last record that the source gave. */
struct machine *resolver__machine(struct resolver *resolver);
struct unwind_tables *resolver__tables(struct resolver *resolver);
struct batch_queue *resolver__queue(struct resolver *resolver);

/* These take and give up references to the name and the address spaces, for a copy to keep. */
void resolved__get(const struct resolved *resolved);
void resolved__put(const struct resolved *resolved);

/* @address, in the mode that PERF_RECORD_MISC_* @cpumode names. */
struct location resolved__locate(const struct resolved *resolved, u64 address, u8 cpumode);
/* The sample's ip, with the name that the recorder gave it, if any. */
struct location resolved__leaf(const struct resolved *resolved);
/* @address in whichever space maps it, as for the ends of a branch. */
struct location resolved__locate_any(const struct resolved *resolved, u64 address);
/*
 * The sample's call chain without its markers, innermost first, from the LBR call stack where
 * that was recorded, and with its woven frames. Returns the count, at most @max; 0 where the sample
 * has no chain.
 */
u32 resolved__chain(const struct resolved *resolved, struct location *chain, u32 max);

#endif
