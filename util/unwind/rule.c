// SPDX-License-Identifier: GPL-2.0-only
#include "util/unwind/rule.h"

#include "util/unwind/lookup.h"

static bool visit_segment(struct object_tables *tables, const struct segment *segment,
			  unwind_rule_visitor *visit, void *context)
{
	u64 size = segment->bytes.size, start = 0;
	struct unwind_rule pending = {};
	struct lookup lookup;

	lookup__init(&lookup);
	for (u64 at = 0; at < size; at = lookup.end - segment->address) {
		struct unwind_rule rule;

		lookup__find(&lookup, tables, segment->address + at, SFRAME_FIRST);
		rule = lookup__rule(&lookup);
		if (at && memcmp(&rule, &pending, sizeof(rule))) {
			if (!visit(segment->offset + start, segment->offset + at, &pending,
				   context))
				return false;
			start = at;
		}
		pending = rule;
	}
	return visit(segment->offset + start, segment->offset + size, &pending, context);
}

bool unwind_tables__for_each_rule(struct unwind_tables *all, struct object *object,
				  unwind_rule_visitor *visit, void *context)
{
	struct object_tables *tables = unwind_tables__get(all, object);
	u64 visited = 0;

	if (!tables->image)
		return false;
	for (u32 i = 0; i < tables->image->nr_segments; i++) {
		const struct segment *segment = &tables->image->segments[i];

		if (!segment__is_code(segment) || segment->offset < visited ||
		    segment->address + segment->bytes.size <= segment->address)
			continue;
		if (!visit_segment(tables, segment, visit, context))
			return false;
		visited = segment->offset + segment->bytes.size;
	}
	return image__is_intact(tables->image);
}
