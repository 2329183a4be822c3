// SPDX-License-Identifier: GPL-2.0-only
#include "util/analyze/table/query-names.h"

#include "util/sample/spelling.h"

#define MAX_PATHS_SHOWN 20

static bool ends_in_components(const char *path, const char *name)
{
	size_t length = strlen(path), wanted = strlen(name);

	return wanted && wanted < length && g_str_has_suffix(path, name) &&
	       strchr("/\\", path[length - wanted - 1]);
}

static int compare_paths(const void *a, const void *b, void *unused)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

typedef INTERN(const char *) path_set;

static bool match_paths(const struct profile *profile, enum query_subject kind, const char *name,
			path_set *found)
{
	for (u32 frame = 1; frame < profile->frames.nr; frame++) {
		const char *path = frame__path(profile, frame, kind);
		bool exact = *path && !strcmp(path, name);

		if (exact)
			intern__release(found);
		if ((exact || ends_in_components(path, name) ||
		     (kind == QUERY_OBJECT &&
		      !strcmp(profile__dso_of(profile, frame)->name, name))) &&
		    intern(found, &path) == NO_ID)
			return false;
		if (exact)
			break;
	}
	return true;
}

static bool fail_ambiguous(const char *name, path_set *found, GError **err)
{
	g_autoptr(GString) list = g_string_new(NULL);

	vec__sort(found, compare_paths, NULL);
	for (u32 i = 0; i < MIN(found->nr, MAX_PATHS_SHOWN); i++)
		g_string_append_printf(list, "%s'%s'", i ? ", " : "", found->at[i]);
	if (found->nr > MAX_PATHS_SHOWN)
		g_string_append_printf(list, " and %u more", found->nr - MAX_PATHS_SHOWN);
	return fail(err, "'%s' is ambiguous: it could be %s", name, list->str);
}

static bool find_path(struct query_target *subject, const struct profile *profile, const char *name,
		      GError **err)
{
	path_set found = {};

	if (!match_paths(profile, subject->kind, name, &found))
		fail_memory(err);
	else if (!found.nr)
		fail(err, "no %s matches '%s'; perf-sf query list shows the names",
		     subject->kind == QUERY_FILE ? "file" : "object", name);
	else if (found.nr > 1)
		fail_ambiguous(name, &found, err);
	else
		subject->path = found.at[0];
	intern__release(&found);
	return subject->path;
}

static bool has_match(const struct profile *profile, enum query_subject kind, const char *name)
{
	id_list functions = {};
	path_set paths = {};
	bool ok = kind == QUERY_FUNCTION ? functions__match(profile, name, &functions) :
					   match_paths(profile, kind, name, &paths);
	bool found = ok && (functions.nr || paths.nr);

	vec__release(&functions);
	intern__release(&paths);
	return found;
}

static bool guess_kind(const struct profile *profile, const char *name, enum query_subject *kind,
		       GError **err)
{
	static const char *const words[] = { "object", "file", "function" };

	for (enum query_subject candidate = 0; candidate < QUERY_ANY; candidate++) {
		if (!has_match(profile, candidate, name))
			continue;
		if (*kind != QUERY_ANY)
			return fail(err, "'%s' is ambiguous: it could be '%s %s', '%s %s'", name,
				    words[*kind], name, words[candidate], name);
		*kind = candidate;
	}
	return *kind != QUERY_ANY ||
	       fail(err,
		    "no object, file or function matches '%s'; perf-sf query list shows the names",
		    name);
}

bool query_target__find(struct query_target *subject, const struct profile *profile,
			enum query_subject kind, const char *name, GError **err)
{
	*subject = (struct query_target){ .kind = kind };
	if (kind == QUERY_ANY && !guess_kind(profile, name, &subject->kind, err))
		return false;
	if (subject->kind != QUERY_FUNCTION)
		return find_path(subject, profile, name, err);
	subject->function = functions__find(profile, name, err);
	return subject->function != NO_ID;
}
