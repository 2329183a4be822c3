/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds a thread's state in each of CPython's interpreters, and follows its frames. */
#ifndef PERFSF_RUNTIME_CPYTHON_WALK_H
#define PERFSF_RUNTIME_CPYTHON_WALK_H

#include "util/runtime/script-state.h"

#define PTHREAD_SIZE 4096
/* From 3.12, a frame with this owner or a later one marks a call from C, and is on the C stack. */
#define FIRST_NATIVE_OWNER 3
#define REFERENCE_TAGS 7ull
#define STRING_KIND 7
#define STRING_IS_COMPACT 8
#define STRING_IS_ASCII 16

script_step bool cpython__has_records(const struct script_walk *walk)
{
	return walk->layout.version == 11 || walk->layout.version == 12;
}

script_step enum script_walk_end cpython__next_interpreter(struct script_walk *walk)
{
	const struct cpython_layout *layout = &walk->layout.cpython;

	walk->at.interpreter = word_at(
		walk, walk->at.interpreter ? walk->at.interpreter + layout->next_interpreter :
					     walk->layout.addresses[0]);
	if (!walk->at.interpreter)
		return SCRIPT_WALK_WHOLE;
	walk->at.thread = word_at(walk, walk->at.interpreter + layout->threads);
	return SCRIPT_WALK_ON;
}

/* The state of a thread that has not started may bear its creator's id, but has no frame. */
script_step enum script_walk_end cpython__next_thread(struct script_walk *walk)
{
	const struct cpython_layout *layout = &walk->layout.cpython;

	if (!script_walk__read(walk, walk->block, layout->thread_size, walk->at.thread))
		return SCRIPT_WALK_FAILED;
	if (walk->registers.thread_pointer - field(walk->block, layout->thread_id) < PTHREAD_SIZE) {
		walk->at.record = field(walk->block, layout->thread_frame);
		walk->at.frame = cpython__has_records(walk) ?
					 word_at(walk, walk->at.record + layout->record_frame) :
					 walk->at.record;
	}
	walk->at.thread = walk->at.frame ? 0 : field(walk->block, layout->next_thread);
	return SCRIPT_WALK_ON;
}

/* A string that is not compact belongs to a subclass, and counts as empty. */
script_step bool cpython__add_string(struct script_walk *walk, enum code_part part, __u64 string)
{
	const struct cpython_layout *layout = &walk->layout.cpython;
	__u64 state, width;

	if (!script_walk__read(walk, walk->other, layout->ascii_data, string))
		return false;
	state = field(walk->other, layout->string_state) >> layout->string_kind_shift;
	width = state & STRING_IS_COMPACT ? state & STRING_KIND : 0;
	return add_code_part(
		walk, part,
		string + (state & STRING_IS_ASCII ? layout->ascii_data : layout->compact_data),
		field(walk->other, layout->object_size) * width, width);
}

/* It overwrites walk->block. */
script_step bool cpython__identify(struct script_walk *walk, __u64 code, struct recent_code *known)
{
	const struct cpython_layout *layout = &walk->layout.cpython;
	__u64 lines;

	if (!script_walk__read(walk, walk->block, layout->code_size, code) ||
	    field(walk->block, layout->object_type) != walk->layout.addresses[1])
		return false;
	lines = field(walk->block, layout->code_lines);
	begin_code(walk, field(walk->block, layout->code_first_line));
	if (!cpython__add_string(walk, CODE_NAME, field(walk->block, layout->code_name)) ||
	    !cpython__add_string(walk, CODE_FILE, field(walk->block, layout->code_file)) ||
	    !add_code_part(walk, CODE_LINES, lines + layout->bytes_data,
			   word_at(walk, lines + layout->object_size), 1))
		return false;
	*known = (struct recent_code){ code, walk->code.id,
				       field(walk->block, layout->code_copies) };
	return true;
}

script_step enum script_walk_end cpython__add_call(struct script_walk *walk)
{
	const struct cpython_layout *layout = &walk->layout.cpython;
	__u64 code = field(walk->block, layout->frame_code) & ~REFERENCE_TAGS;
	__u64 position = field(walk->block, layout->frame_position);
	__u32 copy = layout->frame_copy ? field(walk->block, layout->frame_copy) : 0;
	struct recent_code *known = recent_code(walk, code);

	if (!code || (known->address != code && !cpython__identify(walk, code, known)))
		return SCRIPT_WALK_FAILED;
	/* The array of copies starts with its length. */
	if (copy)
		position -= word_at(walk, known->detail + (copy + 1ull) * sizeof(__u64));
	else if (layout->code_bytecode)
		position -= code + layout->code_bytecode;
	return add_call(walk, known->id, position);
}

/* A chain that ends early is one that a generator is leaving or joining. */
script_step enum script_walk_end cpython__next_frame(struct script_walk *walk)
{
	const struct cpython_layout *layout = &walk->layout.cpython;
	__u64 frame = walk->at.frame, version = walk->layout.version;
	enum script_walk_end end = SCRIPT_WALK_ON;
	__u8 entry;

	if (!script_walk__read(walk, walk->block, layout->frame_size, frame))
		return SCRIPT_WALK_FAILED;
	walk->at.frame = field(walk->block, layout->frame_previous);
	entry = field(walk->block, layout->frame_entry);
	if (version >= 12 && entry >= FIRST_NATIVE_OWNER)
		set_anchor(walk, frame | 1);
	else
		end = cpython__add_call(walk);
	if (version < 11)
		set_anchor(walk, ANCHOR_NEXT_LOOP);
	if (version == 11 && entry) {
		set_anchor(walk, walk->at.record | 1);
		walk->at.record = word_at(walk, walk->at.record + layout->record_previous);
	}
	if (end || walk->at.frame)
		return end;
	return lacks_anchor(walk) || (version == 11 &&
				      word_at(walk, walk->at.record + layout->record_previous)) ?
		       SCRIPT_WALK_FAILED :
		       SCRIPT_WALK_ON;
}

script_step enum script_walk_end cpython__step(struct script_walk *walk)
{
	if (walk->at.frame)
		return cpython__next_frame(walk);
	return walk->at.thread ? cpython__next_thread(walk) : cpython__next_interpreter(walk);
}

#endif
