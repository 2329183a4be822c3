// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/pmu.h"

#include <stdlib.h>
#include <string.h>

#include "util/event/names.h"

/* The first argument that is NULL ends the path. */
static char *pmu_path(const char *pmu, const char *folder, const char *file)
{
	return g_build_filename(getenv("SYSFS_PATH") ?: "/sys", "bus/event_source/devices", pmu,
				folder, file, NULL);
}

/* An alias may come with more files, such as NAME.unit and NAME.scale. */
static bool is_companion(const char *name)
{
	static const char *const suffixes[] = { ".unit", ".scale", ".per-pkg", ".snapshot" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (g_str_has_suffix(name, suffixes[i]))
			return true;
	return false;
}

static char **list_folder(const char *pmu, const char *folder)
{
	g_autofree char *path = pmu_path(pmu, folder, NULL);
	g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
	GPtrArray *names = g_ptr_array_new();

	for (const char *name; dir && (name = g_dir_read_name(dir));)
		if (!is_companion(name))
			g_ptr_array_add(names, g_strdup(name));
	return event_names__finish(names);
}

char **pmu__names(void)
{
	return list_folder(NULL, NULL);
}

char **pmu__aliases(const char *pmu)
{
	return list_folder(pmu, "events");
}

char *pmu__read(const char *pmu, const char *folder, const char *file)
{
	g_autofree char *path = pmu_path(pmu, folder ?: ".", file);
	char *text;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strchomp(text) : NULL;
}

bool pmu__type(const char *pmu, u32 *type)
{
	g_autofree char *text = pmu__read(pmu, NULL, "type");
	u64 number;

	if (!text || !g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &number, NULL))
		return false;
	*type = number;
	return true;
}

bool pmu__is_core(const char *pmu)
{
	g_autofree char *cpus = pmu__read(pmu, NULL, "cpus");

	return cpus || !strcmp(pmu, "cpu");
}

static int compare_types(const void *a, const void *b)
{
	u32 first = 0, second = 0;

	pmu__type(*(char *const *)a, &first);
	pmu__type(*(char *const *)b, &second);
	return COMPARE(first, second);
}

char **pmu__hybrid_names(void)
{
	g_auto(GStrv) all = pmu__names();
	GPtrArray *cores = g_ptr_array_new_with_free_func(g_free);

	for (char **pmu = all; *pmu; pmu++) {
		g_autofree char *cpus = pmu__read(*pmu, NULL, "cpus");

		if (cpus && *cpus)
			g_ptr_array_add(cores, g_strdup(*pmu));
	}
	if (cores->len == 1)
		g_ptr_array_set_size(cores, 0);
	g_ptr_array_sort(cores, compare_types);
	g_ptr_array_add(cores, NULL);
	return (char **)g_ptr_array_free(cores, FALSE);
}

/* Parses a format such as "config1:0-7,32-35". NULL if @attr has no such config field. */
static __u64 *parse_format(const char *format, struct perf_event_attr *attr, u64 *mask)
{
	const char *bits = strchr(format, ':');

	for (*mask = 0; bits; bits = strchr(bits, ',')) {
		char *end;
		u64 first = g_ascii_strtoull(bits + 1, &end, 10);
		u64 last = *end == '-' ? g_ascii_strtoull(end + 1, &end, 10) : first;

		for (u64 bit = first; bit <= last && bit < 64; bit++)
			*mask |= UINT64_C(1) << bit;
		bits = end;
	}
	return g_str_has_prefix(format, "config:")  ? &attr->config :
	       g_str_has_prefix(format, "config1:") ? &attr->config1 :
	       g_str_has_prefix(format, "config2:") ? &attr->config2 :
						      NULL;
}

static bool fail_unknown_term(const char *pmu, const char *term, GError **err)
{
	g_auto(GStrv) terms = list_folder(pmu, "format");
	g_autofree char *known = g_strjoinv(", ", terms);

	return fail(err, "the PMU %s has no event or term '%s'%s%s", pmu, term,
		    *known ? "; its terms are " : "", known);
}

bool pmu__set_term(const char *pmu, const char *term, u64 value, struct perf_event_attr *attr,
		   GError **err)
{
	g_autofree char *format = pmu__read(pmu, "format", term);
	__u64 *word;
	u64 mask;

	if (!format)
		return fail_unknown_term(pmu, term, err);
	word = parse_format(format, attr, &mask);
	if (!word)
		return fail(err, "the term %s sets %s, which is not supported", term, format);
	*word &= ~mask;
	for (u64 left = mask; left; left &= left - 1, value >>= 1)
		*word |= value & 1 ? left & -left : 0;
	if (value)
		return fail(err, "the term %s has only %d bits", term, __builtin_popcountll(mask));
	return true;
}
