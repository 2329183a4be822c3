// SPDX-License-Identifier: GPL-2.0-only
#include "util/tracepoint/field.h"

#include "util/base/cursor.h"

static bool is_word_size(u32 size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* A record holds less than 64 KiB. */
static bool parse_attribute(const char *line, const char *key, u32 *value)
{
	const char *at = strstr(line, key);
	u64 number = at ? g_ascii_strtoull(at + strlen(key), NULL, 10) : UINT64_MAX;

	*value = number;
	return number <= UINT16_MAX;
}

/* Guesses the element size of an array without a length. Returns 1 for an unknown type. */
static u32 size_of_element(const char *type, struct trace_abi abi)
{
	if (strstr(type, "64") || strstr(type, "long long"))
		return 8;
	if (strstr(type, "long") || strchr(type, '*'))
		return abi.long_size;
	if (strstr(type, "16") || strstr(type, "short"))
		return 2;
	return strstr(type, "32") || strstr(type, "int[") || strstr(type, "int ") ? 4 : 1;
}

/* @dimension follows the name's opening bracket, or is NULL. */
static void set_shape(struct trace_field *field, const char *type, const char *dimension,
		      struct trace_abi abi)
{
	u64 count = dimension ? g_ascii_strtoull(dimension, NULL, 10) : 0;

	field->is_relative = g_str_has_prefix(type, "__rel_loc");
	field->is_dynamic = field->is_relative || g_str_has_prefix(type, "__data_loc");
	field->is_pointer = strchr(type, '*');
	field->kind = FIELD_ARRAY;
	if (count && !(field->size % count) && is_word_size(field->size / count)) {
		field->element_size = field->size / count;
	} else if (dimension || field->is_dynamic || !field->size) {
		field->element_size = size_of_element(type, abi);
	} else if (is_word_size(field->size)) {
		field->kind = FIELD_NUMBER;
		field->element_size = field->size;
		return;
	} else {
		field->element_size = 1;
	}
	if (field->element_size == 1 && strstr(type, "char") && !strstr(type, "unsigned"))
		field->kind = FIELD_STRING;
}

/* Cuts "char comm[16]" down to its type, and finds the name and the dimension. */
static bool parse_declaration(struct trace_field *field, char *text, struct trace_abi abi,
			      struct arena *arena)
{
	char *dimension = g_str_has_suffix(text, "]") ? strchr(text, '[') : NULL;
	char *end = dimension ?: text + strlen(text), *name = end;

	while (name > text && (g_ascii_isalnum(name[-1]) || name[-1] == '_'))
		name--;
	if (name == end)
		return false;
	field->name = arena__copy(arena, name, end - name);
	*name = 0;
	set_shape(field, text, dimension ? dimension + 1 : NULL, abi);
	return field->name && (!field->is_dynamic || field->size == sizeof(u32));
}

bool trace_field__parse(struct trace_field *field, const char *line, struct trace_abi abi,
			struct arena *arena)
{
	const char *start = strchr(line, ':'), *end = start ? strchr(start, ';') : NULL;
	g_autofree char *declaration = end ? g_strndup(start + 1, end - start - 1) : NULL;

	if (!end)
		return false;
	*field = (struct trace_field){ .swap = abi.swap, .is_signed = strstr(end, "signed:1") };
	return parse_attribute(end, "offset:", &field->offset) &&
	       parse_attribute(end, "size:", &field->size) &&
	       parse_declaration(field, g_strstrip(declaration), abi, arena);
}

struct bytes trace_field__bytes(const struct trace_field *field, struct bytes raw)
{
	struct cursor cursor = cursor__make(raw.data, raw.size, field->swap);
	struct bytes value = { .size = field->size };

	cursor__take(&cursor, field->offset);
	if (field->is_dynamic) {
		u32 location = cursor__u32(&cursor);

		if (!field->is_relative && !cursor.overrun)
			cursor.at = raw.data;
		cursor__take(&cursor, location & 0xffff);
		value.size = location >> 16;
	} else if (!field->size) {
		value.size = cursor__left(&cursor);
	}
	value.data = cursor__take(&cursor, value.size);
	if (cursor.overrun)
		return (struct bytes){};
	if (field->kind == FIELD_STRING)
		value.size = strnlen((const char *)value.data, value.size);
	return value;
}

u64 trace_field__number(const struct trace_field *field, struct bytes raw, u32 index)
{
	struct bytes value = trace_field__bytes(field, raw);
	struct cursor cursor = cursor__make(value.data, value.size, field->swap);
	u64 number, sign = UINT64_C(1) << (field->element_size * 8 - 1);

	cursor__take_array(&cursor, index, field->element_size);
	number = field->element_size == 8 ? cursor__u64(&cursor) :
		 field->element_size == 4 ? cursor__u32(&cursor) :
		 field->element_size == 2 ? cursor__u16(&cursor) :
					    cursor__u8(&cursor);
	return field->is_signed ? (number ^ sign) - sign : number;
}

static void print_number(const struct trace_field *field, u64 number, GString *out)
{
	char text[24];

	g_snprintf(text, sizeof(text),
		   field->is_pointer ? "0x%" PRIx64 :
		   field->is_signed  ? "%" PRId64 :
				       "%" PRIu64,
		   number);
	g_string_append(out, text);
}

void trace_field__print(const struct trace_field *field, struct bytes raw, GString *out)
{
	struct bytes value = trace_field__bytes(field, raw);

	if (!value.data) {
		g_string_append(out, "[missing]");
	} else if (field->kind == FIELD_STRING) {
		g_string_append_len(out, (const char *)value.data, value.size);
	} else if (field->kind == FIELD_NUMBER) {
		print_number(field, trace_field__number(field, raw, 0), out);
	} else {
		g_string_append_c(out, '[');
		for (u32 i = 0; i < value.size / field->element_size; i++) {
			g_string_append(out, i ? ", " : "");
			print_number(field, trace_field__number(field, raw, i), out);
		}
		g_string_append_c(out, ']');
	}
}
