// SPDX-License-Identifier: GPL-2.0-only
/* Finds the blob of code at an address in the JVM's code cache, and reads its instructions. */
#include "util/runtime/hotspot/jvm.h"

#define FREE_SEGMENT 0xff
#define MAX_SEGMENT_HOPS 16384
#define CODE_BEFORE 256
#define CODE_AFTER 2048

bool jvm__find_heaps(struct frame_walker *jvm)
{
	const struct jvm_layout *layout = &jvm->layout;
	u64 array = jvm__pointer(jvm, layout->heaps);
	u64 data = jvm__pointer(jvm, array + layout->array_data);
	u64 count = jvm__number(jvm, array + layout->array_length, sizeof(u32));

	jvm->call_stub_return = jvm__pointer(jvm, layout->call_stub_return);
	jvm->version = jvm__number(jvm, layout->version, sizeof(u32));
	jvm->nr_heaps = jvm->call_stub_return ? MIN(count, MAX_CODE_HEAPS) : 0;
	for (u32 i = 0; i < jvm->nr_heaps; i++) {
		u64 heap = jvm__pointer(jvm, data + i * sizeof(u64));

		jvm->heaps[i] = (struct code_heap){
			jvm__pointer(jvm, heap + layout->heap_memory + layout->space_low),
			jvm__pointer(jvm, heap + layout->heap_memory + layout->space_end),
			jvm__pointer(jvm, heap + layout->heap_map + layout->space_low),
			jvm__number(jvm, heap + layout->heap_shift, sizeof(u32)) % 32,
		};
	}
	return jvm->nr_heaps;
}

const struct code_heap *jvm__heap_at(const struct frame_walker *jvm, u64 address)
{
	for (const struct code_heap *heap = jvm->heaps; heap < jvm->heaps + jvm->nr_heaps; heap++)
		if (address >= heap->start && address < heap->end)
			return heap;
	return NULL;
}

/*
 * A segment's byte in the map says how far to go back towards its block. Returns 0 if it is free.
 */
static u64 find_blob_start(struct frame_walker *jvm, const struct code_heap *heap, u64 address)
{
	u64 segment = (address - heap->start) >> heap->shift;

	for (int hop = 0; hop < MAX_SEGMENT_HOPS; hop++) {
		u8 back;

		if (!jvm__read(jvm, heap->map + segment, &back, 1) || back == FREE_SEGMENT ||
		    back > segment)
			break;
		if (!back)
			return heap->start + (segment << heap->shift) + jvm->layout.block_size;
		segment -= back;
	}
	return 0;
}

s64 code_blob__field(const struct code_blob *blob, s64 offset, size_t size)
{
	u32 unused = 8 * (sizeof(u64) - size);
	u64 value = 0;

	if (offset < 0 || offset + size > sizeof(blob->header))
		return 0;
	memcpy(&value, blob->header + offset, size);
	return (s64)(value << unused) >> unused;
}

u64 jvm__code_start(const struct frame_walker *jvm, const struct code_blob *blob)
{
	return (u64)code_blob__field(blob, jvm->layout.blob_code, sizeof(u64)) ?:
		       blob->address + code_blob__field(blob, jvm->layout.blob_code_offset, 4);
}

/* No two compilations have the same number. Returns a hash of what never changes, or 0. */
static u64 read_header(struct frame_walker *jvm, struct code_blob *blob)
{
	const struct jvm_layout *layout = &jvm->layout;
	u8 block[MAX_BLOB_HEADER + 64] = {};
	u64 before = layout->block_size, hash;

	if (before > 64 || (u64)layout->block_used >= before ||
	    (!jvm__read(jvm, blob->address - before, block, before + MAX_BLOB_HEADER) &&
	     !jvm__read(jvm, blob->address - before, block, 128)) ||
	    !block[layout->block_used])
		return 0;
	memcpy(blob->header, block + before, MAX_BLOB_HEADER);
	hash = hash__mix(code_blob__field(blob, layout->blob_name, sizeof(u64)),
			 code_blob__field(blob, layout->blob_size, sizeof(u32)));
	if (blob->kind == BLOB_METHOD)
		hash = hash__mix(hash, code_blob__field(blob, layout->compile_id, sizeof(u32)));
	return hash ?: 1;
}

void code_blob__free(void *pointer)
{
	struct code_blob *blob = pointer;

	intern__release(&blob->sites);
	g_free(blob);
}

static struct code_blob *read_blob(struct frame_walker *jvm, u64 address)
{
	struct code_blob blob = { .address = address };

	if (!read_header(jvm, &blob))
		return NULL;
	blob.size = code_blob__field(&blob, jvm->layout.blob_size, sizeof(u32));
	process__read_some(jvm->process.pid,
			   code_blob__field(&blob, jvm->layout.blob_name, sizeof(u64)), blob.name,
			   sizeof(blob.name) - 1);
	if (!strcmp(blob.name, "nmethod") || !strcmp(blob.name, "native nmethod"))
		blob.kind = BLOB_METHOD;
	else
		blob.kind = strcmp(blob.name, "Interpreter") ? BLOB_STUB : BLOB_INTERPRETER;
	blob.hash = read_header(jvm, &blob);
	return blob.hash && *blob.name ? g_memdup2(&blob, sizeof(blob)) : NULL;
}

/* After the JVM has ended, nothing more can be learnt, and what was last seen stands. */
static bool is_unchanged(struct frame_walker *jvm, struct code_blob *blob)
{
	struct code_blob now;

	if (blob->freshness.checked_at >= jvm->now)
		return true;
	now.address = blob->address;
	now.kind = blob->kind;
	if (read_header(jvm, &now) != blob->hash &&
	    !(jvm->has_ended && (!jvm->reused_at || blob->kind != BLOB_METHOD)))
		return false;
	blob->freshness.checked_at = jvm->now;
	return true;
}

/* Returns NULL if the blob is unknown. One that has been replaced is forgotten. */
static struct code_blob *known_blob(struct frame_walker *jvm, u64 start, bool *was_replaced)
{
	struct code_blob *blob = g_hash_table_lookup(jvm->blobs, &start);

	if (!blob || is_unchanged(jvm, blob))
		return blob;
	g_hash_table_remove(jvm->blobs, &start);
	*was_replaced = true;
	return NULL;
}

static struct code_blob *find_blob(struct frame_walker *jvm, u64 start, bool was_replaced)
{
	struct code_blob *blob = known_blob(jvm, start, &was_replaced);
	struct freshness freshness;

	if (blob)
		return blob;
	blob = start ? read_blob(jvm, start) : NULL;
	freshness = jvm__first_seen(jvm, was_replaced);
	if (!blob)
		return NULL;
	/* Only methods are freed while threads could be sampled in them. */
	blob->freshness = blob->kind != BLOB_METHOD && !was_replaced ?
				  (struct freshness){ jvm->now } :
				  freshness;
	g_hash_table_insert(jvm->blobs, &blob->address, blob);
	jvm->kept_size += sizeof(*blob);
	return blob;
}

struct code_blob *jvm__blob(struct frame_walker *jvm, u64 address, u64 time)
{
	const struct code_heap *heap = jvm__heap_at(jvm, address);
	gpointer segment = heap ? GSIZE_TO_POINTER(address >> heap->shift << heap->shift) : NULL;
	u64 start = GPOINTER_TO_SIZE(g_hash_table_lookup(jvm->blobs_by_segment, segment));
	bool was_replaced = false;
	struct code_blob *blob = known_blob(jvm, start, &was_replaced);

	if (heap && (!blob || address - blob->address >= blob->size)) {
		blob = find_blob(jvm, find_blob_start(jvm, heap, address), start);
		if (blob && g_hash_table_insert(jvm->blobs_by_segment, segment,
						GSIZE_TO_POINTER(blob->address)))
			jvm->kept_size += 4 * sizeof(u64);
	}
	return blob && address - blob->address < blob->size && time >= blob->freshness.valid_from ?
		       blob :
		       NULL;
}

static s32 built_by(const struct frame_walker *jvm, const struct code_blob *blob,
		    const struct machine_code *code, u64 pc)
{
	const struct jvm_layout *layout = &jvm->layout;
	u64 start = jvm__code_start(jvm, blob), entry = start;
	/* The field has shrunk to 16 bits, and the value always fitted. */
	s64 complete = code_blob__field(blob, layout->blob_frame_complete, sizeof(s16));

	if (complete <= 0 || pc >= start + complete)
		return -1;
	if (blob->kind == BLOB_METHOD)
		entry = (u64)code_blob__field(blob, layout->entry, sizeof(u64)) ?:
				start + code_blob__field(blob, layout->entry_offset, sizeof(u16));
	return jvm->process.arch->stack_growth(code, MIN(entry, pc), pc);
}

struct code_site *jvm__site(struct frame_walker *jvm, struct code_blob *blob, u64 pc, bool exact)
{
	const struct arch *arch = jvm->process.arch;
	struct code_site site = { (pc - blob->address) * 2 + exact, .built = -1, .name = NO_ID };
	u32 index = intern__find_by(&blob->sites, frame, &site);
	u64 start = pc - MIN(pc - blob->address, CODE_BEFORE);
	u8 bytes[CODE_BEFORE + CODE_AFTER];
	struct machine_code code = {
		{ bytes, MIN(blob->address + blob->size - start, sizeof(bytes)) }, start
	};

	if (index != NO_ID)
		return &blob->sites.at[index];
	if (!jvm__read(jvm, start, bytes, code.bytes.size))
		return NULL;
	if (exact) {
		site.has_frame = arch->frame_shape(&code, pc, false, &site.frame);
		site.built = built_by(jvm, blob, &code, pc);
	}
	site.follows_call = arch->follows_call(&code, pc);
	jvm->kept_size += sizeof(site);
	index = intern_by(&blob->sites, frame, &site);
	return index == NO_ID ? NULL : &blob->sites.at[index];
}
