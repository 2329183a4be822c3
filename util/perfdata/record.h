/* SPDX-License-Identifier: GPL-2.0-only */
/* One record of a ring or a file, decoded. */
#ifndef PERFSF_PERFDATA_RECORD_H
#define PERFSF_PERFDATA_RECORD_H

#include <perf/event.h>

#include "util/chain/walk.h"
#include "util/chain/woven.h"
#include "util/perfdata/recording.h"

/* These are missing from the oldest kernel headers and libperf that we build with. */
#define RECORD_CALLCHAIN_DEFERRED 22
#define RECORD_COMPRESSED2 83
#define CONTEXT_USER_DEFERRED ((u64)-640)

#define MAX_RECORD_SIZE 65535
#define NO_CPU UINT32_MAX

/* Pointers are aligned, and point into the record. A missing field is 0 unless noted below. */
struct sample {
	/* In a record that is not a sample, it is NULL if the event is not known. */
	const struct event *event;
	/* PERF_RECORD_MISC_KERNEL, _USER and so on. */
	u8 cpumode;
	/* These are -1 if missing. */
	s32 pid, tid;
	/* It is NO_CPU if missing. */
	u32 cpu;
	u64 ip, time, addr, id, stream_id;
	/* If the record has no period, this is the event's fixed period. */
	u64 period;
	/* Counter values, laid out by attr.read_format. Use sample__read_value() to read them. */
	const u64 *read;
	u32 read_words;

	u32 nr_callchain;
	/* The chain includes the PERF_CONTEXT_* markers. */
	const u64 *callchain;
	struct bytes raw;
	u32 nr_branches;
	const struct perf_branch_entry *branches;
	u64 branch_hw_index;

	/* One value for each bit of attr.sample_regs_user or _intr, unless the ABI is NONE. */
	u64 user_abi, intr_abi;
	const u64 *user_regs, *intr_regs;
	/* The part of the stack copy that the kernel filled, and the room that it had. */
	struct bytes stack;
	u64 stack_room;
	/* The user stack pointer of a live sample that has no @user_regs. */
	u64 user_sp;

	u64 weight, data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
	struct bytes aux;
	/* How perf-sf unwound @callchain. If it did, the chain holds lookup addresses. */
	struct walk_status walk;
	/* These follow the fields that perf knows. Each is an encoded struct woven_frame. */
	u32 nr_woven;
	const u64 *woven;
	/* In a live sample, what the BPF program or the tracer added to it. */
	const struct attachment *attachment;
};

struct record {
	/*
	 * It is aligned, in host byte order, and long enough for its type. Its strings end in NUL.
	 */
	const union perf_event *raw;
	/*
	 * A record that is not a sample has only the sample_id_all fields: pid, tid, time, id, cpu.
	 */
	struct sample sample;
};

/* Fills @record from @raw. False if @raw is damaged or belongs to no event of @recording. */
bool record__parse(struct record *record, const struct recording *recording,
		   const union perf_event *raw);
/* Reads only the time, which is quicker than parsing. False if the record has no time. */
bool record__time(const struct recording *recording, const union perf_event *raw, u64 *time);
/* The name of a record type as perf spells it ("MMAP2"), or NULL. */
const char *record__type_name(u32 type);

static inline bool record__is_switch(const union perf_event *raw)
{
	return raw->header.type == PERF_RECORD_SWITCH ||
	       raw->header.type == PERF_RECORD_SWITCH_CPU_WIDE;
}

struct read_value {
	u64 value, id, lost;
};

u32 sample__nr_read_values(const struct sample *sample);
struct read_value sample__read_value(const struct sample *sample, u32 index);

/*
 * Writes @sample as a record with the fields of @attr to @out, which is aligned and holds
 * MAX_RECORD_SIZE bytes. Returns its size, or 0 if it does not fit.
 */
size_t sample__encode(const struct sample *sample, const struct perf_event_attr *attr, u16 misc,
		      union perf_event *out);
/* Appends the sample_id_all fields that @attr asks for to @out, which is not a sample. */
void sample__append_id(const struct sample *sample, const struct perf_event_attr *attr,
		       union perf_event *out);

#endif
