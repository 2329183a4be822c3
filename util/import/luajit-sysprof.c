// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads CPU samples. The state of the VM becomes the sample's thread name, and its Lua and native
 * stacks are joined into one.
 */
#include "util/import/luajit-reader.h"

enum sysprof_record {
	STATE_INTERPRETER,
	STATE_LUA_FUNCTION,
	STATE_FAST_FUNCTION,
	STATE_C_FUNCTION,
	STATE_TRACE = 9,
	FIRST_SYMBOL_RECORD,
	LAST_SYMBOL_RECORD = FIRST_SYMBOL_RECORD + SYMBOL_TRACE,
};

enum lua_frame_kind {
	FRAME_LUA = 1,
	FRAME_C,
	FRAME_FAST,
	FRAME_END = 0x80
};

struct sysprof_frame {
	enum lua_frame_kind kind;
	u64 value;
	u64 line;
	/* The id of the frame in the profile. */
	u32 frame;
};

/* The innermost frame comes first. */
typedef VEC(struct sysprof_frame) sysprof_stack;

struct sysprof_reader {
	struct lua_reader *reader;
	struct profile *profile;
	unsigned int max_stack;
	u32 contexts[STATE_TRACE + 1];
	/* The profile's frame for each location. */
	VEC(u32) frames;
	sysprof_stack lua;
	sysprof_stack native;
	/* The sample's frames, outermost first. */
	VEC(u32) joined;
};

static bool push_frame(sysprof_stack *stack, struct sysprof_frame frame, GError **err)
{
	if (stack->nr == MAX_STACK_DEPTH * 16)
		return fail(err, "a stack has more than %d frames", MAX_STACK_DEPTH * 16);
	return vec__push(stack, frame) || fail_memory(err);
}

static bool parse_lua_stack(sysprof_stack *stack, struct cursor *cursor, GError **err)
{
	u8 kind;

	while ((kind = cursor__u8(cursor)) != FRAME_END && !cursor->overrun) {
		struct sysprof_frame frame = { .kind = kind };

		if (kind < FRAME_LUA || kind > FRAME_FAST)
			return fail(err, "unknown kind of Lua frame 0x%02x", kind);
		frame.value = cursor__uleb128(cursor);
		frame.line = kind == FRAME_LUA ? cursor__uleb128(cursor) : 0;
		if (!push_frame(stack, frame, err))
			return false;
	}
	return true;
}

/* Callers are looked up within their call, not at the return address. */
static bool parse_native_stack(sysprof_stack *stack, struct cursor *cursor, GError **err)
{
	for (u64 address; (address = cursor__uleb128(cursor)) && !cursor->overrun;)
		if (!push_frame(stack, (struct sysprof_frame){ FRAME_C, address - !!stack->nr },
				err))
			return false;
	return true;
}

static u32 frame_at(struct sysprof_reader *sysprof, const struct lua_location_fields *at)
{
	u32 location = lua_reader__locate(sysprof->reader, at);

	if (location == sysprof->frames.nr) {
		u32 frame = lua_location__add_frame(
			&sysprof->reader->result->locations.at[location], sysprof->profile);

		sysprof->profile->out_of_memory |= !vec__push(&sysprof->frames, frame);
	}
	sysprof->profile->out_of_memory |= location == NO_ID;
	return location < sysprof->frames.nr ? sysprof->frames.at[location] : UNKNOWN_ID;
}

/* The table of fast functions differs between builds and is not in the file. */
static u32 fast_function_frame(struct sysprof_reader *sysprof, u64 id)
{
	char name[48];

	g_snprintf(name, sizeof(name), "fast function #%" PRIu64, id);
	return lua_location__add_frame(
		&(struct lua_location){ .source = LUA_INTERNAL, .function = name, .file = "" },
		sysprof->profile);
}

static void resolve_frames(struct sysprof_reader *sysprof, sysprof_stack *stack)
{
	vec__for_each(raw, stack) {
		struct lua_location_fields at = { raw->value, raw->line,
						  .source = raw->kind == FRAME_LUA ?
								    LUA_FUNCTION :
								    LUA_C_FUNCTION };

		raw->frame = raw->kind == FRAME_FAST ? fast_function_frame(sysprof, raw->value) :
						       frame_at(sysprof, &at);
	}
}

static bool enters_lua(const struct sysprof_reader *sysprof, const struct sysprof_frame *native)
{
	const char *name = profile__function_of(sysprof->profile, native->frame)->name;

	return !strcmp(name, "lua_call") || !strcmp(name, "lua_pcall") ||
	       !strcmp(name, "lua_resume");
}

static void join_frame(struct sysprof_reader *sysprof, u32 frame)
{
	sysprof->profile->out_of_memory |= !vec__push(&sysprof->joined, frame);
}

/* Joins the outermost Lua frames, up to a C function. Returns how many frames are left. */
static u32 join_lua_call(struct sysprof_reader *sysprof, u32 left)
{
	const struct sysprof_frame *frames = sysprof->lua.at;

	/* The C functions that made this call are in the native stack. */
	while (left > 1 && frames[left - 1].kind == FRAME_C)
		left--;
	while (left && frames[left - 1].kind != FRAME_C)
		join_frame(sysprof, frames[--left].frame);
	return left;
}

/* Each call into Lua is followed by its Lua frames. Any that are left over come last. */
static void join_stacks(struct sysprof_reader *sysprof)
{
	u32 left = sysprof->lua.nr;

	for (u32 i = sysprof->native.nr; i--;) {
		const struct sysprof_frame *native = &sysprof->native.at[i];

		join_frame(sysprof, native->frame);
		if (left && sysprof->lua.at[left - 1].frame == native->frame)
			left--;
		if (enters_lua(sysprof, native))
			left = join_lua_call(sysprof, left);
	}
	while (left)
		join_frame(sysprof, sysprof->lua.at[--left].frame);
}

static void add_sample(struct sysprof_reader *sysprof, u8 state)
{
	struct profile *profile = sysprof->profile;
	u32 nr = sysprof->joined.nr, kept = MIN(nr, sysprof->max_stack), stack = EMPTY_STACK;

	if (kept < nr && kept == MAX_STACK_DEPTH)
		stack = profile__truncated_root(profile);
	for (u32 i = nr - kept; i < nr; i++)
		stack = profile__add_stack(profile, stack, sysprof->joined.at[i]);
	if (!nr)
		stack = profile__add_stack(profile, stack, UNKNOWN_ID);
	profile__add_cost(profile, 0, profile__add_row(profile, stack, sysprof->contexts[state]),
			  (struct cost){ 1, 1 });
	sysprof->reader->result->nr_events++;
}

/* A sample on a trace has no stack, but names the function in which the trace starts. */
static enum record_status trace_sample(struct sysprof_reader *sysprof, struct cursor *cursor)
{
	struct lua_location_fields trace = { .source = LUA_TRACE,
					     .trace = cursor__uleb128(cursor) };
	struct lua_location_fields function = { .source = LUA_FUNCTION,
						.address = cursor__uleb128(cursor) };

	function.line = cursor__uleb128(cursor);
	if (cursor->overrun)
		return RECORD_SHORT;
	join_frame(sysprof, frame_at(sysprof, &function));
	join_frame(sysprof, frame_at(sysprof, &trace));
	add_sample(sysprof, STATE_TRACE);
	return RECORD_DONE;
}

static enum record_status stack_sample(struct sysprof_reader *sysprof, u8 state,
				       struct cursor *cursor, GError **err)
{
	bool in_lua = state >= STATE_LUA_FUNCTION && state <= STATE_C_FUNCTION;

	if ((in_lua && !parse_lua_stack(&sysprof->lua, cursor, err)) ||
	    !parse_native_stack(&sysprof->native, cursor, err))
		return RECORD_FAILED;
	if (cursor->overrun)
		return RECORD_SHORT;
	resolve_frames(sysprof, &sysprof->lua);
	resolve_frames(sysprof, &sysprof->native);
	join_stacks(sysprof);
	add_sample(sysprof, state);
	return RECORD_DONE;
}

static enum record_status parse_record(void *context, struct cursor *cursor, GError **err)
{
	struct sysprof_reader *sysprof = context;
	bool old = sysprof->reader->result->events_version == 1;
	u8 code = cursor__u8(cursor);

	sysprof->lua.nr = sysprof->native.nr = sysprof->joined.nr = 0;
	if (cursor->overrun)
		return RECORD_SHORT;
	if (code == LUAJIT_EPILOGUE)
		return RECORD_LAST;
	if (code < STATE_TRACE)
		return stack_sample(sysprof, code, cursor, err);
	if (code == STATE_TRACE)
		return trace_sample(sysprof, cursor);
	if (code > (old ? FIRST_SYMBOL_RECORD : LAST_SYMBOL_RECORD))
		return record__checked(fail(err, "unknown kind of record 0x%02x", code));
	return lua_reader__symbol(sysprof->reader, old ? SYMBOL_C : code - FIRST_SYMBOL_RECORD,
				  cursor, err);
}

static void add_contexts(struct sysprof_reader *sysprof)
{
	static const char *const states[] = { "INTERP", "LFUNC",  "FFUNC", "CFUNC", "GC",
					      "EXIT",	"RECORD", "OPT",   "ASM",   "TRACE" };

	for (u32 state = 0; state <= STATE_TRACE; state++) {
		struct context context = { .comm = profile__string(sysprof->profile,
								   states[state]) };

		context.pid = context.tid = context.cpu = CONTEXT_UNKNOWN;
		sysprof->contexts[state] = profile__add_context(sysprof->profile, &context);
	}
}

bool sysprof__read_samples(struct lua_reader *reader, struct profile *profile,
			   const struct import_options *options, GError **err)
{
	struct metric metric = { .name = "samples", .unit = "count", .sampled = true };
	struct sysprof_reader sysprof = { reader, profile, MAX_STACK_DEPTH };
	bool ok;

	if (profile__add_metric(profile, &metric) == NO_ID)
		return fail_memory(err);
	if (options->read->max_stack)
		sysprof.max_stack = MIN(options->read->max_stack, MAX_STACK_DEPTH);
	profile->has_stacks = true;
	add_contexts(&sysprof);
	ok = lua_stream__parse(&reader->stream, parse_record, &sysprof, err) &&
	     lua_reader__finish(reader, err);
	vec__release(&sysprof.frames);
	vec__release(&sysprof.lua);
	vec__release(&sysprof.native);
	vec__release(&sysprof.joined);
	return ok;
}
