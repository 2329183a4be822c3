// SPDX-License-Identifier: GPL-2.0-only
/* V8 keeps frame pointers, and names each compilation as in "JS:*parse /app/main.js:4:16". */
#include <string.h>

#include "util/runtime/runtime.h"

/* These mark the interpreter, the baseline and the two optimising compilers, and a variant. */
#define TIER_MARKS "~^+*"
#define SPECIALISED_MARK "'"

static bool take_prefix(struct bytes *name, const char *prefix)
{
	size_t length = strlen(prefix);

	if (name->size < length || memcmp(name->data, prefix, length) != 0)
		return false;
	*name = (struct bytes){ name->data + length, name->size - length };
	return true;
}

/* The word before the colon says how the function came to be compiled, and differs by tier. */
static bool take_tier(struct bytes *name)
{
	static const char *const kinds[] = { "JS:",	"LazyCompile:", "Function:",
					     "Script:", "Eval:",	"InterpretedFunction:" };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!take_prefix(name, kinds[i]))
			continue;
		if (name->size && *name->data && strchr(TIER_MARKS, *name->data))
			*name = (struct bytes){ name->data + 1, name->size - 1 };
		take_prefix(name, SPECIALISED_MARK);
		return true;
	}
	return false;
}

/* Takes ":NUMBER" off the end of @text. */
static bool take_number(struct bytes *text, u32 *number)
{
	size_t start = text->size;

	while (start && g_ascii_isdigit(text->data[start - 1]))
		start--;
	if (!start || start == text->size || text->data[start - 1] != ':')
		return false;
	*number = 0;
	for (size_t i = start; i < text->size; i++)
		*number = *number * 10 + (text->data[i] - '0');
	text->size = start - 1;
	return true;
}

/* Both a name and a path may hold spaces, as in "get size /my app/a.js". */
static struct bytes find_file(struct bytes text)
{
	const u8 *space = memmem(text.data, text.size, " file:", strlen(" file:")) ?:
				  memmem(text.data, text.size, " /", strlen(" /")) ?:
				  memrchr(text.data, ' ', text.size);
	struct bytes file = {};

	if (space)
		file = (struct bytes){ space + 1, text.data + text.size - space - 1 };
	take_prefix(&file, "file://");
	return file;
}

static bool parse_name(struct bytes name, struct generated_name *parsed)
{
	if (!take_tier(&name))
		return false;
	*parsed = (struct generated_name){ "JS:", name };
	/* The column follows the line, except in old releases. */
	if (take_number(&name, &parsed->line)) {
		take_number(&name, &parsed->line);
		parsed->file = find_file(name);
	}
	return true;
}

const struct runtime runtime_v8 = {
	.name = "v8",
	.files = (const char *const[]){ "node", "nodejs", "libnode.so*", NULL },
	.naming_remedy = "start node with --perf-basic-prof --interpreted-frames-native-stack",
	.interpreter_function = "Builtins_InterpreterEntryTrampoline",
	.interpreter_remedy = "start node with --interpreted-frames-native-stack",
	.keeps_frame_pointers = true,
	.parse_name = parse_name,
};
