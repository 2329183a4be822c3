// SPDX-License-Identifier: GPL-2.0-only
#include "util/config/config.h"

#include <sys/stat.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/output.h"

/* PERF_CONFIG=/dev/null is the usual way to have no settings. */
static bool is_absent(const char *path)
{
	struct stat status;

	return stat(path, &status) || !status.st_size;
}

bool config__read(struct config *config, const char *path, GError **err)
{
	struct bytes text = {};
	bool parsed = is_absent(path) ||
		      (file__map(path, &text, err) && config__parse(config, path, text, err));

	file__unmap(&text);
	return parsed;
}

char *config__user_path(void)
{
	return g_strdup(getenv("PERF_CONFIG")) ?:
		       g_build_filename(g_get_home_dir(), ".perfconfig", NULL);
}

/* A file can name a pager, so under sudo one of another user's must not count. */
static void read_if_trusted(struct config *config, const char *path, struct diag *diag)
{
	g_autoptr(GError) err = NULL;
	struct stat status;

	if (!stat(path, &status) && status.st_uid && status.st_uid != geteuid())
		diag__warn(diag, "%s belongs to neither you nor root, and is ignored", path);
	else if (!config__read(config, path, &err))
		diag__warn(diag, "%s; the rest of the file is ignored", err->message);
}

static bool is_switched_on(const char *variable)
{
	bool on = false;

	return getenv(variable) &&
	       config_entry__bool(&(struct config_entry){ .value = getenv(variable) }, &on) && on;
}

void config__read_defaults(struct config *config, struct diag *diag)
{
	g_autofree char *path = config__user_path();

	if (!getenv("PERF_CONFIG") && !is_switched_on("PERF_CONFIG_NOSYSTEM"))
		read_if_trusted(config, SYSTEM_CONFIG, diag);
	if (getenv("PERF_CONFIG") || !is_switched_on("PERF_CONFIG_NOGLOBAL"))
		read_if_trusted(config, path, diag);
}

void config__release(struct config *config)
{
	vec__for_each(entry, &config->entries) {
		g_free(entry->key);
		g_free(entry->value);
		g_free(entry->place);
	}
	vec__release(&config->entries);
}

const struct config_entry *config__find(const struct config *config, const char *key)
{
	for (u32 i = config->entries.nr; i--;)
		if (!g_ascii_strcasecmp(config->entries.at[i].key, key))
			return &config->entries.at[i];
	return NULL;
}

bool config_entry__bool(const struct config_entry *entry, bool *value)
{
	static const char *const yes[] = { "true", "yes", "on", NULL };
	static const char *const no[] = { "false", "no", "off", "", NULL };
	g_autofree char *word = g_ascii_strdown(entry->value, -1);
	s64 number = 0;
	bool is_number = g_ascii_string_to_signed(word, 10, INT64_MIN, INT64_MAX, &number, NULL);

	*value = number || g_strv_contains(yes, word);
	return is_number || *value || g_strv_contains(no, word);
}

static char *assignment(const char *name, const char *value)
{
	bool quoted = strpbrk(value, "#; \r\f\v");
	GString *text = g_string_new(name);

	g_string_append(text, quoted ? " = \"" : " = ");
	for (; *value; value++) {
		if (strchr("\t\n\\\"", *value))
			g_string_append_c(text, '\\');
		g_string_append_c(text, *value == '\t' ? 't' : *value == '\n' ? 'n' : *value);
	}
	return g_string_free(g_string_append(text, quoted ? "\"" : ""), FALSE);
}

/* Returns the last entry whose key begins with the @length bytes of @key, and has no later dot. */
static const struct config_entry *last_of_section(const struct config *config, const char *key,
						  size_t length)
{
	for (u32 i = config->entries.nr; i--;)
		if (!g_ascii_strncasecmp(config->entries.at[i].key, key, length) &&
		    !strchr(config->entries.at[i].key + length, '.'))
			return &config->entries.at[i];
	return NULL;
}

/* An empty line follows text that ends in a backslash, which would join the next line to it. */
static void insert_lines(GString *text, size_t at, const char *lines)
{
	bool is_open = at && text->str[at - 1] != '\n';
	g_autofree char *before = g_strchomp(g_strndup(text->str + at - MIN(at, 3), MIN(at, 3)));
	g_autofree char *whole = g_strconcat(
		is_open ? "\n" : "", g_str_has_suffix(before, "\\") ? "\n" : "", lines, NULL);

	g_string_insert(text, (gssize)at, whole);
}

bool config__edit(GString *text, const char *name, const char *key, const char *value, GError **err)
{
	AUTO_CONFIG config = {};
	g_autofree char *line = NULL, *lines = NULL;
	const struct config_entry *entry;
	const char *dot = strrchr(key, '.'), *newline;

	if (!g_regex_match_simple("^[\\w.-]+\\.[A-Za-z][\\w-]*\\z", key, G_REGEX_RAW, 0) ||
	    !g_str_is_ascii(key))
		return fail(err, "'%s' is not of the form SECTION.NAME", key);
	if (!config__parse(&config, name, (struct bytes){ (u8 *)text->str, text->len }, err))
		return false;
	line = assignment(dot + 1, value);
	if ((entry = config__find(&config, key))) {
		g_string_erase(text, (gssize)entry->start, (gssize)(entry->end - entry->start));
		g_string_insert(text, (gssize)entry->start, line);
	} else if ((entry = last_of_section(&config, key, dot + 1 - key))) {
		newline = memchr(text->str + entry->end, '\n', text->len - entry->end);
		lines = g_strdup_printf("\t%s\n", line);
		insert_lines(text, newline ? (size_t)(newline + 1 - text->str) : text->len, lines);
	} else {
		lines = g_strdup_printf("[%.*s]\n\t%s\n", (int)(dot - key), key, line);
		insert_lines(text, text->len, lines);
	}
	return true;
}

bool config__set(const char *path, const char *key, const char *value, GError **err)
{
	/* A file of settings is often a link into a repository, and must stay one. */
	g_autofree char *real = realpath(path, NULL);
	struct stat status = { .st_mode = 0666 };
	g_autoptr(GString) text = NULL;
	AUTO(output) *output = NULL;
	struct bytes old = {};

	if (!stat(path, &status) && status.st_size && !file__map(path, &old, err))
		return false;
	text = g_string_new_len((const char *)old.data, (gssize)old.size);
	file__unmap(&old);
	if (config__edit(text, path, key, value, err))
		output = output__open(real ?: path, status.st_mode & ACCESSPERMS, NULL, err);
	if (output)
		fwrite(text->str, 1, text->len, output->file);
	return output && output__commit(output, err);
}
