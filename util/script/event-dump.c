// SPDX-License-Identifier: GPL-2.0-only
#include "util/script/event-dump.h"

#include "util/base/intern.h"
#include "util/base/output.h"

struct event_dump {
	/* This points into event_dumps.paths, so equal paths are equal pointers. */
	const char *path;

	struct output *output;
};

struct event_dumps {
	struct string_pool paths;
	/* Events with the same name share a file. */
	INTERN(struct event_dump) by_path;
	VEC(FILE *) by_event;
};

static bool open_dump(struct event_dumps *dumps, const char *input, const char *event, GError **err)
{
	g_autofree char *name = g_strdelimit(g_strdup(event), "/", '_');
	g_autofree char *path = g_strdup_printf("%s.%s.dump", input, name);
	struct event_dump *dump, key = { string_pool__add(&dumps->paths, path, strlen(path)) };
	u32 id = key.path ? intern_by(&dumps->by_path, output, &key) : NO_ID;

	if (id == NO_ID)
		return fail_memory(err);
	dump = &dumps->by_path.at[id];
	if (!dump->output && !(dump->output = output__open(path, 0666, NULL, err)))
		return false;
	return vec__push(&dumps->by_event, dump->output->file) || fail_memory(err);
}

static bool write_dumps(struct event_dumps *dumps, struct script *script,
			struct print_options *options, FILE *out, GError **err)
{
	vec__for_each(event, &stream__recording(script__stream(script))->events)
		if (!open_dump(dumps, script__options(script)->path,
			       script__event_name(script, *event), err))
			return false;
	options->event_files = dumps->by_event.at;
	if (!script__print(script, options, out, err))
		return false;
	vec__for_each(dump, &dumps->by_path)
		if (!output__commit(dump->output, err))
			return false;
	return true;
}

bool script__dump_events(struct script *script, const struct print_options *options, FILE *out,
			 GError **err)
{
	struct print_options with_files = *options;
	struct event_dumps dumps = {};
	bool done = write_dumps(&dumps, script, &with_files, out, err);

	vec__for_each(dump, &dumps.by_path)
		if (dump->output)
			output__free(dump->output);
	intern__release(&dumps.by_path);
	vec__release(&dumps.by_event);
	string_pool__release(&dumps.paths);
	return done;
}
