/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording's tracing data gives the name and layout of each tracepoint. Neither the data nor the
 * samples are trusted. Only one thread at a time may use a tracing_data and its tracepoints.
 */
#ifndef PERFSF_TRACEPOINT_TRACING_DATA_H
#define PERFSF_TRACEPOINT_TRACING_DATA_H

#include "util/base/error.h"
#include "util/tracepoint/field.h"

#define TRACING_MAGIC "\027\010\104tracing"

struct tracepoint {
	u64 id;
	/* For example, these are "sched", "sched_switch" and "sched:sched_switch". */
	const char *system, *name, *full_name;
	/* There are no fields if the format is damaged. */
	const struct trace_field *fields;
	u32 nr_fields;
};

struct tracing_data;

/*
 * @feature is FEATURE_TRACING_DATA, and must outlive the result. Formats are parsed on first use.
 */
struct tracing_data *tracing_data__parse(struct bytes feature, GError **err);
void tracing_data__free(struct tracing_data *data);
DEFINE_AUTO(tracing_data)

/* @id is an attr.config. These give NULL for an unknown one, and where @data is NULL. */
const char *tracing_data__name(const struct tracing_data *data, u64 id);
const struct tracepoint *tracing_data__find(struct tracing_data *data, u64 id);

/*
 * Returns the name of the kernel function at *@address for %pS, and moves *@address to the
 * function's start. Returns NULL if the function is unknown.
 */
typedef const char *kernel_namer(void *context, u64 *address);
void tracing_data__set_namer(struct tracing_data *data, kernel_namer *namer, void *context);

/* Returns NULL if there is no such field. */
const struct trace_field *tracepoint__field(const struct tracepoint *tracepoint, const char *name);
/*
 * Appends what perf prints for a sample's @raw, without a newline. It may hold unprintable bytes.
 */
void tracepoint__print(const struct tracepoint *tracepoint, struct bytes raw, GString *out);

/* One value of a __print_flags() or a __print_symbolic() in the tracepoint's print format. */
struct field_label {
	const char *field;
	/* The text between flags, or NULL for a symbolic value. */
	const char *delimiter;
	u64 value;
	const char *text;
};

void tracepoint__for_each_label(const struct tracepoint *tracepoint,
				void (*visit)(const struct field_label *label, void *context),
				void *context);

#endif
