/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of the text printer share. Each appends to @text. */
#ifndef PERFSF_SCRIPT_LINE_H
#define PERFSF_SCRIPT_LINE_H

#include "util/script/print.h"

#define SHOWS(line, name) (!!((line)->columns & COLUMN(name)))

/* The text of one place is made once, and cached here. */
struct place_text {
	struct place place;
	/* The columns that shape it, and whether it is in a chain. */
	u64 style;
	const char *text;
	u32 length;
	/* It holds a function of --stop-bt. */
	bool stops;
};

struct line {
	struct script *script;
	const struct print_options *options;
	/* The record being printed. */
	const struct resolved *resolved;
	const struct sample *sample;
	u64 columns;
	GString *text;

	INTERN(struct place_text) places;
	struct arena arena;
	/* By thread: the source line that was shown last. */
	INTERN(struct shown_source {
		s64 tid;
		const u8 *text;
	})
	sources;
};

/* Right-aligned in @width characters. Several times quicker than printf(). */
static inline void line__number(GString *text, u64 number, unsigned int base, int width, char pad)
{
	char digits[24], *end = digits + sizeof(digits), *at = end;

	do {
		*--at = "0123456789abcdef"[number % base];
	} while (number /= base);
	while (end - at < width)
		*--at = pad;
	g_string_append_len(text, at, end - at);
}

/* The sample's own address, with the names that the columns ask for. */
void line__leaf(struct line *line);
/* A line for each frame. */
void line__chain(struct line *line);
void line__data_address(struct line *line);
void line__branches(struct line *line);
void line__instruction(struct line *line);
void line__source_code(struct line *line);

/* A record that is no sample, from "PERF_RECORD_" to the newline. */
void line__record(struct line *line);
/* The payload of a bpf-output sample. */
void line__bpf_output(struct line *line);

#endif
