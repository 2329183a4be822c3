// SPDX-License-Identifier: GPL-2.0-only
#include "util/script/print.h"

#include <time.h>

#include "util/base/text.h"
#include "util/script/decode.h"
#include "util/script/line.h"

#define COMM_WIDTH 16
#define NARROW_COMM_WIDTH 8
#define FLAGS_WIDTH 24

struct event_style {
	u64 columns;
	bool has_chain;
	/* The event's name, padded and with its colon. */
	char *name;
	const struct tracepoint *tracepoint;
};

struct text_printer {
	struct line line;
	const struct recording *recording;
	/* By event index. */
	VEC(struct event_style) styles;
	GString *scratch;
	u64 base_time;
	size_t data_source_width;
};

static void append_spaces(GString *text, ssize_t position, size_t count)
{
	static const char spaces[] = "                                ";

	for (size_t part; (part = MIN(count, sizeof(spaces) - 1)); count -= part)
		g_string_insert_len(text, position, spaces, part);
}

/* Pads the text from @start on to @width characters. */
static void pad(GString *text, size_t start, size_t width, bool on_left)
{
	if (text->len - start < width)
		append_spaces(text, on_left ? (ssize_t)start : -1, width - (text->len - start));
}

static void append_id(GString *text, s32 id, int width, char filler)
{
	if (id >= 0)
		line__number(text, id, 10, width, filler);
	else
		g_string_append_printf(text, filler == '0' ? "%0*d" : "%*d", width, id);
}

static void append_comm(struct line *line, bool has_chain)
{
	char narrow[NARROW_COMM_WIDTH + 1];
	size_t start = line->text->len;

	g_strlcpy(narrow, line->resolved->comm, sizeof(narrow));
	text__append_printable(line->text, line->options->latency ? narrow : line->resolved->comm);
	if (line->options->latency || !has_chain)
		pad(line->text, start, line->options->latency ? NARROW_COMM_WIDTH : COMM_WIDTH,
		    true);
	g_string_append_c(line->text, ' ');
}

static void append_thread(struct line *line)
{
	GString *text = line->text;

	append_id(text, SHOWS(line, PID) ? line->sample->pid : line->sample->tid, 5, ' ');
	if (SHOWS(line, PID) && SHOWS(line, TID)) {
		size_t start = g_string_append_c(text, '/')->len;

		append_id(text, line->sample->tid, 0, ' ');
		pad(text, start, 5, false);
	}
	g_string_append_c(text, ' ');
}

static void append_cpu(struct line *line)
{
	bool narrow = line->options->latency;

	append_id(g_string_append(line->text, narrow ? "" : "["), line->sample->cpu, 3,
		  narrow ? ' ' : '0');
	g_string_append(line->text, narrow ? " " : "] ");
}

static void append_misc(struct line *line)
{
	static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = { "",  "K", "U",
									      "H", "G", "g" };
	const struct perf_event_header *header = &line->resolved->record.raw->header;
	bool is_switch =
		header->type == PERF_RECORD_SWITCH || header->type == PERF_RECORD_SWITCH_CPU_WIDE;
	size_t start = line->text->len;

	g_string_append(line->text, modes[header->misc & PERF_RECORD_MISC_CPUMODE_MASK] ?: "");
	if (is_switch && (header->misc & PERF_RECORD_MISC_SWITCH_OUT))
		g_string_append(line->text,
				header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S");
	else if (header->type == PERF_RECORD_COMM && (header->misc & PERF_RECORD_MISC_COMM_EXEC))
		g_string_append_c(line->text, 'E');
	else if ((header->type == PERF_RECORD_MMAP || header->type == PERF_RECORD_MMAP2) &&
		 (header->misc & PERF_RECORD_MISC_MMAP_DATA))
		g_string_append_c(line->text, 'M');
	pad(line->text, start, 6, false);
}

static void append_fraction(struct line *line, u64 time)
{
	g_string_append_c(line->text, '.');
	if (line->options->nanoseconds)
		line__number(line->text, time % NSEC_PER_SEC, 10, 9, '0');
	else
		line__number(line->text, time % NSEC_PER_SEC / 1000, 10, 6, '0');
}

static void append_time_of_day(struct text_printer *printer)
{
	u64 time = printer->recording->epoch + printer->line.sample->time;
	time_t seconds = time / NSEC_PER_SEC;
	char date[64] = "";
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(date, sizeof(date), "%F %T", &local);
	g_string_append(printer->line.text, date);
	append_fraction(&printer->line, time);
	g_string_append_c(printer->line.text, ' ');
}

static void append_time(struct text_printer *printer)
{
	struct line *line = &printer->line;
	u64 now = line->sample->time, shown = now;

	if (line->options->time_base != TIME_ABSOLUTE) {
		shown = printer->base_time ? now - printer->base_time : 0;
		if (!printer->base_time || line->options->time_base == TIME_SINCE_PREVIOUS)
			printer->base_time = now;
	}
	line__number(line->text, shown / NSEC_PER_SEC, 10, 5, ' ');
	append_fraction(line, shown);
	g_string_append(line->text, ": ");
}

/* The columns that samples share with other records. */
static void append_start(struct text_printer *printer, const struct event_style *style)
{
	struct line *line = &printer->line;

	if (SHOWS(line, COMM))
		append_comm(line, style->has_chain);
	if (SHOWS(line, PID) || SHOWS(line, TID))
		append_thread(line);
	if (SHOWS(line, CPU))
		append_cpu(line);
	if (SHOWS(line, MISC))
		append_misc(line);
	if (SHOWS(line, TOD))
		append_time_of_day(printer);
	if (SHOWS(line, TIME))
		append_time(printer);
}

static void append_memory(struct text_printer *printer)
{
	struct line *line = &printer->line;

	if (SHOWS(line, ADDR))
		line__data_address(line);
	if (SHOWS(line, DATA_SRC)) {
		size_t start = line->text->len;

		line__number(line->text, line->sample->data_src, 16, 16, ' ');
		decode__data_source(g_string_append_c(line->text, ' '), line->sample->data_src);
		pad(line->text, start, printer->data_source_width, false);
		printer->data_source_width = line->text->len - start;
	}
	if (SHOWS(line, WEIGHT))
		line__number(line->text, decode__weight(line->sample), 10, 16, ' ');
	if (SHOWS(line, INS_LAT))
		line__number(line->text, (u16)(line->sample->weight >> 32), 10, 16, ' ');
}

static void append_registers(struct text_printer *printer, u64 abi, u64 mask, const u64 *values)
{
	if (!abi)
		return;
	g_string_append_printf(printer->line.text, " ABI:%" PRIu64 " ", abi);
	decode__registers(printer->line.text, printer->recording->arch, mask, values);
}

static void append_page_size(GString *text, u64 size)
{
	const char *unit = "BKMG";

	for (; size >= 2048 && unit[1]; unit++)
		size /= 1024;
	if (size)
		g_string_append_printf(text, " %" PRIu64 "%c", size, *unit);
	else
		g_string_append(text, " N/A");
}

static void append_extras(struct text_printer *printer)
{
	struct line *line = &printer->line;
	const struct sample *sample = line->sample;
	const struct perf_event_attr *attr = &sample->event->attr;

	if (SHOWS(line, IREGS))
		append_registers(printer, sample->intr_abi, attr->sample_regs_intr,
				 sample->intr_regs);
	if (SHOWS(line, UREGS))
		append_registers(printer, sample->user_abi, attr->sample_regs_user,
				 sample->user_regs);
	if (SHOWS(line, BRSTACK) || SHOWS(line, BRSTACKSYM) || SHOWS(line, BRSTACKOFF))
		line__branches(line);
	if (SHOWS(line, BPF_OUTPUT))
		line__bpf_output(line);
	if (SHOWS(line, INSNLEN) || SHOWS(line, INSN))
		line__instruction(line);
	if (SHOWS(line, PHYS_ADDR))
		line__number(line->text, sample->phys_addr, 16, 16, ' ');
	if (SHOWS(line, DATA_PAGE_SIZE))
		append_page_size(line->text, sample->data_page_size);
	if (SHOWS(line, CODE_PAGE_SIZE))
		append_page_size(line->text, sample->code_page_size);
}

static void append_event(struct text_printer *printer, const struct event_style *style)
{
	struct line *line = &printer->line;

	if (SHOWS(line, PERIOD)) {
		line__number(line->text, line->sample->period, 10, 10, ' ');
		g_string_append_c(line->text, ' ');
	}
	if (SHOWS(line, EVENT))
		g_string_append(line->text, style->name);
	/* Only samples decoded from a processor trace have flags. */
	if (SHOWS(line, FLAGS))
		append_spaces(line->text, -1, FLAGS_WIDTH);
	if (style->tracepoint && line->sample->raw.data) {
		tracepoint__print(style->tracepoint, line->sample->raw,
				  g_string_truncate(printer->scratch, 0));
		text__append_printable(line->text, printer->scratch->str);
	}
}

static void append_sample(struct text_printer *printer, const struct event_style *style)
{
	struct line *line = &printer->line;

	append_start(printer, style);
	append_event(printer, style);
	append_memory(printer);
	if (style->has_chain) {
		g_string_append_c(line->text, '\n');
		line__chain(line);
	} else if (SHOWS(line, IP)) {
		g_string_append_c(line->text, ' ');
		line__leaf(line);
	}
	append_extras(printer);
	g_string_append_c(line->text, '\n');
	if (SHOWS(line, SRCCODE))
		line__source_code(line);
}

static bool add_style(struct text_printer *printer, const struct event *event, int name_width,
		      GError **err)
{
	struct script *script = printer->line.script;
	bool call_graph = !script__options(script)->hide_call_graph;
	g_autofree char *name = text__printable(script__event_name(script, event));
	struct event_style style = { column_choice__of_event(&printer->line.options->columns, event,
							     call_graph) };

	if ((style.columns & COLUMN(TOD)) && !printer->recording->has_epoch)
		return fail(
			err,
			"the field 'tod' needs a recording with clock data, as from perf record -k");
	if (!vec__reserve(&printer->styles, printer->styles.nr + 1))
		return fail_memory(err);
	style.has_chain = call_graph && (style.columns & COLUMN(IP)) &&
			  (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN);
	style.name = g_strdup_printf("%*s: ", name_width, name);
	if (style.columns & COLUMN(TRACE))
		style.tracepoint = script__tracepoint(script, event);
	printer->styles.at[printer->styles.nr++] = style;
	return true;
}

/* A pipe may bring more events at any time. */
static bool update_styles(struct text_printer *printer, GError **err)
{
	const struct recording *recording = printer->recording;
	size_t name_width = 0;

	vec__for_each(event, &recording->events)
		name_width =
			MAX(name_width, strlen(script__event_name(printer->line.script, *event)));
	while (printer->styles.nr < recording->events.nr)
		if (!add_style(printer, recording->events.at[printer->styles.nr], name_width, err))
			return false;
	return true;
}

/* Leaves the text of the record, if it has any, in line.text. */
static void format_record(struct text_printer *printer, const struct resolved *resolved)
{
	struct line *line = &printer->line;
	const struct event *event = resolved->record.sample.event;
	const struct event_style *style = &printer->styles.at[event ? event->index : 0];
	u32 type = resolved->record.raw->header.type;

	g_string_truncate(line->text, 0);
	line->resolved = resolved;
	line->sample = &resolved->record.sample;
	line->columns = style->columns;
	if (type == PERF_RECORD_SAMPLE && line->columns) {
		append_sample(printer, style);
	} else if (type < 64 && (line->options->record_types >> type & 1)) {
		append_start(printer, style);
		line__record(line);
	}
}

static bool print_records(struct text_printer *printer, FILE *out, GError **err)
{
	FILE *const *event_files = printer->line.options->event_files;
	u32 nr_files = event_files ? printer->styles.nr : 0;
	const struct resolved *resolved;

	while (!ferror_unlocked(out) && (resolved = script__next(printer->line.script, err))) {
		bool is_sample = resolved->record.raw->header.type == PERF_RECORD_SAMPLE;
		u32 index = is_sample ? resolved->record.sample.event->index : UINT32_MAX;

		if (printer->styles.nr < printer->recording->events.nr &&
		    !update_styles(printer, err))
			return false;
		if (!printer->styles.nr)
			continue;
		format_record(printer, resolved);
		fwrite_unlocked(printer->line.text->str, 1, printer->line.text->len,
				index < nr_files ? event_files[index] : out);
	}
	return !stream__failed(script__stream(printer->line.script));
}

bool script__print(struct script *script, const struct print_options *options, FILE *out,
		   GError **err)
{
	struct text_printer printer = {
		.line = { script, options, .text = g_string_new(NULL) },
		.recording = stream__recording(script__stream(script)),
		.scratch = g_string_new(NULL),
	};
	bool done = column_choice__check(&options->columns, printer.recording, err) &&
		    update_styles(&printer, err) && print_records(&printer, out, err);

	vec__for_each(style, &printer.styles)
		g_free(style->name);
	vec__release(&printer.styles);
	g_string_free(printer.scratch, TRUE);
	g_string_free(printer.line.text, TRUE);
	intern__release(&printer.line.places);
	intern__release(&printer.line.sources);
	arena__release(&printer.line.arena);
	return done;
}
