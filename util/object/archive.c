// SPDX-License-Identifier: GPL-2.0-only
#include "util/object/archive.h"

#include <tar.h>

#include "util/base/cursor.h"
#include "util/base/vec.h"

#define MARKER_NAME "perf-sf-archive"
#define MARKER_CONTENT "1\n"
#define RECORDING_NAME "perf.data"
#define BLOCK_SIZE 512
/* Sizes from here on do not fit in octal, and are stored in base 256 as GNU tar does. */
#define OCTAL_SIZE_LIMIT (UINT64_C(1) << 33)

struct tar_header {
	char name[100];
	char mode[8];
	char uid[8];
	char gid[8];
	char size[12];
	char mtime[12];
	char checksum[8];
	char type;
	char link[100];
	char magic[TMAGLEN];
	char version[TVERSLEN];
	char unused[247];
};

struct archive_member {
	const struct tar_header *header;
	struct bytes content;
};

struct archive {
	struct source *source;
	/* The entries are sorted by name. */
	VEC(struct archive_member) entries;
};

static u64 parse_number(const char *field, size_t size)
{
	u64 number = 0;

	if (field[0] & 0x80) {
		for (size_t i = 1; i < size; i++)
			number = number << 8 | (u8)field[i];
		return number;
	}
	for (size_t i = 0; i < size && field[i] >= '0' && field[i] <= '7'; i++)
		number = number * 8 + (field[i] - '0');
	return number;
}

static u32 checksum_of(struct tar_header header)
{
	u32 sum = 0;

	memset(header.checksum, ' ', sizeof(header.checksum));
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((const u8 *)&header)[i];
	return sum;
}

bool archive__recognise(struct bytes head)
{
	const struct tar_header *header = (const void *)head.data;

	return head.size >= BLOCK_SIZE && !memcmp(header->name, MARKER_NAME, sizeof(MARKER_NAME)) &&
	       !memcmp(header->magic, TMAGIC, strlen(TMAGIC));
}

static int compare_name(const void *name, const void *entry)
{
	const struct tar_header *header = ((const struct archive_member *)entry)->header;

	return strncmp(name, header->name, sizeof(header->name));
}

static int compare_entries(const void *a, const void *b, void *unused)
{
	return compare_name(((const struct archive_member *)a)->header->name, b);
}

static bool read_entries(struct archive *archive, struct bytes bytes, GError **err)
{
	struct cursor cursor = cursor__make(bytes.data, bytes.size, false);
	const struct tar_header *header;

	while ((header = cursor__take(&cursor, BLOCK_SIZE)) && header->name[0]) {
		u64 size = parse_number(header->size, sizeof(header->size));
		struct archive_member entry = { header, { cursor__take(&cursor, size), size } };

		if (parse_number(header->checksum, sizeof(header->checksum)) !=
		    checksum_of(*header))
			return fail(err, "the archive is damaged at offset %td",
				    (const u8 *)header - bytes.data);
		cursor__take(&cursor, -size % BLOCK_SIZE);
		if (header->type == REGTYPE && !vec__push(&archive->entries, entry))
			return fail_memory(err);
	}
	vec__sort(&archive->entries, compare_entries, NULL);
	return header || fail(err, "the archive is cut short: copy it again");
}

static bool check_entries(const struct archive *archive, GError **err)
{
	struct bytes marker = archive__find(archive, MARKER_NAME);

	if (marker.size != strlen(MARKER_CONTENT) ||
	    memcmp(marker.data, MARKER_CONTENT, marker.size))
		return fail(
			err,
			"the archive has an unknown version: read it with the perf-sf that wrote it");
	return archive__recording(archive).size || fail(err, "the archive holds no recording");
}

struct archive *archive__open(struct source *source, GError **err)
{
	AUTO(archive) *archive = g_atomic_rc_box_new0(struct archive);

	archive->source = source__get(source);
	if (!source__read_all(source, err))
		return NULL;
	if (read_entries(archive, source->all, err) && check_entries(archive, err))
		return g_steal_pointer(&archive);
	g_prefix_error(err, "%s: ", source->name);
	return NULL;
}

struct archive *archive__get(struct archive *archive)
{
	return g_atomic_rc_box_acquire(archive);
}

static void release_archive(void *pointer)
{
	struct archive *archive = pointer;

	vec__release(&archive->entries);
	source__free(archive->source);
}

void archive__free(struct archive *archive)
{
	if (archive)
		g_atomic_rc_box_release_full(archive, release_archive);
}

void archive__trim(struct archive *archive)
{
	source__discard(archive->source, archive__recording(archive));
	source__release(archive->source, 0, archive->source->all.size);
}

struct bytes archive__find(const struct archive *archive, const char *name)
{
	const struct archive_member *entry = NULL;

	if (archive->entries.nr)
		entry = bsearch(name, archive->entries.at, archive->entries.nr, sizeof(*entry),
				compare_name);
	return entry ? entry->content : (struct bytes){};
}

struct bytes archive__recording(const struct archive *archive)
{
	return archive__find(archive, RECORDING_NAME);
}

static char *part_name(u32 index)
{
	return g_strdup_printf(RECORDING_NAME ".%u", index);
}

struct source *archive__open_recording(const struct archive *archive, GError **err)
{
	AUTO(source) *recording =
		source__from_part(archive->source, archive__recording(archive), err);

	while (recording) {
		g_autofree char *name = part_name(recording->parts.nr);
		struct bytes part = archive__find(archive, name);

		if (!part.data)
			break;
		if (!source__add_part(recording, source__from_part(archive->source, part, err),
				      err))
			return NULL;
	}
	return g_steal_pointer(&recording);
}

static void write_zeros(FILE *file, size_t size)
{
	static const u8 zeros[2 * BLOCK_SIZE];

	fwrite(zeros, 1, size, file);
}

void archive__write_entry(FILE *file, const char *name, struct bytes content)
{
	struct tar_header header = { .mode = "0000600",
				     .uid = "0000000",
				     .gid = "0000000",
				     .mtime = "00000000000",
				     .type = REGTYPE,
				     .magic = TMAGIC,
				     .version = { '0', '0' } };
	u64 size = content.size, big_endian_size = GUINT64_TO_BE(size);

	g_strlcpy(header.name, name, sizeof(header.name));
	if (size < OCTAL_SIZE_LIMIT) {
		snprintf(header.size, sizeof(header.size), "%011" PRIo64, size);
	} else {
		header.size[0] = (char)0x80;
		memcpy(header.size + 4, &big_endian_size, sizeof(big_endian_size));
	}
	snprintf(header.checksum, sizeof(header.checksum), "%06o", checksum_of(header));
	fwrite(&header, 1, sizeof(header), file);
	if (size)
		fwrite(content.data, 1, size, file);
	write_zeros(file, -size % BLOCK_SIZE);
}

void archive__write_once(FILE *file, const char *name, struct bytes content,
			 struct string_pool *written)
{
	u32 nr_written = written->strings.nr;

	/* If the name cannot be kept, the worst result is a second copy of the entry. */
	if (!string_pool__add(written, name, strlen(name)) || written->strings.nr > nr_written)
		archive__write_entry(file, name, content);
}

void archive__write_start(FILE *file, const struct source *recording)
{
	archive__write_entry(file, MARKER_NAME,
			     (struct bytes){ (const u8 *)MARKER_CONTENT, strlen(MARKER_CONTENT) });
	archive__write_entry(file, RECORDING_NAME, recording->all);
	for (u32 i = 0; i < recording->parts.nr; i++) {
		g_autofree char *name = part_name(i);

		archive__write_entry(file, name, recording->parts.at[i]->all);
	}
}

void archive__write_end(FILE *file)
{
	write_zeros(file, 2 * BLOCK_SIZE);
}
