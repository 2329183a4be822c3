// SPDX-License-Identifier: GPL-2.0-only
/* Finds the kallsyms file that belongs to the recorded kernel or module, and a module's file. */
#include <time.h>

#include "util/object/internal.h"
#include "util/object/running-kernel.h"

/* A module's stored symbols begin with this line, which gives the module's start address. */
#define MODULE_START_LINE " r module start\n"
/* This line may follow it. */
#define MODULE_STUBS_LINE " r module stubs\n"
#define ADDRESS_DIGITS 16

/* Check the last line, because the first ones may be per-CPU symbols that really are at 0. */
static bool hides_addresses(struct bytes text)
{
	const char *last_line = text.size ? memrchr(text.data, '\n', text.size - 1) : NULL;

	return !last_line || !strtoull(last_line, NULL, 16);
}

/* Returns the user's file, or else the running kernel's unless that hides its addresses. */
static struct bytes shared_kallsyms(struct object_set *set)
{
	const char *path = set->options.kallsyms ?: "/proc/kallsyms";
	struct found_file *found = &set->running_kallsyms;
	struct bytes text;

	pthread_mutex_lock(&set->kallsyms_lock);
	if (!set->kallsyms_modules && set->facts.live)
		set->kallsyms_modules = running_kernel__modules();
	if (!found->path && !found_file__read(found, path) && set->options.kallsyms)
		diag__warn(
			set->options.diag,
			"cannot read %s: kernel code is shown by address; check the path of --kallsyms",
			path);
	text = found->bytes;
	pthread_mutex_unlock(&set->kallsyms_lock);
	return !set->options.kallsyms && hides_addresses(text) ? (struct bytes){} : text;
}

static bool recorded_in_this_boot(struct object_set *set)
{
	return set->facts.live || (s64)set->facts.end_time >= clock__epoch(CLOCK_BOOTTIME);
}

static struct bytes kernel_kallsyms(struct object_state *state)
{
	struct build_id id = object__build_id(&state->object),
			substitute_id = object__inode_id(state);
	struct object_set *set = state->set;
	bool relocatable = object__kernel_anchor(&state->object).symbol;

	if (set->options.kallsyms)
		return shared_kallsyms(set);
	if (object_set__find_stored(set, &substitute_id, "kallsyms", &state->names) ||
	    (relocatable && object_set__find_stored(set, &id, "kallsyms", &state->names)))
		return state->names.bytes;
	if (object_set__is_of_running_kernel(set) && (relocatable || recorded_in_this_boot(set)))
		return shared_kallsyms(set);
	return (struct bytes){};
}

char *object__bare_module_name(const struct object_state *state)
{
	return g_strndup(state->object.name + 1, strcspn(state->object.name + 1, "]"));
}

/* Returns 0 if the running module has no such section, or if its address is hidden from us. */
static u64 running_section(const char *name, const char *section)
{
	g_autofree char *path = g_strdup_printf("/sys/module/%s/sections/%s", name, section);
	g_autofree char *text = NULL;

	return !strchr(name, '/') && g_file_get_contents(path, &text, NULL, NULL) ?
		       strtoull(text, NULL, 16) :
		       0;
}

/*
 * Returns 0 unless the module is loaded now. A mapping starts at the module's base, and on AArch64
 * stubs may lie between that and .text. Only perf on s390x records the start of .text instead.
 */
static u64 running_module_start(const char *name, u64 recorded)
{
	u64 start = running_section(name, ".text");

	return !start || start == recorded ? start : running_kernel__module_start(name) ?: start;
}

/* Takes the next line from @text if it is an address and then @rest. */
static bool take_address(struct bytes *text, const char *rest, u64 *address)
{
	size_t size = ADDRESS_DIGITS + strlen(rest);

	if (text->size < size || memcmp(text->data + ADDRESS_DIGITS, rest, strlen(rest)))
		return false;
	*address = strtoull((const char *)text->data, NULL, 16);
	*text = (struct bytes){ text->data + size, text->size - size };
	return true;
}

static bool find_stored_module(struct object_state *state, const struct build_id *id)
{
	struct build_id substitute_id = object__inode_id(state);
	struct kallsyms stored = {};
	struct bytes text;

	if (!object_set__find_stored(state->set, id->size ? id : &substitute_id, "kallsyms",
				     &state->names))
		return false;
	text = stored.text = state->names.bytes;
	if (!take_address(&text, MODULE_START_LINE, &stored.module_start)) {
		found_file__release(&state->names);
		return false;
	}
	take_address(&text, MODULE_STUBS_LINE, &stored.module_stubs);
	state->kallsyms = stored;
	return true;
}

/* The shared copy lacks a module that was loaded after it was read. */
static void find_live_module(struct object_state *state)
{
	g_autofree char *line = running_kernel__module_line(&state->described), *loaded = NULL;
	g_autofree char *name = object__bare_module_name(state);
	struct bytes text = shared_kallsyms(state->set);

	if (!strstr(state->set->kallsyms_modules, line)) {
		loaded = running_kernel__modules();
		if (!strstr(loaded, line) || !found_file__read(&state->names, "/proc/kallsyms"))
			return;
		text = state->names.bytes;
	}
	state->kallsyms = (struct kallsyms){ text, state->described.start,
					     .module_stubs = running_section(name, ".plt") };
}

static bool find_running_module(struct object_state *state, const struct build_id *id)
{
	g_autofree char *name = object__bare_module_name(state);
	struct build_id running = build_id__of_running_kernel(name);
	u64 start = running_module_start(name, state->described.start);

	if (!(id->size ? build_id__equal(id, &running) : start == state->described.start))
		return false;
	state->kallsyms =
		(struct kallsyms){ shared_kallsyms(state->set), start ?: state->described.start,
				   !start, running_section(name, ".plt") };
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
	if (state->object.name[0] != '[' || find_stored_module(state, &id))
		return;
	if (set->facts.live)
		find_live_module(state);
	else if (!(object_set__is_of_running_kernel(set) && find_running_module(state, &id)) &&
		 object_set__find_stored(set, &kernel_id, "kallsyms", &state->names))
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
	object__find_once(state_of(object), PART_KALLSYMS, find_kallsyms);
	return state_of(object)->kallsyms;
}

/* Returns the end of what it wrote. */
static char *copy_module_lines(char *out, struct kallsyms kallsyms, const char *name)
{
	const char *line = (const char *)kallsyms.text.data, *end = line + kallsyms.text.size;
	g_autofree char *tag = g_strconcat("\t", name, NULL);

	out += sprintf(out, "%016" PRIx64 MODULE_START_LINE, kallsyms.module_start);
	if (kallsyms.module_stubs)
		out += sprintf(out, "%016" PRIx64 MODULE_STUBS_LINE, kallsyms.module_stubs);
	for (const char *next; (next = memchr(line, '\n', end - line)); line = next + 1)
		if (memmem(line, next - line, tag, strlen(tag)))
			out = mempcpy(out, line, next + 1 - line);
	return out;
}

struct bytes object__kallsyms_to_store(struct object_state *state)
{
	struct kallsyms kallsyms = object__kallsyms(&state->object);
	char *text = NULL, *end;

	if (kallsyms.text.size && !kallsyms.module_start_is_guess)
		text = malloc(ADDRESS_DIGITS + sizeof(MODULE_START_LINE) + ADDRESS_DIGITS +
			      sizeof(MODULE_STUBS_LINE) + kallsyms.text.size);
	if (!text)
		return (struct bytes){};
	if (state->object.kind == OBJECT_KERNEL)
		end = mempcpy(text, kallsyms.text.data, kallsyms.text.size);
	else
		end = copy_module_lines(text, kallsyms, state->object.name);
	return (struct bytes){ (const u8 *)text, end - text };
}

/* Returns the file's path below the kernel's folder of modules, without any .xz or the like. */
static char *listed_path(const char *folder, const char *bracketed_name)
{
	g_autofree char *list = g_strconcat(folder, "/modules.dep", NULL);
	struct found_file found = {};
	const char *line, *end, *colon;
	char *result = NULL;

	if (!found_file__open(&found, list))
		return NULL;
	line = (const char *)found.bytes.data;
	end = line + found.bytes.size;
	while (!result && line && (colon = memchr(line, ':', end - line))) {
		g_autofree char *path = g_strstrip(g_strndup(line, colon - line));
		g_autofree char *name = module__name(path);
		const char *suffix = g_strrstr(path, ".ko");

		if (suffix && !strcmp(name, bracketed_name))
			result = g_strndup(path, suffix + strlen(".ko") - path);
		line = memchr(colon, '\n', end - colon);
	}
	found_file__release(&found);
	return result;
}

char *module__installed_path(struct object_state *state, const char *release)
{
	const char *symfs = state->set->options.symfs ?: "";
	g_autofree char *folder = g_strconcat(symfs, "/lib/modules/", release, NULL);
	g_autofree char *path = release ? listed_path(folder, state->object.name) : NULL;

	return path ? g_strconcat(folder + strlen(symfs), "/", path, NULL) : NULL;
}
