// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/json.h"

#include "util/base/text.h"

json_t *json__text(const char *text)
{
	g_autofree char *printable = text__printable(text);

	return json_string_nocheck(printable);
}

json_t *json__count(u64 count)
{
	return count > INT64_MAX ? json_real((double)count) : json_integer((json_int_t)count);
}

void json__append(json_t **array, json_t *value)
{
	if (!json_array_append_new(*array, value))
		return;
	json_decref(*array);
	*array = NULL;
}

bool json__write(json_t *document, FILE *out, size_t flags, GError **err)
{
	bool failed = !document || (json_dumpf(document, out, flags) && !ferror(out));

	json_decref(document);
	if (failed)
		return fail_memory(err);
	fputc('\n', out);
	return true;
}
