// SPDX-License-Identifier: GPL-2.0-only
/* Addresses and their names. */
#include "util/base/text.h"
#include "util/script/decode.h"
#include "util/script/line.h"

#define NAME_COLUMNS (COLUMN(SYM) | COLUMN(SYMOFF) | COLUMN(DSO) | COLUMN(SRCLINE))
/* These bits choose a style of text, and lie above the bits of the columns. */
#define IN_CHAIN (UINT64_C(1) << NR_COLUMNS)
#define IN_BRANCH (IN_CHAIN << 1)

static void append_function(GString *text, const struct place_names *names, u32 frame, u64 style)
{
	if (!names->function) {
		bool is_native = names->address == NATIVE_CODE_ADDRESS && !(style & IN_BRANCH);

		g_string_append(text, is_native ? NATIVE_CODE_NAME : UNKNOWN_NAME);
		return;
	}
	text__append_printable(text, names->frames.at[frame].name);
	if (style & COLUMN(SYMOFF))
		line__number(g_string_append(text, "+0x"), names->offset, 16, 0, 0);
}

static void append_path(GString *text, const struct place *place)
{
	text__append_printable(g_string_append_c(text, '('), place__path(place));
	g_string_append_c(text, ')');
}

/* Where there is no file to look in, perf shows the address that it would have looked up. */
static void append_source_line(struct line *line, const struct place *place,
			       const struct source_frame *frame)
{
	g_autofree char *position = script__source_line(line->script, frame);
	struct object *object = place->object;

	if (!position && object && (object->kind != OBJECT_FILE || !object__image(object)))
		position = g_strdup_printf("%s[%" PRIx64 "]", object->name, place->offset);
	if (position)
		text__append_printable(g_string_append(line->text, "\n  "), position);
}

static void append_frame(struct line *line, const struct place *place,
			 const struct place_names *names, u32 frame, u64 style)
{
	bool inlined = frame + 1 < names->frames.nr;

	if (style & COLUMN(SYM))
		append_function(g_string_append_c(line->text, ' '), names, frame, style);
	if ((style & COLUMN(DSO)) && !inlined)
		append_path(g_string_append_c(line->text, ' '), place);
	if (style & COLUMN(SRCLINE))
		append_source_line(line, place, &names->frames.at[frame]);
	if (inlined)
		g_string_append(line->text, " (inlined)");
}

static void append_chain_frames(struct line *line, struct place_text *entry,
				const struct place_names *names)
{
	const char *const *stop_at = (const char *const *)line->options->stop_at;

	for (u32 i = 0; i < names->frames.nr && !entry->stops; i++) {
		line__number(g_string_append_c(line->text, '\t'), entry->place.offset, 16, 16, ' ');
		append_frame(line, &entry->place, names, i, entry->style);
		g_string_append_c(line->text, '\n');
		entry->stops = stop_at && g_strv_contains(stop_at, names->frames.at[i].name);
	}
}

static void render(struct line *line, struct place_text *entry)
{
	u64 style = entry->style;
	unsigned int detail = (style & IN_CHAIN ? SOURCE_INLINES : 0) |
			      (style & COLUMN(SRCLINE) ? SOURCE_LINES : 0);
	struct place_names names = script__names(line->script, &entry->place, detail);

	if (style & IN_CHAIN) {
		append_chain_frames(line, entry, &names);
	} else if (style & IN_BRANCH) {
		append_function(line->text, &names, 0, style);
		if (style & COLUMN(DSO))
			append_path(line->text, &entry->place);
	} else {
		append_frame(line, &entry->place, &names, 0, style);
	}
}

/* Unmapped addresses can be anything, and would fill the cache. */
static struct place_text append_place(struct line *line, const struct location *location, u64 style)
{
	struct place_text fresh = { script__place(line->script, location), style };
	u32 id = location->map ? intern_by(&line->places, text, &fresh) : NO_ID;
	struct place_text *cached = id == NO_ID ? NULL : &line->places.at[id];
	size_t start = line->text->len;

	if (cached && cached->text) {
		g_string_append_len(line->text, cached->text, cached->length);
		return *cached;
	}
	render(line, &fresh);
	if (cached) {
		fresh.length = line->text->len - start;
		fresh.text = arena__copy(&line->arena, line->text->str + start, fresh.length);
		*cached = fresh;
	}
	return fresh;
}

void line__leaf(struct line *line)
{
	struct location leaf = script__leaf(line->script);

	line__number(line->text, line->sample->ip, 16, 16, ' ');
	if (line->columns & NAME_COLUMNS)
		append_place(line, &leaf, line->columns & NAME_COLUMNS);
}

void line__chain(struct line *line)
{
	u32 depth;
	const struct location *chain = script__chain(line->script, &depth);

	for (u32 i = 0; i < depth; i++)
		if (append_place(line, &chain[i], (line->columns & NAME_COLUMNS) | IN_CHAIN).stops)
			break;
}

void line__data_address(struct line *line)
{
	struct location location;

	line__number(line->text, line->sample->addr, 16, 16, ' ');
	if (!decode__address_has_symbol(&line->sample->event->attr))
		return;
	location = resolved__locate_any(line->resolved, line->sample->addr);
	append_place(line, &location, line->columns & NAME_COLUMNS & ~COLUMN(SRCLINE));
}

static void append_branch_end(struct line *line, u64 address)
{
	struct location location = resolved__locate_any(line->resolved, address);
	struct place place;

	if (!SHOWS(line, BRSTACK) && SHOWS(line, BRSTACKSYM)) {
		append_place(line, &location,
			     (line->columns & COLUMN(DSO)) | COLUMN(SYMOFF) | IN_BRANCH);
		return;
	}
	place = script__place(line->script, &location);
	if (place.object && place.object->kernel)
		place.offset = address - location.map->start;
	line__number(g_string_append(line->text, "0x"),
		     SHOWS(line, BRSTACK) ? address : place.offset, 16, 0, 0);
	if (SHOWS(line, DSO))
		append_path(line->text, &place);
}

void line__branches(struct line *line)
{
	for (u32 i = 0; i < line->sample->nr_branches; i++) {
		const struct perf_branch_entry *branch = &line->sample->branches[i];
		const char flags[] = { '/', decode__prediction(branch),
				       '/', branch->in_tx ? 'X' : '-',
				       '/', branch->abort ? 'A' : '-',
				       '/' };

		if (SHOWS(line, BRSTACK) || !SHOWS(line, BRSTACKSYM))
			g_string_append_c(line->text, ' ');
		append_branch_end(line, branch->from);
		g_string_append_c(line->text, '/');
		append_branch_end(line, branch->to);
		line__number(g_string_append_len(line->text, flags, sizeof(flags)), branch->cycles,
			     10, 0, 0);
		g_string_append(g_string_append_c(line->text, '/'), decode__branch_type(branch));
		g_string_append_c(line->text, ' ');
	}
}

void line__instruction(struct line *line)
{
	struct location leaf = script__leaf(line->script);
	struct place place = script__place(line->script, &leaf);
	struct bytes code = script__instruction(line->script, &place);

	if (SHOWS(line, INSNLEN))
		g_string_append_printf(line->text, " ilen: %zu", code.size);
	for (size_t i = 0; SHOWS(line, INSN) && i < code.size; i++)
		line__number(g_string_append(line->text, i ? " " : " insn: "), code.data[i], 16, 2,
			     '0');
}

/* Tabs stay, as they do no harm. */
static void append_source_text(GString *text, struct bytes source)
{
	g_autofree char *copy =
		g_strndup((const char *)source.data, MIN(source.size, MAX_NAME_LENGTH));
	char *rest = copy;

	while (rest) {
		text__append_printable(text, strsep(&rest, "\t"));
		g_string_append_c(text, rest ? '\t' : '\n');
	}
}

void line__source_code(struct line *line)
{
	struct location leaf = script__leaf(line->script);
	struct place place = script__place(line->script, &leaf);
	const struct source_frame *frame =
		script__names(line->script, &place, SOURCE_LINES).frames.at;
	struct bytes source = script__source_text(line->script, frame);
	u32 id = intern_by(&line->sources, text, &(struct shown_source){ line->sample->tid });

	if (!source.data || id == NO_ID || line->sources.at[id].text == source.data)
		return;
	line->sources.at[id].text = source.data;
	g_string_append_printf(line->text, "|%-8u ", frame->line);
	append_source_text(line->text, source);
}
