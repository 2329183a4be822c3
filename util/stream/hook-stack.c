// SPDX-License-Identifier: GPL-2.0-only
#include "util/stream/hook-stack.h"

#include "util/heap/shared.h"
#include "util/object/object.h"
#include "util/unwind/attachment.h"
#include "util/unwind/rule.h"

/* The result's kind is HEAP_RULE_UNKNOWN if the hooks could not follow @rule. */
static union heap_rule pack_rule(const struct unwind_rule *rule)
{
	union heap_rule packed = {
		{ rule->cfa_offset, rule->fp_offset, rule->ra_offset,
		  rule->kind == RULE_FROM_SP ? HEAP_RULE_FROM_SP : HEAP_RULE_FROM_FP, rule->source }
	};

	if (rule->kind == RULE_OUTERMOST)
		return (union heap_rule){ .kind = HEAP_RULE_OUTERMOST };
	if ((rule->kind != RULE_FROM_SP && rule->kind != RULE_FROM_FP) || !rule->ra_offset ||
	    packed.cfa_offset != rule->cfa_offset || packed.fp_offset != rule->fp_offset ||
	    packed.ra_offset != rule->ra_offset || packed.source != rule->source)
		return (union heap_rule){};
	return packed;
}

static void publish_rules(const struct resolved *resolved, struct unwinder *unwinder,
			  const u64 *chain, u32 nr)
{
	const struct attachment *attachment = resolved->record.sample.attachment;

	for (const u64 *address = chain; address < chain + nr; address++) {
		const struct mapping *map;
		union heap_rule rule;

		if (heap_rule__find(attachment->hook_rules, attachment->salt, *address).kind)
			continue;
		map = address_space__find(resolved->user, *address);
		if (!map || map->object->kind != OBJECT_FILE)
			return;
		rule = pack_rule(unwinder__rule_at(unwinder, map, *address));
		if (!rule.kind)
			return;
		heap_rule__publish(attachment->hook_rules, attachment->salt, *address, rule);
	}
}

static u32 drop_hooks(struct resolved *resolved, u64 *chain, struct unwound_frame *frames, u32 nr)
{
	const struct mapping *hooks = nr > 2 ? address_space__find(resolved->user, chain[1]) : NULL;
	u32 kept = 1;

	for (u32 i = 2; hooks && i < nr; i++) {
		if (chain[i] >= hooks->start && chain[i] < hooks->end)
			continue;
		if (frames)
			frames[kept - 1] = frames[i - 1];
		chain[kept++] = chain[i];
	}
	if (kept == 1)
		return nr;
	resolved->record.sample.ip = chain[1];
	return kept;
}

u32 hook_stack__finish(struct resolved *resolved, struct unwinder *unwinder, u64 *chain,
		       struct unwound_frame *frames, u32 nr)
{
	const struct sample *sample = &resolved->record.sample;

	if (sample->attachment->hook_rules && sample->walk.stop == WALK_WHOLE && nr)
		publish_rules(resolved, unwinder, chain + 1, nr - 1);
	return drop_hooks(resolved, chain, frames, nr);
}
