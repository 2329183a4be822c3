// SPDX-License-Identifier: GPL-2.0-only
/* Finding a kallsyms that belongs to the recorded kernel or module. */
#include <time.h>

#include "util/object/internal.h"

/* The first line of a module's stored symbols: its address is the module's start. */
#define MODULE_START_LINE " r module start\n"
#define ADDRESS_DIGITS 16

/* The first lines may be per-CPU symbols, whose addresses do start at 0. */
static bool hides_addresses(struct bytes text)
{
	const char *last_line = text.size ? memrchr(text.data, '\n', text.size - 1) : NULL;

	return !last_line || !strtoull(last_line, NULL, 16);
}

/* The user's file, else the running kernel's. Empty where the addresses are hidden. */
static struct bytes shared_kallsyms(struct object_set *set)
{
	const char *path = set->options.kallsyms ?: "/proc/kallsyms";
	struct found *found = &set->running_kallsyms;
	struct bytes text;

	pthread_mutex_lock(&set->kallsyms_lock);
	if (!found->path && !found__read(found, path) && set->options.kallsyms)
		diag__warn(set->options.diag, "cannot read %s: kernel code is shown by address",
			   path);
	text = found->bytes;
	pthread_mutex_unlock(&set->kallsyms_lock);
	return !set->options.kallsyms && hides_addresses(text) ? (struct bytes){} : text;
}

static bool recorded_in_this_boot(struct object_set *set)
{
	struct timespec now, uptime;

	clock_gettime(CLOCK_REALTIME, &now);
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	return set->live ||
	       object_set__facts(set).end_time / NSEC_PER_SEC >= (u64)(now.tv_sec - uptime.tv_sec);
}

static struct bytes kernel_kallsyms(struct object_state *state)
{
	struct build_id id = object__build_id(&state->object), stand_in = object__inode_id(state);
	struct object_set *set = state->set;
	bool relocatable = object__kernel_anchor(&state->object).symbol;

	if (set->options.kallsyms)
		return shared_kallsyms(set);
	if (object_set__find_stored(set, &stand_in, "kallsyms", &state->names) ||
	    (relocatable && object_set__find_stored(set, &id, "kallsyms", &state->names)))
		return state->names.bytes;
	if (object_set__is_of_running_kernel(set) && (relocatable || recorded_in_this_boot(set)))
		return shared_kallsyms(set);
	return (struct bytes){};
}

/* 0 unless the module is loaded now. */
static u64 running_module_start(const char *name)
{
	g_autofree char *path = g_strdup_printf("/sys/module/%s/sections/.text", name),
			*text = NULL;

	if (strchr(name, '/') || !g_file_get_contents(path, &text, NULL, NULL))
		return 0;
	return strtoull(text, NULL, 16);
}

static bool find_stored_module(struct object_state *state, const struct build_id *id)
{
	struct build_id stand_in = object__inode_id(state);
	const struct bytes *text = &state->names.bytes;

	if (!object_set__find_stored(state->set, id->size ? id : &stand_in, "kallsyms",
				     &state->names))
		return false;
	if (text->size < ADDRESS_DIGITS + strlen(MODULE_START_LINE) ||
	    memcmp(text->data + ADDRESS_DIGITS, MODULE_START_LINE, strlen(MODULE_START_LINE))) {
		found__release(&state->names);
		return false;
	}
	state->kallsyms = (struct kallsyms){ *text, strtoull((const char *)text->data, NULL, 16) };
	return true;
}

static bool find_running_module(struct object_state *state, const struct build_id *id)
{
	const char *bracketed = state->object.name;
	g_autofree char *name = g_strndup(bracketed + 1, strcspn(bracketed + 1, "]"));
	struct build_id running = build_id__of_running_kernel(name);
	u64 start = state->set->live ? state->described.start : running_module_start(name);

	if (!state->set->live &&
	    !(id->size ? build_id__equal(id, &running) : start == state->described.start))
		return false;
	state->kallsyms = (struct kallsyms){ shared_kallsyms(state->set),
					     start ?: state->described.start, !start };
	return true;
}

static void find_module_kallsyms(struct object_state *state)
{
	struct object_set *set = state->set;
	struct build_id id = object__build_id(&state->object);
	struct build_id kernel_id = object_set__header_build_id(set, KERNEL_NAME);

	if (set->options.kallsyms) {
		state->kallsyms = (struct kallsyms){ shared_kallsyms(set), state->described.start };
		return;
	}
	if (state->object.name[0] != '[' || find_stored_module(state, &id) ||
	    (object_set__is_of_running_kernel(set) && find_running_module(state, &id)))
		return;
	if (object_set__find_stored(set, &kernel_id, "kallsyms", &state->names))
		state->kallsyms =
			(struct kallsyms){ state->names.bytes, state->described.start, true };
}

static void find_kallsyms(struct object_state *state)
{
	if (state->object.kind == OBJECT_KERNEL)
		state->kallsyms.text = kernel_kallsyms(state);
	else if (state->object.kind == OBJECT_MODULE)
		find_module_kallsyms(state);
}

struct kallsyms object__kallsyms(struct object *object)
{
	object__settle(state_of(object), PART_KALLSYMS, find_kallsyms);
	return state_of(object)->kallsyms;
}

GString *object__kallsyms_to_store(struct object_state *state)
{
	struct kallsyms kallsyms = object__kallsyms(&state->object);
	const char *line = (const char *)kallsyms.text.data, *end, *next;
	g_autofree char *tag = g_strconcat("\t", state->object.name, NULL);
	GString *text;

	if (!kallsyms.text.size || kallsyms.module_start_is_guess)
		return NULL;
	if (state->object.kind == OBJECT_KERNEL)
		return g_string_new_len(line, kallsyms.text.size);
	text = g_string_new(NULL);
	g_string_printf(text, "%016" PRIx64 MODULE_START_LINE, kallsyms.module_start);
	for (end = line + kallsyms.text.size; (next = memchr(line, '\n', end - line));
	     line = next + 1)
		if (memmem(line, next - line, tag, strlen(tag)))
			g_string_append_len(text, line, next + 1 - line);
	return text;
}
