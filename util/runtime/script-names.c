// SPDX-License-Identifier: GPL-2.0-only
#include "util/runtime/script-names.h"

#include "util/base/cursor.h"

/* Beyond this, all codes are forgotten, and those that still run are reported again. */
#define MAX_KEPT_SIZE (64 << 20)
/* Python puts each byte of a path that is not UTF-8 into a surrogate from this one on. */
#define ESCAPED_BYTES 0xdc00

struct known_code {
	u64 id;

	const struct interpreter_ops *ops;
	struct script_code code;
	/* It is NULL if the code is hidden, or if the set is full. */
	const struct script_function *function;
	bool is_hidden;
};

struct named_call {
	u64 code;
	u32 position, trace;

	u32 frame;
};

void script_names__release(struct script_names *names)
{
	intern__release(&names->codes);
	intern__release(&names->calls);
	arena__release(&names->arena);
	source_memo__release(&names->memo);
	names->size = 0;
}

/* A chunk's name is in bytes already. Python's strings hold code points of a fixed width. */
static char *take_text(struct cursor *parts, const struct code_report *report, enum code_part part,
		       bool is_bytes)
{
	const u8 *data = cursor__take(parts, report->sizes[part]);
	u32 width = report->widths[part];
	GString *text = g_string_new(NULL);

	for (u32 at = 0;
	     data && width && width <= sizeof(gunichar) && at + width <= report->sizes[part];
	     at += width) {
		gunichar character = 0;

		memcpy(&character, data + at, width);
		if (is_bytes || (character & ~0xffU) == ESCAPED_BYTES)
			g_string_append_c(text, (char)character);
		else
			g_string_append_unichar(text, character);
	}
	return g_string_free(text, false);
}

static const struct script_function *
add_function(struct script_names *names, const struct known_code *known, const char *name, u32 line)
{
	const char *path = known->ops->path ? known->ops->path(&known->code) : known->code.file;

	return object_set__add_function(names->objects,
					&(struct script_function){ *path ? path : "[script]", name,
								   path, MAX((s32)line, 0) });
}

void script_names__add_code(struct script_names *names, const struct interpreter *interpreter,
			    pid_t pid, struct bytes bytes)
{
	struct cursor parts = cursor__make(bytes.data, bytes.size, false);
	const struct code_report *report = cursor__take(&parts, sizeof(*report));
	bool is_bytes = interpreter->layout.kind == INTERPRETER_LUAJIT;
	g_autofree char *name = NULL, *file = NULL, *shown = NULL;
	struct known_code known = { report ? report->id : 0, interpreter->ops };
	const u8 *lines;

	if (!report || report->kind != interpreter->layout.kind ||
	    intern__find_by(&names->codes, ops, &known) != NO_ID)
		return;
	if (names->size > MAX_KEPT_SIZE)
		script_names__release(names);
	name = take_text(&parts, report, CODE_NAME, is_bytes);
	file = take_text(&parts, report, CODE_FILE, is_bytes);
	lines = cursor__take(&parts, report->sizes[CODE_LINES]);
	if (parts.overrun)
		return;
	known.code = (struct script_code){
		name,
		arena__copy(&names->arena, file, strlen(file) + 1),
		report->first_line,
		{ arena__copy(&names->arena, lines, report->sizes[CODE_LINES]),
		  report->sizes[CODE_LINES] },
		report->widths[CODE_LINES],
		report->version,
		pid,
	};
	if (!known.code.file || !known.code.lines.data)
		return;
	shown = known.ops->name(&known.code, &names->memo);
	known.code.name = NULL;
	known.is_hidden = !shown;
	known.function = shown ? add_function(names, &known, shown, report->first_line) : NULL;
	names->size += bytes.size + sizeof(known);
	intern_by(&names->codes, ops, &known);
}

static u32 add_frame(struct script_names *names, const struct known_code *known,
		     struct named_call call)
{
	u32 line = known->ops->line(&known->code, call.position);
	g_autofree char *name = NULL;

	if (known->is_hidden)
		return CODE_IS_HIDDEN;
	if (call.trace && known->ops->trace_name)
		name = known->ops->trace_name(&known->code, call.trace, line);
	return object_set__add_frame(
		names->objects, name ? add_function(names, known, name, line) : known->function,
		line, NO_ID);
}

u32 script_names__frame(struct script_names *names, struct script_call call, u32 trace)
{
	struct named_call named = { call.code, call.position, trace };
	u32 index = intern__find_by(&names->calls, frame, &named);

	if (index != NO_ID)
		return names->calls.at[index].frame;
	index = intern__find_by(&names->codes, ops, &(struct known_code){ call.code });
	if (index == NO_ID)
		return CODE_NOT_REPORTED;
	named.frame = add_frame(names, &names->codes.at[index], named);
	names->size += sizeof(named);
	intern_by(&names->calls, frame, &named);
	return named.frame;
}
