// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints a made-up sample of each of the kernel's tracepoints twice: through the guard, and by
 * libtraceevent alone. Each line is: name, tab, guarded text, tab, plain text.
 */
#include <event-parse.h>
#include <stdlib.h>
#include <tracefs.h>

#include "util/base/text.h"
#include "util/tracepoint/tracefs.h"
#include "util/tracepoint/tracing-data.h"

#define SAMPLE_SIZE 8192
#define TEXT_OFFSET 8000

/* The sample has small numbers, and strings that fit their fields. */
static void make_sample(const struct tracepoint *tracepoint, u8 *raw)
{
	memset(raw, 0, SAMPLE_SIZE);
	memcpy(raw + TEXT_OFFSET, "dynamic", 8);
	for (u32 i = 0; i < tracepoint->nr_fields; i++) {
		const struct trace_field *field = &tracepoint->fields[i];
		u32 place = TEXT_OFFSET - (field->is_relative ? field->offset + field->size : 0);

		if (field->is_dynamic)
			memcpy(raw + field->offset, &(u32){ 8 << 16 | place }, sizeof(u32));
		else
			raw[field->offset] = field->kind == FIELD_NUMBER ? i % 4 + 1 : 'a' + i % 26;
	}
	memcpy(raw, &(u16){ tracepoint->id }, sizeof(u16));
}

static void compare(struct tep_handle *tep, const struct tracepoint *tracepoint)
{
	static u8 raw[SAMPLE_SIZE];
	struct tep_record record = { .data = raw, .size = sizeof(raw) };
	g_autoptr(GString) guarded = g_string_new(NULL);
	g_autoptr(GString) line = g_string_new(tracepoint->full_name);
	struct trace_seq plain;

	make_sample(tracepoint, raw);
	tracepoint__print(tracepoint, (struct bytes){ raw, sizeof(raw) }, guarded);
	trace_seq_init(&plain);
	tep_print_event(tep, &plain, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&plain);
	text__append_printable(g_string_append_c(line, '\t'), g_strchomp(guarded->str));
	text__append_printable(g_string_append_c(line, '\t'), g_strchomp(plain.buffer));
	puts(line->str);
	trace_seq_destroy(&plain);
}

int main(void)
{
	g_auto(GStrv) names = tracefs__match("*:*", NULL);
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(u64));
	g_autoptr(GBytes) feature = NULL;
	AUTO(tracing_data) *data = NULL;
	struct tep_handle *tep;
	u64 id;

	/* The probes of other tests may go at any moment. */
	for (char **name = names; name && *name; name++)
		if (!g_str_has_prefix(*name, "ftrace:") && !g_str_has_prefix(*name, "perf_sf_") &&
		    tracefs__id(*name, &id, NULL))
			g_array_append_val(ids, id);
	feature = tracefs__tracing_data((u64 *)ids->data, ids->len, NULL);
	if (!feature)
		return EXIT_FAILURE;
	data = tracing_data__parse(
		(struct bytes){ g_bytes_get_data(feature, NULL), g_bytes_get_size(feature) }, NULL);
	tep = tracefs_local_events(NULL);
	tep_set_long_size(tep, sizeof(long));
	for (unsigned int i = 0; i < ids->len; i++)
		compare(tep, tracing_data__find(data, g_array_index(ids, u64, i)));
	/* Left to itself the library leaks, so skip the check for leaks. */
	fflush(stdout);
	_Exit(EXIT_SUCCESS);
}
