// SPDX-License-Identifier: GPL-2.0-only
/* The input as a Python source whose scopes are wanted, and as each form of a table of lines. */
#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"
#include "util/base/file.h"
#include "util/runtime/cpython/cpython.h"

#define NR_LINES 8

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	struct script_code code = { .file = path, .lines = { data, size }, .pid = NO_SUCH_PID };
	struct source_memo memo = {};

	g_assert(file__write_all(fd, data, size));
	for (code.first_line = 1; code.first_line <= NR_LINES; code.first_line++) {
		g_autofree char *name = NULL;

		code.name = code.first_line % 2 ? "<lambda>" : "run";
		name = cpython__qualify(&code, &memo);
		g_assert(g_str_has_suffix(name, code.name));
		fuzz__goal("a method", !strcmp(name, "Job.run"));
		for (code.version = 9; code.version <= 11; code.version++)
			cpython__line(&code, (1u << 2 * code.first_line) - 5);
	}
	source_memo__release(&memo);
	close(fd);
	return 0;
}
