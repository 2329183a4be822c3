/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording says about itself: its events and its header features. */
#ifndef PERFSF_PERFDATA_RECORDING_H
#define PERFSF_PERFDATA_RECORDING_H

#include <linux/perf_event.h>

#include "util/base/error.h"
#include "util/base/intern.h"
#include "util/chain/walk.h"

/* The most events that one recording holds. */
#define MAX_EVENTS 4096

/* Header features, by their number in the file. */
enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_TOTAL_MEM = 10,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUP_DESC = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_CACHE = 20,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_MEM_TOPOLOGY = 22,
	FEATURE_CLOCKID = 23,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_BPF_PROG_INFO = 25,
	FEATURE_BPF_BTF = 26,
	FEATURE_COMPRESSED = 27,
	FEATURE_CPU_PMU_CAPS = 28,
	FEATURE_CLOCK_DATA = 29,
	NR_FEATURES = 256
};

#define BUILD_ID_MAX_SIZE 20

struct event {
	/* It is in host byte order. Fields that the file lacks are 0. */
	struct perf_event_attr attr;
	/* It is never NULL. If the file gives no name, one is made from @attr. */
	const char *name;
	/* @name was given, and was not made from @attr. */
	bool named;
	u32 index;
	/* The index of its group's leader, or its own index if it is in no group. */
	u32 leader;
	/* Only the leader of a group has this name. */
	const char *group_name;
	VEC(u64) ids;
	/* A live sample with raw data has no user registers or stack: BPF has unwound it. */
	bool raw_replaces_stack;

	/* See hybrid.h. For an event on one PMU, these are its own name and index. */
	const char *merged_name;
	u32 first_part;
	/* The name of its PMU, or "" for an event that a pipe announces late. */
	const char *pmu;
};

/* An entry of the build-id feature. */
struct recorded_build_id {
	const char *path;
	u8 bytes[BUILD_ID_MAX_SIZE];
	u8 size;
	/* PERF_RECORD_MISC_KERNEL or _USER. */
	u8 cpumode;
};

struct recording {
	VEC(struct event *) events;
	/* The producer's byte order is not the host's. Raw fields and stack copies stay in it. */
	bool swapped;
	/* The version in perf-sf's marker record, or 0 if another program made the recording. */
	u32 chains_version;
	struct walk_setup setup;
	/* The reader has found that its samples end early. */
	bool is_cut_short;
	/* How many rings perf read, or 0 if it does not say. */
	u64 nr_rings;

	/* Each feature's bytes, in the producer's byte order. A missing one has NULL data. */
	struct bytes features[NR_FEATURES];
	/* These are decoded from @features, and are NULL or 0 if missing. */
	const char *hostname, *os_release, *version, *arch, *cpu_description, *cpuid;
	u32 cpus_available, cpus_online;
	u64 total_memory_kb;
	VEC(const char *) command_line;
	VEC(struct recorded_build_id) build_ids;
	u64 first_sample_time, last_sample_time;
	/* Adding this to the time of a sample gives the time of day. */
	bool has_epoch;
	u64 epoch;

	/* Private. */
	struct arena arena;
	INTERN(struct event_id {
		u64 id;
		struct event *event;
	})
	by_id;
};

struct recording *recording__new(void);
void recording__free(struct recording *recording);
DEFINE_AUTO(recording)

/* @name may be NULL. The event lives as long as the recording. */
struct event *recording__add_event(struct recording *recording, const struct perf_event_attr *attr,
				   const char *name, GError **err);
/* Copies @name. False when memory runs out. */
bool recording__name_event(struct recording *recording, struct event *event, const char *name);
bool recording__add_id(struct recording *recording, struct event *event, u64 id, GError **err);
/* NULL for an unknown id. */
const struct event *recording__event_by_id(const struct recording *recording, u64 id);
/* Copies @data to features[@feature], and decodes it. Build-ids are appended. False if damaged. */
bool recording__set_feature(struct recording *recording, enum feature feature, const void *data,
			    size_t size);

#endif
