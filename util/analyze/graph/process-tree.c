// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/graph/process-tree.h"

#include "util/analyze/graph/buckets.h"
#include "util/sample/spelling.h"

struct process_builder {
	const struct profile *profile;
	/* By process. One more stands for the parent of the roots. */
	struct process_node *nodes;
	u32 *parents;
	struct buckets children;
};

/* A damaged file may make a process its own ancestor, so only an earlier start makes a parent. */
static u32 parent_of(const struct profile *profile, u32 id)
{
	const struct recorded_process *all = profile->processes.at;
	u32 parent = all[id].parent;

	if (parent == NO_ID || parent == id || all[parent].start > all[id].start)
		return profile->processes.nr;
	return parent;
}

static u64 set_times(struct process_builder *builder)
{
	const struct profile *profile = builder->profile;
	u64 first = profile->first_time ?: UINT64_MAX, last = profile->last_time;

	vec__for_each(process, &profile->processes) {
		first = MIN(first, process->start ?: process->end ?: UINT64_MAX);
		last = MAX(last, MAX(process->start, process->end));
	}
	first = MIN(first, last);
	for (u32 id = 0; id < profile->processes.nr; id++) {
		const struct recorded_process *process = &profile->processes.at[id];
		u64 start = process->start ?: first;

		builder->nodes[id] =
			(struct process_node){ process, start, MAX(process->end ?: last, start),
					       process->cpu_time };
		builder->parents[id] = parent_of(profile, id);
	}
	builder->nodes[profile->processes.nr] =
		(struct process_node){ .start = first, .end = last, .is_critical = true };
	return first;
}

static int compare_starts(const void *left, const void *right, void *nodes)
{
	const struct process_node *a = (struct process_node *)nodes + *(const u32 *)left;
	const struct process_node *b = (struct process_node *)nodes + *(const u32 *)right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->process->pid, b->process->pid);
}

static int compare_ends(const void *left, const void *right, void *nodes)
{
	const struct process_node *a = (struct process_node *)nodes + *(const u32 *)left;
	const struct process_node *b = (struct process_node *)nodes + *(const u32 *)right;

	return COMPARE(a->end, b->end) ?: compare_starts(right, left, nodes);
}

/*
 * A process waited for the child that ended last, and before that child began, for the one before.
 */
static void mark_critical(struct process_node *nodes, u32 parent, struct id_range children)
{
	u64 until = nodes[parent].end;

	qsort_r(children.at, children.nr, sizeof(u32), compare_ends, nodes);
	for (u32 i = children.nr; i--;) {
		struct process_node *child = &nodes[children.at[i]];

		child->is_critical =
			child->end <= until && (child->process->end || !nodes[parent].process);
		if (child->is_critical)
			until = child->start;
	}
}

/* Lists the processes in preorder. */
static bool list_processes(struct process_builder *builder, id_list *order)
{
	struct process_node *nodes = builder->nodes;
	id_list pending = {};
	bool ok = vec__push(&pending, builder->profile->processes.nr);

	while (ok && pending.nr) {
		u32 id = pending.at[--pending.nr];
		struct id_range children = buckets__get(&builder->children, id);

		ok = !nodes[id].process || vec__push(order, id);
		if (nodes[id].is_critical)
			mark_critical(nodes, id, children);
		qsort_r(children.at, children.nr, sizeof(u32), compare_starts, nodes);
		for (u32 i = children.nr; ok && i--;) {
			nodes[children.at[i]].depth = nodes[id].depth + !!nodes[id].process;
			ok = vec__push(&pending, children.at[i]);
		}
	}
	vec__release(&pending);
	return ok;
}

static bool fill(struct process_tree *tree, struct process_builder *builder)
{
	u32 nr = builder->profile->processes.nr;
	id_list order = {};
	bool ok;

	tree->start = set_times(builder);
	ok = buckets__fill(&builder->children, nr + 1, builder->parents, nr) &&
	     list_processes(builder, &order) && vec__pad(&tree->nodes, order.nr);
	for (u32 i = order.nr; ok && i--;) {
		tree->nodes.at[i] = builder->nodes[order.at[i]];
		builder->nodes[builder->parents[order.at[i]]].total_cpu_time +=
			tree->nodes.at[i].total_cpu_time;
	}
	buckets__release(&builder->children);
	vec__release(&order);
	return ok;
}

struct process_tree *process_tree__new(const struct profile *profile, GError **err)
{
	AUTO(process_tree) *tree = g_new0(struct process_tree, 1);
	g_autofree struct process_node *nodes = calloc(profile->processes.nr + 1, sizeof(*nodes));
	g_autofree u32 *parents = calloc(profile->processes.nr + 1, sizeof(*parents));

	if (nodes && parents && fill(tree, &(struct process_builder){ profile, nodes, parents }))
		return g_steal_pointer(&tree);
	fail_memory(err);
	return NULL;
}

void process_tree__free(struct process_tree *tree)
{
	vec__release(&tree->nodes);
	g_free(tree);
}
