// SPDX-License-Identifier: GPL-2.0-only
#include "util/runtime/runtime.h"

#include <fnmatch.h>
#include <string.h>

#include "util/base/text.h"
#include "util/runtime/code-table.h"

/* Those that generate much code come before those that generate little. */
const struct runtime *const runtimes[] = {
	&runtime_hotspot, &runtime_v8, &runtime_dotnet, &runtime_luajit, &runtime_cpython,
	&runtime_go,	  NULL,
};

u32 runtime__bit(const struct runtime *runtime)
{
	u32 index = 0;

	while (runtimes[index] != runtime)
		index++;
	return 1U << index;
}

u32 runtimes__of_file(const char *path)
{
	const char *name = text__base_name(path);
	u32 set = 0;

	for_each_runtime(runtime)
		for (const char *const *pattern = runtime->files; pattern && *pattern; pattern++)
			if (**pattern == *name && !fnmatch(*pattern, name, 0))
				set |= runtime__bit(runtime);
	return set;
}

bool runtimes__interpret(u32 set)
{
	for (; set; set &= set - 1)
		if (runtimes__first(set)->interpreter)
			return true;
	return false;
}

const struct runtime *runtimes__first(u32 set)
{
	return set ? runtimes[__builtin_ctz(set)] : NULL;
}

const struct runtime *runtime__find(const char *name)
{
	for_each_runtime(runtime)
		if (!strcmp(runtime->name, name))
			return runtime;
	return NULL;
}

bool runtimes__parse_name(struct bytes name, struct generated_name *parsed)
{
	for_each_runtime(runtime)
		if (runtime->parse_name && runtime->parse_name(name, parsed))
			return true;
	return false;
}

const u8 *runtimes__known_code(struct bytes name, u64 size)
{
	const u8 *code = NULL;

	for_each_runtime(runtime)
		code = code ?: runtime->known_code ? runtime->known_code(name, size) : NULL;
	return code;
}

struct code_table *code_table__open(const struct image *image)
{
	struct code_table *table = NULL;

	for_each_runtime(runtime)
		if (image && !table && runtime->code_table)
			table = runtime->code_table->open(image);
	return table;
}

const struct runtime *code_table__runtime(const struct code_table *table)
{
	for_each_runtime(runtime)
		if (table && table->ops == runtime->code_table)
			return runtime;
	return NULL;
}

const char *runtimes__heap_warning(const struct image *image)
{
	g_autofree struct code_table *table = code_table__open(image);
	const struct runtime *runtime = code_table__runtime(table);

	return runtime ? runtime->heap_warning : NULL;
}
