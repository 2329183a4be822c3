/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of a walk of an interpreter's frames, and the steps that all interpreters share. */
#ifndef PERFSF_RUNTIME_SCRIPT_STATE_H
#define PERFSF_RUNTIME_SCRIPT_STATE_H

#include "util/runtime/script-report.h"

#define script_step static inline __attribute__((always_inline))

/* An offset of one byte cannot leave a block, which the BPF verifier sees too. */
#define BLOCK_WORDS 33
#define RECENT_CODES 16
/* An id covers the size of each part, and this many bytes at its end. */
#define HASHED_SIZE 128

struct script_walk {
	/* The caller sets these two. */
	struct interpreter_layout layout;
	struct script_registers registers;

	/* Each interpreter has its own meaning for these. They start as 0. */
	struct {
		__u64 stage, interpreter, thread, frame, record, pc, limit, flags;
	} at;
	/* Within one instant, an address holds one code. */
	struct recent_code {
		__u64 address, id, detail;
	} recent[RECENT_CODES];
	__u64 block[BLOCK_WORDS], other[BLOCK_WORDS];

	/* A step that meets a code sets its id, and the addresses of its parts. */
	__u64 parts[NR_CODE_PARTS];
	struct code_report code;
	__u8 code_text[4 * MAX_CODE_NAME + 2 * MAX_CODE_LINES];

	struct script_report report;
	struct script_call calls[MAX_SCRIPT_CALLS];
};

/* The file that runs a walk defines this. */
script_step bool script_walk__read(struct script_walk *walk, void *to, __u32 size, __u64 address);

script_step __u64 field(const __u64 *block, __u8 offset)
{
	return block[offset / sizeof(__u64)] >> offset % sizeof(__u64) * 8;
}

/* Returns 0 if the word cannot be read. */
script_step __u64 word_at(struct script_walk *walk, __u64 address)
{
	__u64 word = 0;

	return script_walk__read(walk, &word, sizeof(word), address) ? word : 0;
}

script_step __u64 mix_word(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ (hash >> 32);
}

script_step void begin_code(struct script_walk *walk, __u32 first_line)
{
	walk->code.first_line = first_line;
	walk->code.kind = walk->layout.kind;
	walk->code.version = walk->layout.version;
	walk->code.id = mix_word(walk->layout.kind << 8 | walk->layout.version, first_line);
}

/* It overwrites walk->other. */
script_step bool add_code_part(struct script_walk *walk, enum code_part part, __u64 address,
			       __u64 size, __u8 width)
{
	__u64 limit = part == CODE_LINES ? MAX_CODE_LINES : MAX_CODE_NAME;
	__u64 hashed = size < HASHED_SIZE ? size : HASHED_SIZE, id = mix_word(walk->code.id, size);

	walk->parts[part] = address;
	walk->code.sizes[part] = size < limit ? size : limit;
	walk->code.widths[part] = width;
	__builtin_memset(walk->other, 0, HASHED_SIZE);
	if (!script_walk__read(walk, walk->other, (__u8)hashed, address + size - hashed))
		return false;
	for (unsigned int i = 0; i < HASHED_SIZE / sizeof(__u64); i++)
		id = mix_word(id, walk->other[i]);
	walk->code.id = id | 1;
	return true;
}

script_step struct recent_code *recent_code(struct script_walk *walk, __u64 address)
{
	return &walk->recent[address * 0x9e3779b97f4a7c15 >> 60];
}

script_step enum script_walk_end add_call(struct script_walk *walk, __u64 code, __u32 position)
{
	__u64 nr = walk->report.nr_calls;

	if (nr >= MAX_SCRIPT_CALLS)
		return SCRIPT_WALK_TOO_DEEP;
	walk->calls[nr] = (struct script_call){ code, position };
	walk->report.nr_calls++;
	walk->at.flags |= 1;
	return SCRIPT_WALK_ON;
}

/* The lowest bit of the flags says this. */
script_step bool lacks_anchor(const struct script_walk *walk)
{
	return walk->at.flags & 1;
}

script_step void set_anchor(struct script_walk *walk, __u32 anchor)
{
	__u64 last = (__u64)walk->report.nr_calls - 1;

	if (lacks_anchor(walk) && last < MAX_SCRIPT_CALLS)
		walk->calls[last].anchor = anchor;
	walk->at.flags &= ~1ull;
}

#endif
