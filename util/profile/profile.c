// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/profile.h"

#include "util/base/text.h"
#include "util/object/object.h"

static u32 checked(struct profile *profile, u32 id)
{
	if (likely(id != NO_ID))
		return id;
	profile->out_of_memory = true;
	return UNKNOWN_ID;
}

/* The empty string is the first of the pool. */
static const char *or_empty(const struct profile *profile, const char *text)
{
	return text ?: profile->strings.strings.at[0];
}

static void add_unknowns(struct profile *profile)
{
	profile__add_dso(profile, &(struct dso){ .path = UNKNOWN_NAME });
	profile__add_function(profile,
			      &(struct function){ .name = profile__string(profile, UNKNOWN_NAME),
						  .flags = FUNCTION_UNNAMED });
	profile__add_branch(profile, &(struct branch_end){});
	profile__add_command_line(profile, "");
	profile__add_frame(profile, &(struct frame){});
	profile->out_of_memory |= !stack_table__init(&profile->stacks);
	profile__add_context(profile, &(struct context){ .pid = CONTEXT_UNKNOWN,
							 .tid = CONTEXT_UNKNOWN,
							 .cpu = CONTEXT_UNKNOWN });
	profile__add_row(profile, EMPTY_STACK, UNKNOWN_ID);
}

struct profile *profile__new(void)
{
	AUTO(profile) *profile = g_new0(struct profile, 1);

	if (!string_pool__add(&profile->strings, "", 0))
		return NULL;
	add_unknowns(profile);
	if (profile->out_of_memory)
		return NULL;
	return g_steal_pointer(&profile);
}

void profile__free(struct profile *profile)
{
	if (!profile)
		return;
	vec__for_each(metric, &profile->metrics) {
		column__release(&metric->values);
		column__release(&metric->samples);
		column__release(&metric->edge_values);
	}
	vec__release(&profile->metrics);
	vec__release(&profile->timeline);
	vec__release(&profile->live_heap);
	vec__release(&profile->properties);
	vec__release(&profile->processes);
	vec__release(&profile->command_lines);
	intern__release(&profile->dsos);
	intern__release(&profile->functions);
	frame_table__release(&profile->frames);
	stack_table__release(&profile->stacks);
	intern__release(&profile->contexts);
	intern__release(&profile->rows);
	vec__release(&profile->flat_rows);
	intern__release(&profile->edges);
	intern__release(&profile->jumps);
	intern__release(&profile->branches);
	intern__release(&profile->walk_ends);
	vec__for_each(set, &profile->object_sets)
		object_set__free(*set);
	intern__release(&profile->object_sets);
	object_set__free(profile->later_objects);
	string_pool__release(&profile->strings);
	g_free(profile);
}

bool profile__check(const struct profile *profile, GError **err)
{
	return !profile->out_of_memory || fail_memory(err);
}

const char *profile__string_n(struct profile *profile, const char *text, size_t length)
{
	const char *pooled = string_pool__add(&profile->strings, text ?: "", length);

	profile->out_of_memory |= !pooled;
	return or_empty(profile, pooled);
}

const char *profile__string(struct profile *profile, const char *text)
{
	return profile__string_n(profile, text, text ? strlen(text) : 0);
}

static void keep_object(struct profile *profile, struct dso *dso, struct object *object)
{
	struct object_set *set = object__set(object);
	u32 nr_sets = profile->object_sets.nr;

	if (intern(&profile->object_sets, &set) == NO_ID) {
		profile->out_of_memory = true;
		return;
	}
	if (profile->object_sets.nr > nr_sets)
		object_set__get(set);
	dso->object = object;
}

u32 profile__add_dso(struct profile *profile, const struct dso *dso)
{
	struct dso pooled = *dso, *known;
	u32 id;

	pooled.object = NULL;
	pooled.path = profile__string(profile, dso->path);
	pooled.name = profile__string(profile, dso->name ?: text__base_name(pooled.path));
	pooled.runtime = profile__string(profile, dso->runtime);
	pooled.build_id = profile__string(profile, dso->build_id);
	pooled.identity = profile__string(
		profile, dso->identity ?: (*pooled.build_id ? pooled.build_id : pooled.path));
	id = intern_by(&profile->dsos, path, &pooled);
	if (id == NO_ID)
		return checked(profile, id);
	/* Copies of one build share an entry. Its name must not depend on which came first. */
	known = &profile->dsos.at[id];
	if (strcmp(pooled.path, known->path) < 0) {
		known->path = pooled.path;
		known->name = pooled.name;
	}
	if (dso->object && (!known->object || object__has_more_files(dso->object, known->object)))
		keep_object(profile, known, dso->object);
	return id;
}

u32 profile__add_function(struct profile *profile, const struct function *function)
{
	struct function key = *function, *known;
	u32 id;

	key.name = or_empty(profile, key.name);
	key.file = or_empty(profile, key.file);
	key.key_file = key.flags & (FUNCTION_INLINED | FUNCTION_FOLDED) ? NULL : key.file;
	id = intern_by(&profile->functions, size, &key);
	if (id == NO_ID || !(key.flags & (FUNCTION_INLINED | FUNCTION_FOLDED)) || !*key.file)
		return checked(profile, id);
	/* The file and line must not depend on which copy came first. */
	known = &profile->functions.at[id];
	if (!*known->file ||
	    (strcmp(key.file, known->file) ?: COMPARE(key.line, known->line)) < 0) {
		known->file = key.file;
		known->line = key.line;
	}
	return id;
}

u32 profile__add_frame(struct profile *profile, const struct frame *frame)
{
	struct frame key = *frame;

	key.file = or_empty(profile, key.file);
	return checked(profile, frame_table__add(&profile->frames, &key));
}

u32 profile__add_context(struct profile *profile, const struct context *context)
{
	struct context key = *context;

	key.comm = or_empty(profile, key.comm);
	key.label = or_empty(profile, key.label);
	key.pmu = or_empty(profile, key.pmu);
	key.waker = or_empty(profile, key.waker);
	return checked(profile, intern(&profile->contexts, &key));
}

u32 profile__add_command_line(struct profile *profile, const char *text)
{
	return checked(profile, vec__push(&profile->command_lines, profile__string(profile, text)) ?
					profile->command_lines.nr - 1 :
					NO_ID);
}

u32 profile__add_branch(struct profile *profile, const struct branch_end *branch)
{
	return checked(profile, intern(&profile->branches, branch));
}

u32 profile__add_stack(struct profile *profile, u32 parent, u32 frame)
{
	return checked(profile, stack_table__add(&profile->stacks, parent, frame));
}

static bool is_flat(const struct profile *profile, u32 stack)
{
	return stack != EMPTY_STACK && profile->stacks.at[stack].parent == EMPTY_STACK;
}

/* A callgrind file has such a row for each instruction, and most need no hash. */
static u32 add_flat_row(struct profile *profile, struct row row)
{
	u32 frame = profile->stacks.at[row.stack].frame, *first;

	if (!vec__pad(&profile->flat_rows, (u64)frame + 1))
		return NO_ID;
	first = &profile->flat_rows.at[frame];
	if (!*first) {
		if (!vec__push(&profile->rows, row))
			return NO_ID;
		*first = profile->rows.nr - 1;
	}
	return profile->rows.at[*first].context == row.context ? *first :
								 intern(&profile->rows, &row);
}

u32 profile__add_row(struct profile *profile, u32 stack, u32 context)
{
	struct row key = { stack, context };

	return checked(profile, is_flat(profile, stack) ? add_flat_row(profile, key) :
							  intern(&profile->rows, &key));
}

void profile__add_rows(struct profile *profile, const struct row *rows, u32 *ids, u32 nr)
{
	for (u32 start = 0, end = 0; start < nr; start = ++end) {
		while (end < nr && !is_flat(profile, rows[end].stack))
			end++;
		intern_many(&profile->rows, rows + start, end - start, ids + start);
		if (end < nr)
			ids[end] = add_flat_row(profile, rows[end]);
	}
	for (u32 i = 0; i < nr; i++)
		ids[i] = checked(profile, ids[i]);
}

u32 profile__add_edge(struct profile *profile, const struct edge *edge)
{
	struct edge key = { edge->site, edge->target, edge->context };
	u32 id = checked(profile, intern_by(&profile->edges, unused, &key));

	if (!profile->out_of_memory)
		profile->edges.at[id].calls += edge->calls;
	return id;
}

void profile__add_jump(struct profile *profile, const struct jump *jump)
{
	struct jump key = { jump->from, jump->to, jump->context, jump->conditional };
	u32 id = checked(profile, intern_by(&profile->jumps, executed, &key));

	if (profile->out_of_memory)
		return;
	profile->jumps.at[id].executed += jump->executed;
	profile->jumps.at[id].taken += jump->taken;
}

void profile__add_walk_end(struct profile *profile, const struct walk_end *end)
{
	struct walk_end key = { end->stop, end->dso };
	u32 id = checked(profile, intern_by(&profile->walk_ends, samples, &key));

	if (!profile->out_of_memory)
		profile->walk_ends.at[id].samples += end->samples;
}

u32 profile__truncated_root(struct profile *profile)
{
	struct function function = { .name = profile__string(profile, TRUNCATED_NAME),
				     .flags = FUNCTION_SYNTHETIC };
	struct frame frame = { .function = profile__add_function(profile, &function) };

	return profile__add_stack(profile, EMPTY_STACK, profile__add_frame(profile, &frame));
}

u32 profile__add_metric(struct profile *profile, const struct metric *metric)
{
	struct metric added = {
		.name = profile__string(profile, metric->name),
		.description = profile__string(profile, metric->description),
		.unit = profile__string(profile, metric->unit ?: "count"),
		.formula = profile__string(profile, metric->formula),
		.sampled = metric->sampled,
		.restated = metric->restated,
		.is_tracepoint = metric->is_tracepoint,
		.leader = profile->metrics.nr,
	};

	if (vec__push(&profile->metrics, added))
		return added.leader;
	profile->out_of_memory = true;
	return NO_ID;
}

bool metric__is_wall_time(const struct metric *metric)
{
	static const char *const names[] = { METRIC_ON_CPU,    METRIC_OFF_CPU,
					     METRIC_RUNNABLE,  METRIC_WALL,
					     METRIC_BLOCKED,   METRIC_WAKER,
					     METRIC_UNSAMPLED, NULL };

	return g_strv_contains(names, metric->name);
}

struct metric heap_metric(enum heap_metric which, bool of_mappings)
{
	static const struct metric metrics[][NR_HEAP_METRICS] = {
		{ { "bytes", "Bytes allocated", "bytes" },
		  { "allocations", "Allocations and reallocations", "count" },
		  { "live_bytes", "Bytes held at the end", "bytes" },
		  { "peak_bytes", "Bytes held when the total was greatest", "bytes" } },
		{ { "mmap_bytes", "Bytes mapped", "bytes" },
		  { "mmaps", "Mappings made", "count" },
		  { "mmap_live_bytes", "Bytes still mapped at the end", "bytes" },
		  { "mmap_peak_bytes", "Bytes mapped when the total was greatest", "bytes" } },
	};

	return metrics[of_mappings][which];
}

enum heap_metric metric__of_heap(const struct metric *metric, bool *of_mappings)
{
	bool maps = g_str_has_prefix(metric->name, "mmap");
	enum heap_metric which = 0;

	while (which < NR_HEAP_METRICS && strcmp(metric->name, heap_metric(which, maps).name) != 0)
		which++;
	if (of_mappings)
		*of_mappings = maps;
	return which;
}

/* Whether @candidate is @name with modifiers or terms, as cpu_core/cycles/u is cpu_core/cycles/. */
static bool is_modified(const char *candidate, const char *name)
{
	size_t length = strlen(name) - g_str_has_suffix(name, "/");

	return !strncmp(candidate, name, length) && strchr(":/", candidate[length]);
}

static u32 metric_named(const struct profile *profile, const char *name)
{
	u32 modified = NO_ID, on_pmu = NO_ID;

	for (u32 i = 0; i < profile->metrics.nr; i++) {
		const char *candidate = profile->metrics.at[i].name;
		const char *slash = strchr(candidate, '/');

		if (!strcmp(candidate, name))
			return i;
		if (is_modified(candidate, name))
			modified = MIN(modified, i);
		else if (*name && slash && is_modified(slash + 1, name))
			on_pmu = MIN(on_pmu, i);
	}
	return modified != NO_ID ? modified : on_pmu;
}

static u32 first_metric_with_cost(const struct profile *profile)
{
	for (u32 i = 0; i < profile->metrics.nr; i++)
		if (metric__has_cost(&profile->metrics.at[i]))
			return i;
	return profile->metrics.nr ? 0 : NO_ID;
}

u32 profile__find_metric(const struct profile *profile, const char *name, GError **err)
{
	u32 found = name ? metric_named(profile, name) : first_metric_with_cost(profile);
	g_autoptr(GString) known = NULL;

	if (found == NO_ID && name && !strcmp(name, METRIC_ON_CPU))
		found = MIN(metric_named(profile, "cpu-clock"),
			    metric_named(profile, "task-clock"));
	if (found != NO_ID)
		return found;
	known = g_string_new(NULL);
	vec__for_each(metric, &profile->metrics)
		g_string_append_printf(known, "%s%s", known->len ? ", " : "", metric->name);
	if (name && metric__is_wall_time(&(struct metric){ name }))
		fail(err, "%s needs a recording made with --off-cpu; there are: %s", name,
		     known->str);
	else if (name && metric__of_heap(&(struct metric){ name }, NULL) != NR_HEAP_METRICS &&
		 !profile__property(profile, PROPERTY_HEAP_INTERVAL))
		fail(err, "%s needs a recording made with --heap; there are: %s", name, known->str);
	else if (known->len)
		fail(err, "no event is named '%s'; there are: %s", name, known->str);
	else
		fail(err, "the profile has no events");
	return NO_ID;
}

static void add_to_column(struct profile *profile, column *values, u32 id, u64 value)
{
	if (value && !column__add(values, id, value))
		profile->out_of_memory = true;
}

void profile__add_cost(struct profile *profile, u32 metric_id, u32 row, struct cost cost)
{
	struct metric *metric = &profile->metrics.at[metric_id];

	add_to_column(profile, &metric->values, row, cost.value);
	if (metric->sampled)
		add_to_column(profile, &metric->samples, row, cost.samples);
	metric->total_value += cost.value;
	metric->total_samples += metric->sampled ? cost.samples : cost.value;
}

void profile__add_edge_cost(struct profile *profile, u32 metric, u32 edge, u64 value)
{
	if (!profile->out_of_memory)
		add_to_column(profile, &profile->metrics.at[metric].edge_values, edge, value);
}

void profile__add_property(struct profile *profile, const char *key, const char *value)
{
	struct property property = { profile__string(profile, key),
				     profile__string(profile, value) };

	profile->out_of_memory |= !vec__push(&profile->properties, property);
}

const char *profile__property(const struct profile *profile, const char *key)
{
	vec__for_each(property, &profile->properties)
		if (!strcmp(property->key, key))
			return property->value;
	return NULL;
}

static int compare_times(const void *a, const void *b, void *unused)
{
	return COMPARE(((const struct timed_sample *)a)->time,
		       ((const struct timed_sample *)b)->time);
}

void profile__sort_timeline(struct profile *profile)
{
	vec__sort(&profile->timeline, compare_times, NULL);
}
