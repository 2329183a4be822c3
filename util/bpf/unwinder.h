/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unwinding in the kernel: Documentation/bpf.md. A program on each sampling event walks the user
 * stack. Where it gets to the end, it drops the kernel's sample and writes one of the same layout
 * to the same ring, with the chain as raw data and no stack copy. Otherwise the kernel's sample
 * stands. The program reads the kernel's own mappings, so it needs no word of mmap, fork or exec.
 *
 * For each event: prepare its attr, open it, map its rings, add each ring, attach each descriptor.
 */
#ifndef PERFSF_BPF_UNWINDER_H
#define PERFSF_BPF_UNWINDER_H

#include "util/base/diag.h"
#include "util/perfdata/record.h"

struct bpf_unwinder;

/* Why an event that asks for a stack copy must be unwound in user space; NULL if it need not. */
const char *bpf_unwinder__obstacle(const struct perf_event_attr *attr);

/*
 * Loads the program for at most @nr_events events, or fails with the cause. It starts a thread,
 * with all signals blocked, that builds tables. Its descriptors are close-on-exec.
 */
struct bpf_unwinder *bpf_unwinder__new(u32 nr_events, struct diag *diag, GError **err);
void bpf_unwinder__free(struct bpf_unwinder *unwinder);
DEFINE_AUTO(bpf_unwinder)

/* Marks @attr, which has no obstacle, before it is opened. */
void bpf_unwinder__prepare(struct bpf_unwinder *unwinder, struct perf_event_attr *attr);
/* Removes the marks, if any, from a copy of an attr that is to be stored. */
void bpf_unwinder__unprepare(struct perf_event_attr *attr);
bool bpf_unwinder__is_prepared(const struct perf_event_attr *attr);

/*
 * Sends the finished samples that the event opened with @attr takes on @cpu to the mapped ring of
 * @ring_fd. They, and LOST records, may bear *@id: make it one of the event's ids.
 */
bool bpf_unwinder__add_ring(struct bpf_unwinder *unwinder, const struct perf_event_attr *attr,
			    int cpu, int ring_fd, u64 *id, GError **err);
/* For each descriptor of a prepared event. Children inherit the program. */
bool bpf_unwinder__attach(struct bpf_unwinder *unwinder, int event_fd, GError **err);

/*
 * Load tables now, and not at the first sample that needs them: those of a program, as execvp()
 * would find it, with its libraries, or those that a process has mapped.
 */
void bpf_unwinder__preload_command(struct bpf_unwinder *unwinder, const char *program);
void bpf_unwinder__preload_process(struct bpf_unwinder *unwinder, pid_t pid);

/*
 * For every sample of a prepared event; empties its raw data. If it was unwound in the kernel,
 * returns true and sets the sampling event's id, the period, the walk and the call chain: kernel
 * frames, PERF_CONTEXT_USER, lookup addresses. The chain goes to @room, which holds as many bytes
 * as the record. Where the record is writable, @room may be sample->callchain.
 */
bool bpf_unwinder__finish(struct sample *sample, u64 *room);

/* The event's finished samples that found a ring full: add them to its PERF_FORMAT_LOST. */
u64 bpf_unwinder__lost(const struct bpf_unwinder *unwinder, const struct perf_event_attr *attr);

#endif
