// SPDX-License-Identifier: GPL-2.0-only
#include "util/script/starter.h"

#include "util/base/output.h"

#define IDENTIFIER_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

static const char opening[] =
	"\"\"\"Handlers for one recording. Run them with: perf-sf script -s perf-script.py\"\"\"\n"
	"from Core import flag_str, symbol_str  # noqa: F401\n"
	"\n\n"
	"def trace_begin():\n"
	"    print(\"in trace_begin\")\n"
	"\n\n"
	"def trace_end():\n"
	"    print(\"in trace_end\")\n"
	"\n\n"
	"def show(event_name, sample, **fields):\n"
	"    where = sample[\"sample\"]\n"
	"    print(event_name, sample[\"comm\"], where[\"tid\"], where[\"time\"],\n"
	"          *(f\"{name}={value}\" for name, value in fields.items()))\n"
	"    for frame in sample[\"callchain\"]:\n"
	"        name = frame[\"sym\"][\"name\"] if \"sym\" in frame else \"[unknown]\"\n"
	"        print(f\"\\t{frame['ip']:16x} {name}\")\n"
	"\n\n"
	"def process_event(sample):\n"
	"    \"\"\"Gets the samples of every event that is no tracepoint.\"\"\"\n"
	"    show(sample[\"ev_name\"], sample, symbol=sample.get(\"symbol\"))\n"
	"\n\n"
	"def trace_unhandled(event_name, context, fields, sample):\n"
	"    \"\"\"Gets the tracepoints that have no handler of their own.\"\"\"\n"
	"    print(event_name, fields)\n";

static char *identifier(const char *text)
{
	char *name = g_strconcat(g_ascii_isdigit(*text) ? "_" : "", text, NULL);

	return g_strcanon(name, IDENTIFIER_CHARACTERS, '_');
}

char *tracepoint__handler_name(const struct tracepoint *tracepoint)
{
	g_autofree char *name = g_strconcat(tracepoint->system, "__", tracepoint->name, NULL);

	return identifier(name);
}

/* Fields are called "from", "in" or "class", and arguments go by position, so any name will do. */
static char *parameter_name(const char *field, GHashTable *taken)
{
	static const char *const reserved[] = {
		"False", "None",       "True",	  "__debug__", "and",	   "as",       "assert",
		"async", "await",      "break",	  "class",     "continue", "def",      "del",
		"elif",	 "else",       "except",  "finally",   "for",	   "from",     "global",
		"if",	 "import",     "in",	  "is",	       "lambda",   "nonlocal", "not",
		"or",	 "pass",       "raise",	  "return",    "try",	   "while",    "with",
		"yield", "event_name", "context", "sample",    "show",	   "flag_str", "symbol_str",
		NULL
	};
	g_autofree char *plain = identifier(field);
	GString *name = g_string_new(plain);

	if (g_str_has_prefix(plain, "common_"))
		g_string_prepend_c(name, '_');
	while (g_strv_contains(reserved, name->str) || g_hash_table_contains(taken, name->str))
		g_string_append_c(name, '_');
	g_hash_table_add(taken, name->str);
	return g_string_free(name, FALSE);
}

static void note_label(const struct field_label *label, void *functions)
{
	g_hash_table_insert(functions, (char *)label->field,
			    label->delimiter ? "flag_str" : "symbol_str");
}

static void write_handler(const struct tracepoint *tracepoint, FILE *out)
{
	g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree char *handler = tracepoint__handler_name(tracepoint);
	g_autoptr(GString) call = g_string_new("    show(event_name, sample");

	tracepoint__for_each_label(tracepoint, note_label, functions);
	fprintf(out,
		"\n\ndef %s(\n        event_name, context, common_cpu, common_secs, common_nsecs,\n"
		"        common_pid, common_comm, common_callchain,\n       ",
		handler);
	for (u32 i = 0; i < tracepoint->nr_fields; i++) {
		const struct trace_field *field = &tracepoint->fields[i];
		const char *function = g_hash_table_lookup(functions, field->name), *name;

		if (field->is_common)
			continue;
		name = parameter_name(field->name, taken);
		fprintf(out, " %s,", name);
		if (function && field->kind == FIELD_NUMBER)
			g_string_append_printf(call, ",\n         %s=%s(event_name, \"%s\", %s)",
					       name, function, field->name, name);
		else
			g_string_append_printf(call, ",\n         %s=%s", name, name);
	}
	fprintf(out, " sample):\n%s)\n", call->str);
}

static void write_starter(struct script *script, FILE *out)
{
	g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);

	fputs(opening, out);
	vec__for_each(event, &stream__recording(script__stream(script))->events) {
		const struct tracepoint *tracepoint = script__tracepoint(script, *event);

		if (tracepoint && g_hash_table_add(written, (void *)tracepoint))
			write_handler(tracepoint, out);
	}
}

bool script__write_starter(struct script *script, const char *path, GError **err)
{
	AUTO(output) *output = NULL;

	if (g_file_test(path, G_FILE_TEST_EXISTS))
		return fail(err, "%s is there already; move it away first", path);
	output = output__open(path, 0666, NULL, err);
	if (!output)
		return false;
	write_starter(script, output->file);
	return output__commit(output, err);
}
