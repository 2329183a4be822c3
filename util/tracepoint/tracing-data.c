// SPDX-License-Identifier: GPL-2.0-only
#include "util/tracepoint/tracing-data.h"

#include <stdio.h>

#include "util/base/cursor.h"
#include "util/base/intern.h"
#include "util/base/limits.h"
#include "util/tracepoint/printer.h"

#define MAX_TRACEPOINT_FIELDS 1024
#define MAX_TRACEPOINT_NAME 255

struct tracepoint_entry {
	struct tracepoint tracepoint;
	struct tracing_data *data;
	/* The text of the format file. */
	struct bytes text;
	bool parsed, compiled;
	const char *print_text;
	struct print_format *format;
};

struct tracing_data {
	struct trace_abi abi;
	struct bytes strings;
	struct arena arena;
	INTERN(struct tracepoint_by_id {
		u64 id;
		struct tracepoint_entry *entry;
	})
	entries;
	/* The printer is made when it is first needed. */
	struct format_printer *printer;
	kernel_namer *namer;
	void *namer_context;
};

static struct bytes take_bytes(struct cursor *cursor, u64 size)
{
	const u8 *start = cursor__take(cursor, size);

	return (struct bytes){ start, start ? size : 0 };
}

/* Skips a format that does not start with a name and an id. Returns false when memory runs out. */
static bool add_format(struct tracing_data *data, const char *system, struct bytes text)
{
	char head[MAX_TRACEPOINT_NAME + 64] = "", name[MAX_TRACEPOINT_NAME + 1], id[21];
	g_autofree char *full_name = NULL;
	struct tracepoint_entry *entry;

	if (text.size)
		memcpy(head, text.data, MIN(text.size, sizeof(head) - 1));
	if (strnlen(system, MAX_TRACEPOINT_NAME) == MAX_TRACEPOINT_NAME ||
	    sscanf(head, "name: %" G_STRINGIFY(MAX_TRACEPOINT_NAME) "s ID: %20[0-9]", name, id) !=
		    2)
		return true;
	entry = arena__alloc(&data->arena, sizeof(*entry));
	if (!entry)
		return false;
	full_name = g_strconcat(system, ":", name, NULL);
	*entry = (struct tracepoint_entry){ .data = data, .text = text };
	entry->tracepoint.id = g_ascii_strtoull(id, NULL, 10);
	entry->tracepoint.system = system;
	entry->tracepoint.full_name = arena__copy(&data->arena, full_name, strlen(full_name));
	if (!entry->tracepoint.full_name)
		return false;
	entry->tracepoint.name = entry->tracepoint.full_name + strlen(system) + 1;
	return intern_by(&data->entries, entry,
			 &(struct tracepoint_by_id){ entry->tracepoint.id, entry }) != NO_ID;
}

static bool add_system(struct tracing_data *data, const char *system, struct cursor *cursor,
		       GError **err)
{
	for (u32 left = cursor__u32(cursor); left && !cursor->overrun; left--)
		if (!add_format(data, system, take_bytes(cursor, cursor__u64(cursor))))
			return fail_memory(err);
	return true;
}

static bool parse_header(struct tracing_data *data, struct cursor *cursor, GError **err)
{
	const void *magic = cursor__take(cursor, strlen(TRACING_MAGIC));

	if (!magic || memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)))
		return fail(err, "the tracing data has no header");
	cursor__string(cursor); /* Skip the version. */
	cursor->swap = data->abi.swap = !!cursor__u8(cursor) != HOST_BIG_ENDIAN;
	data->abi.long_size = cursor__u8(cursor);
	if (data->abi.long_size != 4 && data->abi.long_size != 8)
		return fail(err, "the tracing data gives a long %u bytes", data->abi.long_size);
	cursor__u32(cursor);	      /* Skip the page size. */
	for (int i = 0; i < 2; i++) { /* Skip header_page and header_event. */
		cursor__string(cursor);
		cursor__take(cursor, cursor__u64(cursor));
	}
	return true;
}

struct tracing_data *tracing_data__parse(struct bytes feature, GError **err)
{
	AUTO(tracing_data) *data = g_new0(struct tracing_data, 1);
	struct cursor cursor = cursor__make(feature.data, feature.size, false);

	if (!parse_header(data, &cursor, err) || !add_system(data, "ftrace", &cursor, err))
		return NULL;
	for (u32 left = cursor__u32(&cursor); left && !cursor.overrun; left--)
		if (!add_system(data, cursor__string(&cursor), &cursor, err))
			return NULL;
	if (cursor.overrun) {
		fail(err, "the tracing data is cut short");
		return NULL;
	}
	cursor__take(&cursor, cursor__u32(&cursor)); /* Skip kallsyms. */
	data->strings = take_bytes(&cursor, cursor__u32(&cursor));
	return g_steal_pointer(&data);
}

void tracing_data__free(struct tracing_data *data)
{
	if (data->printer)
		format_printer__free(data->printer);
	intern__release(&data->entries);
	arena__release(&data->arena);
	g_free(data);
}

static struct tracepoint_entry *find_entry(const struct tracing_data *data, u64 id)
{
	u32 index =
		data ? intern__find_by(&data->entries, entry, &(struct tracepoint_by_id){ id }) :
		       NO_ID;

	return index == NO_ID ? NULL : data->entries.at[index].entry;
}

const char *tracing_data__name(const struct tracing_data *data, u64 id)
{
	const struct tracepoint_entry *entry = find_entry(data, id);

	return entry ? entry->tracepoint.full_name : NULL;
}

static u32 count_fields(const char *text)
{
	u32 count = 0;

	while ((text = strchr(text, '\n')))
		count += g_str_has_prefix(++text, "\tfield");
	return count;
}

/* A blank line ends the common fields. Leaves no fields if any is damaged. */
static void parse_format(struct tracepoint_entry *entry)
{
	struct arena *arena = &entry->data->arena;
	char *rest = arena__copy(arena, entry->text.data, entry->text.size), *line;
	u32 room = rest ? count_fields(rest) : 0, nr = 0;
	struct trace_field *fields;
	bool is_common = true;

	if (!room || room > MAX_TRACEPOINT_FIELDS || entry->text.size > MAX_NAME_LENGTH)
		return;
	fields = arena__alloc(arena, room * sizeof(*fields));
	while (fields && rest && !g_str_has_prefix(rest, "print fmt: ")) {
		line = strsep(&rest, "\n");
		is_common &= !nr || *line;
		if (nr == room || !g_str_has_prefix(line, "\tfield"))
			continue;
		if (!trace_field__parse(&fields[nr], line, entry->data->abi, arena))
			return;
		fields[nr++].is_common = is_common;
	}
	entry->tracepoint.fields = fields;
	entry->tracepoint.nr_fields = nr;
	entry->print_text = nr && rest ? g_strstrip(rest + strlen("print fmt: ")) : NULL;
}

const struct tracepoint *tracing_data__find(struct tracing_data *data, u64 id)
{
	struct tracepoint_entry *entry = find_entry(data, id);

	if (!entry)
		return NULL;
	if (!entry->parsed)
		parse_format(entry);
	entry->parsed = true;
	return &entry->tracepoint;
}

void tracing_data__set_namer(struct tracing_data *data, kernel_namer *namer, void *context)
{
	data->namer = namer;
	data->namer_context = context;
}

const struct trace_field *tracepoint__field(const struct tracepoint *tracepoint, const char *name)
{
	for (u32 i = 0; i < tracepoint->nr_fields; i++)
		if (!strcmp(tracepoint->fields[i].name, name))
			return &tracepoint->fields[i];
	return NULL;
}

static const struct print_format *print_format(const struct tracepoint *tracepoint)
{
	struct tracepoint_entry *entry = (struct tracepoint_entry *)tracepoint;
	struct tracing_data *data = entry->data;

	if (!data->printer)
		data->printer = format_printer__new(data->abi, data->strings);
	if (!data->printer)
		return NULL;
	format_printer__set_namer(data->printer, data->namer, data->namer_context);
	if (!entry->compiled && entry->print_text)
		entry->format =
			format_printer__compile(data->printer, tracepoint, entry->print_text);
	entry->compiled = true;
	return entry->format;
}

void tracepoint__print(const struct tracepoint *tracepoint, struct bytes raw, GString *out)
{
	const struct print_format *format = print_format(tracepoint);
	size_t start = out->len;

	if (format && print_format__print(format, raw, out)) {
		while (out->len > start && out->str[out->len - 1] == '\n')
			g_string_truncate(out, out->len - 1);
		return;
	}
	for (u32 i = 0; i < tracepoint->nr_fields; i++) {
		if (tracepoint->fields[i].is_common)
			continue;
		g_string_append_printf(out, "%s%s=", out->len > start ? " " : "",
				       tracepoint->fields[i].name);
		trace_field__print(&tracepoint->fields[i], raw, out);
	}
}

void tracepoint__for_each_label(const struct tracepoint *tracepoint,
				void (*visit)(const struct field_label *label, void *context),
				void *context)
{
	const struct print_format *format = print_format(tracepoint);

	if (format)
		print_format__for_each_label(format, visit, context);
}
