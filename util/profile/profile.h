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
#include "util/profile/column.h"
#include "util/profile/frame-table.h"
#include "util/profile/stack-table.h"

/* In every table, id 0 stands for an entry of which nothing is known. */
#define UNKNOWN_ID 0
#define UNKNOWN_NAME "[unknown]"
#define TRUNCATED_NAME "[truncated]"

struct object;
struct object_set;

struct dso {
	/* This is the key. It is the build-id if there is one, and otherwise the path and inode. */
	const char *identity;

	const char *path;
	/* The name that reports show, such as the base name or [kernel.kallsyms]. */
	const char *name;
	/* The build-id in lower-case hexadecimal. */
	const char *build_id;
	/* The difference between a frame's address and its file offset. */
	u64 address_bias;
	bool kernel;
	/* The file was missing or stripped. */
	bool lacks_symbols;
	/* For generated code, @runtime is the name of what generated it, where that is known. */
	bool is_generated;
	const char *runtime;
	/* Set by an importer that has the object. Read it through profile__object(). */
	struct object *object;
};

enum function_flag {
	FUNCTION_INLINED = 1 << 0,
	/* The code has no symbol, so the name was made from an address. */
	FUNCTION_UNNAMED = 1 << 1,
	/* The function is a marker such as [truncated], and has no code. */
	FUNCTION_SYNTHETIC = 1 << 2,
	/* It stands for all instantiations of a template, wherever each is defined. */
	FUNCTION_FOLDED = 1 << 3,
	/* The code is the kernel's, although no known object holds it. */
	FUNCTION_IN_KERNEL = 1 << 4,
	/* Dots in its name end packages, classes or outer functions, as in Go, Java and Python. */
	FUNCTION_DOTTED = 1 << 5,
};

struct function {
	const char *name;
	/*
	 * This private copy of @file is NULL for a folded function, and for an inlined one because
	 * each compilation unit may spell a header's path differently.
	 */
	const char *key_file;
	/* The link-time address, or 0 if the function is inlined or the address is unknown. */
	u64 start;
	u32 dso;
	u32 flags;

	/* The remaining fields are not part of the key. */
	u64 size;
	/*
	 * Where the function is defined. In each object, inlined copies with one name count as one
	 * function.
	 */
	const char *file;
	u32 line;
};

enum branch_flag {
	/* These two say which end of the branch the frame is. */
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
	/* The cycles and the number of the loop iterations that were folded into this branch. */
	u64 loop_cycles;
	u16 iterations;
	/* The cycles since the previous branch. */
	u16 cycles;
	/* A PERF_BR_* value. */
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
	/* This is only a request. It gives pairs if the recording has branch stacks. */
	BRANCH_PAIRS_IF_ANY,
};

#define CONTEXT_UNKNOWN (-1)

struct context {
	const char *comm;
	/* The tracepoint fields that the import was asked for, separated by LABEL_SEPARATOR. */
	const char *label;
	/* The PMU that took the sample, where the import was asked for it. */
	const char *pmu;
	/*
	 * For a wait, the thread and the function that ended it, where the import was asked for it.
	 */
	const char *waker;
	/* The start of the time slice in ns, where the import was asked for slices. */
	u64 time;
	s32 pid;
	s32 tid;
	s32 cpu;
	/* An index into the profile's command lines, where the import was asked for processes. */
	u32 command_line;
};

struct recorded_process {
	s32 pid;
	/* An index into the profile's processes, or NO_ID. */
	u32 parent;
	/* This is that of the last program that it ran. */
	u32 command_line;
	/* The status as wait() gives it, or a negative number if that is not known. */
	s32 status;
	/* Either is 0 if it lies outside the recording. */
	u64 start, end;
	u64 cpu_time;
};

#define LABEL_SEPARATOR "\x1f"

struct row {
	u32 stack;
	u32 context;
};

/* A call with its inclusive cost, from a source that has no stacks. */
struct edge {
	/* The frames of the call site and of the callee's entry point. */
	u32 site;
	u32 target;
	u32 context;

	u32 unused;
	u64 calls;
};

struct jump {
	/* The frames at the two ends of the jump. */
	u32 from;
	u32 to;
	u32 context;
	u32 conditional;

	u64 executed;
	u64 taken;
};

/* The most metrics that one profile holds. */
#define MAX_METRICS 4096

struct metric {
	/* The name that the source gives the event, such as "cpu-clock:u" or "Ir". */
	const char *name;
	const char *description;
	/* The unit is "nanoseconds", "bytes" or "count". */
	const char *unit;
	/* The definition of a derived callgrind event. The columns hold its result. */
	const char *formula;
	/* Costs come from samples, so @samples means something. */
	bool sampled;
	/* It counts samples of other metrics again, as "wall" does. Show it only on request. */
	bool restated;
	bool is_tracepoint;
	/*
	 * The index of the first metric of its event group. Outside a group, it is its own index.
	 */
	u32 leader;

	/* The self cost of each row, as a sum of periods and as a number of samples. */
	column values;
	column samples;
	/* The inclusive cost of each edge. */
	column edge_values;
	u64 total_value;
	u64 total_samples;
};

static inline bool metric__has_cost(const struct metric *metric)
{
	return metric->total_value || metric->total_samples;
}

/* On a hybrid CPU, the metric of each PMU restates a part of its event's. */
static inline bool metric__is_of_one_pmu(const struct metric *metric)
{
	return metric->restated && strchr(metric->name, '/');
}

struct cost {
	u64 value;
	u64 samples;
};

/* One sample, kept only where the import was asked for a timeline. */
struct timed_sample {
	u64 time;
	u64 value;
	u32 row;
	u16 metric : 15;
	/* It stands for the @value nanoseconds up to @time. */
	u16 is_interval : 1;
	s16 cpu;
};

/* Counts the samples whose walk ended in @dso for the reason @stop. */
struct walk_end {
	u32 stop;
	u32 dso;

	u64 samples;
};

/* A fact about the source, such as "cmdline", "hostname" or a callgrind header line. */
struct property {
	const char *key;
	const char *value;
};

/* This property is present if the events were not allowed to sample the kernel. */
#define PROPERTY_NO_KERNEL "kernel"
/* This property is present if the labels of contexts hold tracepoint fields. */
#define PROPERTY_FIELDS "fields"
/* This property is present if an interpreter's own frames have been left out. */
#define PROPERTY_FRAMES "frames"
#define MIXED_FRAMES_NOTE                                                                          \
	"The interpreter's own code counts for the script's lines: --frames all shows it"
/* This property is present if the input ends early, so that costs are missing. */
#define PROPERTY_CUT_SHORT "end"
/* A property whose key starts with this says in a line what the recording lacks. */
#define PROPERTY_MISSING "missing "

/* The metrics of a recording with off-CPU samples, in nanoseconds. */
#define METRIC_ON_CPU "on-cpu"
#define METRIC_OFF_CPU "off-cpu"
#define METRIC_RUNNABLE "runnable"
#define METRIC_WALL "wall"
#define METRIC_WAKER "waker"
/* These are the events that off-cpu and on-cpu restate, besides the one that samples the CPU. */
#define METRIC_BLOCKED "offcpu-time"
#define METRIC_UNSAMPLED "unsampled"

/* Tells whether it is one of all those. Counting its samples says little. */
bool metric__is_wall_time(const struct metric *metric);

enum heap_metric {
	HEAP_BYTES,
	HEAP_ALLOCATIONS,
	HEAP_LIVE_BYTES,
	HEAP_PEAK_BYTES,
	NR_HEAP_METRICS
};

/* Its value is the mean number of bytes between the allocations that were sampled. */
#define PROPERTY_HEAP_INTERVAL "heap interval"

/* Describes a metric of an allocation profile, or its like for the calls of mmap(). */
struct metric heap_metric(enum heap_metric which, bool of_mappings);
/* Returns NR_HEAP_METRICS for any other metric. @of_mappings may be NULL. */
enum heap_metric metric__of_heap(const struct metric *metric, bool *of_mappings);

struct heap_point {
	u64 time, bytes;
};

struct profile {
	struct string_pool strings;
	INTERN(struct dso) dsos;
	INTERN(struct function) functions;
	struct frame_table frames;
	struct stack_table stacks;
	INTERN(struct context) contexts;
	INTERN(struct row) rows;
	/*
	 * This private array has, for each frame, the first row whose stack is that frame alone, or
	 * 0. Those rows are not in the index of @rows.
	 */
	VEC(u32) flat_rows;
	INTERN(struct edge) edges;
	INTERN(struct jump) jumps;
	INTERN(struct branch_end) branches;
	INTERN(struct walk_end) walk_ends;
	VEC(struct metric) metrics;
	/* The samples are in time order. */
	VEC(struct timed_sample) timeline;
	/* With a timeline, this is the size of the live heap after each change. */
	VEC(struct heap_point) live_heap;
	VEC(struct property) properties;
	VEC(struct recorded_process) processes;
	VEC(const char *) command_lines;
	/* This private table holds a reference to the set of each object given with a dso. */
	INTERN(struct object_set *) object_sets;
	/* This is private. See profile__later_objects(). */
	struct object_set *later_objects;

	/* Rows hold call chains. Otherwise each holds one address, and any calls are @edges. */
	bool has_stacks;
	/* The profile was made from several inputs. */
	bool merged;
	enum branch_view branch_view;
	u64 walk_steps[NR_WALK_SOURCES];
	struct walk_setup walk_setup;
	u64 lost_samples;
	u64 first_time;
	u64 last_time;
	/* When the input was written, in ns since 1970, or 0 if that is unknown. */
	u64 written_at;
	bool out_of_memory;
};

/* Returns NULL when memory runs out. */
struct profile *profile__new(void);
void profile__free(struct profile *profile);
DEFINE_AUTO(profile)
bool profile__check(const struct profile *profile, GError **err);

/* These return the profile's own copy of @text, and treat NULL as "". */
const char *profile__string(struct profile *profile, const char *text);
const char *profile__string_n(struct profile *profile, const char *text, size_t length);

/*
 * The strings are copied, and may be NULL. The identity defaults to the build-id, or else to the
 * path.
 */
u32 profile__add_dso(struct profile *profile, const struct dso *dso);
/* These are on hot paths, so strings must come from profile__string() or be NULL. */
u32 profile__add_function(struct profile *profile, const struct function *function);
u32 profile__add_frame(struct profile *profile, const struct frame *frame);
u32 profile__add_context(struct profile *profile, const struct context *context);
/* Appends a copy of @text, which may be replaced once more is known. */
u32 profile__add_command_line(struct profile *profile, const char *text);
u32 profile__add_branch(struct profile *profile, const struct branch_end *branch);
u32 profile__add_stack(struct profile *profile, u32 parent, u32 frame);
u32 profile__add_row(struct profile *profile, u32 stack, u32 context);
/* Sets @ids for @nr rows, more quickly than one at a time. */
void profile__add_rows(struct profile *profile, const struct row *rows, u32 *ids, u32 nr);
/* These add their counts to those of an equal entry. */
u32 profile__add_edge(struct profile *profile, const struct edge *edge);
void profile__add_jump(struct profile *profile, const struct jump *jump);
void profile__add_walk_end(struct profile *profile, const struct walk_end *end);

/* Returns the stack that holds only [truncated], which is the root of every cut stack. */
u32 profile__truncated_root(struct profile *profile);

/* Appends a metric like @metric, with no costs and no group. Returns NO_ID when memory runs out. */
u32 profile__add_metric(struct profile *profile, const struct metric *metric);
/*
 * Finds a metric by name, with or without modifiers such as ":u". If @name is NULL, finds the first
 * metric that has a cost. Returns NO_ID on failure.
 */
u32 profile__find_metric(const struct profile *profile, const char *name, GError **err);
void profile__add_cost(struct profile *profile, u32 metric, u32 row, struct cost cost);
void profile__add_edge_cost(struct profile *profile, u32 metric, u32 edge, u64 value);

void profile__sort_timeline(struct profile *profile);

void profile__add_property(struct profile *profile, const char *key, const char *value);
/* Returns the first value for @key, or NULL. */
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

static inline bool function__is_in_kernel(const struct profile *profile,
					  const struct function *function)
{
	return (function->flags & FUNCTION_IN_KERNEL) || profile->dsos.at[function->dso].kernel;
}

/* Tells whether the self cost of @frame goes to one of its callers. */
static inline bool frame__has_host(const struct frame *frame)
{
	return frame->inline_depth || frame->for_caller;
}

/*
 * Returns the part of @stack that ends in the function that holds the machine code, or that chose
 * to wait or to allocate. This defines self cost for every view: that function gets it, and the
 * functions inlined into it get none.
 */
static inline u32 stack__host(const struct profile *profile, u32 stack)
{
	const struct stack *stacks = profile->stacks.at;

	while (stacks[stack].parent && frame__has_host(&profile->frames.at[stacks[stack].frame]))
		stack = stacks[stack].parent;
	return stack;
}

/* Returns the frame whose source line gets the self cost of @stack. */
static inline u32 stack__position(const struct profile *profile, u32 stack)
{
	const struct stack *stacks = profile->stacks.at;

	while (stacks[stack].parent && profile->frames.at[stacks[stack].frame].for_caller)
		stack = stacks[stack].parent;
	return stacks[stack].frame;
}

/* Gives the first of up to six comparisons that is not 0, and does not evaluate the rest. */
#define FIRST_DIFFERENCE(...) FIRST_OF_SIX(__VA_ARGS__, 0, 0, 0, 0, 0)
#define FIRST_OF_SIX(a, b, c, d, e, f, ...) ((a) ?: (b) ?: (c) ?: (d) ?: (e) ?: (f))

#endif
