// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/code-origin.h"

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/process/memory.h"

#define PROBES 3
#define PROBE_SIZE 256

/* Compares a few places, within the code that the range holds. */
static bool holds_text(pid_t pid, u64 start, u64 size, const struct image *image, u64 offset)
{
	for (u32 i = 0; image && i < image->nr_segments; i++) {
		const struct segment *text = &image->segments[i];
		u64 from = MAX(offset, text->offset);
		u64 to = MIN(offset + size, text->offset + text->bytes.size);
		u8 seen[PROBE_SIZE];

		if (text->type != PT_LOAD || !(text->flags & PF_X) || from + PROBE_SIZE > to)
			continue;
		for (int probe = 0; probe < PROBES; probe++) {
			u64 at = from + (to - from - PROBE_SIZE) / (PROBES - 1) * probe;

			if (!process__read(pid, start + (at - offset), seen, sizeof(seen)) ||
			    memcmp(seen, image->file.data + at, sizeof(seen)) != 0)
				return false;
		}
		return true;
	}
	return false;
}

bool code_origin__is_copy_of(pid_t pid, u64 start, u64 size, const struct mapping *known)
{
	return known && known->object->kind == OBJECT_FILE &&
	       holds_text(pid, start, size, object__image(known->object),
			  mapping__offset_of(known, start));
}

/* The neighbour may be any segment of the file, and each gives another place for the text. */
bool code_origin__find_text(struct object_set *objects, struct object_description *anonymous,
			    const struct object_description *neighbour)
{
	bool is_adjacent = neighbour->start + neighbour->size == anonymous->start ||
			   anonymous->start + anonymous->size == neighbour->start;
	struct object *object =
		is_adjacent && neighbour->inode ? object_set__add(objects, neighbour) : NULL;
	const struct image *image = object ? object__image(object) : NULL;

	for (u32 i = 0; image && i < image->nr_segments; i++) {
		const struct segment *segment = &image->segments[i];
		u64 address = anonymous->start - neighbour->start + neighbour->offset +
			      (segment->address - segment->offset);
		u64 last = getpagesize() - 1, offset;

		/* The text need not start with its first page. */
		if (segment->type != PT_LOAD ||
		    !(image__offset_of(image, address + last, &offset) ||
		      image__offset_of(image, address + (last = 0), &offset)) ||
		    !holds_text(anonymous->pid, anonymous->start, anonymous->size, image,
				offset - last))
			continue;
		*anonymous = (struct object_description){
			neighbour->path,	   .major = neighbour->major,
			.minor = neighbour->minor, .inode = neighbour->inode,
			.pid = anonymous->pid,	   .start = anonymous->start,
			.size = anonymous->size,   .offset = offset - last
		};
		return true;
	}
	return false;
}

bool code_origin__is_plain_file(pid_t pid, const char *path)
{
	g_autofree char *inside = g_strdup_printf("/proc/%d/root%s", pid, path);
	int fd = *path == '/' ? file__open_regular(inside, &(struct stat){}, NULL) : -1;
	char magic[SELFMAG];
	bool is_plain;

	if (fd < 0)
		return false;
	is_plain = read(fd, magic, sizeof(magic)) == sizeof(magic) &&
		   memcmp(magic, ELFMAG, SELFMAG) != 0;
	close(fd);
	return is_plain;
}
