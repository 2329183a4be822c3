// SPDX-License-Identifier: GPL-2.0-only
#include "util/bpf/btf-cache.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/intern.h"
#include "util/bpf/cache.h"

#define BOOT_ID "/proc/sys/kernel/random/boot_id"

struct extraction {
	struct btf *kernel, *subset;
	/* For each of the kernel's types, its id in the subset, or 0. */
	u32 *ids;
	bool failed;
};

/* Adding a type moves the others, so the result is valid only until then. */
static struct btf_type *copy_of(const struct extraction *extraction, u32 id)
{
	return (struct btf_type *)btf__type_by_id(extraction->subset, extraction->ids[id]);
}

/*
 * Copies a type and those that it holds, and returns its new id. Pointers lose their targets, since
 * libbpf takes any pointer for any other.
 */
static u32 copy_type(struct extraction *extraction, u32 id)
{
	const struct btf_type *type = btf__type_by_id(extraction->kernel, id);
	int added;
	u32 inner;

	if (!id || extraction->ids[id])
		return extraction->ids[id];
	added = btf_is_ptr(type) ? btf__add_ptr(extraction->subset, 0) :
				   btf__add_type(extraction->subset, extraction->kernel, type);
	extraction->failed |= added < 0;
	if (added < 0)
		return 0;
	extraction->ids[id] = added;
	for (u32 i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		inner = copy_type(extraction, btf_members(type)[i].type);
		btf_members(copy_of(extraction, id))[i].type = inner;
	}
	if (btf_is_array(type)) {
		inner = copy_type(extraction, btf_array(type)->type);
		btf_array(copy_of(extraction, id))->type = inner;
		inner = copy_type(extraction, btf_array(type)->index_type);
		btf_array(copy_of(extraction, id))->index_type = inner;
	} else if (btf_is_mod(type) || btf_is_typedef(type)) {
		inner = copy_type(extraction, type->type);
		copy_of(extraction, id)->type = inner;
	}
	return added;
}

/* Returns NULL unless the type is a structure or an enum, and has a name. */
static const char *tag_of(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	return (btf_is_struct(type) || btf_is_any_enum(type)) && type->name_off ?
		       btf__name_by_offset(btf, type->name_off) :
		       NULL;
}

/* A tag with a suffix after "___" needs no care, because the program also has it without. */
static bool extract(struct extraction *extraction, const struct btf *wanted)
{
	g_autoptr(GHashTable) tags = g_hash_table_new(g_str_hash, g_str_equal);
	u32 count = btf__type_cnt(extraction->kernel);
	g_autofree u32 *ids = g_new0(u32, count);
	const char *tag;

	extraction->ids = ids;
	for (u32 id = 1; id < btf__type_cnt(wanted); id++)
		if ((tag = tag_of(wanted, id)))
			g_hash_table_add(tags, (char *)tag);
	for (u32 id = 1; id < count; id++)
		if ((tag = tag_of(extraction->kernel, id)) && g_hash_table_contains(tags, tag))
			copy_type(extraction, id);
	return !extraction->failed;
}

/* Writes the types to @fd, and to the cache unless @entry is NULL. */
static bool write_subset(struct bytes program, int fd, int cache, const char *entry)
{
	struct bpf_object *object = bpf_object__open_mem(program.data, program.size, NULL);
	struct extraction extraction = { btf__load_vmlinux_btf(), btf__new_empty() };
	const void *raw = NULL;
	bool written;
	u32 size = 0;

	if (object && extraction.kernel && extraction.subset &&
	    extract(&extraction, bpf_object__btf(object)))
		raw = btf__raw_data(extraction.subset, &size);
	written = raw && file__write_all(fd, raw, size);
	if (raw && entry)
		bpf_cache__write(cache, entry, (struct bytes){ raw, size });
	btf__free(extraction.subset);
	btf__free(extraction.kernel);
	bpf_object__close(object);
	return written;
}

/* Only the boot's id is sure to change with the kernel. */
static char *entry_name(struct bytes program)
{
	g_autofree char *boot = NULL;

	if (!g_file_get_contents(BOOT_ID, &boot, NULL, NULL))
		return NULL;
	return g_strdup_printf("btf-%016" PRIx64,
			       hash__mix(hash__bytes(boot, strlen(boot)),
					 hash__bytes(program.data, program.size)));
}

int btf_cache__open(int cache, struct bytes program)
{
	int fd = memfd_create("btf", MFD_CLOEXEC);
	g_autofree char *entry = cache < 0 ? NULL : entry_name(program);
	struct bytes cached;
	bool written;

	if (entry && bpf_cache__map(cache, entry, &cached)) {
		written = file__write_all(fd, cached.data, cached.size);
		bpf_cache__unmap(cached);
	} else {
		written = write_subset(program, fd, cache, entry);
	}
	if (!written && fd >= 0)
		close(fd);
	return written ? fd : -1;
}
