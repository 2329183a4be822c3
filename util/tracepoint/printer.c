// SPDX-License-Identifier: GPL-2.0-only
#include "util/tracepoint/printer.h"

#include <event-parse.h>
#include <stdlib.h>
#include <string.h>

#include "util/tracepoint/guard.h"

/* No read goes this far, even with the largest field offset, dynamic offset and array. */
#define PADDED_SIZE (1 << 20)

struct format_printer {
	struct tep_handle *tep;
	struct trace_abi abi;
	VEC(struct print_format *) formats;
	struct trace_seq text;
	/* This buffer holds a sample followed by zeros. */
	u8 *padded;
	kernel_namer *namer;
	void *namer_context;
};

struct print_format {
	struct format_printer *printer;
	const struct tracepoint *tracepoint;
	struct tep_event *event;
	/* The names of the fields that serve as a count or a width. */
	field_names lengths;
};

/* The library's parser keeps its state in globals. */
G_LOCK_DEFINE_STATIC(parser);

/*
 * Each line has the form 0xffffffff82a1 : "text". Very short texts are skipped, because the library
 * would read before their start.
 */
static void add_strings(struct format_printer *printer, struct bytes strings)
{
	g_autofree char *copy = strndup((const char *)strings.data ?: "", strings.size);
	char *rest = copy, *line, *text;

	while ((line = strsep(&rest, "\n"))) {
		u64 address = g_ascii_strtoull(line, &text, 16);

		if (g_str_has_prefix(text, " : \"") && strlen(text) >= strlen(" : \"ab\""))
			tep_register_print_string(printer->tep, text + 3, address);
	}
}

static char *name_function(void *context, unsigned long long *address, char **module)
{
	struct format_printer *printer = context;
	u64 start = *address;
	const char *name = printer->namer ? printer->namer(printer->namer_context, &start) : NULL;

	*address = start;
	*module = NULL;
	return (char *)name;
}

struct format_printer *format_printer__new(struct trace_abi abi, struct bytes strings)
{
	struct format_printer *printer = g_new0(struct format_printer, 1);

	printer->abi = abi;
	trace_seq_init(&printer->text);
	printer->padded = calloc(1, PADDED_SIZE);
	printer->tep = tep_alloc();
	if (!printer->padded || !printer->tep) {
		format_printer__free(printer);
		return NULL;
	}
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(printer->tep, abi.long_size);
	tep_set_local_bigendian(printer->tep, HOST_BIG_ENDIAN);
	tep_set_file_bigendian(printer->tep, HOST_BIG_ENDIAN != abi.swap);
	tep_set_function_resolver(printer->tep, name_function, printer);
	add_strings(printer, strings);
	return printer;
}

void format_printer__free(struct format_printer *printer)
{
	tep_free(printer->tep);
	trace_seq_destroy(&printer->text);
	vec__for_each(format, &printer->formats) {
		vec__release(&(*format)->lengths);
		free(*format);
	}
	vec__release(&printer->formats);
	free(printer->padded);
	g_free(printer);
}

void format_printer__set_namer(struct format_printer *printer, kernel_namer *namer, void *context)
{
	printer->namer = namer;
	printer->namer_context = context;
}

static void describe_field(GString *out, const struct trace_field *field)
{
	u32 bits = field->element_size * 8;

	if (field->is_dynamic)
		g_string_append_printf(out, "field:__%s_loc u%u[] %s",
				       field->is_relative ? "rel" : "data", bits, field->name);
	else if (field->kind == FIELD_NUMBER)
		g_string_append_printf(out, "field:u%u %s", bits, field->name);
	else
		g_string_append_printf(out, "field:u%u %s[%u]", bits, field->name,
				       field->size / field->element_size);
	g_string_append_printf(out, "; offset:%u; size:%u; signed:%d;\n", field->offset,
			       field->size, field->is_signed);
}

/* Writes a new format file for the library, with fields that we have checked and a unique id. */
static GString *describe(const struct tracepoint *tracepoint, u16 id, const char *text)
{
	GString *out = g_string_new(NULL);

	g_string_printf(out, "name: event\nID: %u\nformat:\n", id);
	g_string_append(out, "field:u16 common_type; offset:0; size:2; signed:0;\n\n");
	for (u32 i = 0; i < tracepoint->nr_fields; i++)
		if (!strstr(tracepoint->fields[i].name, "_PR_FMT"))
			describe_field(out, &tracepoint->fields[i]);
	g_string_append_printf(out, "\nprint fmt: %s\n", text);
	return out;
}

/*
 * The library's sizeof reads freed memory. Replace the known ones, and the guard refuses the rest.
 */
static GString *resolve_sizes(const char *text)
{
	static const char *const sizes[][2] = {
		{ "sizeof(u8)", "1" },	{ "sizeof(u16)", "2" }, { "sizeof(u32)", "4" },
		{ "sizeof(u64)", "8" }, { "sizeof(int)", "4" }, { "sizeof(unsigned int)", "4" },
	};
	GString *resolved = g_string_new(text);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		g_string_replace(resolved, sizes[i][0], sizes[i][1], MAX_FORMAT_TOKENS);
	return resolved;
}

struct print_format *format_printer__compile(struct format_printer *printer,
					     const struct tracepoint *tracepoint, const char *text)
{
	g_autoptr(GString) resolved = resolve_sizes(text);
	g_autoptr(GString) description = NULL;
	struct print_format *format;
	enum tep_errno result;

	if (printer->formats.nr == UINT16_MAX || !guard__syntax(tracepoint, resolved->str))
		return NULL;
	format = malloc(sizeof(*format));
	if (!format || !vec__push(&printer->formats, format)) {
		free(format);
		return NULL;
	}
	*format = (struct print_format){ printer, tracepoint };
	description = describe(tracepoint, printer->formats.nr, resolved->str);
	G_LOCK(parser);
	result = tep_parse_format(printer->tep, &format->event, description->str, description->len,
				  "system");
	G_UNLOCK(parser);
	return !result && guard__evaluation(format->event, &format->lengths) ? format : NULL;
}

static bool fits(const struct print_format *format, struct bytes raw)
{
	const struct tracepoint *tracepoint = format->tracepoint;

	if (raw.size < sizeof(u16) || raw.size > UINT16_MAX)
		return false;
	for (u32 i = 0; i < tracepoint->nr_fields; i++) {
		const struct trace_field *field = &tracepoint->fields[i];

		/* The first two bytes are overwritten with the id that we chose. */
		if (!trace_field__bytes(field, raw).data ||
		    (field->offset < sizeof(u16) && (field->is_dynamic || !field->size)))
			return false;
	}
	vec__for_each(name, &format->lengths) {
		const struct trace_field *field = tracepoint__field(tracepoint, *name);

		if (!field || field->kind != FIELD_NUMBER || field->offset < sizeof(u16) ||
		    trace_field__number(field, raw, 0) > MAX_FORMAT_LENGTH)
			return false;
	}
	return true;
}

bool print_format__print(const struct print_format *format, struct bytes raw, GString *out)
{
	struct format_printer *printer = format->printer;
	struct tep_record record = { .data = printer->padded, .size = raw.size };
	u16 id = printer->abi.swap ? __builtin_bswap16(format->event->id) : format->event->id;

	if (!fits(format, raw))
		return false;
	memcpy(printer->padded, raw.data, raw.size);
	memcpy(printer->padded, &id, sizeof(id));
	trace_seq_reset(&printer->text);
	tep_print_event(printer->tep, &printer->text, &record, "%s", TEP_PRINT_INFO);
	memset(printer->padded, 0, raw.size);
	if (printer->text.state != TRACE_SEQ__GOOD)
		return false;
	g_string_append_len(out, printer->text.buffer, printer->text.len);
	return true;
}

struct label_visitor {
	void (*visit)(const struct field_label *label, void *context);
	void *context;
};

/* Returns the first field in an expression, or NULL. */
static const char *field_of(const struct tep_print_arg *arg)
{
	if (arg->type == TEP_PRINT_TYPE)
		return field_of(arg->typecast.item);
	if (arg->type == TEP_PRINT_OP)
		return field_of(arg->op.left) ?: field_of(arg->op.right);
	return arg->type == TEP_PRINT_FIELD ? arg->field.name : NULL;
}

static void visit_labels(const struct label_visitor *walk, const struct tep_print_arg *value,
			 const char *delimiter, const struct tep_print_flag_sym *entry)
{
	struct field_label label = { .field = field_of(value), .delimiter = delimiter };

	/* Skip an enumerator that the kernel left as a name, because its value is unknown. */
	for (; entry && label.field; entry = entry->next) {
		label.value = g_ascii_strtoull(entry->value, NULL, 0);
		label.text = entry->str;
		if (g_ascii_isdigit(*entry->value) || *entry->value == '-')
			walk->visit(&label, walk->context);
	}
}

static void walk_labels(const struct label_visitor *walk, const struct tep_print_arg *arg)
{
	const struct tep_print_arg *left, *right;

	if (arg->type == TEP_PRINT_FLAGS)
		visit_labels(walk, arg->flags.field, arg->flags.delim ?: "", arg->flags.flags);
	else if (arg->type == TEP_PRINT_SYMBOL)
		visit_labels(walk, arg->symbol.field, NULL, arg->symbol.symbols);
	if (arg->type != TEP_PRINT_OP)
		return;
	left = arg->op.left;
	right = arg->op.right;
	walk_labels(walk, left);
	walk_labels(walk, right);
	/* In `flags ? __print_flags(...) : "none"`, the text names the value 0. */
	if (*arg->op.op == ':' && left->type == TEP_PRINT_FLAGS && right->type == TEP_PRINT_ATOM)
		visit_labels(walk, left->flags.field, left->flags.delim ?: "",
			     &(struct tep_print_flag_sym){ .value = "0", .str = right->atom.atom });
}

void print_format__for_each_label(const struct print_format *format,
				  void (*visit)(const struct field_label *label, void *context),
				  void *context)
{
	for (const struct tep_print_arg *arg = format->event->print_fmt.args; arg; arg = arg->next)
		walk_labels(&(struct label_visitor){ visit, context }, arg);
}
