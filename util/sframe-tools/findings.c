// SPDX-License-Identifier: GPL-2.0-only
#include "util/sframe-tools/findings.h"

static bool continues(const struct finding *last, const struct finding *next)
{
	return last->end == next->start && last->kind == next->kind &&
	       last->function == next->function && !strcmp(last->sframe.text, next->sframe.text) &&
	       !strcmp(last->reference.text, next->reference.text);
}

bool findings__add(struct findings *findings, const struct finding *finding)
{
	u32 nr = findings->list.nr;

	findings->bytes[finding->kind] += finding->end - finding->start;
	if (!nr || !continues(&findings->list.at[nr - 1], finding))
		return vec__push(&findings->list, *finding);
	findings->list.at[nr - 1].end = finding->end;
	return true;
}

const char *finding_kind__name(enum finding_kind kind)
{
	static const char *const names[] = { "wrong", "missing", "unmarked", "unchecked",
					     "omitted" };

	return names[kind];
}
