// SPDX-License-Identifier: GPL-2.0-only
#include "util/cfi/image.h"

#include <elf.h>

/* Without section headers, only the search table says where .eh_frame begins. */
static void find_frames_by_search_table(const struct image *image, struct cfi_sections *sections)
{
	struct bytes table = sections->search_table;
	struct cursor cursor = cursor__make(table.data, table.size, image->swap);
	const u8 *head = cursor__take(&cursor, 4);

	if (!head)
		return;
	sections->frames_address =
		cfi__read_pointer(&cursor, head[1], table.data, sections->search_table_address);
	if (!cursor.overrun)
		sections->frames = image__bytes_at(image, sections->frames_address);
}

struct cfi_sections image__eh_frame(const struct image *image)
{
	const struct section *section = image__section(image, ".eh_frame");
	const struct segment *search_table = image__segment(image, PT_GNU_EH_FRAME);
	struct cfi_sections sections = { .swap = image->swap };

	if (search_table) {
		sections.search_table = search_table->bytes;
		sections.search_table_address = search_table->address;
	}
	if (section) {
		sections.frames = section->stored;
		sections.frames_address = section->address;
	} else if (!image__section(image, ".text")) {
		find_frames_by_search_table(image, &sections);
	}
	return sections;
}
