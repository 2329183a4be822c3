// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/keys.h"

int dso__compare(const struct profile *profile, u32 a, u32 b)
{
	const struct dso *x = &profile->dsos.at[a], *y = &profile->dsos.at[b];

	if (a == b)
		return 0;
	return pooled__compare(x->name, y->name) ?: pooled__compare(x->identity, y->identity);
}

int function__compare(const struct profile *profile, u32 a, u32 b)
{
	const struct function *x = &profile->functions.at[a], *y = &profile->functions.at[b];

	if (a == b)
		return 0;
	return FIRST_DIFFERENCE(dso__compare(profile, x->dso, y->dso),
				pooled__compare(x->name, y->name), COMPARE(x->flags, y->flags),
				pooled__compare(x->file, y->file), COMPARE(x->start, y->start));
}

static int compare_lines(const struct frame *x, const struct frame *y)
{
	return pooled__compare(x->file, y->file) ?: COMPARE(x->line, y->line);
}

/* The function comes last in an address's key, because it differs only in replaced JIT code. */
int frame__compare_keys(const struct profile *profile, enum key_kind kind, u32 a, u32 b)
{
	const struct frame *x = &profile->frames.at[a], *y = &profile->frames.at[b];
	int order = dso__compare(profile, profile->functions.at[x->function].dso,
				 profile->functions.at[y->function].dso);

	if (!order && kind == KEY_ADDRESS)
		order = FIRST_DIFFERENCE(COMPARE(x->address, y->address),
					 COMPARE(x->inline_depth, y->inline_depth));
	if (!order && kind == KEY_SRCLINE) {
		if (x->line && y->line)
			return compare_lines(x, y);
		order = COMPARE(!x->line, !y->line);
	}
	if (!order)
		order = function__compare(profile, x->function, y->function);
	return order || kind != KEY_FUNCTION_LINE ? order : compare_lines(x, y);
}

int frame__compare(const struct profile *profile, u32 a, u32 b)
{
	const struct frame *x = &profile->frames.at[a], *y = &profile->frames.at[b];

	if (a == b)
		return 0;
	return FIRST_DIFFERENCE(frame__compare_keys(profile, KEY_ADDRESS, a, b),
				compare_lines(x, y), COMPARE(x->for_caller, y->for_caller),
				memcmp(&profile->branches.at[x->branch],
				       &profile->branches.at[y->branch],
				       sizeof(struct branch_end)));
}

int context__compare(const struct profile *profile, u32 a, u32 b)
{
	const struct context *x = &profile->contexts.at[a], *y = &profile->contexts.at[b];
	int order = FIRST_DIFFERENCE(COMPARE(x->pid, y->pid), COMPARE(x->tid, y->tid),
				     pooled__compare(x->comm, y->comm), COMPARE(x->time, y->time));

	return FIRST_DIFFERENCE(order, COMPARE(x->cpu, y->cpu), pooled__compare(x->label, y->label),
				pooled__compare(x->waker, y->waker),
				COMPARE(x->command_line, y->command_line),
				pooled__compare(x->pmu, y->pmu));
}

/* Two of these are equal exactly when frame__compare_keys() gives 0. */
struct key_fields {
	const char *file;
	u64 position;
	u32 dso;
	u32 function;
	u64 inline_depth;
};

static struct key_fields key_of(const struct profile *profile, enum key_kind kind,
				const struct frame *frame)
{
	struct key_fields key = { .dso = profile->functions.at[frame->function].dso,
				  .function = frame->function };

	if (kind == KEY_ADDRESS) {
		key.position = frame->address;
		key.inline_depth = frame->inline_depth;
	} else if (kind == KEY_FUNCTION_LINE || frame->line) {
		key.file = frame->file;
		key.position = frame->line;
		key.function = kind == KEY_SRCLINE ? NO_ID : frame->function;
	}
	return key;
}

static bool number_keys(struct keys *keys)
{
	const struct profile *profile = keys->profile;
	bool by_function = keys->kind == KEY_FUNCTION;
	INTERN(struct key_fields) distinct = {};
	u32 i;

	for (i = 0; i < profile->frames.nr; i++) {
		const struct frame *frame = &profile->frames.at[i];
		struct key_fields key = key_of(profile, keys->kind, frame);

		keys->of_frame[i] = by_function ? frame->function : intern(&distinct, &key);
		if (keys->of_frame[i] == NO_ID)
			break;
	}
	keys->nr = by_function ? profile->functions.nr : distinct.nr;
	intern__release(&distinct);
	return i == profile->frames.nr;
}

static bool choose_frames(struct keys *keys)
{
	keys->frames = calloc(keys->nr + 1, sizeof(u32));
	for (u32 i = 1; keys->frames && i < keys->profile->frames.nr; i++) {
		u32 key = keys->of_frame[i], *least = &keys->frames[key];

		if (keys->of_frame[*least] != key || frame__compare(keys->profile, i, *least) < 0)
			*least = i;
	}
	return keys->frames;
}

struct keys *keys__new(const struct profile *profile, enum key_kind kind, GError **err)
{
	AUTO(keys) *keys = g_new0(struct keys, 1);

	keys->profile = profile;
	keys->kind = kind;
	keys->of_frame = calloc(profile->frames.nr, sizeof(u32));
	if (keys->of_frame && number_keys(keys) && choose_frames(keys))
		return g_steal_pointer(&keys);
	fail_memory(err);
	return NULL;
}

void keys__free(struct keys *keys)
{
	free(keys->of_frame);
	free(keys->frames);
	g_free(keys);
}

int keys__compare(const struct keys *keys, u32 a, u32 b)
{
	if (keys->kind == KEY_FUNCTION)
		return function__compare(keys->profile, a, b);
	return frame__compare_keys(keys->profile, keys->kind, keys->frames[a], keys->frames[b]);
}
