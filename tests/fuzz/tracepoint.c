// SPDX-License-Identifier: GPL-2.0-only
/* Reads the input as tracing data. Also reads it as one format file, a NUL and a sample. */
#include <string.h>

#include "util/tracepoint/tracing-data.h"

#define MAX_ID 8

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void visit_label(const struct field_label *label, void *text)
{
	g_string_append_printf(text, "%s%s%s", label->field, label->delimiter ?: "", label->text);
}

static const char *name_function(void *context, u64 *address)
{
	return *address & 1 ? "function" : NULL;
}

static void exercise(struct bytes feature, struct bytes raw)
{
	AUTO(tracing_data) *data = tracing_data__parse(feature, NULL);
	g_autoptr(GString) text = g_string_new(NULL);

	for (u64 id = 0; data && id < MAX_ID; id++) {
		const struct tracepoint *tracepoint = tracing_data__find(data, id);

		if (!tracepoint)
			continue;
		tracing_data__set_namer(data, name_function, NULL);
		tracepoint__print(tracepoint, raw, text);
		tracepoint__for_each_label(tracepoint, visit_label, text);
		for (u32 i = 0; i < tracepoint->nr_fields; i++)
			trace_field__print(&tracepoint->fields[i], raw, g_string_truncate(text, 0));
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const char head[] = TRACING_MAGIC "0.6\0\0\10\0\20\0\0"
						 "\0\0\0\0\0\0\0\0\0"
						 "\0\0\0\0\0\0\0\0\0"
						 "\1\0\0";
	size_t length = strnlen((const char *)data, size);
	g_autoptr(GByteArray) wrapped = g_byte_array_new();

	exercise((struct bytes){ data, size }, (struct bytes){ data, size });
	g_byte_array_append(wrapped, (const u8 *)head, sizeof(head));
	g_byte_array_append(wrapped, (const u8 *)&(u64){ GUINT64_TO_LE(length) }, sizeof(u64));
	g_byte_array_append(wrapped, data, length);
	g_byte_array_append(wrapped, (const u8 *)&(u32){ 0 }, sizeof(u32));
	exercise((struct bytes){ wrapped->data, wrapped->len },
		 (struct bytes){ data + length, size - length });
	return 0;
}
