// SPDX-License-Identifier: GPL-2.0-only
/* Reads the tables in which HotSpot describes its own structures to debuggers. */
#include "util/object/elf-symbols.h"
#include "util/runtime/hotspot/jvm.h"

#define MAX_ENTRIES 8192
#define MAX_ENTRY_SIZE 128

/* A field has moved between classes and been renamed, so a member may have several rows. */
struct wanted_field {
	/* @field is NULL if the size of the type is wanted. */
	const char *type, *field;
	size_t member;
};

#define WANT(member, type, field)                                                                  \
	{                                                                                          \
		type, field, offsetof(struct jvm_layout, member)                                   \
	}

static const struct wanted_field wanted_fields[] = {
	WANT(version, "Abstract_VM_Version", "_vm_major_version"),
	WANT(heaps, "CodeCache", "_heaps"),
	WANT(call_stub_return, "StubRoutines", "_call_stub_return_address"),
	WANT(object_heap, "Universe", "_collectedHeap"),
	WANT(collections, "CollectedHeap", "_total_collections"),
	WANT(full_collections, "CollectedHeap", "_total_full_collections"),
	WANT(array_length, "GenericGrowableArray", "_len"),
	WANT(array_length, "GrowableArrayBase", "_len"),
	WANT(array_data, "GrowableArray<int>", "_data"),
	WANT(heap_memory, "CodeHeap", "_memory"),
	WANT(heap_map, "CodeHeap", "_segmap"),
	WANT(heap_shift, "CodeHeap", "_log2_segment_size"),
	WANT(space_low, "VirtualSpace", "_low_boundary"),
	WANT(space_end, "VirtualSpace", "_high_boundary"),
	WANT(block_size, "HeapBlock", NULL),
	WANT(block_used, "HeapBlock::Header", "_used"),
	WANT(blob_name, "CodeBlob", "_name"),
	WANT(blob_size, "CodeBlob", "_size"),
	WANT(blob_frame_size, "CodeBlob", "_frame_size"),
	WANT(blob_frame_complete, "CodeBlob", "_frame_complete_offset"),
	WANT(blob_code, "CodeBlob", "_code_begin"),
	WANT(blob_code_offset, "CodeBlob", "_code_offset"),
	WANT(blob_data_offset, "CodeBlob", "_data_offset"),
	WANT(blob_mutable_data, "CodeBlob", "_mutable_data"),
	WANT(blob_relocation_size, "CodeBlob", "_relocation_size"),
	WANT(method, "CompiledMethod", "_method"),
	WANT(method, "nmethod", "_method"),
	WANT(compile_id, "nmethod", "_compile_id"),
	WANT(entry, "nmethod", "_verified_entry_point"),
	WANT(entry_offset, "nmethod", "_verified_entry_offset"),
	WANT(original_pc, "nmethod", "_orig_pc_offset"),
	WANT(deopt, "CompiledMethod", "_deopt_handler_begin"),
	WANT(deopt_offset, "nmethod", "_deopt_handler_offset"),
	WANT(immutable_data, "nmethod", "_immutable_data"),
	WANT(places, "nmethod", "_scopes_pcs_offset"),
	WANT(places_end, "nmethod", "_dependencies_offset"),
	WANT(scopes, "CompiledMethod", "_scopes_data_begin"),
	WANT(scopes_offset, "nmethod", "_scopes_data_offset"),
	WANT(metadata, "nmethod", "_metadata_offset"),
	WANT(place_size, "PcDesc", NULL),
	WANT(place_pc, "PcDesc", "_pc_offset"),
	WANT(place_scope, "PcDesc", "_scope_decode_offset"),
	WANT(constant_method, "Method", "_constMethod"),
	WANT(constant_method_size, "ConstMethod", NULL),
	WANT(pool, "ConstMethod", "_constants"),
	WANT(name_index, "ConstMethod", "_name_index"),
	WANT(code_size, "ConstMethod", "_code_size"),
	WANT(flags, "ConstMethod", "_flags"),
	WANT(flags, "ConstMethod", "_flags._flags"),
	WANT(total_words, "ConstMethod", "_constMethod_size"),
	WANT(pool_size, "ConstantPool", NULL),
	WANT(pool_holder, "ConstantPool", "_pool_holder"),
	WANT(pool_source, "ConstantPool", "_source_file_name_index"),
	WANT(class_name, "Klass", "_name"),
	WANT(class_source, "InstanceKlass", "_source_file_name_index"),
	WANT(symbol_length, "Symbol", "_length"),
	WANT(symbol_body, "Symbol", "_body"),
};

struct library_reader {
	pid_t pid;
	const struct image *image;
	/* What to add to a link-time address. */
	u64 bias;
	bool has_failed;
};

static u64 read_variable(struct library_reader *reader, const char *table, const char *suffix)
{
	g_autofree char *name = g_strconcat("gHotSpotVM", table, suffix, NULL);
	u64 address = image__find_symbol(reader->image, ".dynsym", name).value, value = 0;

	reader->has_failed |= !address || !process__read(reader->pid, reader->bias + address,
							 &value, sizeof(value));
	return value;
}

static u64 word_in(const u8 *entry, u64 offset)
{
	u64 word = 0;

	if (offset <= MAX_ENTRY_SIZE - sizeof(word))
		memcpy(&word, entry + offset, sizeof(word));
	return word;
}

/* The names are constants, so they are read from the file. */
static const char *text_in(const struct library_reader *reader, const u8 *entry, u64 offset)
{
	struct bytes bytes = image__bytes_at(reader->image, word_in(entry, offset) - reader->bias);
	struct cursor text = cursor__make(bytes.data, bytes.size, false);

	return cursor__string(&text);
}

static void note(struct jvm_layout *layout, const char *type, const char *field, u64 value)
{
	for (size_t i = 0; i < ARRAY_SIZE(wanted_fields); i++)
		if (!strcmp(wanted_fields[i].type, type) &&
		    !g_strcmp0(wanted_fields[i].field, field))
			*(s64 *)((char *)layout + wanted_fields[i].member) = (s64)value;
}

static void read_table(struct jvm_layout *layout, struct library_reader *reader, bool has_fields)
{
	const char *table = has_fields ? "Struct" : "Type";
	u64 next = read_variable(reader, table, "s");
	u64 stride = read_variable(reader, table, "EntryArrayStride");
	u64 type = read_variable(reader, table, "EntryTypeNameOffset");
	u64 field = has_fields ? read_variable(reader, table, "EntryFieldNameOffset") : 0;
	u64 address = has_fields ? read_variable(reader, table, "EntryAddressOffset") : UINT64_MAX;
	u64 value =
		read_variable(reader, table, has_fields ? "EntryOffsetOffset" : "EntrySizeOffset");
	u8 entry[MAX_ENTRY_SIZE] = {};

	for (u32 i = 0; i < MAX_ENTRIES && !reader->has_failed; i++, next += stride) {
		reader->has_failed =
			stride > sizeof(entry) || !process__read(reader->pid, next, entry, stride);
		if (!word_in(entry, type))
			break;
		note(layout, text_in(reader, entry, type),
		     has_fields ? text_in(reader, entry, field) : NULL,
		     word_in(entry, address) ?: word_in(entry, value));
	}
}

bool jvm_layout__read(struct jvm_layout *layout, pid_t pid, const struct mapping *library)
{
	struct library_reader reader = { pid, object__image(library->object) };
	u64 middle = library->start + (library->end - library->start) / 2, address;

	memset(layout, -1, sizeof(*layout));
	if (!reader.image ||
	    !image__address_of(reader.image, mapping__offset_of(library, middle), &address))
		return false;
	reader.bias = middle - address;
	read_table(layout, &reader, true);
	read_table(layout, &reader, false);
	return !reader.has_failed && layout->heaps != -1;
}
