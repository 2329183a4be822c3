// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/names.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "util/base/limits.h"
#include "util/object/object.h"

/* The demangler uses some hundreds of bytes of stack for each byte of a name. */
#define MAX_MANGLED_LENGTH 8192

struct demangler_output {
	GString *out;
	jmp_buf too_long;
};

/* A short name can expand to a huge one through back-references, so the length is limited. */
static void collect(const char *text, size_t length, void *context)
{
	struct demangler_output *output = context;

	if (output->out->len + length > MAX_NAME_LENGTH)
		longjmp(output->too_long, 1);
	g_string_append_len(output->out, text, length);
}

static bool demangle(GString *out, const char *name)
{
	struct demangler_output output = { .out = out };
	size_t start = out->len;

	if (setjmp(output.too_long))
		return false;
	/* Try Rust first, because its older names are valid C++ names too. */
	if (rust_demangle_callback(name, DMGL_NO_OPTS, collect, &output))
		return true;
	g_string_truncate(out, start);
	return cplus_demangle_v3_callback(name, DMGL_NO_RECURSE_LIMIT, collect, &output);
}

void names__append_demangled(GString *out, const char *name, size_t length)
{
	const char *version = memchr(name, '@', length) ?: name + length;
	size_t start = out->len;

	if (length > 2 && length <= MAX_MANGLED_LENGTH && name[0] == '_' &&
	    (name[1] == 'Z' || name[1] == 'R')) {
		g_autofree char *mangled = g_strndup(name, version - name);

		if (demangle(out, mangled)) {
			g_string_append_len(out, version, name + length - version);
			return;
		}
	}
	g_string_truncate(out, start);
	g_string_append_len(out, name, length);
}

/*
 * Returns the length of a name such as "operator<<" at @at, or 0. The angle brackets in such a name
 * do not belong to a template.
 */
static size_t operator_length(const char *name, const char *at)
{
	static const char *const symbols[] = { "<=>", "<<=", ">>=", "->*", "<<", ">>",
					       "<=",  ">=",  "->",  "<",   ">" };

	if (*at != 'o' || !g_str_has_prefix(at, "operator") ||
	    (at > name && (g_ascii_isalnum(at[-1]) || at[-1] == '_')))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
		if (g_str_has_prefix(at + strlen("operator"), symbols[i]))
			return strlen("operator") + strlen(symbols[i]);
	return 0;
}

/*
 * Returns the '>' that closes the '<' at @at, or NULL. Those in parentheses are skipped, because
 * they may be comparisons.
 */
static const char *closing_bracket(const char *name, const char *at)
{
	size_t depth = 0, parentheses = 0;

	for (; *at; at += operator_length(name, at) ?: 1) {
		if (*at == '(')
			parentheses++;
		else if (*at == ')' && parentheses)
			parentheses--;
		else if (*at == '<' && !parentheses)
			depth++;
		else if (*at == '>' && !parentheses && at[-1] != '-' && !--depth)
			return at;
	}
	return NULL;
}

/* In Rust's <T as Trait>::f and m::<impl T>::f, the brackets hold the name and not arguments. */
static bool opens_arguments(const char *name, const char *at)
{
	return *at == '<' && at > name && at[-1] != '<' && !g_str_has_prefix(at, "<impl ");
}

void names__fold_templates(GString *name)
{
	g_autofree char *whole = g_strdup(name->str);

	g_string_truncate(name, 0);
	for (const char *at = whole; *at;) {
		size_t length = operator_length(whole, at) ?: 1;
		const char *next =
			opens_arguments(whole, at) ? closing_bracket(whole, at) : at + length;

		g_string_append_len(name, at, next ? (ssize_t)length : -1);
		at = next ?: "";
	}
}

GString *names__shown(const char *name, size_t length, const struct object_options *options)
{
	GString *shown = g_string_new(NULL);

	length = MIN(length, MAX_NAME_LENGTH);
	if (options->no_demangle)
		g_string_append_len(shown, name, length);
	else
		names__append_demangled(shown, name, length);
	if (options->short_names)
		names__fold_templates(shown);
	return shown;
}

void names__warn_of_memory(const struct object *object)
{
	diag__warn(object_set__options(object__set(object))->diag,
		   "out of memory: some names in %s are missing", object->name);
}
