/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unwinds in the kernel; see Documentation/bpf.md. A program on each sampling event walks the user
 * stack. If it gets to the end, it drops the kernel's sample and writes a finished one to the same
 * ring, with the chain as raw data and no stack copy. Otherwise the kernel's sample is kept, and a
 * report of the frames that were found may come just before it. The program reads the kernel's own
 * mappings, so it need not be told of mmap, fork or exec.
 *
 * For each event: prepare its attr, open it, map its rings, add each ring, attach each descriptor.
 */
#ifndef PERFSF_BPF_UNWINDER_H
#define PERFSF_BPF_UNWINDER_H

#include "util/base/diag.h"
#include "util/bpf/program.h"
#include "util/perfdata/record.h"
#include "util/unwind/attachment.h"

struct bpf_unwinder;

/* Why an event with @attr must be unwound in user space, or NULL if BPF can unwind it. */
const char *bpf_unwinder__obstacle(const struct perf_event_attr *attr);

/* Tells whether @attr is of a tracepoint, a kprobe or a uprobe. */
bool bpf_unwinder__is_probe(const struct perf_event_attr *attr);

/*
 * Loads the programs, or fails with the cause. It starts a thread, with all signals blocked, that
 * builds tables. Its descriptors are close-on-exec.
 */
struct bpf_unwinder *bpf_unwinder__new(struct bpf_needs needs, struct diag *diag, GError **err);
void bpf_unwinder__free(struct bpf_unwinder *unwinder);
DEFINE_AUTO(bpf_unwinder)

/* Marks @attr for the program before the event is opened. @attr must have no obstacle. */
void bpf_unwinder__prepare(struct bpf_unwinder *unwinder, struct perf_event_attr *attr);
/* Removes the marks, if any, from a copy of an attr that is to be stored. */
void bpf_unwinder__unprepare(struct perf_event_attr *attr);
bool bpf_unwinder__is_prepared(const struct perf_event_attr *attr);

/*
 * Sends the finished samples that @event takes on @cpu to the ring of @ring_fd, and notes their
 * layout in @event. Those samples and LOST records may carry *@id, so the caller must add it to the
 * event's ids.
 */
bool bpf_unwinder__add_ring(struct bpf_unwinder *unwinder, struct event *event, int cpu,
			    int ring_fd, u64 *id, GError **err);
/* Sends the reports of unfinished walks on @cpu to that ring, as samples with the id *@id. */
bool bpf_unwinder__add_report_ring(struct bpf_unwinder *unwinder, clockid_t clock, int cpu,
				   int ring_fd, u64 *id, GError **err);
/* Call this for each descriptor of a prepared event. Children inherit the program. */
bool bpf_unwinder__attach(struct bpf_unwinder *unwinder, int event_fd, GError **err);

/* Sends reports of script frames ahead of the samples of a probe, if the kernel allows it. */
void bpf_unwinder__attach_to_probe(struct bpf_unwinder *unwinder, int event_fd);
/* Writes a sample to the last event's rings for each wake-up of a process that has been sampled. */
bool bpf_unwinder__attach_to_wakes(struct bpf_unwinder *unwinder, GError **err);
/* Includes a process even before its first sample. */
void bpf_unwinder__watch(struct bpf_unwinder *unwinder, pid_t pid);
/* Returns the thread that was woken, from the raw data of such a sample. */
s32 bpf_unwinder__woken(struct bytes raw);
/* Makes the next walk that meets this code of a script report it again. */
void bpf_unwinder__forget_code(struct bpf_unwinder *unwinder, u64 code);

/*
 * These load tables now, and not at the first sample that needs them. One loads those of a program
 * that execvp() would find and of its libraries, the other those of a running process.
 */
void bpf_unwinder__preload_command(struct bpf_unwinder *unwinder, const char *program);
void bpf_unwinder__preload_process(struct bpf_unwinder *unwinder, pid_t pid);

/*
 * Call this for every sample of a prepared event. It empties the sample's raw data. If the sample
 * was unwound in the kernel, it returns true and sets the id, the period, the walk and the call
 * chain, which holds the kernel's frames, PERF_CONTEXT_USER and then lookup addresses. The chain
 * goes to @room, which must be as large as the record. If the record is writable, @room may be
 * sample->callchain.
 */
bool bpf_unwinder__finish(struct sample *sample, u64 *room);

/* Returns the report in a sample that has the id of bpf_unwinder__add_report_ring(). */
struct bytes bpf_unwinder__report_in(const union perf_event *raw);
/* @report must be aligned, and must outlive @attachment. One of another sample is ignored. */
void bpf_unwinder__read_report(struct bytes report, u64 sampled_sp, struct attachment *attachment);

/* Tells the program about a process, or with NULL to forget it. */
void bpf_unwinder__describe(struct bpf_unwinder *unwinder, pid_t pid,
			    const struct process_facts *facts);

/* The number of finished samples that found a ring full. The event's own count leaves them out. */
u64 bpf_unwinder__lost(const struct bpf_unwinder *unwinder, const struct perf_event_attr *attr);

#endif
