// SPDX-License-Identifier: GPL-2.0-only
#include "util/runtime/cpython/cpython.h"

#include "util/runtime/runtime.h"

#define TRAMPOLINE_PREFIX "py::"

/*
 * Under -X perf, each function is entered through a copy of "sub $8,%rsp; call *%rcx; add $8,%rsp;
 * ret". Later releases and AArch64 have longer ones, which keep a frame pointer.
 */
static const u8 *trampoline_code(struct bytes name, u64 size)
{
	static const u8 code[] = "\xf3\x0f\x1e\xfa\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3";
	const u64 with_endbr = sizeof(code) - 1, without = with_endbr - 4;

	if (name.size < strlen(TRAMPOLINE_PREFIX) || (size != with_endbr && size != without) ||
	    memcmp(name.data, TRAMPOLINE_PREFIX, strlen(TRAMPOLINE_PREFIX)) != 0)
		return NULL;
	return code + with_endbr - size;
}

/* From 3.13, a hidden frame lies below each __init__ to check its result. */
static char *name_code(const struct script_code *code, struct source_memo *memo)
{
	if (!strcmp(code->name, "__init__") && !strcmp(code->file, "__init__"))
		return NULL;
	return code->version < 11 ? cpython__qualify(code, memo) : g_strdup(code->name);
}

const struct runtime runtime_cpython = {
	.name = "cpython",
	.files = (const char *const[]){ "python[0-9]*", "python", "libpython[0-9]*", NULL },
	.interpreter =
		&(const struct interpreter_ops){ cpython__find, name_code, NULL, cpython__line },
	.known_code = trampoline_code,
};
