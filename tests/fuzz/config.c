// SPDX-License-Identifier: GPL-2.0-only
/* The input as a file of settings. Setting one value must leave all others as they were. */
#include "util/config/config.h"

#define KEY "report.children"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
	g_autofree char *value = g_strndup(text->str + size / 2, 16);
	AUTO_CONFIG before = {};
	AUTO_CONFIG after = {};
	bool is_valid = config__parse(&before, "input", (struct bytes){ data, size }, NULL);

	g_assert(config__edit(text, "input", KEY, value, NULL) == is_valid);
	if (!is_valid)
		return 0;
	g_assert(
		config__parse(&after, "input", (struct bytes){ (u8 *)text->str, text->len }, NULL));
	g_assert(!strcmp(config__find(&after, KEY)->value, value));
	for (u32 i = 0; i < MIN(before.entries.nr, 32); i++) {
		const char *key = before.entries.at[i].key;

		g_assert(!g_ascii_strcasecmp(key, KEY) ||
			 !strcmp(config__find(&before, key)->value,
				 config__find(&after, key)->value));
	}
	return 0;
}
