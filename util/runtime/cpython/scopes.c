// SPDX-License-Identifier: GPL-2.0-only
/* Before 3.11 a code has no qualified name, so that is worked out from its source. */
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/scan.h"
#include "util/process/proc.h"
#include "util/runtime/cpython/cpython.h"

#define MAX_SOURCE_SIZE (8 << 20)
/* A profiled process chooses its sources, so each is read once, and only so much of them all. */
#define MAX_READ_IN_ALL (256 << 20)
/* This is what a file and a scope count for, beside their text. */
#define ENTRY_COST 256
#define MAX_SCOPES 65536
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

	for (; *in.at && scopes->len < MAX_SCOPES; skip_statement(&in)) {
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

/* The process chooses the path, so root must read nothing there that is closed to the process. */
static int open_source(const struct script_code *code, struct stat *status)
{
	g_autofree char *link = g_strdup_printf("/proc/%d/cwd", code->pid);
	g_autofree char *folder = g_file_read_link(link, NULL);
	g_autofree char *inside =
		folder ? g_strdup_printf("/proc/%d/root%s/%s", code->pid,
					 *code->file == '/' ? "" : folder, code->file) :
			 NULL;
	/* The process may have ended. Its file is then looked for among ours. */
	int fd = file__open_regular(inside ?: code->file, status, NULL);

	if (fd < 0 || geteuid() ||
	    (inside ? proc__may_read(code->pid, status) : status->st_mode & S_IROTH))
		return fd;
	close(fd);
	return -1;
}

static GArray *read_scopes(int fd, size_t size)
{
	GArray *scopes = g_array_new(false, false, sizeof(struct scope));
	g_autofree u8 *source = g_malloc0(size + 1);

	g_array_set_clear_func(scopes, clear_scope);
	if (read(fd, source, size) > 0)
		find_scopes(scopes, (const char *)scan__start((struct bytes){ source, size }).at);
	return scopes;
}

/* Returns NULL if the source cannot be read. */
static const GArray *scopes_of(const struct script_code *code, struct source_memo *memo)
{
	struct stat status;
	int fd = open_source(code, &status);
	g_autofree char *version = NULL;
	GArray *scopes;

	if (fd < 0)
		return NULL;
	version = g_strdup_printf("%" PRIu64 " %" PRIu64 " %" PRIu64, (u64)status.st_dev,
				  (u64)status.st_ino, nanoseconds(status.st_ctim));
	memo->files = memo->files ?:
				    g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							  (GDestroyNotify)g_array_unref);
	scopes = g_hash_table_lookup(memo->files, version);
	if (!scopes && memo->cost < MAX_READ_IN_ALL) {
		size_t size = MIN(status.st_size, MAX_SOURCE_SIZE);

		scopes = read_scopes(fd, size);
		memo->cost += size + ((u64)scopes->len + 1) * ENTRY_COST;
		g_hash_table_insert(memo->files, g_steal_pointer(&version), scopes);
	}
	close(fd);
	return scopes;
}

/* The source may have changed, so it must define that name on that line. A lambda has no name. */
char *cpython__qualify(const struct script_code *code, struct source_memo *memo)
{
	g_autoptr(GString) name = g_string_new(NULL);
	const GArray *scopes;

	if (!strcmp(code->name, "<module>") || *code->file == '<')
		return g_strdup(code->name);
	scopes = scopes_of(code, memo);
	for (guint i = 0; scopes && i < scopes->len; i++) {
		const struct scope *scope = &g_array_index(scopes, struct scope, i);

		if (scope->first_line == code->first_line && !strcmp(scope->name, code->name))
			return g_strconcat(name->str, code->name, NULL);
		if (scope->first_line < code->first_line && code->first_line <= scope->last_line)
			g_string_append_printf(name, "%s.%s", scope->name,
					       scope->is_class ? "" : "<locals>.");
	}
	return g_strconcat(*code->name == '<' ? name->str : "", code->name, NULL);
}
