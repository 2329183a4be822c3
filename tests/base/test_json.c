// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>

#include "util/base/json.h"

static char *write_document(unsigned int indent)
{
	char *text = NULL;
	size_t size;
	struct json_writer json = { open_memstream(&text, &size), indent, .digits = 8 };

	json__begin_object(&json, NULL);
	json__text(&json, "a\"b", "\\ \n \xff é");
	json__begin_array(&json, "empty");
	json__end_array(&json);
	json__begin_array(&json, "list");
	json__integer(&json, NULL, INT64_MIN);
	json__count(&json, NULL, UINT64_MAX);
	json__real(&json, NULL, 100);
	json__real(&json, NULL, 0.0000125);
	json__text(&json, NULL, NULL);
	json__end_array(&json);
	json__end_object(&json);
	fclose(json.out);
	return text;
}

Test(json, writes_any_bytes_and_any_number)
{
	g_autofree char *text = write_document(0);

	cr_assert_str_eq(text, "{\"a\\\"b\":\"\\\\ \\\\x0a \\\\xff é\",\"empty\":[],\"list\":"
			       "[-9223372036854775808,1.8446744e19,100.0,1.25e-5,null]}\n");
}

Test(json, indents_each_level)
{
	g_autofree char *text = write_document(2);

	cr_assert(strstr(text, ",\n  \"empty\": [],\n  \"list\": [\n    -9"), "%s", text);
	cr_assert(g_str_has_suffix(text, ",\n    null\n  ]\n}\n"), "%s", text);
}
