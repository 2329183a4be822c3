// SPDX-License-Identifier: GPL-2.0-only
#include "util/bpf/rows.h"

#include <string.h>

#include "util/unwind/rule.h"

struct compilation {
	struct bpf_rows *rows;
	u64 covered;
};

static bool append(struct bpf_rows *rows, u32 start, union row_value value)
{
	struct node *node;

	if (!rows->nodes.nr || rows->filled == NODE_ROWS) {
		if (rows->nodes.nr == MAX_TABLE_LEAVES || !vec__push(&rows->nodes, (struct node){}))
			return false;
		node = &rows->nodes.at[rows->nodes.nr - 1];
		memset(node->starts, (u8)NO_ROW, sizeof(node->starts));
		rows->filled = 0;
	}
	node = &rows->nodes.at[rows->nodes.nr - 1];
	node->starts[rows->filled] = start;
	node->values[rows->filled++] = value;
	return true;
}

static union row_value narrow(const struct unwind_rule *rule, enum step_kind kind)
{
	union row_value value = {
		.cfa_slot = rule->cfa_offset / STACK_WORD,
		.ra_slot = rule->ra_offset / STACK_WORD,
		.fp_slot =
			rule->fp_offset ? ((s64)rule->fp_offset - rule->ra_offset) / STACK_WORD : 0,
		.kind = kind,
		.source = rule->source,
	};
	struct frame_shape kept = row_value__shape(value);

	if (kept.cfa_offset != rule->cfa_offset || kept.fp_offset != rule->fp_offset ||
	    kept.ra_offset != rule->ra_offset)
		return (union row_value){};
	return value;
}

static union row_value translate(const struct unwind_rule *rule)
{
	switch (rule->kind) {
	case RULE_FROM_SP:
		return narrow(rule, STEP_FROM_SP);
	case RULE_FROM_FP:
		return narrow(rule, STEP_FROM_FP);
	case RULE_SIGNAL:
		return narrow(rule, STEP_SIGNAL);
	case RULE_NO_TABLE:
		return (union row_value){ .kind = STEP_NO_TABLE, .source = rule->source };
	case RULE_OUTERMOST:
		return (union row_value){ .kind = STEP_OUTERMOST };
	default:
		return (union row_value){};
	}
}

static bool add_rule(u64 start, u64 end, const struct unwind_rule *rule, void *context)
{
	struct compilation *compilation = context;
	u64 gap = compilation->covered;

	compilation->covered = end;
	return gap <= start && start < end && end < NO_ROW &&
	       (gap == start || append(compilation->rows, gap, (union row_value){})) &&
	       append(compilation->rows, start, translate(rule));
}

bool bpf_rows__compile(struct bpf_rows *rows, struct object *object)
{
	/* No warnings are given here: the user-space unwinder warns if a sample meets damage. */
	AUTO(unwind_tables) *tables = unwind_tables__new(NULL);
	struct compilation compilation = { .rows = rows };

	return tables && unwind_tables__for_each_rule(tables, object, add_rule, &compilation) &&
	       append(rows, compilation.covered, (union row_value){});
}

bool bpf_rows__index(struct bpf_rows *rows, const struct bpf_rows *children, u32 first)
{
	for (u32 i = 0; i < children->nodes.nr; i++)
		if (!append(rows, children->nodes.at[i].starts[0],
			    (union row_value){ .child = first + i }))
			return false;
	return true;
}

void bpf_rows__release(struct bpf_rows *rows)
{
	vec__release(&rows->nodes);
}
