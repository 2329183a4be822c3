// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps LuaJIT's symbols, and makes locations from them. Prototype addresses and trace numbers are
 * reused, so a location is resolved when its event is read, and records the symbol's generation.
 */
#include <stdio.h>

#include "util/import/luajit-reader.h"

/* A chunk's name can be a whole program on one line, and every location repeats it. */
#define MAX_SYMBOL_LENGTH 4096
/* A location's name is one symbol with a few words and numbers. */
#define MAX_DECORATION_LENGTH 256

static const char *keep(struct lua_reader *reader, const void *text, size_t length)
{
	const char *kept = string_pool__add(&reader->result->strings, text, length);

	reader->out_of_memory |= !kept;
	return kept ?: "";
}

/* This is for text that is never compared by pointer, and so needs no lookup in the pool. */
static const char *keep_copy(struct lua_reader *reader, const char *text, size_t length)
{
	const char *kept = arena__copy(&reader->result->strings.arena, text, length);

	reader->out_of_memory |= !kept;
	return kept ?: "";
}

static __printf(2, 3) const char *keep_format(struct lua_reader *reader, const char *format, ...)
{
	char text[MAX_SYMBOL_LENGTH + MAX_DECORATION_LENGTH];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return keep_copy(reader, text, strlen(text));
}

static struct bytes take_string(struct cursor *cursor)
{
	u64 size = cursor__uleb128(cursor);

	return (struct bytes){ cursor__take(cursor, size), size };
}

static const char *chunk_name(struct lua_reader *reader, struct bytes name)
{
	struct memprof *result = reader->result;
	struct memprof_alias alias;
	u32 id;

	if (name.size <= MAX_SYMBOL_LENGTH && !memchr(name.data, '\n', name.size))
		return keep_copy(reader, (const char *)name.data, name.size);
	alias.text = keep(reader, name.data, name.size);
	id = intern(&reader->alias_texts, &alias.text);
	alias.name = keep_format(reader, "function_alias_%u", id + 1);
	reader->out_of_memory |=
		id == NO_ID || (id == result->aliases.nr && !vec__push(&result->aliases, alias));
	return alias.name;
}

static enum record_status prototype_symbol(struct lua_reader *reader, struct cursor *cursor,
					   GError **err)
{
	struct lua_prototype symbol = { .address = cursor__uleb128(cursor) };
	struct bytes name = take_string(cursor);
	u32 id;

	symbol.first_line = cursor__uleb128(cursor);
	if (cursor->overrun)
		return RECORD_SHORT;
	id = intern_by(&reader->prototypes, chunk, &symbol);
	if (id == NO_ID)
		return record__checked(fail_memory(err));
	symbol.chunk = chunk_name(reader, name);
	symbol.generation = reader->prototypes.at[id].generation + 1;
	reader->prototypes.at[id] = symbol;
	return RECORD_DONE;
}

static enum record_status c_symbol(struct lua_reader *reader, struct cursor *cursor, GError **err)
{
	struct c_symbol symbol = { .address = cursor__uleb128(cursor) };
	struct bytes name = take_string(cursor);
	u32 known = reader->c_symbols.nr, id;

	if (cursor->overrun)
		return RECORD_SHORT;
	id = intern_by(&reader->c_symbols, name, &symbol);
	if (id == NO_ID)
		return record__checked(fail_memory(err));
	if (id == LUAJIT_MAX_C_SYMBOLS)
		return record__checked(fail(err, "more than %d C symbols", LUAJIT_MAX_C_SYMBOLS));
	if (id == known && !sorted_set__add(&reader->c_addresses, symbol.address))
		return record__checked(fail_memory(err));
	reader->c_symbols.at[id].name = keep(reader, name.data, MIN(name.size, MAX_SYMBOL_LENGTH));
	return RECORD_DONE;
}

static enum record_status trace_symbol(struct lua_reader *reader, struct cursor *cursor,
				       GError **err)
{
	struct lua_trace symbol = { .number = cursor__uleb128(cursor) };
	u32 id;

	symbol.code = reader->traces_have_code ? cursor__uleb128(cursor) : 0;
	symbol.prototype = cursor__uleb128(cursor);
	symbol.line = cursor__uleb128(cursor);
	if (cursor->overrun)
		return RECORD_SHORT;
	id = intern_by(&reader->traces, code, &symbol);
	if (id == NO_ID)
		return record__checked(fail_memory(err));
	symbol.generation = reader->traces.at[id].generation + 1;
	reader->traces.at[id] = symbol;
	return RECORD_DONE;
}

enum record_status lua_reader__symbol(struct lua_reader *reader, enum lua_symbol_kind kind,
				      struct cursor *cursor, GError **err)
{
	reader->epoch++;
	if (kind == SYMBOL_PROTOTYPE)
		return prototype_symbol(reader, cursor, err);
	return (kind == SYMBOL_C ? c_symbol : trace_symbol)(reader, cursor, err);
}

static const struct lua_prototype *find_prototype(const struct lua_reader *reader, u64 address)
{
	u32 id = intern__find_by(&reader->prototypes, chunk, &(struct lua_prototype){ address });

	return id == NO_ID ? NULL : &reader->prototypes.at[id];
}

static const struct lua_trace *find_trace(const struct lua_reader *reader, u64 number, u64 code)
{
	u32 id = intern__find_by(&reader->traces, code, &(struct lua_trace){ number });

	return id == NO_ID || reader->traces.at[id].code != code ? NULL : &reader->traces.at[id];
}

/* C symbols have no sizes, so this returns the nearest one at or below @address. */
static const struct c_symbol *find_c_symbol(struct lua_reader *reader, u64 address)
{
	struct c_symbol key = {};

	if (!sorted_set__floor(&reader->c_addresses, address, &key.address))
		return NULL;
	return &reader->c_symbols.at[intern__find_by(&reader->c_symbols, name, &key)];
}

static void name_unknown(struct lua_reader *reader, u64 address, struct lua_location *location)
{
	location->name = keep_format(reader, address ? "CFUNC %#" PRIx64 : "INTERNAL", address);
	location->function = location->name;
}

static void name_lua_line(struct lua_reader *reader, u64 address, u64 line,
			  struct lua_location *location)
{
	const struct lua_prototype *prototype = find_prototype(reader, address);

	if (!prototype) {
		name_unknown(reader, address, location);
		return;
	}
	location->name = keep_format(reader, "%s:%" PRIu64, prototype->chunk, line);
	location->file = prototype->chunk + (*prototype->chunk == '@');
	location->function = prototype->chunk;
	/* Built-ins written in bytecode have the line 2^64 - 1. */
	if (prototype->first_line > UINT32_MAX)
		return;
	location->first_line = prototype->first_line;
	location->function = keep_format(reader, "%s:%u", prototype->chunk, location->first_line);
}

static void name_trace(struct lua_reader *reader, struct lua_location *location)
{
	const struct lua_trace *trace = find_trace(reader, location->trace, location->address);
	const char *title = keep_format(reader, "TRACE [%" PRIu64 "]", location->trace);

	if (location->address)
		title = keep_format(reader, "%s %#" PRIx64, title, location->address);
	if (trace) {
		name_lua_line(reader, trace->prototype, trace->line, location);
		title = keep_format(reader, "%s started at %s", title, location->name);
		location->first_line = trace->line <= UINT32_MAX ? trace->line : 0;
	}
	location->name = location->function = title;
}

static void name_c_function(struct lua_reader *reader, struct lua_location *location)
{
	const struct c_symbol *symbol = find_c_symbol(reader, location->address);

	if (!symbol || !location->address) {
		name_unknown(reader, location->address, location);
		return;
	}
	location->name = keep_format(reader, "%s:0x%" PRIx64, symbol->name, symbol->address);
	location->function = symbol->name;
}

/* Tells whether the fields of @last now mean another symbol, and sets @location's generation. */
static bool is_redefined(struct lua_reader *reader, const struct lua_location *last,
			 struct lua_location *location)
{
	const struct lua_prototype *prototype = find_prototype(reader, location->address);
	const struct lua_trace *trace = find_trace(reader, location->trace, location->address);
	const struct c_symbol *symbol;

	if (location->source == LUA_FUNCTION && prototype)
		location->generation = prototype->generation;
	if (location->source == LUA_TRACE && trace)
		location->generation = trace->generation;
	if (location->source != LUA_C_FUNCTION)
		return !last || last->generation != location->generation;
	/* LuaJIT repeats its C symbols, so only a new name means a new function. */
	symbol = find_c_symbol(reader, location->address);
	location->generation = last ? last->generation + 1 : 1;
	return !last || (symbol && location->address && symbol->name != last->function);
}

static const char *format_id(struct lua_reader *reader, const struct lua_location *location)
{
	g_autoptr(GString) id = g_string_new(lua_source__name(location->source));

	if (location->source == LUA_TRACE)
		g_string_append_printf(id, ":%" PRIu64, location->trace);
	if (location->address)
		g_string_append_printf(id, ":%#" PRIx64, location->address);
	if (location->source == LUA_FUNCTION)
		g_string_append_printf(id, ":%" PRIu64, location->line);
	if (location->source != LUA_INTERNAL)
		g_string_append_printf(id, ":g%u", location->generation);
	return keep_copy(reader, id->str, id->len);
}

u32 lua_reader__resolve(struct lua_reader *reader, struct lua_location_fields *fields)
{
	struct memprof *result = reader->result;
	const struct lua_location *last =
		fields->epoch ? &result->locations.at[fields->location] : NULL;
	struct lua_location location = { fields->address, fields->line, fields->trace,
					 .source = fields->source, .file = "" };

	fields->epoch = reader->epoch;
	if (!is_redefined(reader, last, &location))
		return fields->location;
	if (location.source == LUA_FUNCTION)
		name_lua_line(reader, location.address, location.line, &location);
	else if (location.source == LUA_TRACE)
		name_trace(reader, &location);
	else
		name_c_function(reader, &location);
	location.id = format_id(reader, &location);
	fields->location = result->locations.nr;
	return vec__push(&result->locations, location) ? fields->location : NO_ID;
}

u32 lua_location__add_frame(const struct lua_location *location, struct profile *profile)
{
	static const char *const objects[] = { [LUA_INTERNAL] = "[vm]",
					       [LUA_FUNCTION] = "[lua]",
					       [LUA_C_FUNCTION] = "[native]",
					       [LUA_TRACE] = "[jit]" };
	const char *object = objects[location->source];
	struct function function = {
		.name = profile__string(profile, location->function),
		.file = profile__string(profile, location->file),
		.dso = profile__add_dso(profile, &(struct dso){ .path = object, .name = object }),
		.line = location->first_line,
	};
	struct frame frame = { .file = function.file, .line = location->first_line };

	if (location->source == LUA_FUNCTION)
		frame.line = *location->file && location->line <= UINT32_MAX ? location->line : 0;
	frame.function = profile__add_function(profile, &function);
	return profile__add_frame(profile, &frame);
}
