// SPDX-License-Identifier: GPL-2.0-only
#include "util/object/build-id.h"

#include <elf.h>

#include "util/base/cursor.h"

struct build_id build_id__make(const void *bytes, size_t size)
{
	struct build_id id = {}, none = {};

	if (size)
		memcpy(id.bytes, bytes, MIN(size, BUILD_ID_SIZE));
	if (memcmp(id.bytes, none.bytes, BUILD_ID_SIZE))
		id.size = MIN(size, BUILD_ID_SIZE);
	return id;
}

struct build_id build_id__parse(const char *hex)
{
	u8 bytes[BUILD_ID_SIZE];
	size_t size = 0;

	for (; *hex && size < BUILD_ID_SIZE; hex += 2) {
		if (!g_ascii_isxdigit(hex[0]) || !g_ascii_isxdigit(hex[1]))
			return (struct build_id){};
		bytes[size++] = g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]);
	}
	return build_id__make(bytes, size);
}

static const void *take_padded(struct cursor *cursor, u32 size)
{
	const void *start = cursor__take(cursor, size);

	cursor__take(cursor, -size % 4);
	return start;
}

struct build_id build_id__from_notes(struct bytes notes, bool swap)
{
	struct cursor cursor = cursor__make(notes.data, notes.size, swap);

	while (cursor__left(&cursor)) {
		u32 name_size = cursor__u32(&cursor);
		u32 size = cursor__u32(&cursor);
		u32 type = cursor__u32(&cursor);
		const void *name = take_padded(&cursor, name_size);
		const void *content = take_padded(&cursor, size);

		if (name && content && type == NT_GNU_BUILD_ID && name_size == sizeof("GNU") &&
		    !memcmp(name, "GNU", name_size))
			return build_id__make(content, size);
	}
	return (struct build_id){};
}

struct build_id build_id__digest(struct bytes content)
{
	g_autofree char *hex =
		g_compute_checksum_for_data(G_CHECKSUM_SHA1, content.data, content.size);

	return build_id__parse(hex);
}

struct build_id build_id__digest_text(const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return build_id__digest((struct bytes){ (const u8 *)text, strlen(text) });
}

struct build_id build_id__of_running_kernel(const char *module)
{
	g_autofree char *path =
		module ? g_strdup_printf("/sys/module/%s/notes/.note.gnu.build-id", module) :
			 g_strdup("/sys/kernel/notes");
	g_autofree char *notes = NULL;
	size_t size;

	if ((module && strchr(module, '/')) || !g_file_get_contents(path, &notes, &size, NULL))
		return (struct build_id){};
	return build_id__from_notes((struct bytes){ (const u8 *)notes, size }, false);
}

bool build_id__equal(const struct build_id *a, const struct build_id *b)
{
	return a->size && b->size && !memcmp(a->bytes, b->bytes, BUILD_ID_SIZE);
}

struct build_id_text build_id__text(const struct build_id *id)
{
	static const char digits[] = "0123456789abcdef";
	struct build_id_text text = {};

	for (size_t i = 0; i < id->size; i++) {
		text.hex[2 * i] = digits[id->bytes[i] >> 4];
		text.hex[2 * i + 1] = digits[id->bytes[i] & 0xf];
	}
	return text;
}
