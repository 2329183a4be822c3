/* SPDX-License-Identifier: GPL-2.0-only */
/* The readers of LuaJIT's two kinds of profile share this code for records and symbols. */
#ifndef PERFSF_IMPORT_LUAJIT_READER_H
#define PERFSF_IMPORT_LUAJIT_READER_H

#include "util/base/cursor.h"
#include "util/base/sorted-set.h"
#include "util/import/import.h"
#include "util/import/luajit.h"

#define LUAJIT_MAX_RECORD_SIZE (64 << 20)
#define LUAJIT_MAX_C_SYMBOLS (4 << 20)
#define LUAJIT_EPILOGUE 0x80

enum record_status {
	RECORD_DONE,
	RECORD_LAST,
	/* The cursor overran, and nothing was changed. */
	RECORD_SHORT,
	RECORD_FAILED,
};

typedef enum record_status (*record_parser)(void *context, struct cursor *cursor, GError **err);

/* Holds only a window of the source, so that a large file does not need much memory. */
struct lua_stream {
	struct source *source;
	struct diag *diag;
	VEC(u8) window;
	u32 position;
	/* The offset of the window's start in the source. */
	u64 offset;
	bool at_end;
	/* The source ended within a record. */
	bool cut;
};

struct lua_prototype {
	u64 address;

	/* The name of the prototype's chunk, or an alias for a long name. */
	const char *chunk;
	u64 first_line;
	u32 generation;
};

struct lua_trace {
	u64 number;

	u64 code;
	u64 prototype;
	u64 line;
	u32 generation;
};

struct c_symbol {
	u64 address;

	const char *name;
};

/* The fields of a record that name a location, and the location that they meant at @epoch. */
struct lua_location_fields {
	u64 address;
	u64 line;
	u64 trace;
	u64 source;

	u64 epoch;
	u32 location;
};

enum lua_symbol_kind {
	SYMBOL_PROTOTYPE,
	SYMBOL_C,
	SYMBOL_TRACE
};

struct lua_reader {
	struct lua_stream stream;
	/* Holds the locations, the aliases and the strings, for either kind of profile. */
	struct memprof *result;
	/* This is 'm' for memprof, 'p' for sysprof, or 0 if the file ends before its events. */
	char kind;
	bool traces_have_code;
	bool out_of_memory;

	u64 epoch;
	INTERN(struct lua_prototype) prototypes;
	INTERN(struct lua_trace) traces;
	INTERN(struct c_symbol) c_symbols;
	struct sorted_set c_addresses;
	INTERN(const char *) alias_texts;
	INTERN(struct lua_location_fields) resolved;
};

static inline enum record_status record__checked(bool ok)
{
	return ok ? RECORD_DONE : RECORD_FAILED;
}

bool lua_stream__refill(struct lua_stream *stream, GError **err);
bool lua_stream__fail(const struct lua_stream *stream, bool overlong, GError **err);

/* Parses records up to the last one, or sets @cut. An error names the record's offset. */
static inline __attribute__((always_inline)) bool
lua_stream__parse(struct lua_stream *stream, record_parser parse, void *context, GError **err)
{
	while (!stream->cut) {
		struct cursor cursor = cursor__make(stream->window.at, stream->window.nr, false);
		const u8 *start = cursor.at;
		enum record_status status;

		cursor.at += stream->position;
		while (likely((status = parse(context, &cursor, err)) == RECORD_DONE))
			stream->position = cursor.at - start;
		if (status == RECORD_LAST) {
			stream->position = cursor.at - start;
			break;
		}
		if (status == RECORD_FAILED || cursor__left(&cursor))
			return lua_stream__fail(stream, status == RECORD_SHORT, err);
		stream->cut = stream->at_end;
		if (!lua_stream__refill(stream, err))
			return false;
	}
	return true;
}

/* Reads the symbol table and the prologue of the events. */
struct lua_reader *lua_reader__open(struct source *source, struct diag *diag, GError **err);
/* Call this after the events. It warns if the epilogue is missing or anything follows it. */
bool lua_reader__finish(struct lua_reader *reader, GError **err);
void lua_reader__free(struct lua_reader *reader);
DEFINE_AUTO(lua_reader)

/* Parses a symbol, either from the table or from an event. */
enum record_status lua_reader__symbol(struct lua_reader *reader, enum lua_symbol_kind kind,
				      struct cursor *cursor, GError **err);
u32 lua_reader__resolve(struct lua_reader *reader, struct lua_location_fields *fields);

/* Returns the index of the location that @fields mean now, or NO_ID when memory runs out. */
static inline u32 lua_reader__locate(struct lua_reader *reader,
				     const struct lua_location_fields *fields)
{
	u32 id = intern_by(&reader->resolved, epoch, fields);

	if (unlikely(id == NO_ID))
		return NO_ID;
	if (likely(reader->resolved.at[id].epoch == reader->epoch))
		return reader->resolved.at[id].location;
	return lua_reader__resolve(reader, &reader->resolved.at[id]);
}

u32 lua_location__add_frame(const struct lua_location *location, struct profile *profile);

bool memprof__read_events(struct lua_reader *reader, GError **err);
bool sysprof__read_samples(struct lua_reader *reader, struct profile *profile,
			   const struct import_options *options, GError **err);

#endif
