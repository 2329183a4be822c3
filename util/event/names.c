// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/names.h"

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

/* Each row holds the spellings of one value of the kernel's enum. The usual one is first. */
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

/* Returns the row of the word at *@text, and moves past the word and its dash. -1 if none. */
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

char **event_names__finish(GPtrArray *names)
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
		return event_names__finish(names);
	}
	for (int cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++)
		for (int op = 0; op < PERF_COUNT_HW_CACHE_OP_MAX; op++)
			for (int missed = 0; missed < 2 && cache_has_operation(cache, op); missed++)
				add_generic_name(names, type, cache | op << 8 | missed << 16);
	return event_names__finish(names);
}
