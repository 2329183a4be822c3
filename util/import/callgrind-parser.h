/* SPDX-License-Identifier: GPL-2.0-only */
/* The parsers of a callgrind file's header and body share these definitions. */
#ifndef PERFSF_IMPORT_CALLGRIND_PARSER_H
#define PERFSF_IMPORT_CALLGRIND_PARSER_H

#include "util/import/callgrind-lines.h"
#include "util/import/import.h"

/* These bound the number of costs, which is events times positions, by the size of the file. */
#define CALLGRIND_COST_ALLOWANCE (4 << 20)
#define CALLGRIND_MAX_COSTS_PER_BYTE 16
#define CALLGRIND_MAX_FORMULA_TERMS 64
#define CALLGRIND_MAX_FORMULA_DEPTH 16
#define CALLGRIND_MAX_PARTS 100000
#define CALLGRIND_MAX_HEADER_SIZE (16 << 20)

enum subposition {
	POSITION_INSTR,
	POSITION_BB,
	POSITION_LINE,
	NR_SUBPOSITIONS
};

struct callgrind_position {
	u64 of[NR_SUBPOSITIONS];
};

enum name_kind {
	NAME_OBJECT,
	NAME_FILE,
	NAME_FUNCTION,
	NR_NAME_KINDS
};

struct compressed_name {
	u64 id;
	const char *name;
	/* The first definition. It also holds for any use of the id that came before it. */
	const char *first_name;
};

/* The contents of an event: line. */
struct event_definition {
	const char *name;
	const char *formula;
	const char *description;
};

struct event_column {
	u32 metric;
	/* The cost on the current line, and the sum over the current part. */
	u64 cost;
	u64 sum;
};

/* The object, file and function that a call or jump leads to. NULL means the current one. */
struct callgrind_target {
	const char *names[NR_NAME_KINDS];
};

/* pprof writes calls=0 and no cob=, so the callee's object is known only at the end. */
struct unplaced_call {
	struct edge edge;
	/* The callee has the caller's object until it is placed. */
	struct function callee;
	struct callgrind_position target;
	/* The call's costs end at this index, and start where those of the previous call end. */
	u32 costs_end;
};

enum pending_line {
	PENDING_NOTHING,
	PENDING_CALL,
	PENDING_JUMP
};

struct callgrind_parser {
	struct profile *profile;
	const struct import_options *options;
	const char *source_name;
	struct diag *diag;
	struct line_reader *lines;

	/* These fields come from the header. */
	VEC(struct event_column) columns;
	/* A name's index is the id of its metric. */
	INTERN(const char *) metric_names;
	INTERN(struct event_definition) definitions;
	u8 subpositions[NR_SUBPOSITIONS];
	u32 nr_subpositions;
	struct context context;
	u32 nr_parts;
	GString *part_header;
	const char *summary;
	bool in_body;
	/* The producer is one that ends every part with its totals. */
	bool expects_totals;
	bool has_totals;
	bool warned_negative;
	bool warned_line;
	bool warned_totals;

	/* These fields come from the body. */
	INTERN(struct compressed_name) names[NR_NAME_KINDS];
	/* An id was used before its definition, so the profile holds placeholders. */
	bool has_placeholders;
	u32 context_id;
	const char *object;
	const char *function_file;
	const char *file;
	const char *function_name;
	/* These are NO_ID until they are first needed. */
	u32 dso;
	u32 function;
	u32 function_row;
	u32 last_callee;
	struct callgrind_position position;
	struct callgrind_target call;
	struct callgrind_target jump;
	/* A calls=, jump= or jcnd= line is pending until the next line gives its position. */
	enum pending_line pending;
	struct edge pending_call;
	/* The callee's name is set only if the pending call is unplaced. */
	struct unplaced_call pending_unplaced;
	struct jump pending_jump;
	VEC(struct unplaced_call) unplaced_calls;
	VEC(struct event_column) unplaced_costs;
};

bool callgrind_parser__header_line(struct callgrind_parser *parser, char *line, GError **err);
bool callgrind_parser__begin_body(struct callgrind_parser *parser, GError **err);
void callgrind_parser__end_part(struct callgrind_parser *parser);
bool callgrind_parser__derive_events(struct callgrind_parser *parser, GError **err);
bool callgrind_parser__check_size(const struct callgrind_parser *parser, GError **err);
bool callgrind_parser__body_line(struct callgrind_parser *parser, const char *line, GError **err);
/* Parses "name", "(id) name" or "(id)". */
bool callgrind_parser__name(struct callgrind_parser *parser, enum name_kind kind, const char *text,
			    const char **name, GError **err);
/* Call this last, because it replaces the profile's strings and ids. */
bool callgrind_parser__replace_placeholders(struct callgrind_parser *parser, GError **err);
bool callgrind_parser__place_calls(struct callgrind_parser *parser);
/* Places a pending jump at the current position. */
void callgrind_parser__finish_jump(struct callgrind_parser *parser);

static inline const char *skip_blanks(const char *text)
{
	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

static inline bool ends_word(char c)
{
	return c == ' ' || !c || c == '\t';
}

/*
 * Parses a decimal or 0x number, and returns what follows it. Returns NULL if there is no number or
 * it is too large.
 */
static inline const char *parse_number(const char *text, u64 *number)
{
	const char *start = text;
	u64 value = 0;

	if (text[0] == '0' && text[1] == 'x') {
		for (start = text += 2; g_ascii_isxdigit(*text); text++) {
			if (value >> 60)
				return NULL;
			value = value << 4 | ((*text & 0xf) + (*text > '9' ? 9 : 0));
		}
	} else {
		for (; *text >= '0' && *text <= '9'; text++)
			if (__builtin_mul_overflow(value, 10, &value) ||
			    __builtin_add_overflow(value, *text - '0', &value))
				return NULL;
	}
	*number = value;
	return text == start ? NULL : text;
}

#endif
