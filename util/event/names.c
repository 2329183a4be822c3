// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/names.h"

#include <stdlib.h>
#include <string.h>

#include "util/perfdata/event-name.h"

const char *generic_event__alias(const char *name)
{
	static const char *const aliases[][2] = {
		{ "cycles", "cpu-cycles" },
		{ "branches", "branch-instructions" },
		{ "stalled-cycles-backend", "idle-cycles-backend" },
		{ "stalled-cycles-frontend", "idle-cycles-frontend" },
		{ "context-switches", "cs" },
		{ "cpu-migrations", "migrations" },
		{ "page-faults", "faults" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (!strcmp(name, aliases[i][0]))
			return aliases[i][1];
	return NULL;
}

/* Each row holds the spellings of one number in the kernel's enum; the first is the usual one. */
#define MAX_SPELLINGS 5
typedef const char *const spellings[MAX_SPELLINGS];

static spellings caches[PERF_COUNT_HW_CACHE_MAX] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "branches", "bpu", "btb", "bpc" },
	{ "node" },
};
static spellings operations[PERF_COUNT_HW_CACHE_OP_MAX] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static spellings results[PERF_COUNT_HW_CACHE_RESULT_MAX] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};

static bool cache_has_operation(int cache, int operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

/* The row of the word at *@text, which moves past it and its dash; -1 if there is none. */
static int take_word(const char **text, spellings *rows, size_t nr_rows)
{
	for (size_t row = 0; row < nr_rows; row++) {
		for (int i = 0; i < MAX_SPELLINGS && rows[row][i]; i++) {
			size_t length = strlen(rows[row][i]);
			const char *end;

			if (strncmp(*text, rows[row][i], length))
				continue;
			end = *text + length;
			if (*end && (*end != '-' || !end[1]))
				continue;
			*text = *end ? end + 1 : end;
			return row;
		}
	}
	return -1;
}

static bool parse_cache(const char *name, struct perf_event_attr *attr)
{
	int cache = take_word(&name, caches, ARRAY_SIZE(caches));
	int operation = take_word(&name, operations, ARRAY_SIZE(operations));
	int result = take_word(&name, results, ARRAY_SIZE(results));

	if (operation < 0)
		operation = take_word(&name, operations, ARRAY_SIZE(operations));
	if (cache < 0 || *name || !cache_has_operation(cache, MAX(operation, 0)))
		return false;
	attr->type = PERF_TYPE_HW_CACHE;
	attr->config = cache | MAX(operation, 0) << 8 | MAX(result, 0) << 16;
	return true;
}

static bool parse_raw(const char *name, struct perf_event_attr *attr)
{
	u64 config;

	if (*name != 'r' ||
	    !g_ascii_string_to_unsigned(name + (g_str_has_prefix(name, "r0x") ? 3 : 1), 16, 0,
					UINT64_MAX, &config, NULL))
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = config;
	return true;
}

static bool parse_numbered(const char *name, u32 type, struct perf_event_attr *attr)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (u64 config = 0; event_name__append_generic(g_string_truncate(known, 0), type, config);
	     config++) {
		if (strcmp(name, known->str) && g_strcmp0(name, generic_event__alias(known->str)))
			continue;
		attr->type = type;
		attr->config = config;
		return true;
	}
	return false;
}

bool generic_event__parse(const char *name, struct perf_event_attr *attr)
{
	return parse_numbered(name, PERF_TYPE_HARDWARE, attr) ||
	       parse_numbered(name, PERF_TYPE_SOFTWARE, attr) || parse_cache(name, attr) ||
	       parse_raw(name, attr);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static char **finish_names(GPtrArray *names)
{
	g_ptr_array_sort(names, compare_names);
	g_ptr_array_add(names, NULL);
	return (char **)g_ptr_array_free(names, FALSE);
}

static bool add_generic_name(GPtrArray *names, u32 type, u64 config)
{
	g_autoptr(GString) name = g_string_new(NULL);

	if (!event_name__append_generic(name, type, config))
		return false;
	g_ptr_array_add(names, g_strdup(name->str));
	return true;
}

char **generic_event__names(u32 type)
{
	GPtrArray *names = g_ptr_array_new();

	if (type != PERF_TYPE_HW_CACHE) {
		while (add_generic_name(names, type, names->len))
			;
		return finish_names(names);
	}
	for (int cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++)
		for (int op = 0; op < PERF_COUNT_HW_CACHE_OP_MAX; op++)
			for (int missed = 0; missed < 2 && cache_has_operation(cache, op); missed++)
				add_generic_name(names, type, cache | op << 8 | missed << 16);
	return finish_names(names);
}

/* The path ends at the first NULL. */
static char *pmu_path(const char *pmu, const char *folder, const char *file)
{
	return g_build_filename(getenv("SYSFS_PATH") ?: "/sys", "bus/event_source/devices", pmu,
				folder, file, NULL);
}

/* An alias may have companions such as NAME.unit and NAME.scale. */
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
	return finish_names(names);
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

/* A format is like "config1:0-7,32-35". NULL if it names a word that attr lacks. */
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
