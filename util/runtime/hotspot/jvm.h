/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A running HotSpot JVM. What is read from it is kept, and is checked again when a later sample
 * needs it, because the JVM frees and reuses the memory of both code and classes.
 */
#ifndef PERFSF_RUNTIME_HOTSPOT_JVM_H
#define PERFSF_RUNTIME_HOTSPOT_JVM_H

#include "util/base/intern.h"
#include "util/process/memory.h"
#include "util/runtime/walker.h"

#define JAVA_MODULE "[java]"
#define MAX_CODE_HEAPS 8
#define MAX_BLOB_HEADER 512
#define MAX_NAME_PARTS 6

/* Offsets of fields, sizes of types and addresses of variables. One that a JVM lacks is -1. */
struct jvm_layout {
	s64 version, heaps, call_stub_return, object_heap, collections, full_collections;
	s64 array_length, array_data;
	s64 heap_memory, heap_map, heap_shift, space_low, space_end, block_size, block_used;
	s64 blob_name, blob_size, blob_frame_size, blob_frame_complete, blob_code, blob_code_offset;
	s64 blob_data_offset, blob_mutable_data, blob_relocation_size;
	s64 method, compile_id, entry, entry_offset, original_pc, deopt, deopt_offset;
	s64 immutable_data, places, places_end, scopes, scopes_offset, metadata;
	s64 place_size, place_pc, place_scope;
	s64 constant_method, constant_method_size, pool, name_index, code_size, flags, total_words;
	s64 pool_size, pool_holder, pool_source, class_name, class_source;
	s64 symbol_length, symbol_body;
};

/* When a kept thing was last found unchanged, and the earliest sample that it can be used for. */
struct freshness {
	u64 checked_at, valid_from;
};

struct java_method {
	struct freshness freshness;
	/* The places in memory that make up its name, and a hash of what they held. */
	struct iovec name_parts[MAX_NAME_PARTS];
	u32 nr_name_parts;
	u64 hash;
	const struct script_function *function;
	u64 bytecode, bytecode_size;
	/* The lines by bytecode index, in the JVM's compressed form. */
	struct bytes lines;
};

/* What is known of one address in a blob. */
struct code_site {
	/* The offset in the blob, times two, plus one if it is where the code was interrupted. */
	u64 key;

	struct frame_shape frame;
	bool has_frame, follows_call;
	/* In a prologue, the bytes of the frame that exist so far. Otherwise -1. */
	s32 built;
	/* The script frame, or NO_ID until it has been found. */
	u32 name;
};

enum blob_kind {
	BLOB_METHOD,
	BLOB_INTERPRETER,
	BLOB_STUB
};

struct code_blob {
	struct freshness freshness;
	u64 address, size, hash;
	enum blob_kind kind;
	char name[64];
	u8 header[MAX_BLOB_HEADER];
	INTERN(struct code_site) sites;
};

struct code_heap {
	u64 start, end, map;
	u32 shift;
};

/* A count of garbage collections, and since when it is known to have had that value. */
struct collection_count {
	u64 count, since;
};

struct frame_walker {
	struct walked_process process;
	struct jvm_layout layout;
	u32 version;
	/* The JVM cannot be read, and so all generated code is cut or left to frame pointers. */
	bool is_closed, keeps_frame_pointers;
	struct code_heap heaps[MAX_CODE_HEAPS];
	u32 nr_heaps;
	u64 call_stub_return;
	/* What was checked at or after @now needs no check for the current samples. */
	u64 now;
	/* When something was last found to have been replaced, or 0. */
	u64 reused_at;
	struct collection_count collections, full_collections;
	bool has_ended;
	/* The keys are addresses. For a segment of a heap, the value is the address of its blob. */
	GHashTable *blobs, *blobs_by_segment, *methods;
	/* About how many bytes have been put into those tables since they were last emptied. */
	u64 kept_size;
};

/* layout.c */

/* Returns false if the library does not describe itself, or the process cannot be read. */
bool jvm_layout__read(struct jvm_layout *layout, pid_t pid, const struct mapping *library);

/* memory.c. A number that cannot be read is 0. */

bool jvm__read(struct frame_walker *jvm, u64 address, void *to, size_t size);
u64 jvm__number(struct frame_walker *jvm, u64 address, size_t size);
/* Reads one of the JVM's compressed numbers. */
u32 jvm__take_number(const struct frame_walker *jvm, struct cursor *stream);
void jvm__count_collections(struct frame_walker *jvm);
/* Starts the life of something that has just been read, in the place of another if @replaces. */
struct freshness jvm__first_seen(struct frame_walker *jvm, bool replaces);

static inline u64 jvm__pointer(struct frame_walker *jvm, u64 address)
{
	return jvm__number(jvm, address, sizeof(u64));
}

/* methods.c */

/* Returns the method that was at @address at @time, or NULL. It is valid until the next call. */
const struct java_method *jvm__method(struct frame_walker *jvm, u64 address, u64 time);
/* Returns the number of the script frame for a bytecode index, which is negative if unknown. */
u32 jvm__frame(struct frame_walker *jvm, const struct java_method *method, s64 index, u32 host);
void java_method__free(void *method);

/* code-cache.c */

/* Returns false if the JVM has not set up its code cache yet. */
bool jvm__find_heaps(struct frame_walker *jvm);
const struct code_heap *jvm__heap_at(const struct frame_walker *jvm, u64 address);
/* Returns the blob that held @address at @time, or NULL. It is valid until the next call. */
struct code_blob *jvm__blob(struct frame_walker *jvm, u64 address, u64 time);
/* Returns a signed field of the blob's header, or 0 if this JVM lacks it. */
s64 code_blob__field(const struct code_blob *blob, s64 offset, size_t size);
u64 jvm__code_start(const struct frame_walker *jvm, const struct code_blob *blob);
/* The result is valid until the next call, and is NULL if the code cannot be read. */
struct code_site *jvm__site(struct frame_walker *jvm, struct code_blob *blob, u64 pc, bool exact);
void code_blob__free(void *blob);

/* scopes.c */

/* Returns the script frame of compiled code, with the methods that are inlined there. */
u32 jvm__name_compiled(struct frame_walker *jvm, const struct code_blob *blob, u64 pc, bool exact,
		       u64 time);

#endif
