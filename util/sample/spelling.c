// SPDX-License-Identifier: GPL-2.0-only
#include "util/sample/spelling.h"

#include "util/base/text.h"

#define MAX_CANDIDATES_SHOWN 20

static bool is_inlined(const struct function *function)
{
	return function->flags & FUNCTION_INLINED;
}

void function__append_name(GString *out, const struct profile *profile, u32 function)
{
	text__append_printable(out, profile->functions.at[function].name);
	if (is_inlined(&profile->functions.at[function]))
		g_string_append(out, INLINED_SUFFIX);
}

static void append_line(GString *out, const struct frame *frame)
{
	text__append_printable(out, *frame->file ? text__base_name(frame->file) : "??");
	g_string_append_printf(out, ":%u", frame->line);
}

static void append_offset(GString *out, const struct function *function, const struct frame *frame)
{
	if ((function->flags & FUNCTION_UNNAMED) && frame->address == function->start)
		return;
	if (function->start && frame->address >= function->start)
		g_string_append_printf(out, "+0x%" PRIx64, frame->address - function->start);
	else if (frame->address && !(function->flags & FUNCTION_UNNAMED))
		g_string_append_printf(out, " 0x%" PRIx64, frame->address);
}

void frame__append_name(GString *out, const struct profile *profile, enum key_kind kind, u32 frame)
{
	const struct function *function = profile__function_of(profile, frame);
	const struct frame *at = &profile->frames.at[frame];

	text__append_printable(out, function->name);
	if (kind == KEY_ADDRESS)
		append_offset(out, function, at);
	if (kind != KEY_FUNCTION && at->line)
		append_line(g_string_append_c(out, ' '), at);
	if (is_inlined(function))
		g_string_append(out, INLINED_SUFFIX);
}

const char *branch_type__name(unsigned int type)
{
	static const char *const names[] = { "",	 "COND", "UNCOND",  "IND",    "CALL",
					     "IND_CALL", "RET",	 "SYSCALL", "SYSRET", "COND_CALL",
					     "COND_RET", "ERET", "IRQ",	    "SERROR", "NO_TX" };

	return type < ARRAY_SIZE(names) ? names[type] : NULL;
}

size_t function_name__plain_length(const char *name)
{
	static const char *const suffixes[] = { " [clone .", ".constprop.", ".isra.",	 ".part.",
						".cold.",    ".llvm.",	    ".lto_priv." };
	static const char *const endings[] = { ".cold", INLINED_SUFFIX };
	size_t length = strlen(name);

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (g_str_has_suffix(name, endings[i]))
			length -= strlen(endings[i]);
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const char *found = strstr(name, suffixes[i]);

		if (found && (*found == ' ' || g_ascii_isdigit(found[strlen(suffixes[i])])))
			length = MIN(length, (size_t)(found - name));
	}
	return length;
}

/*
 * A name may be typed without its parameters or its symbol version. A callgrind file has no flag
 * for inlined functions, so there the suffix is a part of the name that may be left out too.
 */
static bool is_optional(const char *rest)
{
	return !*rest || *rest == '(' || (*rest == '@' && strcmp(rest, "@plt")) ||
	       !strcmp(rest, INLINED_SUFFIX);
}

static bool is_name_or_signature(const char *text, const char *wanted)
{
	size_t length = strlen(wanted);

	return !strncmp(text, wanted, length) && is_optional(text + length);
}

/* Go puts the path of a package before its name, and numbers some functions, as in main.init.0. */
static bool follows_dot(const char *name, const char *wanted)
{
	int depth = 0;

	for (const char *at = name; *at && !g_ascii_isdigit(*wanted); at++) {
		depth += !!strchr("<([", *at) - !!strchr(">)]", *at);
		if (!depth && (*at == '.' || *at == '/') && is_name_or_signature(at + 1, wanted))
			return true;
	}
	return false;
}

static enum closeness match_name(const struct function *function, const char *wanted)
{
	const char *name = function->name;
	int depth = 0;

	if (is_name_or_signature(name, wanted))
		return name[strlen(wanted)] ? MATCH_WITHOUT_PARAMETERS : MATCH_EXACT;
	for (const char *at = name; *at; at++) {
		depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
		if (!depth && at[0] == ':' && at[1] == ':' && is_name_or_signature(at + 2, wanted))
			return MATCH_WITHOUT_NAMESPACE;
	}
	if ((function->flags & FUNCTION_DOTTED) && *wanted && follows_dot(name, wanted))
		return MATCH_AFTER_DOT;
	return NO_MATCH;
}

static const char *after_qualifier(const char *text, const char *qualifier)
{
	size_t length = strlen(qualifier);
	bool found = length && !strncmp(text, qualifier, length) && text[length] == ':' &&
		     text[length + 1] != ':';

	return found ? text + length + 1 : text;
}

static const char *after_qualifiers(const struct profile *profile, const struct function *function,
				    const char *wanted)
{
	const struct dso *dso = &profile->dsos.at[function->dso];
	char *end;

	wanted = after_qualifier(after_qualifier(wanted, dso->name), dso->path);
	wanted = after_qualifier(after_qualifier(wanted, dso->build_id), function->file);
	wanted = after_qualifier(wanted, text__base_name(function->file));
	if (g_str_has_prefix(wanted, "0x") &&
	    g_ascii_strtoull(wanted, &end, 16) == function->start && *end == ':')
		return end + 1;
	return wanted;
}

enum closeness function__closeness(const struct profile *profile, u32 id, const char *spelling)
{
	const struct function *function = &profile->functions.at[id];
	g_autofree char *without_suffix = NULL;

	if (is_inlined(function) && g_str_has_suffix(spelling, INLINED_SUFFIX))
		without_suffix = g_strndup(spelling, strlen(spelling) - strlen(INLINED_SUFFIX));
	spelling = without_suffix ?: spelling;
	return MIN(match_name(function, spelling),
		   match_name(function, after_qualifiers(profile, function, spelling)));
}

static int compare_functions(const void *a, const void *b, void *profile)
{
	return function__compare(profile, *(const u32 *)a, *(const u32 *)b);
}

bool functions__match(const struct profile *profile, const char *name, id_list *found)
{
	u32 first = found->nr, best = 2 * NO_MATCH - 1;

	for (u32 i = 0; i < profile->functions.nr; i++) {
		u32 rank = 2 * function__closeness(profile, i, name) +
			   is_inlined(&profile->functions.at[i]);

		if (rank > best)
			continue;
		if (rank < best)
			found->nr = first;
		best = rank;
		if (!vec__push(found, i))
			return false;
	}
	if (found->nr > first)
		qsort_r(found->at + first, found->nr - first, sizeof(u32), compare_functions,
			(void *)profile);
	return true;
}

/* Spells the function with the qualifiers that tell it from the other @candidates. */
static void append_spelling(GString *out, const struct profile *profile, id_list *candidates,
			    u32 id)
{
	const struct function *function = &profile->functions.at[id];
	const struct dso *dso = &profile->dsos.at[function->dso];
	bool by_dso = false, by_build = false, by_file = false, by_start = false;

	vec__for_each(other_id, candidates) {
		const struct function *other = &profile->functions.at[*other_id];
		const struct dso *other_dso = &profile->dsos.at[other->dso];

		if (*other_id == id || other->name != function->name)
			continue;
		by_dso |= other_dso->name != dso->name;
		by_build |= other_dso->name == dso->name && other_dso != dso;
		by_file |= other_dso == dso && other->file != function->file;
		by_start |= other_dso == dso && (other->file == function->file || !*function->file);
	}
	if (by_dso || by_build)
		g_string_append_printf(out, "%s:", by_build ? dso->path : dso->name);
	if (by_build && *dso->build_id)
		g_string_append_printf(out, "%s:", dso->build_id);
	if (by_file && *function->file)
		g_string_append_printf(out, "%s:", function->file);
	if (by_start)
		g_string_append_printf(out, "0x%" PRIx64 ":", function->start);
	function__append_name(out, profile, id);
}

static void fail_ambiguous(const struct profile *profile, const char *name, id_list *found,
			   GError **err)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (u32 i = 0; i < MIN(found->nr, MAX_CANDIDATES_SHOWN); i++) {
		g_string_append(list, i ? ", '" : "'");
		append_spelling(list, profile, found, found->at[i]);
		g_string_append_c(list, '\'');
	}
	if (found->nr > MAX_CANDIDATES_SHOWN)
		g_string_append_printf(list, " and %u more", found->nr - MAX_CANDIDATES_SHOWN);
	fail(err, "'%s' is ambiguous: it could be %s", name, list->str);
}

u32 functions__find(const struct profile *profile, const char *name, GError **err)
{
	id_list found = {};
	u32 function = NO_ID;

	if (!functions__match(profile, name, &found))
		fail_memory(err);
	else if (!found.nr)
		fail(err, "no function matches '%s'; perf-sf query list functions shows the names",
		     name);
	else if (found.nr > 1)
		fail_ambiguous(profile, name, &found, err);
	else
		function = found.at[0];
	vec__release(&found);
	return function;
}
