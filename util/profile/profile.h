/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The model that every view reads, whatever the source.
 *
 * Objects, functions, frames, stacks and contexts are interned and named by index. A row is a
 * stack in a context, and each metric has a cost for each row. Strings belong to the profile, are
 * never NULL ("" is unknown), and are equal exactly when their pointers are. Ids follow the order
 * of arrival, so output must be sorted by content, never by id.
 *
 * When memory runs out, the adding functions return id 0 (always valid) and profile__check() fails.
 */
#ifndef PERFSF_PROFILE_PROFILE_H
#define PERFSF_PROFILE_PROFILE_H

#include "util/base/error.h"
#include "util/base/intern.h"
#include "util/chain/walk.h"
#include "util/profile/stack-table.h"

/* Id 0 of each table: "[unknown]", the empty stack, the context of which nothing is known. */
#define UNKNOWN_ID 0
#define UNKNOWN_NAME "[unknown]"

struct object;
struct object_set;

struct dso {
	/* The key: the build-id, else the path and inode. */
	const char *identity;

	const char *path;
	/* As reports show it: the base name, or [kernel.kallsyms]. */
	const char *name;
	/* Lower-case hex. */
	const char *build_id;
	/* A frame's address less its file offset. */
	u64 address_bias;
	bool kernel;
	/* The file was missing or stripped. */
	bool lacks_symbols;
	/* Set by an importer that has the object. Read it through profile__object(). */
	struct object *object;
};

enum function_flag {
	FUNCTION_INLINED = 1 << 0,
	/* No symbol: the name was made from an address. */
	FUNCTION_UNNAMED = 1 << 1,
	/* Not code, like [truncated]. */
	FUNCTION_SYNTHETIC = 1 << 2,
};

struct function {
	const char *name;
	/* Private: @file, unless inlined. Each compilation unit may spell a header's path its own
	 * way. */
	const char *key_file;
	/* Its link-time address; 0 when inlined or unknown. */
	u64 start;
	u32 dso;
	u32 flags;

	/* From here on, not part of the key. */
	u64 size;
	/* Where it is defined. Inlined functions of one name are one function in each object. */
	const char *file;
	u32 line;
};

/* One address at one level of inlining. */
struct frame {
	/* Link-time; the file offset where the object is missing. In a caller, within the call. */
	u64 address;
	/* The position within @function: for all but the innermost inlined frame, a call site. */
	const char *file;
	u32 line;
	u32 function;
	/* 0 for the function that holds the machine code, 1 for one inlined into it, and so on. */
	u32 inline_depth;
	/* 0, unless the import was asked for a view of branches. */
	u32 branch;
};

enum branch_flag {
	/* Which end of the branch the frame is. */
	BRANCH_SOURCE = 1 << 0,
	BRANCH_TARGET = 1 << 1,
	BRANCH_PREDICTED = 1 << 2,
	BRANCH_MISPREDICTED = 1 << 3,
	BRANCH_ABORT = 1 << 4,
	BRANCH_IN_TX = 1 << 5,
	BRANCH_BACKWARD = 1 << 6,
	BRANCH_CROSSES_4K = 1 << 7,
	BRANCH_CROSSES_2M = 1 << 8,
};

/* What the CPU noted about one taken branch. */
struct branch_end {
	/* Repetitions of a loop that were folded into this branch, and their cycles. */
	u64 loop_cycles;
	u16 iterations;
	/* Since the branch before. */
	u16 cycles;
	/* PERF_BR_*. */
	u16 type;
	u16 flags;
};

/* What the rows of a recording with branch stacks hold. */
enum branch_view {
	BRANCHES_IGNORED,
	/* Each branch is a sample of weight 1, whose stack is its source and then its target. */
	BRANCH_PAIRS,
	/* Both ends of each branch lie between the sampled code and its callers. */
	BRANCH_HISTORY,
	/* Only to ask for: pairs where the recording has branch stacks. */
	BRANCH_PAIRS_IF_ANY,
};

#define CONTEXT_UNKNOWN (-1)

struct context {
	const char *comm;
	/* Tracepoint fields that the import was asked for, with LABEL_SEPARATOR between. */
	const char *label;
	/* The start of the time slice in ns, where the import was asked for slices. */
	u64 time;
	s32 pid;
	s32 tid;
	s32 cpu;
	u32 unused;
};

#define LABEL_SEPARATOR "\x1f"

struct row {
	u32 stack;
	u32 context;
};

/* A call with its inclusive cost, from a source that has no stacks. */
struct edge {
	/* Frames: the call site, and the callee's entry. */
	u32 site;
	u32 target;
	u32 context;

	u32 unused;
	u64 calls;
};

struct jump {
	/* Frames. */
	u32 from;
	u32 to;
	u32 context;
	u32 conditional;

	u64 executed;
	u64 taken;
};

/* Numbers by id. Ids past the end have 0. */
typedef VEC(u64) column;

static inline u64 column__get(const column *values, u32 id)
{
	return id < values->nr ? values->at[id] : 0;
}

/* The most metrics that one profile holds. */
#define MAX_METRICS 4096

struct metric {
	/* The event as its source names it: "cpu-clock:u", "Ir". */
	const char *name;
	const char *description;
	/* "nanoseconds", "bytes" or "count". */
	const char *unit;
	/* For a derived callgrind event, its definition; the columns hold the result. */
	const char *formula;
	/* Costs come from samples, so @samples means something. */
	bool sampled;
	/* It restates samples of other metrics, as "wall" does: show it only when asked to. */
	bool restated;
	/* The index of the first metric of its event group; its own where it has none. */
	u32 leader;

	/* Self cost by row: the sum of periods, and the number of samples. */
	column values;
	column samples;
	/* Inclusive cost by edge. */
	column edge_values;
	u64 total_value;
	u64 total_samples;
};

struct cost {
	u64 value;
	u64 samples;
};

/* One sample, kept only where the import was asked for a timeline. */
struct timed_sample {
	u64 time;
	u64 value;
	u32 row;
	u16 metric;
	s16 cpu;
};

/* Samples whose walk ended for reason @stop in @dso. */
struct walk_end {
	u32 stop;
	u32 dso;

	u64 samples;
};

/* A fact about the source: "cmdline", "hostname", or a callgrind header line. */
struct property {
	const char *key;
	const char *value;
};

/* Present where the events were not allowed to sample the kernel. */
#define PROPERTY_NO_KERNEL "kernel"
/* Present where the labels of contexts hold the tracepoint fields that were asked for. */
#define PROPERTY_FIELDS "fields"

/* The metrics of a recording with off-CPU samples, in nanoseconds. */
#define METRIC_ON_CPU "on-cpu"
#define METRIC_OFF_CPU "off-cpu"
#define METRIC_WALL "wall"

struct profile {
	struct string_pool strings;
	INTERN(struct dso) dsos;
	INTERN(struct function) functions;
	INTERN(struct frame) frames;
	struct stack_table stacks;
	INTERN(struct context) contexts;
	INTERN(struct row) rows;
	INTERN(struct edge) edges;
	INTERN(struct jump) jumps;
	INTERN(struct branch_end) branches;
	INTERN(struct walk_end) walk_ends;
	VEC(struct metric) metrics;
	/* In time order. */
	VEC(struct timed_sample) timeline;
	VEC(struct property) properties;
	/* Private: a reference to each set that an object of @dsos came in. */
	INTERN(struct object_set *) object_sets;
	/* Private: see profile__later_objects(). */
	struct object_set *later_objects;

	/* Rows hold call chains. Otherwise each holds one address, and any calls are @edges. */
	bool has_stacks;
	/* Made from several inputs. */
	bool merged;
	enum branch_view branch_view;
	u64 walk_steps[NR_WALK_SOURCES];
	u64 lost_samples;
	u64 first_time;
	u64 last_time;
	/* When the input was written, in ns since 1970; 0 where unknown. */
	u64 written_at;
	bool out_of_memory;
};

/* NULL when memory runs out. */
struct profile *profile__new(void);
void profile__free(struct profile *profile);
DEFINE_AUTO(profile)
bool profile__check(const struct profile *profile, GError **err);

/* NULL is "". */
const char *profile__string(struct profile *profile, const char *text);
const char *profile__string_n(struct profile *profile, const char *text, size_t length);

/* Strings may be any, or NULL. The identity defaults to the build-id, else the path. */
u32 profile__add_dso(struct profile *profile, const struct dso *dso);
/* These are on hot paths: strings must come from profile__string(), or be NULL. */
u32 profile__add_function(struct profile *profile, const struct function *function);
u32 profile__add_frame(struct profile *profile, const struct frame *frame);
u32 profile__add_context(struct profile *profile, const struct context *context);
u32 profile__add_branch(struct profile *profile, const struct branch_end *branch);
u32 profile__add_stack(struct profile *profile, u32 parent, u32 frame);
u32 profile__add_row(struct profile *profile, u32 stack, u32 context);
/* These add their counts to those of an equal entry. */
u32 profile__add_edge(struct profile *profile, const struct edge *edge);
void profile__add_jump(struct profile *profile, const struct jump *jump);
void profile__add_walk_end(struct profile *profile, const struct walk_end *end);

/* The stack that holds only [truncated]: the root of every cut stack. */
u32 profile__truncated_root(struct profile *profile);

/* Appends a metric like @metric, with no costs and no group. NO_ID when memory runs out. */
u32 profile__add_metric(struct profile *profile, const struct metric *metric);
/* By name, with or without modifiers (":u"). NULL is the first that has a cost. NO_ID on failure.
 */
u32 profile__find_metric(const struct profile *profile, const char *name, GError **err);
void profile__add_cost(struct profile *profile, u32 metric, u32 row, struct cost cost);
void profile__add_edge_cost(struct profile *profile, u32 metric, u32 edge, u64 value);

void profile__sort_timeline(struct profile *profile);

void profile__add_property(struct profile *profile, const char *key, const char *value);
/* The first value for @key, or NULL. */
const char *profile__property(const struct profile *profile, const char *key);

/*
 * Adds all of @from to @into. Metrics are matched by name, objects by identity. Call chains and
 * call edges cannot be mixed.
 */
bool profile__merge(struct profile *into, const struct profile *from, GError **err);

static inline struct cost metric__cost(const struct metric *metric, u32 row)
{
	u64 value = column__get(&metric->values, row);

	return (struct cost){ value, metric->sampled ? column__get(&metric->samples, row) : value };
}

static inline const struct function *profile__function_of(const struct profile *profile, u32 frame)
{
	return &profile->functions.at[profile->frames.at[frame].function];
}

static inline const struct dso *profile__dso_of(const struct profile *profile, u32 frame)
{
	return &profile->dsos.at[profile__function_of(profile, frame)->dso];
}

/*
 * Returns the part of @stack that ends in the function that holds the machine code. This defines
 * self cost for every view: that function gets it, and the functions inlined into it get none.
 */
static inline u32 stack__host(const struct profile *profile, u32 stack)
{
	const struct stack *stacks = profile->stacks.at;

	while (stacks[stack].parent && profile->frames.at[stacks[stack].frame].inline_depth)
		stack = stacks[stack].parent;
	return stack;
}

/* Lexicographic order: the first of up to six comparisons that is not 0. The rest are not made. */
#define FIRST_DIFFERENCE(...) FIRST_OF_SIX(__VA_ARGS__, 0, 0, 0, 0, 0)
#define FIRST_OF_SIX(a, b, c, d, e, f, ...) ((a) ?: (b) ?: (c) ?: (d) ?: (e) ?: (f))

#endif
