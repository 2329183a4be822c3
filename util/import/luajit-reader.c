// SPDX-License-Identifier: GPL-2.0-only
/* Reads the outer structure of a LuaJIT profile, which is a symbol table followed by events. */
#include "util/import/luajit-reader.h"

#define CHUNK_SIZE (256 << 10)
#define PROLOGUE_SIZE 7
#define MAGIC_SIZE 3

static u64 offset_of(const struct lua_stream *stream)
{
	return stream->offset + stream->position;
}

bool lua_stream__fail(const struct lua_stream *stream, bool overlong, GError **err)
{
	if (overlong)
		fail(err, "a number has more than 64 bits");
	g_prefix_error(err, "offset %" PRIu64 ": ", offset_of(stream));
	return false;
}

/* The window doubles for a long record, so that parsing it repeatedly still takes linear time. */
bool lua_stream__refill(struct lua_stream *stream, GError **err)
{
	u32 kept = stream->window.nr - stream->position, wanted = MAX(kept, CHUNK_SIZE);
	ssize_t size;

	if (stream->at_end)
		return true;
	if (kept > LUAJIT_MAX_RECORD_SIZE)
		return fail(err, "offset %" PRIu64 ": a record is longer than %d bytes",
			    offset_of(stream), LUAJIT_MAX_RECORD_SIZE);
	if (!vec__reserve(&stream->window, kept + wanted))
		return fail_memory(err);
	memmove(stream->window.at, stream->window.at + stream->position, kept);
	stream->offset += stream->position;
	stream->position = 0;
	size = source__read(stream->source, stream->window.at + kept, wanted, err);
	if (size < 0)
		return false;
	source__release(stream->source, stream->offset + kept, stream->offset + kept + size);
	diag__progress(stream->diag, "Reading", stream->offset, stream->source->all.size);
	stream->window.nr = kept + size;
	stream->at_end = size < wanted;
	return true;
}

static enum record_status symbols_prologue(void *context, struct cursor *cursor, GError **err)
{
	struct lua_reader *reader = context;
	const u8 *prologue = cursor__take(cursor, PROLOGUE_SIZE);

	if (!prologue)
		return RECORD_SHORT;
	reader->result->symbols_version = prologue[MAGIC_SIZE];
	if (prologue[MAGIC_SIZE] < 1 || prologue[MAGIC_SIZE] > 3)
		return record__checked(fail(err,
					    "unknown symbol table version %u; 1 to 3 are known",
					    prologue[MAGIC_SIZE]));
	return RECORD_LAST;
}

/*
 * Reads a version 2 table as if traces had code addresses, and tells whether events of version 2
 * then follow it.
 */
static bool ends_at_old_events(struct cursor *cursor)
{
	const void *prologue;
	u8 type;

	while ((type = cursor__u8(cursor)) <= 1 && !cursor->overrun) {
		cursor__uleb128(cursor);
		if (type)
			cursor__uleb128(cursor);
		else
			cursor__take(cursor, cursor__uleb128(cursor));
		for (int i = 0; i <= type; i++)
			cursor__uleb128(cursor);
	}
	prologue = type & LUAJIT_EPILOGUE ? cursor__take(cursor, MAGIC_SIZE + 1) : NULL;
	return prologue && !memcmp(prologue, "ljm\2", MAGIC_SIZE + 1);
}

/*
 * LuaJIT dropped a field from traces without changing the table's version. Only the version of the
 * events after the table shows which layout it has.
 */
static bool detect_trace_layout(struct lua_reader *reader, GError **err)
{
	struct lua_stream *stream = &reader->stream;

	while (reader->result->symbols_version == 2 && !stream->cut) {
		u32 size = stream->window.nr - stream->position;
		struct cursor cursor =
			cursor__make(stream->window.at + stream->position, size, false);

		reader->traces_have_code = ends_at_old_events(&cursor);
		if (!cursor.overrun || stream->at_end || size > LUAJIT_MAX_RECORD_SIZE)
			break;
		if (!lua_stream__refill(stream, err))
			return false;
	}
	return true;
}

static enum record_status table_entry(void *context, struct cursor *cursor, GError **err)
{
	struct lua_reader *reader = context;
	u8 version = reader->result->symbols_version, type = cursor__u8(cursor);

	if (cursor->overrun)
		return RECORD_SHORT;
	if (type & LUAJIT_EPILOGUE)
		return RECORD_LAST;
	if (type >= version)
		return record__checked(fail(err, "unknown type of symbol 0x%02x", type));
	return lua_reader__symbol(reader, version == 2 && type ? SYMBOL_TRACE : type, cursor, err);
}

static enum record_status events_prologue(void *context, struct cursor *cursor, GError **err)
{
	struct lua_reader *reader = context;
	const u8 *prologue = cursor__take(cursor, PROLOGUE_SIZE);
	unsigned int version, newest;

	if (!prologue)
		return RECORD_SHORT;
	if (memcmp(prologue, "ljm", MAGIC_SIZE) && memcmp(prologue, "ljp", MAGIC_SIZE))
		return record__checked(fail(err, "neither memprof nor sysprof events follow"));
	reader->kind = (char)prologue[MAGIC_SIZE - 1];
	version = reader->result->events_version = prologue[MAGIC_SIZE];
	newest = reader->kind == 'm' ? 3 : 2;
	if (version < 1 || version > newest)
		return record__checked(fail(err, "unknown %s version %u; 1 to %u are known",
					    reader->kind == 'm' ? "memprof" : "sysprof", version,
					    newest));
	reader->traces_have_code = reader->kind == 'm' && version == 2;
	return RECORD_LAST;
}

struct lua_reader *lua_reader__open(struct source *source, struct diag *diag, GError **err)
{
	AUTO(lua_reader) *reader = g_new0(struct lua_reader, 1);
	struct lua_stream *stream = &reader->stream;

	*stream = (struct lua_stream){ .source = source, .diag = diag };
	reader->result = g_new0(struct memprof, 1);
	reader->epoch = 1;
	if (!lua_stream__parse(stream, symbols_prologue, reader, err) ||
	    !detect_trace_layout(reader, err) ||
	    !lua_stream__parse(stream, table_entry, reader, err) ||
	    !lua_stream__parse(stream, events_prologue, reader, err))
		return NULL;
	return g_steal_pointer(&reader);
}

bool lua_reader__finish(struct lua_reader *reader, GError **err)
{
	struct lua_stream *stream = &reader->stream;

	if (!lua_stream__refill(stream, err))
		return false;
	if (stream->cut)
		diag__warn(stream->diag,
			   "%s is cut short: it has no epilogue; %" PRIu64
			   " complete events were read, up to offset %" PRIu64,
			   stream->source->name, reader->result->nr_events, offset_of(stream));
	else if (stream->position < stream->window.nr)
		diag__warn(stream->diag,
			   "%s: what follows the epilogue, from offset %" PRIu64 ", is ignored",
			   stream->source->name, offset_of(stream));
	return !reader->out_of_memory || fail_memory(err);
}

void lua_reader__free(struct lua_reader *reader)
{
	diag__progress_end(reader->stream.diag);
	vec__release(&reader->stream.window);
	intern__release(&reader->prototypes);
	intern__release(&reader->traces);
	intern__release(&reader->c_symbols);
	intern__release(&reader->alias_texts);
	intern__release(&reader->resolved);
	sorted_set__release(&reader->c_addresses);
	if (reader->result)
		memprof__free(reader->result);
	g_free(reader);
}
