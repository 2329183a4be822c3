// SPDX-License-Identifier: GPL-2.0-only
/* The records that are no samples, and dumps of bytes. */
#include <sys/mman.h>

#include "util/base/text.h"
#include "util/script/line.h"

#define append(text, ...) g_string_append_printf(text, __VA_ARGS__)

static void append_last(GString *text, const char *name)
{
	text__append_printable(text, name);
	g_string_append_c(text, '\n');
}

static void append_comm(GString *text, const struct perf_record_comm *comm)
{
	append(text, "%s: ", comm->header.misc & PERF_RECORD_MISC_COMM_EXEC ? " exec" : "");
	text__append_printable(text, comm->comm);
	append(text, ":%d/%d\n", comm->pid, comm->tid);
}

/* MMAP2 starts as MMAP does. */
static void append_mapping(GString *text, const union perf_event *raw)
{
	const struct perf_record_mmap2 *map = &raw->mmap2;

	append(text, " %d/%d: [%#llx(%#llx) @ %#llx", raw->mmap.pid, raw->mmap.tid, raw->mmap.start,
	       raw->mmap.len, raw->mmap.pgoff);
	if (raw->header.type == PERF_RECORD_MMAP) {
		append(text, "]: %c ", raw->header.misc & PERF_RECORD_MISC_MMAP_DATA ? 'r' : 'x');
		append_last(text, raw->mmap.filename);
		return;
	}
	if (raw->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		struct build_id id = build_id__make(map->build_id, map->build_id_size);

		append(text, " <%s>", build_id__text(&id).hex);
	} else {
		append(text, " %02x:%02x %llu %llu", map->maj, map->min, map->ino,
		       map->ino_generation);
	}
	append(text, "]: %c%c%c%c ", map->prot & PROT_READ ? 'r' : '-',
	       map->prot & PROT_WRITE ? 'w' : '-', map->prot & PROT_EXEC ? 'x' : '-',
	       map->flags & MAP_SHARED ? 's' : 'p');
	append_last(text, map->filename);
}

static void append_switch(GString *text, const struct perf_record_switch *record)
{
	bool out = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool preempted = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	append(text, " %-11s", !out ? "IN" : preempted ? "OUT preempt" : "OUT");
	if (record->header.type == PERF_RECORD_SWITCH_CPU_WIDE)
		append(text, "  %s pid/tid: %5d/%-5d", out ? "next" : "prev", record->next_prev_pid,
		       record->next_prev_tid);
	g_string_append_c(text, '\n');
}

static void append_namespaces(GString *text, const struct perf_record_namespaces *record)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	u32 room = (record->header.size - sizeof(*record)) / sizeof(*record->link_info);
	u32 count = MIN(record->nr_namespaces, room);

	append(text, " %d/%d - nr_namespaces: %u\n\t\t[", record->pid, record->tid, count);
	for (u32 i = 0; i < count; i++)
		append(text, "%s%s%u/%s: %llu/%#llx", i ? ", " : "", i && !(i % 4) ? "\n\t\t " : "",
		       i, i < ARRAY_SIZE(names) ? names[i] : "UNKNOWN", record->link_info[i].dev,
		       record->link_info[i].ino);
	g_string_append(text, "]\n");
}

static void append_poked_bytes(GString *text, const char *which, const u8 *bytes, u32 size)
{
	for (u32 i = 0; i < size; i++) {
		if (!(i % 16))
			append(text, "%15s bytes:", which);
		append(text, " %02x%s", bytes[i], i % 16 == 15 || i + 1 == size ? "\n" : "");
	}
}

static void append_text_poke(struct line *line, const struct perf_record_text_poke_event *poke)
{
	struct location location =
		resolved__locate(line->resolved, poke->addr, PERF_RECORD_MISC_KERNEL);
	struct place place = script__place(line->script, &location);
	struct place_names names = script__names(line->script, &place, 0);

	append(line->text, " %llx ", poke->addr);
	if (names.function) {
		text__append_printable(line->text, names.function->name);
		append(line->text, "+0x%" PRIx64, names.offset);
	}
	append(line->text, " old len %u new len %u\n", poke->old_len, poke->new_len);
	if (offsetof(typeof(*poke), bytes) + poke->old_len + poke->new_len > poke->header.size)
		return;
	append_poked_bytes(line->text, "Old", poke->bytes, poke->old_len);
	append_poked_bytes(line->text, "New", poke->bytes + poke->old_len, poke->new_len);
}

void line__record(struct line *line)
{
	const union perf_event *raw = line->resolved->record.raw;
	GString *text = line->text;

	append(text, "PERF_RECORD_%s", record__type_name(raw->header.type));
	switch (raw->header.type) {
	case PERF_RECORD_COMM:
		append_comm(text, &raw->comm);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		append(text, "(%d:%d):(%d:%d)\n", raw->fork.pid, raw->fork.tid, raw->fork.ppid,
		       raw->fork.ptid);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		append_mapping(text, raw);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		append_switch(text, &raw->context_switch);
		break;
	case PERF_RECORD_NAMESPACES:
		append_namespaces(text, &raw->namespaces);
		break;
	case PERF_RECORD_CGROUP:
		append(text, " cgroup: %llu ", raw->cgroup.id);
		append_last(text, raw->cgroup.path);
		break;
	case PERF_RECORD_LOST:
		append(text, " lost %llu\n", raw->lost.lost);
		break;
	case PERF_RECORD_KSYMBOL:
		append(text, " addr %llx len %u type %u flags 0x%x name ", raw->ksymbol.addr,
		       raw->ksymbol.len, raw->ksymbol.ksym_type, raw->ksymbol.flags);
		append_last(text, raw->ksymbol.name);
		break;
	case PERF_RECORD_BPF_EVENT:
		append(text, " type %u, flags %u, id %u\n", raw->bpf.type, raw->bpf.flags,
		       raw->bpf.id);
		break;
	case PERF_RECORD_TEXT_POKE:
		append_text_poke(line, &raw->text_poke);
		break;
	default:
		g_string_append_c(text, '\n');
	}
}

/* Whether the bytes are printable characters followed only by NULs. */
static bool holds_string(struct bytes raw)
{
	size_t length = 0;

	while (length < raw.size && g_ascii_isprint(raw.data[length]))
		length++;
	for (size_t i = length; i < raw.size; i++)
		if (raw.data[i])
			return false;
	return length < raw.size;
}

void line__bpf_output(struct line *line)
{
	struct bytes raw = line->sample->raw;

	g_string_append_c(line->text, '\n');
	for (size_t row = 0; row < raw.size; row += 8) {
		char characters[9] = "";

		append(line->text, "%17s %04zx:", row ? "" : "BPF output:", row);
		for (size_t i = row; i < MIN(row + 8, raw.size); i++) {
			append(line->text, " %02x", raw.data[i]);
			characters[i - row] = g_ascii_isprint(raw.data[i]) ? raw.data[i] : '.';
		}
		append(line->text, "%*s  %-8s\n", (int)(8 - strlen(characters)) * 3, "",
		       characters);
	}
	if (holds_string(raw))
		append(line->text, "%17s \"%s\"\n", "BPF string:", raw.data);
}
