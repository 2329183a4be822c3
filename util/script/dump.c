// SPDX-License-Identifier: GPL-2.0-only
#include "util/script/dump.h"

#include "util/base/text.h"
#include "util/script/line.h"

#define BYTES_A_ROW 16
#define append(text, ...) g_string_append_printf(text, __VA_ARGS__)

static void append_bytes(GString *text, const u8 *bytes, u32 size)
{
	append(text, ".\n. ... raw event: size %u bytes\n", size);
	for (u32 row = 0; row < size; row += BYTES_A_ROW) {
		char characters[BYTES_A_ROW + 1] = "";
		u32 count = MIN(size - row, BYTES_A_ROW);

		append(text, ".  %04x: ", row);
		for (u32 i = 0; i < count; i++) {
			line__number(g_string_append_c(text, ' '), bytes[row + i], 16, 2, '0');
			characters[i] =
				g_ascii_isprint(bytes[row + i]) ? (char)bytes[row + i] : '.';
		}
		append(text, "%*s  %-*s\n", (int)(BYTES_A_ROW - count) * 3, "", BYTES_A_ROW,
		       characters);
	}
}

static void append_arrays(GString *text, const struct sample *sample)
{
	u64 type = sample->event->attr.sample_type;

	if (type & PERF_SAMPLE_CALLCHAIN)
		append(text, "... FP chain: nr:%u\n", sample->nr_callchain);
	for (u32 i = 0; i < sample->nr_callchain; i++)
		append(text, "..... %2u: %016" PRIx64 "\n", i, sample->callchain[i]);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		append(text, "... branch stack: nr:%u\n", sample->nr_branches);
	for (u32 i = 0; i < sample->nr_branches; i++)
		append(text, "..... %2u: %016llx -> %016llx\n", i, sample->branches[i].from,
		       sample->branches[i].to);
	if (type & PERF_SAMPLE_READ)
		append(text, "... sample_read:\n");
	for (u32 i = 0; type & PERF_SAMPLE_READ && i < sample__nr_read_values(sample); i++)
		append(text, "..... id %016" PRIx64 ", value %016" PRIx64 "\n",
		       sample__read_value(sample, i).id, sample__read_value(sample, i).value);
}

static void append_sample(struct line *line)
{
	const struct sample *sample = line->sample;
	struct location leaf = script__leaf(line->script);
	u64 type = sample->event->attr.sample_type;
	GString *text = line->text;

	append(text,
	       "PERF_RECORD_SAMPLE(IP, %#x): %d/%d: %#" PRIx64 " period: %" PRIu64
	       " addr: %#" PRIx64 "\n",
	       line->resolved->record.raw->header.misc, sample->pid, sample->tid, sample->ip,
	       sample->period, sample->addr);
	append_arrays(text, sample);
	if (type & PERF_SAMPLE_STACK_USER)
		append(text, "... ustack: size %zu\n", sample->stack.size);
	if (type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
		append(text, "... weight: %" PRIu64 "\n", sample->weight);
	if (type & PERF_SAMPLE_DATA_SRC)
		append(text, " . data_src: %#" PRIx64 "\n", sample->data_src);
	text__append_printable(g_string_append(text, " ... thread: "), line->resolved->comm);
	append(text, ":%d\n ...... dso: ", sample->tid);
	text__append_printable(text, leaf.map ? leaf.map->object->path : "<not found>");
	g_string_append_c(text, '\n');
}

/* Records come in time order, without their offsets. Those are 0, as perf has them for a pipe. */
static void append_record(struct line *line)
{
	const union perf_event *raw = line->resolved->record.raw;
	GString *text = line->text;

	text__append_printable(g_string_append(text, "\n0@"),
			       stream__name(script__stream(line->script)));
	append(text, " [%#x]: event: %u\n", raw->header.size, raw->header.type);
	append_bytes(text, (const u8 *)raw, raw->header.size);
	g_string_append_c(text, '\n');
	if (line->sample->cpu != NO_CPU)
		append(text, "%u ", line->sample->cpu);
	append(text, "%" PRIu64 " 0 [%#x]: ", line->sample->time, raw->header.size);
	if (raw->header.type == PERF_RECORD_SAMPLE)
		append_sample(line);
	else if (record__type_name(raw->header.type))
		line__record(line);
	else
		append(text, "PERF_RECORD_UNKNOWN\n");
}

bool script__dump_records(const char *path, const struct read_options *read, FILE *out,
			  GError **err)
{
	const struct script_options options = { path, read, .all_records = true,
						.as_stored = true };
	AUTO(script) *script = script__open(&options, err);
	g_autoptr(GString) text = g_string_new(NULL);
	struct line line = { script, .text = text };

	while (script && !ferror(out) && (line.resolved = script__next(script, err))) {
		line.sample = &line.resolved->record.sample;
		g_string_truncate(text, 0);
		append_record(&line);
		fwrite(text->str, 1, text->len, out);
	}
	return script && !stream__failed(script__stream(script));
}
