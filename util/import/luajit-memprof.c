// SPDX-License-Identifier: GPL-2.0-only
/* Parses the events of a LuaJIT memprof file. */
#include "util/import/luajit-reader.h"
#include "util/import/memprof-tables.h"

/* LuaJIT marks an object without symbols with this byte, which is meant for the symbol table. */
#define MISPLACED_C_SYMBOL 0x01

enum event_code {
	EVENT_SYMBOL,
	EVENT_ALLOC,
	EVENT_FREE,
	EVENT_REALLOC
};

struct memprof_parser {
	struct lua_reader *reader;
	struct memprof *result;
	struct heap_replay replay;
};

/*
 * Decodes up to eight bytes of a ULEB128 at once. Lengths vary so much that a loop's branch would
 * often be mispredicted.
 */
static inline __attribute__((always_inline)) u64 take_number(struct cursor *cursor)
{
	u64 word, ends;

	if (unlikely(cursor__left(cursor) < sizeof(word)))
		return cursor__uleb128(cursor);
	memcpy(&word, cursor->at, sizeof(word));
	word = GUINT64_FROM_LE(word);
	ends = ~word & 0x8080808080808080;
	if (unlikely(!ends))
		return cursor__uleb128(cursor);
	cursor->at += (__builtin_ctzll(ends) + 1) / 8;
	word &= ends ^ (ends - 1);
	word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
	word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
	return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
}

static bool is_misplaced_symbol(const struct memprof_parser *parser, u8 header,
				struct cursor *cursor)
{
	struct cursor ahead = *cursor;

	if (header != MISPLACED_C_SYMBOL || parser->result->symbols_version < 3)
		return false;
	cursor__uleb128(&ahead);
	cursor__uleb128(&ahead);
	return cursor__u8(&ahead) == '/' || ahead.overrun;
}

static enum record_status unusual_event(struct memprof_parser *parser, u8 header,
					struct cursor *cursor, GError **err)
{
	u8 version = parser->result->events_version, source = header >> 2;

	if (cursor->overrun)
		return RECORD_SHORT;
	if (header == LUAJIT_EPILOGUE)
		return RECORD_LAST;
	if (is_misplaced_symbol(parser, header, cursor))
		return lua_reader__symbol(parser->reader, SYMBOL_C, cursor, err);
	if (source < LUA_INTERNAL || source > LUA_TRACE || (source == LUA_TRACE && version < 2))
		return record__checked(
			fail(err, "unknown source %u in the event byte 0x%02x", source, header));
	if (version < 3 || source == LUA_INTERNAL)
		return record__checked(fail(err, "unknown kind of event 0x%02x", header));
	return lua_reader__symbol(parser->reader, source - LUA_FUNCTION, cursor, err);
}

static inline __attribute__((always_inline)) enum record_status
parse_event(void *context, struct cursor *cursor, GError **err)
{
	static const u8 kinds[] = { [EVENT_ALLOC] = MEMPROF_ALLOC,
				    [EVENT_FREE] = MEMPROF_FREE,
				    [EVENT_REALLOC] = MEMPROF_REALLOC };
	struct memprof_parser *parser = context;
	u8 header = cursor__u8(cursor), code = header & 3;
	struct lua_location_fields at = { .source = header >> 2 };
	struct replayed_event event = { .kind = kinds[code], .count = 1 };
	u8 last_source = parser->result->events_version > 1 ? LUA_TRACE : LUA_C_FUNCTION;

	if (unlikely(code == EVENT_SYMBOL || !at.source || at.source > last_source))
		return unusual_event(parser, header, cursor, err);
	if (at.source == LUA_TRACE)
		at.trace = take_number(cursor);
	if (at.source == LUA_TRACE ? parser->reader->traces_have_code : at.source != LUA_INTERNAL)
		at.address = take_number(cursor);
	if (at.source == LUA_FUNCTION)
		at.line = take_number(cursor);
	if (code != EVENT_ALLOC) {
		event.old_address = take_number(cursor);
		event.old_size = take_number(cursor);
	}
	if (code != EVENT_FREE) {
		event.new_address = take_number(cursor);
		event.new_size = take_number(cursor);
	}
	if (unlikely(cursor->overrun))
		return RECORD_SHORT;
	/* A request that failed changed nothing. */
	if (unlikely(code != EVENT_FREE && !event.new_address))
		event = (struct replayed_event){ .kind = event.kind, .count = 1 };
	event.location = lua_reader__locate(parser->reader, &at);
	return record__checked(heap_replay__add(&parser->replay, &event, err));
}

bool memprof__read_events(struct lua_reader *reader, GError **err)
{
	struct memprof_parser parser = { reader, reader->result };
	bool ok = lua_stream__parse(&reader->stream, parse_event, &parser, err) &&
		  lua_reader__finish(reader, err) &&
		  memprof__make_tables(reader->result, &parser.replay, err);

	heap_replay__release(&parser.replay);
	return ok;
}
