// SPDX-License-Identifier: GPL-2.0-only
/* Before 3.11 a code has no qualified name, so that is worked out from its source. */
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/runtime/cpython/cpython.h"

#define MAX_SOURCE_SIZE (8 << 20)
#define MAX_NESTING 100
#define MAX_SCOPE_NAME 256

struct scope {
	char *name;
	/* The first line is that of the first decorator, as in a code. */
	u32 first_line, last_line, indent;
	bool is_class;
};

struct source_scanner {
	const char *at;
	u32 line;
};

static void skip_string(struct source_scanner *in)
{
	const char *quote = in->at;
	size_t length = quote[1] == *quote && quote[2] == *quote ? 3 : 1;

	for (in->at += length; *in->at && strncmp(in->at, quote, length) != 0; in->at++) {
		in->at += *in->at == '\\' && in->at[1];
		in->line += *in->at == '\n';
	}
	in->at += *in->at ? length : 0;
}

/* A statement goes on within brackets and strings, and after a backslash. */
static void skip_statement(struct source_scanner *in)
{
	for (int depth = 0; *in->at;) {
		char next = *in->at;

		if (next == '#') {
			in->at += strcspn(in->at, "\n");
		} else if (next == '"' || next == '\'') {
			skip_string(in);
		} else {
			depth += !!strchr("([{", next) - !!strchr(")]}", next);
			in->at += next == '\\' ? strspn(in->at + 1, "\r") + (in->at[1] != 0) : 0;
			in->line += *in->at == '\n';
			in->at += *in->at != 0;
			if (next == '\n' && depth <= 0)
				return;
		}
	}
}

static bool take_word(const char **text, const char *word)
{
	size_t length = strlen(word);

	if (strncmp(*text, word, length) != 0 || !g_ascii_isspace((*text)[length]))
		return false;
	*text += length + strspn(*text + length, " \t");
	return true;
}

static void clear_scope(void *scope)
{
	g_free(((struct scope *)scope)->name);
}

static void find_scopes(GArray *scopes, const char *source)
{
	struct source_scanner in = { source, 1 };
	u32 open[MAX_NESTING], depth = 0, decorated = 0;

	for (; *in.at; skip_statement(&in)) {
		struct scope scope = { NULL, decorated ?: in.line, UINT32_MAX,
				       strspn(in.at, " \t\f") };
		const char *text = in.at + scope.indent;

		if (strchr("#\r\n", *text))
			continue;
		while (depth &&
		       g_array_index(scopes, struct scope, open[depth - 1]).indent >= scope.indent)
			g_array_index(scopes, struct scope, open[--depth]).last_line = in.line - 1;
		decorated = *text == '@' ? scope.first_line : 0;
		take_word(&text, "async");
		scope.is_class = take_word(&text, "class");
		if (depth == MAX_NESTING || !(scope.is_class || take_word(&text, "def")))
			continue;
		scope.name = g_strndup(text, MIN(strcspn(text, "(: \t\n"), MAX_SCOPE_NAME));
		open[depth++] = scopes->len;
		g_array_append_val(scopes, scope);
	}
}

static void read_scopes(struct source_memo *memo, const struct script_code *code)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s/%s", code->pid,
						*code->file == '/' ? "root" : "cwd", code->file);
	struct stat status;
	int fd = file__open_regular(path, &status, NULL);
	g_autofree char *source = NULL;

	source_memo__release(memo);
	memo->path = g_strdup(code->file);
	memo->scopes = g_array_new(false, false, sizeof(struct scope));
	g_array_set_clear_func(memo->scopes, clear_scope);
	/* The process may have ended. */
	fd = fd < 0 ? file__open_regular(code->file, &status, NULL) : fd;
	if (fd < 0)
		return;
	source = g_malloc0(MIN(status.st_size, MAX_SOURCE_SIZE) + 1);
	if (read(fd, source, MIN(status.st_size, MAX_SOURCE_SIZE)) > 0)
		find_scopes(memo->scopes, source);
	close(fd);
}

/* The source may have changed, so it must define that name on that line. A lambda has no name. */
char *cpython__qualify(const struct script_code *code, struct source_memo *memo)
{
	g_autoptr(GString) name = g_string_new(NULL);

	if (!strcmp(code->name, "<module>") || *code->file == '<')
		return g_strdup(code->name);
	if (g_strcmp0(memo->path, code->file) != 0)
		read_scopes(memo, code);
	for (guint i = 0; i < memo->scopes->len; i++) {
		const struct scope *scope = &g_array_index(memo->scopes, struct scope, i);

		if (scope->first_line == code->first_line && !strcmp(scope->name, code->name))
			return g_strconcat(name->str, code->name, NULL);
		if (scope->first_line < code->first_line && code->first_line <= scope->last_line)
			g_string_append_printf(name, "%s.%s", scope->name,
					       scope->is_class ? "" : "<locals>.");
	}
	return g_strconcat(*code->name == '<' ? name->str : "", code->name, NULL);
}
