/* SPDX-License-Identifier: GPL-2.0-only */
/* The tables of an allocation profile. util/import/luajit.h loads them. */
#ifndef PERFSF_PROFILE_MEMPROF_H
#define PERFSF_PROFILE_MEMPROF_H

#include "util/base/intern.h"

/* The kind of code that the VM was running. The file uses the same numbers. */
enum lua_source {
	/* This is for a recording of --heap, in which only the names and the line are known. */
	LUA_RECORDED_FRAME,
	LUA_INTERNAL,
	LUA_FUNCTION,
	LUA_C_FUNCTION,
	LUA_TRACE
};

/* Fields that do not apply to the kind of source are 0. */
struct lua_location {
	/* The address of the prototype or C function. Old files also give one for a trace. */
	u64 address;
	u64 line;
	u64 trace;
	/* Counts how often the address or the trace number has been defined. */
	u32 generation;
	u32 source;

	/*
	 * Spells the fields above as one word, which is the same each time the file is read.
	 * Examples are "int", "lfunc:0x41c6ce48:4:g1", "cfunc:0x55af8e12:g1", "trace:1:g2", and in
	 * old files "trace:1:0x559f5cadfe59:g1".
	 */
	const char *id;
	/* The name that LuaJIT's own parser gives. It need not be unique or printable. */
	const char *name;
	/* The enclosing function and where it starts. @file is "" unless it is written in Lua. */
	const char *function;
	const char *file;
	u32 first_line;
};

enum memprof_kind {
	MEMPROF_ALLOC,
	MEMPROF_REALLOC,
	MEMPROF_FREE,
	NR_MEMPROF_KINDS
};

struct memprof_counts {
	u64 events;
	u64 added;
	u64 removed;
};

/* Counts the events of one row that resized or freed blocks belonging to @owner. */
struct memprof_override {
	/* Both are indices of locations. */
	u32 location;
	u32 owner;
	u64 kind;

	struct memprof_counts counts;
};

struct memprof_row {
	u32 location;
	struct memprof_counts counts;
	/* These are sorted by the owner's name. */
	const struct memprof_override *overrides;
	u32 nr_overrides;
};

/* A block belongs to the location that last allocated or resized it. */
struct memprof_holder {
	/* The figures cover all locations that have this name. */
	const char *name;
	u64 bytes;
	/* The numbers of blocks gained and lost over the whole profile. */
	u64 allocs;
	u64 frees;
};

struct memprof_alias {
	/* A name such as function_alias_1, and the source text that it stands for. */
	const char *name;
	const char *text;
};

typedef VEC(struct memprof_row) memprof_rows;
typedef VEC(struct memprof_holder) memprof_holders;

struct memprof {
	VEC(struct lua_location) locations;
	/* For each location, the bytes that it holds at the end, and those at the peak. */
	VEC(u64) live_bytes, bytes_at_peak;
	/* In each table, the row with the most events comes first. */
	memprof_rows tables[NR_MEMPROF_KINDS];
	/* The holders of blocks at the end and at the peak, with the largest first. */
	memprof_holders heap;
	memprof_holders peak;
	u64 heap_bytes;
	u64 peak_bytes;
	/* The event, counted from 1, that first reached the peak. */
	u64 peak_event;
	u64 nr_events;
	VEC(struct memprof_alias) aliases;
	u8 symbols_version;
	u8 events_version;

	/* The remaining fields are private. */
	VEC(struct memprof_override) overrides;
	struct string_pool strings;
};

void memprof__free(struct memprof *memprof);
DEFINE_AUTO(memprof)

/* Returns "frame", "int", "lfunc", "cfunc" or "trace". */
const char *lua_source__name(enum lua_source source);

#endif
