// SPDX-License-Identifier: GPL-2.0-only
#include "util/runtime/script-reader.h"

#include <limits.h>

#include "util/process/memory.h"
#include "util/runtime/script-walk.h"

/* A piece lies within a page, so it is either readable or not. */
#define PIECE_SIZE 1024
#define NR_PIECES IOV_MAX

struct piece {
	u64 address;
	/* The numbers of the walks for which it was fetched, and that last used it. */
	u64 fetched, used;
	u8 bytes[PIECE_SIZE];
};

struct script_reader {
	struct script_walk walk;
	pid_t tid;
	u64 nr_walks;
	read_history *history;
	struct piece pieces[NR_PIECES];
	u64 reported[REPORTED_CODE_SLOTS];
};

struct script_reader *script_reader__new(void)
{
	return g_new0(struct script_reader, 1);
}

void script_reader__free(struct script_reader *reader)
{
	g_free(reader);
}

static struct piece *place_for(struct script_reader *reader, u64 address)
{
	return &reader->pieces[(address * 0x9e3779b97f4a7c15 >> 32) % NR_PIECES];
}

static void fetch_again(struct script_reader *reader, read_history *history)
{
	struct iovec from[NR_PIECES], to[NR_PIECES];
	ssize_t size;

	for (u32 i = 0; i < history->nr; i++) {
		from[i] = process__region(history->at[i], PIECE_SIZE);
		to[i] = (struct iovec){ place_for(reader, history->at[i])->bytes, PIECE_SIZE };
	}
	size = process_vm_readv(reader->tid, to, history->nr, from, history->nr, 0);
	for (ssize_t i = 0; i < size / PIECE_SIZE; i++) {
		struct piece *piece = place_for(reader, history->at[i]);

		piece->address = history->at[i];
		piece->fetched = reader->nr_walks;
	}
	history->nr = 0;
}

static const struct piece *piece_at(struct script_reader *reader, u64 address)
{
	struct piece *piece = place_for(reader, address);

	if (piece->address != address || piece->fetched != reader->nr_walks) {
		piece->fetched = 0;
		if (!address || !process__read(reader->tid, address, piece->bytes, PIECE_SIZE))
			return NULL;
		piece->address = address;
		piece->fetched = reader->nr_walks;
	}
	if (piece->used != reader->nr_walks && reader->history->nr < NR_PIECES &&
	    vec__push(reader->history, address))
		piece->used = reader->nr_walks;
	return piece;
}

script_step bool script_walk__read(struct script_walk *walk, void *to, __u32 size, __u64 address)
{
	struct script_reader *reader = (struct script_reader *)walk;

	if (size > PIECE_SIZE)
		return process__read(reader->tid, address, to, size);
	for (u32 done = 0, part; done < size; done += part) {
		u32 offset = (address + done) % PIECE_SIZE;
		const struct piece *piece = piece_at(reader, address + done - offset);

		if (!piece)
			return false;
		part = MIN(size - done, PIECE_SIZE - offset);
		memcpy((u8 *)to + done, piece->bytes + offset, part);
	}
	return true;
}

void *report_list__add(report_list *reports, const void *report, u32 size)
{
	u32 start = reports->nr;

	if (!vec__pad(reports, start + ((size + sizeof(u64) - 1) & -sizeof(u64))))
		return NULL;
	return memcpy(reports->at + start, report, size);
}

static void report_code(struct script_reader *reader, report_list *reports)
{
	u64 id = reader->walk.code.id, *slot = &reader->reported[reported_code_slot(id)];
	u32 size;

	if (!id || __atomic_load_n(slot, __ATOMIC_RELAXED) == id)
		return;
	size = script_walk__report_code(&reader->walk);
	if (size && report_list__add(reports, &reader->walk.code, size))
		__atomic_store_n(slot, id, __ATOMIC_RELAXED);
}

u32 script_reader__read(struct script_reader *reader, pid_t tid,
			const struct interpreter_layout *layout,
			const struct script_registers *registers, read_history *history,
			report_list *reports)
{
	struct script_walk *walk = &reader->walk;
	bool goes_on = true;

	reader->tid = tid;
	reader->history = history;
	reader->nr_walks++;
	fetch_again(reader, history);
	walk->layout = *layout;
	walk->registers = *registers;
	script_walk__start(walk, tid);
	for (int i = 0; goes_on && i < MAX_SCRIPT_STEPS; i++) {
		goes_on = script_walk__step(walk);
		report_code(reader, reports);
	}
	report_list__add(reports, &walk->report, script_walk__report(walk));
	return walk->report.nr_calls;
}

void script_reader__forget(struct script_reader *reader, u64 code)
{
	__atomic_store_n(&reader->reported[reported_code_slot(code)], 0, __ATOMIC_RELAXED);
}
