/* SPDX-License-Identifier: GPL-2.0-only */
/* What several libFuzzer targets share. */
#ifndef PERFSF_TESTS_FUZZ_FUZZ_H
#define PERFSF_TESTS_FUZZ_FUZZ_H

#include <stdio.h>

#include "util/object/archive.h"

/* No process has this pid, so nothing is read from a real one. */
#define NO_SUCH_PID (1 << 30)

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* make fuzz fails unless some input meets each goal, so seeds cannot go out of date unnoticed. */
#define fuzz__goal(name, is_met)                                                                   \
	do {                                                                                       \
		static bool was_met;                                                               \
		if (!was_met && (was_met = (is_met)))                                              \
			fputs("goal met: " name "\n", stderr);                                     \
	} while (0)

static inline struct archive *fuzz__open_archive(struct bytes bytes)
{
	AUTO(source) *source = source__from_memory("input", bytes, NULL);

	return archive__open(source, NULL);
}

/* Returns an archive with one entry. It lies in *@memory, which the caller frees afterwards. */
static inline struct archive *fuzz__archive(const char *name, struct bytes content, char **memory)
{
	size_t size;
	FILE *out = open_memstream(memory, &size);

	archive__write_start(out, &(struct source){ .all = content });
	archive__write_entry(out, name, content);
	archive__write_end(out);
	fclose(out);
	return fuzz__open_archive((struct bytes){ (const u8 *)*memory, size });
}

#endif
