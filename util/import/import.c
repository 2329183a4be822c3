// SPDX-License-Identifier: GPL-2.0-only
#include "util/import/import.h"

#include "util/profile/objects.h"

static const struct importer *find_importer(const struct source *source, GError **err)
{
	/* Callgrind files need no magic number, so they come last. */
	static const struct importer *const importers[] = { &perf_importer, &luajit_importer,
							    &callgrind_importer };

	for (size_t i = 0; i < ARRAY_SIZE(importers); i++)
		if (importers[i]->recognise(source->head))
			return importers[i];
	fail(err,
	     "%s is not a perf recording, a callgrind file or a LuaJIT profile: give a file that a profiler wrote, such as perf.data",
	     source->name);
	return NULL;
}

static struct profile *load_one(const char *path, const char *name,
				const struct import_options *options, GError **err)
{
	AUTO(source) *source = source__open_as(path, name, err);
	const struct importer *importer = source ? find_importer(source, err) : NULL;
	AUTO(profile) *profile = NULL;
	bool loaded;

	if (!importer)
		return NULL;
	profile = profile__new();
	if (profile)
		profile->written_at = source->modified ?: (u64)g_get_real_time() * 1000;
	loaded = profile ? importer->load(profile, source, options, err) : fail_memory(err);
	diag__progress_end(options->read->diag);
	source__warn_if_shrunk(source, options->read->diag);
	if (!loaded || !profile__check(profile, err))
		return NULL;
	profile__trim_objects(profile);
	return g_steal_pointer(&profile);
}

struct profile *import__load(const char *const *paths, const struct import_options *options,
			     GError **err)
{
	const char *const *names = options->names ?: paths;
	AUTO(profile) *merged = load_one(*paths, *names, options, err);

	while (merged && *++paths) {
		AUTO(profile) *next = load_one(*paths, *++names, options, err);

		if (!next)
			return NULL;
		if (!profile__merge(merged, next, err)) {
			g_prefix_error(err, "%s: ", *names);
			return NULL;
		}
	}
	return g_steal_pointer(&merged);
}
