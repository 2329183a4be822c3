/* SPDX-License-Identifier: GPL-2.0-only */
/* The tables of a LuaJIT allocation profile. util/import/luajit.h loads them. */
#ifndef PERFSF_PROFILE_MEMPROF_H
#define PERFSF_PROFILE_MEMPROF_H

#include "util/base/intern.h"

/* What the VM was running. The numbers are the file's. */
enum lua_source {
	LUA_INTERNAL = 1,
	LUA_FUNCTION,
	LUA_C_FUNCTION,
	LUA_TRACE
};

/* Fields that the source lacks are 0. */
struct lua_location {
	/* Of the prototype, the C function, or in old files the trace's machine code. */
	u64 address;
	u64 line;
	u64 trace;
	/* Counts the definitions that the address or the trace number has had. */
	u32 generation;
	u32 source;

	/*
	 * All of the above in one word, the same on every reading: "int", "lfunc:0x41c6ce48:4:g1",
	 * "cfunc:0x55af8e12:g1", "trace:1:g2", or in old files "trace:1:0x559f5cadfe59:g1".
	 */
	const char *id;
	/* As LuaJIT's own parser gives it. Locations may share a name. Not yet printable. */
	const char *name;
	/* The function as a whole, and where it starts; @file is "" for one not written in Lua. */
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

/* The events of a row that resized or freed blocks of @owner. */
struct memprof_override {
	/* Indices of locations. */
	u32 location;
	u32 owner;
	u64 kind;

	struct memprof_counts counts;
};

struct memprof_row {
	u32 location;
	struct memprof_counts counts;
	/* By the owner's name. */
	const struct memprof_override *overrides;
	u32 nr_overrides;
};

/* A block belongs to the location that last allocated or resized it. */
struct memprof_holder {
	/* All locations of this name together. */
	const char *name;
	u64 bytes;
	/* Blocks gained and blocks lost, over the whole profile. */
	u64 allocs;
	u64 frees;
};

struct memprof_alias {
	/* function_alias_1, and the source text that it stands for. */
	const char *name;
	const char *text;
};

typedef VEC(struct memprof_row) memprof_rows;
typedef VEC(struct memprof_holder) memprof_holders;

struct memprof {
	VEC(struct lua_location) locations;
	/* By location: the bytes that it holds at the end. */
	VEC(u64) live_bytes;
	/* The most events first. */
	memprof_rows tables[NR_MEMPROF_KINDS];
	/* Who holds blocks at the end, and who did at the peak. The most bytes first. */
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
	/* The stream has its epilogue. */
	bool complete;

	/* Private. */
	VEC(struct memprof_override) overrides;
	struct string_pool strings;
};

void memprof__free(struct memprof *memprof);
DEFINE_AUTO(memprof)

/* "int", "lfunc", "cfunc" or "trace". */
const char *lua_source__name(enum lua_source source);

#endif
