// SPDX-License-Identifier: GPL-2.0-only
/* CPU samples. The state of the VM is a sample's command; its two stacks are joined into one. */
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

struct raw_frame {
	enum lua_frame_kind kind;
	u64 value;
	u64 line;
	/* In the profile. */
	u32 frame;
};

/* Innermost first. */
typedef VEC(struct raw_frame) raw_stack;

struct sampler {
	struct lua_reader *reader;
	struct profile *profile;
	unsigned int max_stack;
	u32 contexts[STATE_TRACE + 1];
	/* By location. */
	VEC(u32) frames;
	raw_stack lua;
	raw_stack native;
	/* The sample's frames, outermost first. */
	VEC(u32) joined;
};

static bool push_frame(raw_stack *stack, struct raw_frame frame, GError **err)
{
	if (stack->nr == MAX_STACK_DEPTH * 16)
		return fail(err, "a stack has more than %d frames", MAX_STACK_DEPTH * 16);
	return vec__push(stack, frame) || fail_memory(err);
}

static bool parse_lua_stack(raw_stack *stack, struct cursor *cursor, GError **err)
{
	u8 kind;

	while ((kind = cursor__u8(cursor)) != FRAME_END && !cursor->overrun) {
		struct raw_frame frame = { .kind = kind };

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
static bool parse_native_stack(raw_stack *stack, struct cursor *cursor, GError **err)
{
	for (u64 address; (address = cursor__uleb128(cursor)) && !cursor->overrun;)
		if (!push_frame(stack, (struct raw_frame){ FRAME_C, address - !!stack->nr }, err))
			return false;
	return true;
}

static u32 frame_at(struct sampler *sampler, const struct resolved *at)
{
	u32 location = lua_reader__locate(sampler->reader, at);

	if (location == sampler->frames.nr) {
		u32 frame = lua_location__add_frame(
			&sampler->reader->result->locations.at[location], sampler->profile);

		sampler->profile->out_of_memory |= !vec__push(&sampler->frames, frame);
	}
	sampler->profile->out_of_memory |= location == NO_ID;
	return location < sampler->frames.nr ? sampler->frames.at[location] : UNKNOWN_ID;
}

/* The table of fast functions differs between builds and is not in the file. */
static u32 fast_function_frame(struct sampler *sampler, u64 id)
{
	char name[48];

	g_snprintf(name, sizeof(name), "fast function #%" PRIu64, id);
	return lua_location__add_frame(
		&(struct lua_location){ .source = LUA_INTERNAL, .function = name, .file = "" },
		sampler->profile);
}

static void resolve_frames(struct sampler *sampler, raw_stack *stack)
{
	vec__for_each(raw, stack) {
		struct resolved at = { raw->value, raw->line,
				       .source = raw->kind == FRAME_LUA ? LUA_FUNCTION :
									  LUA_C_FUNCTION };

		raw->frame = raw->kind == FRAME_FAST ? fast_function_frame(sampler, raw->value) :
						       frame_at(sampler, &at);
	}
}

static bool enters_lua(const struct sampler *sampler, const struct raw_frame *native)
{
	const char *name = profile__function_of(sampler->profile, native->frame)->name;

	return !strcmp(name, "lua_call") || !strcmp(name, "lua_pcall") ||
	       !strcmp(name, "lua_resume");
}

static void join_frame(struct sampler *sampler, u32 frame)
{
	sampler->profile->out_of_memory |= !vec__push(&sampler->joined, frame);
}

/* Joins the outermost Lua frames, up to a C function. Returns how many frames are left. */
static u32 join_lua_call(struct sampler *sampler, u32 left)
{
	const struct raw_frame *frames = sampler->lua.at;

	/* The C functions that made this call are in the native stack. */
	while (left > 1 && frames[left - 1].kind == FRAME_C)
		left--;
	while (left && frames[left - 1].kind != FRAME_C)
		join_frame(sampler, frames[--left].frame);
	return left;
}

/* Each call into Lua is followed by its Lua frames. Any that are left over come last. */
static void join_stacks(struct sampler *sampler)
{
	u32 left = sampler->lua.nr;

	for (u32 i = sampler->native.nr; i--;) {
		const struct raw_frame *native = &sampler->native.at[i];

		join_frame(sampler, native->frame);
		if (left && sampler->lua.at[left - 1].frame == native->frame)
			left--;
		if (enters_lua(sampler, native))
			left = join_lua_call(sampler, left);
	}
	while (left)
		join_frame(sampler, sampler->lua.at[--left].frame);
}

static void add_sample(struct sampler *sampler, u8 state)
{
	struct profile *profile = sampler->profile;
	u32 nr = sampler->joined.nr, kept = MIN(nr, sampler->max_stack), stack = EMPTY_STACK;

	if (kept < nr && kept == MAX_STACK_DEPTH)
		stack = profile__truncated_root(profile);
	for (u32 i = nr - kept; i < nr; i++)
		stack = profile__add_stack(profile, stack, sampler->joined.at[i]);
	if (!nr)
		stack = profile__add_stack(profile, stack, UNKNOWN_ID);
	profile__add_cost(profile, 0, profile__add_row(profile, stack, sampler->contexts[state]),
			  (struct cost){ 1, 1 });
	sampler->reader->result->nr_events++;
}

/* A sample on a trace has no stack, but names the function in which the trace starts. */
static enum record_status trace_sample(struct sampler *sampler, struct cursor *cursor)
{
	struct resolved trace = { .source = LUA_TRACE, .trace = cursor__uleb128(cursor) };
	struct resolved function = { .source = LUA_FUNCTION, .address = cursor__uleb128(cursor) };

	function.line = cursor__uleb128(cursor);
	if (cursor->overrun)
		return RECORD_SHORT;
	join_frame(sampler, frame_at(sampler, &function));
	join_frame(sampler, frame_at(sampler, &trace));
	add_sample(sampler, STATE_TRACE);
	return RECORD_DONE;
}

static enum record_status stack_sample(struct sampler *sampler, u8 state, struct cursor *cursor,
				       GError **err)
{
	bool in_lua = state >= STATE_LUA_FUNCTION && state <= STATE_C_FUNCTION;

	if ((in_lua && !parse_lua_stack(&sampler->lua, cursor, err)) ||
	    !parse_native_stack(&sampler->native, cursor, err))
		return RECORD_FAILED;
	if (cursor->overrun)
		return RECORD_SHORT;
	resolve_frames(sampler, &sampler->lua);
	resolve_frames(sampler, &sampler->native);
	join_stacks(sampler);
	add_sample(sampler, state);
	return RECORD_DONE;
}

static enum record_status parse_record(void *context, struct cursor *cursor, GError **err)
{
	struct sampler *sampler = context;
	bool old = sampler->reader->result->events_version == 1;
	u8 code = cursor__u8(cursor);

	sampler->lua.nr = sampler->native.nr = sampler->joined.nr = 0;
	if (cursor->overrun)
		return RECORD_SHORT;
	if (code == LUAJIT_EPILOGUE)
		return RECORD_LAST;
	if (code < STATE_TRACE)
		return stack_sample(sampler, code, cursor, err);
	if (code == STATE_TRACE)
		return trace_sample(sampler, cursor);
	if (code > (old ? FIRST_SYMBOL_RECORD : LAST_SYMBOL_RECORD))
		return record__checked(fail(err, "unknown kind of record 0x%02x", code));
	return lua_reader__symbol(sampler->reader, old ? SYMBOL_C : code - FIRST_SYMBOL_RECORD,
				  cursor, err);
}

static void add_contexts(struct sampler *sampler)
{
	static const char *const states[] = { "INTERP", "LFUNC",  "FFUNC", "CFUNC", "GC",
					      "EXIT",	"RECORD", "OPT",   "ASM",   "TRACE" };

	for (u32 state = 0; state <= STATE_TRACE; state++) {
		struct context context = { .comm = profile__string(sampler->profile,
								   states[state]) };

		context.pid = context.tid = context.cpu = CONTEXT_UNKNOWN;
		sampler->contexts[state] = profile__add_context(sampler->profile, &context);
	}
}

bool sysprof__read_samples(struct lua_reader *reader, struct profile *profile,
			   const struct import_options *options, GError **err)
{
	struct metric metric = { .name = "samples", .unit = "count", .sampled = true };
	struct sampler sampler = { reader, profile, MAX_STACK_DEPTH };
	bool ok;

	if (profile__add_metric(profile, &metric) == NO_ID)
		return fail_memory(err);
	if (options->read->max_stack)
		sampler.max_stack = MIN(options->read->max_stack, MAX_STACK_DEPTH);
	profile->has_stacks = true;
	add_contexts(&sampler);
	ok = record_stream__parse(&reader->stream, parse_record, &sampler, err) &&
	     lua_reader__finish(reader, err);
	vec__release(&sampler.frames);
	vec__release(&sampler.lua);
	vec__release(&sampler.native);
	vec__release(&sampler.joined);
	return ok;
}
