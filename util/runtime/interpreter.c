// SPDX-License-Identifier: GPL-2.0-only
#include "util/runtime/interpreter.h"

#include "util/object/elf-symbols.h"
#include "util/runtime/runtime.h"

bool interpreter__find(const struct image *image, struct interpreter *found)
{
	for_each_runtime(runtime) {
		*found = (struct interpreter){ runtime->interpreter };
		if (image && found->ops && found->ops->find(image, found)) {
			if (!image->is_64_bit || image->big_endian)
				found->layout.kind = INTERPRETER_NONE;
			return true;
		}
	}
	return false;
}

struct interpreter interpreter__loaded(const struct interpreter *interpreter, u64 bias)
{
	struct interpreter loaded = *interpreter;

	for (size_t i = 0; i < ARRAY_SIZE(loaded.layout.addresses); i++)
		loaded.layout.addresses[i] += bias;
	for (int i = 0; i < NR_LOOP_RANGES; i++)
		loaded.loop[i] = (struct code_range){ loaded.loop[i].start + bias,
						      loaded.loop[i].end + bias };
	return loaded;
}

struct code_range interpreter__symbol(const struct image *image, const char *name)
{
	struct elf_symbol symbol = image__find_symbol(image, ".dynsym", name);

	if (!symbol.value)
		symbol = image__find_symbol(image, ".symtab", name);
	return (struct code_range){ symbol.value, symbol.value + symbol.size };
}

void source_memo__release(struct source_memo *memo)
{
	g_clear_pointer(&memo->files, g_hash_table_unref);
	memo->cost = 0;
}
