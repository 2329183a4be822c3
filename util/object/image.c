// SPDX-License-Identifier: GPL-2.0-only
#include "util/object/image.h"

#include <gelf.h>
#include <stdlib.h>

#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/object/decompress.h"
#include "util/object/headers.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

static struct bytes file_part(const struct image *image, u64 offset, u64 size)
{
	if (offset > image->file.size)
		return (struct bytes){};
	return (struct bytes){ image->file.data + offset, MIN(size, image->file.size - offset) };
}

static bool read_segments(struct image *image, Elf *elf)
{
	size_t count;
	GElf_Phdr header;

	if (elf_getphdrnum(elf, &count) || !count)
		return true;
	image->segments = calloc(count, sizeof(*image->segments));
	if (!image->segments)
		return false;
	while (image->nr_segments < count && gelf_getphdr(elf, image->nr_segments, &header))
		image->segments[image->nr_segments++] = (struct segment){
			.type = header.p_type,
			.flags = header.p_flags,
			.offset = header.p_offset,
			.address = header.p_vaddr,
			.memory_size = header.p_memsz,
			.bytes = file_part(image, header.p_offset, header.p_filesz),
		};
	return true;
}

static struct section make_section(const struct image *image, const GElf_Shdr *header,
				   struct bytes names)
{
	struct cursor name = cursor__make(names.data, names.size, false);

	cursor__take(&name, header->sh_name);
	return (struct section){
		.name = cursor__string(&name),
		.type = header->sh_type,
		.flags = header->sh_flags,
		.address = header->sh_addr,
		.size = header->sh_size,
		.link = header->sh_link,
		.entry_size = header->sh_entsize,
		.stored = file_part(image, header->sh_offset,
				    header->sh_type == SHT_NOBITS ? 0 : header->sh_size),
	};
}

static bool read_sections(struct image *image, Elf *elf)
{
	size_t count, names_index;
	struct bytes names = {};
	GElf_Shdr header;

	if (elf_getshdrnum(elf, &count) || !count)
		return true;
	image->sections = calloc(count, sizeof(*image->sections));
	image->inflated = calloc(count, sizeof(*image->inflated));
	if (!image->sections || !image->inflated)
		return false;
	if (!elf_getshdrstrndx(elf, &names_index) &&
	    gelf_getshdr(elf_getscn(elf, names_index), &header))
		names = file_part(image, header.sh_offset, header.sh_size);
	while (image->nr_sections < count &&
	       gelf_getshdr(elf_getscn(elf, image->nr_sections), &header))
		image->sections[image->nr_sections++] = make_section(image, &header, names);
	return true;
}

/* Sections are tried first, because the segments of a debug file may point at other bytes. */
static void find_build_id(struct image *image)
{
	for (u32 i = 0; i < image->nr_sections && !image->build_id.size; i++)
		if (image->sections[i].type == SHT_NOTE)
			image->build_id =
				build_id__from_notes(image->sections[i].stored, image->swap);
	for (u32 i = 0; i < image->nr_segments && !image->build_id.size; i++)
		if (image->segments[i].type == PT_NOTE)
			image->build_id =
				build_id__from_notes(image->segments[i].bytes, image->swap);
}

static bool read_headers(struct image *image, Elf *elf, GError **err)
{
	GElf_Ehdr header;

	if (!elf || !gelf_getehdr(elf, &header))
		return fail(err, "%s: not an ELF file", image->path);
	image->is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
	image->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	image->swap = image->big_endian != HOST_BIG_ENDIAN;
	image->machine = header.e_machine;
	image->type = header.e_type;
	image->entry = header.e_entry;
	if (!read_segments(image, elf) || !read_sections(image, elf) ||
	    !image__infer_sections(image) || !image__infer_segments(image))
		return fail_memory(err);
	find_build_id(image);
	return true;
}

static void __attribute__((constructor)) start_libelf(void)
{
	elf_version(EV_CURRENT);
}

struct image *image__new(const char *path, struct bytes file, enum image_storage storage,
			 GError **err)
{
	AUTO(image) *image = g_new0(struct image, 1);
	Elf *elf = file.size >= sizeof(Elf32_Ehdr) && !memcmp(file.data, ELFMAG, SELFMAG) ?
			   elf_memory((char *)file.data, file.size) :
			   NULL;
	bool valid;

	image->path = g_strdup(path);
	image->file = file;
	image->storage = storage;
	pthread_mutex_init(&image->lock, NULL);
	if (elf)
		memcpy(image->head, file.data, MIN(file.size, sizeof(image->head)));
	valid = read_headers(image, elf, err);
	elf_end(elf);
	return valid ? g_steal_pointer(&image) : NULL;
}

struct image *image__open(const char *path, GError **err)
{
	struct bytes file;

	return file__map(path, &file, err) ? image__new(path, file, IMAGE_MAPPED, err) : NULL;
}

void image__free(struct image *image)
{
	if (!image)
		return;
	for (u32 i = 0; i < image->nr_sections; i++)
		free((void *)image->inflated[i].data);
	if (image->storage == IMAGE_MAPPED)
		file__unmap(&image->file);
	else if (image->storage == IMAGE_ALLOCATED)
		free((void *)image->file.data);
	pthread_mutex_destroy(&image->lock);
	free(image->inflated);
	free(image->sections);
	free(image->segments);
	g_free(image->path);
	g_free(image);
}

void image__trim(struct image *image)
{
	for (u32 i = 0; i < image->nr_sections; i++) {
		free((void *)image->inflated[i].data);
		image->inflated[i] = (struct bytes){};
	}
	if (image->storage == IMAGE_MAPPED)
		file__release_pages(image->file.data, image->file.data + image->file.size);
}

static bool has_gnu_compression(const struct section *section)
{
	return g_str_has_prefix(section->name, ".zdebug");
}

const struct section *image__section(const struct image *image, const char *name)
{
	for (u32 i = 0; i < image->nr_sections; i++) {
		const struct section *section = &image->sections[i];

		if (section->stored.size &&
		    (!strcmp(section->name, name) || (has_gnu_compression(section) && *name &&
						      !strcmp(section->name + 2, name + 1))))
			return section;
	}
	return NULL;
}

const struct section *image__section_of(const struct image *image, u32 index, u64 address)
{
	if (!image->has_inferred_sections)
		return index < image->nr_sections ? &image->sections[index] : NULL;
	for (u32 i = 0; i < image->nr_sections; i++)
		if ((image->sections[i].flags & SHF_EXECINSTR) &&
		    address - image->sections[i].address < image->sections[i].size)
			return &image->sections[i];
	return NULL;
}

const struct segment *image__segment(const struct image *image, u32 type)
{
	for (u32 i = 0; i < image->nr_segments; i++)
		if (image->segments[i].type == type)
			return &image->segments[i];
	return NULL;
}

static struct bytes inflate_section(const struct image *image, const struct section *section)
{
	struct cursor cursor =
		cursor__make(section->stored.data, section->stored.size, image->swap);
	u32 method = cursor__u32(&cursor);
	struct bytes compressed;
	u64 size;

	if (has_gnu_compression(section)) {
		method = ELFCOMPRESS_ZLIB;
		cursor.swap = !HOST_BIG_ENDIAN;
		size = cursor__u64(&cursor);
	} else if (image->is_64_bit) {
		cursor__u32(&cursor);
		size = cursor__u64(&cursor);
		cursor__u64(&cursor);
	} else {
		size = cursor__u32(&cursor);
		cursor__u32(&cursor);
	}
	compressed = (struct bytes){ cursor.at, cursor__left(&cursor) };
	return method == ELFCOMPRESS_ZSTD ? decompress__zstd(compressed, size) :
					    decompress__zlib(compressed, size);
}

struct bytes image__section_bytes(const struct image *image, const struct section *section)
{
	pthread_mutex_t *lock = (pthread_mutex_t *)&image->lock;
	struct bytes *inflated, bytes;

	if (!section)
		return (struct bytes){};
	if (!(section->flags & SHF_COMPRESSED) && !has_gnu_compression(section))
		return section->stored;
	inflated = &image->inflated[section - image->sections];
	pthread_mutex_lock(lock);
	if (!inflated->data)
		*inflated = inflate_section(image, section);
	bytes = *inflated;
	pthread_mutex_unlock(lock);
	return bytes;
}

bool image__address_of(const struct image *image, u64 offset, u64 *address)
{
	for (u32 i = 0; i < image->nr_segments; i++) {
		const struct segment *segment = &image->segments[i];

		if (segment->type == PT_LOAD && offset - segment->offset < segment->bytes.size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

struct bytes image__bytes_at(const struct image *image, u64 address)
{
	for (u32 i = 0; i < image->nr_segments; i++) {
		const struct segment *segment = &image->segments[i];
		u64 skip = address - segment->address;

		if (segment->type == PT_LOAD && skip < segment->bytes.size)
			return (struct bytes){ segment->bytes.data + skip,
					       segment->bytes.size - skip };
	}
	return (struct bytes){};
}

bool image__offset_of(const struct image *image, u64 address, u64 *offset)
{
	struct bytes bytes = image__bytes_at(image, address);

	if (bytes.size)
		*offset = bytes.data - image->file.data;
	return bytes.size;
}

bool image__is_intact(const struct image *image)
{
	return !memcmp(image->head, image->file.data, MIN(image->file.size, sizeof(image->head)));
}
