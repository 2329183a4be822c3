/* SPDX-License-Identifier: GPL-2.0-only */
/* An image is the bytes of an ELF file of any class and byte order. Any thread may use one. */
#ifndef PERFSF_OBJECT_IMAGE_H
#define PERFSF_OBJECT_IMAGE_H

#include <pthread.h>

#include "util/base/error.h"
#include "util/object/build-id.h"

struct segment {
	/* These hold PT_* and PF_* values. */
	u32 type;
	u32 flags;
	u64 offset;
	u64 address;
	u64 memory_size;
	/* The part of the segment that the file holds. */
	struct bytes bytes;
};

struct section {
	const char *name;
	/* These hold SHT_* and SHF_* values. */
	u32 type;
	u64 flags;
	u64 address;
	u64 size;
	u32 link;
	u64 entry_size;
	/*
	 * The bytes in the file, which may be compressed: see image__section_bytes(). They are
	 * empty for SHT_NOBITS.
	 */
	struct bytes stored;
};

struct image {
	/* The path where the file was found, for use in messages. */
	char *path;
	struct bytes file;
	bool is_64_bit;
	bool big_endian;
	/* The file's byte order is not the host's. */
	bool swap;
	/* These hold EM_* and ET_* values. */
	u16 machine;
	u16 type;
	u64 entry;
	struct build_id build_id;
	struct segment *segments;
	u32 nr_segments;
	/* The array is indexed by ELF section number. */
	struct section *sections;
	u32 nr_sections;
	/* The file has no section headers, so a few were made from its segments. */
	bool has_inferred_sections;

	/* The remaining fields are private. */
	enum image_storage {
		IMAGE_BORROWED,
		IMAGE_MAPPED,
		IMAGE_ALLOCATED
	} storage;
	struct bytes *inflated;
	/* A copy of the file's start when it was opened. It usually includes the build-id. */
	u8 head[1024];
	pthread_mutex_t lock;
};

struct image *image__open(const char *path, GError **err);
/* Takes over @file unless it is borrowed, even on failure. */
struct image *image__new(const char *path, struct bytes file, enum image_storage storage,
			 GError **err);
void image__free(struct image *image);
DEFINE_AUTO(image)
/* Frees the decompressed sections and drops resident pages. Both come back when needed. */
void image__trim(struct image *image);

/*
 * Returns false once the file has been overwritten in place. Bytes that were read just before may
 * then belong to another build.
 */
bool image__is_intact(const struct image *image);

/* These return NULL if there is none. A section without bytes in the file does not count. */
const struct section *image__section(const struct image *image, const char *name);
/* Returns the section of a symbol, given the number that it states and its address. */
const struct section *image__section_of(const struct image *image, u32 index, u64 address);
const struct segment *image__segment(const struct image *image, u32 type);
/* Decompresses the section on first use. The result is empty if @section is NULL or damaged. */
struct bytes image__section_bytes(const struct image *image, const struct section *section);

/* These convert between file offsets and link-time addresses, within the loaded segments. */
bool image__address_of(const struct image *image, u64 offset, u64 *address);
bool image__offset_of(const struct image *image, u64 address, u64 *offset);
/* Returns the bytes from @address to the end of its segment, which may be none. */
struct bytes image__bytes_at(const struct image *image, u64 address);

#endif
