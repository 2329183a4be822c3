// SPDX-License-Identifier: GPL-2.0-only
/*
 * symbolize FILE [mangled|short|code] < ADDRESSES
 *
 * Prints a line "ADDRESS NAME FILE:LINE", with tabs between, for each frame at each link-time
 * address. With "code" it reads nothing, and prints "ADDRESS KIND TARGET" for each instruction.
 */
#include <stdio.h>

#include "util/symbol/disassemble.h"
#include "util/symbol/symbol.h"

static void print_instruction(const struct instruction *instruction, void *unused)
{
	static const char *const kinds[] = {
		"plain", "call", "jump", "branch", "return", "unknown"
	};

	printf("%" PRIx64 "\t%s\t%" PRIx64 "\n", instruction->address, kinds[instruction->kind],
	       instruction->target);
}

static bool print_code(const struct image *image, GError **err)
{
	const struct section *text = image__section(image, ".text");
	AUTO(disassembler) *disassembler = disassembler__new(image->machine, err);

	if (disassembler && text)
		disassembler__run(disassembler, text->stored, text->address, print_instruction,
				  NULL);
	return disassembler;
}

static bool print_frames(struct object_set *set, struct object *object)
{
	AUTO(symbolizer) *symbolizer = symbolizer__new(set);
	u64 address;

	while (scanf("%" SCNx64, &address) == 1) {
		struct source_frames frames =
			symbolizer__source(symbolizer, object, object__offset(object, address), 0,
					   SOURCE_INLINES | SOURCE_LINES);

		for (u32 i = 0; i < frames.nr; i++)
			printf("%" PRIx64 "\t%s\t%s:%u\n", address, frames.at[i].name,
			       frames.at[i].file, frames.at[i].line);
	}
	return true;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";
	AUTO(diag) *diag = diag__new(true);
	struct object_options options = { .diag = diag,
					  .no_demangle = !strcmp(mode, "mangled"),
					  .short_names = !strcmp(mode, "short") };
	AUTO(object_set) *set = object_set__new(&options, NULL);
	g_autoptr(GError) err = NULL;
	struct object *object = object_set__open(set, argc > 1 ? argv[1] : "", &err);

	if (object && (strcmp(mode, "code") ? print_frames(set, object) :
					      print_code(object__image(object), &err)))
		return 0;
	fprintf(stderr, "%s\n", err->message);
	return 1;
}
