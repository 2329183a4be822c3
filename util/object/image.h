/* SPDX-License-Identifier: GPL-2.0-only */
/* An ELF file of any class and byte order, as bytes. Any thread may use one. */
#ifndef PERFSF_OBJECT_IMAGE_H
#define PERFSF_OBJECT_IMAGE_H

#include <pthread.h>

#include "util/base/error.h"
#include "util/object/build-id.h"

struct segment {
	/* PT_* and PF_*. */
	u32 type;
	u32 flags;
	u64 offset;
	u64 address;
	u64 memory_size;
	/* What the file holds of it. */
	struct bytes bytes;
};

struct section {
	const char *name;
	/* SHT_* and SHF_*. */
	u32 type;
	u64 flags;
	u64 address;
	u64 size;
	u32 link;
	u64 entry_size;
	/* As stored, so perhaps compressed; empty for SHT_NOBITS. See image__section_bytes(). */
	struct bytes stored;
};

struct image {
	/* Where it was found, for messages. */
	char *path;
	struct bytes file;
	bool is_64_bit;
	bool big_endian;
	/* Its byte order is not the host's. */
	bool swap;
	/* EM_* and ET_*. */
	u16 machine;
	u16 type;
	u64 entry;
	struct build_id build_id;
	struct segment *segments;
	u32 nr_segments;
	/* By ELF section index. */
	struct section *sections;
	u32 nr_sections;

	/* Private. */
	enum image_storage {
		IMAGE_BORROWED,
		IMAGE_MAPPED,
		IMAGE_ALLOCATED
	} storage;
	struct bytes *inflated;
	/* As it was at first: the headers, and in any usual layout the build-id. */
	u8 head[1024];
	pthread_mutex_t lock;
};

struct image *image__open(const char *path, GError **err);
/* Takes over @file unless it is borrowed, also on failure. */
struct image *image__new(const char *path, struct bytes file, enum image_storage storage,
			 GError **err);
void image__free(struct image *image);
DEFINE_AUTO(image)
/* Frees the decompressed sections and drops resident pages. Both come back when needed. */
void image__trim(struct image *image);

/* False once the file has been overwritten in place: what was read just before may be another's. */
bool image__is_intact(const struct image *image);

/* NULL where there is none. Sections that the file holds no bytes of do not count. */
const struct section *image__section(const struct image *image, const char *name);
const struct segment *image__segment(const struct image *image, u32 type);
/* Decompressed on first use, and kept. Empty if @section is NULL or damaged. */
struct bytes image__section_bytes(const struct image *image, const struct section *section);

/* Between file offsets and link-time addresses. False outside the loaded segments. */
bool image__address_of(const struct image *image, u64 offset, u64 *address);
bool image__offset_of(const struct image *image, u64 address, u64 *offset);
/* The bytes from @address to the end of its segment; empty if there are none. */
struct bytes image__bytes_at(const struct image *image, u64 address);

#endif
