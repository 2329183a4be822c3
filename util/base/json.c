// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/json.h"

#include <float.h>
#include <string.h>

#include "util/base/text.h"

static void start_line(const struct json_writer *json)
{
	if (!json->indent)
		return;
	putc_unlocked('\n', json->out);
	for (unsigned int i = json->indent * json->depth; i; i--)
		putc_unlocked(' ', json->out);
}

static bool is_plain_ascii(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}

static void write_string(FILE *out, const char *text)
{
	g_autofree char *printable = is_plain_ascii(text) ? NULL : text__printable(text);

	putc_unlocked('"', out);
	for (const char *at = printable ?: text; *at; at++) {
		if (*at == '"' || *at == '\\')
			putc_unlocked('\\', out);
		putc_unlocked(*at, out);
	}
	putc_unlocked('"', out);
}

static void start_value(struct json_writer *json, const char *name)
{
	if (json->needs_comma)
		putc_unlocked(',', json->out);
	if (json->depth)
		start_line(json);
	if (name) {
		write_string(json->out, name);
		fputs_unlocked(json->indent ? ": " : ":", json->out);
	}
	json->needs_comma = true;
}

static void write_literal(struct json_writer *json, const char *name, const char *literal)
{
	start_value(json, name);
	fputs_unlocked(literal, json->out);
}

static void begin(struct json_writer *json, const char *name, const char *bracket)
{
	write_literal(json, name, bracket);
	json->depth++;
	json->needs_comma = false;
}

static void end(struct json_writer *json, char bracket)
{
	json->depth--;
	if (json->needs_comma)
		start_line(json);
	putc_unlocked(bracket, json->out);
	json->needs_comma = json->depth;
	if (!json->depth)
		putc_unlocked('\n', json->out);
}

void json__begin_object(struct json_writer *json, const char *name)
{
	begin(json, name, "{");
}

void json__begin_array(struct json_writer *json, const char *name)
{
	begin(json, name, "[");
}

void json__end_object(struct json_writer *json)
{
	end(json, '}');
}

void json__end_array(struct json_writer *json)
{
	end(json, ']');
}

void json__text(struct json_writer *json, const char *name, const char *text)
{
	start_value(json, name);
	if (text)
		write_string(json->out, text);
	else
		fputs_unlocked("null", json->out);
}

void json__address(struct json_writer *json, const char *name, u64 address)
{
	start_value(json, name);
	fprintf(json->out, "\"0x%" PRIx64 "\"", address);
}

/* This converts by hand because printf() would take most of the time of a long list of numbers. */
void json__integer(struct json_writer *json, const char *name, s64 value)
{
	char text[sizeof("-9223372036854775808")], *start = text + sizeof(text) - 1;
	u64 rest = value < 0 ? -(u64)value : (u64)value;

	*start = '\0';
	do
		*--start = '0' + rest % 10;
	while (rest /= 10);
	if (value < 0)
		*--start = '-';
	write_literal(json, name, start);
}

void json__count(struct json_writer *json, const char *name, u64 count)
{
	if (count > INT64_MAX)
		json__real(json, name, (double)count);
	else
		json__integer(json, name, (s64)count);
}

/* A whole number gets ".0", so that a reader gives every real number the same type. */
void json__real(struct json_writer *json, const char *name, double value)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE], format[16], *exponent;

	snprintf(format, sizeof(format), "%%.%ug", json->digits ?: DBL_DECIMAL_DIG);
	exponent = strchr(g_ascii_formatd(text, sizeof(text), format, value), 'e');
	if (exponent)
		*exponent++ = '\0';
	write_literal(json, name, text);
	if (exponent)
		fprintf(json->out, "e%" PRId64, g_ascii_strtoll(exponent, NULL, 10));
	else if (!strchr(text, '.'))
		fputs_unlocked(".0", json->out);
}

void json__bool(struct json_writer *json, const char *name, bool value)
{
	write_literal(json, name, value ? "true" : "false");
}
