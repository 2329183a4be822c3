// SPDX-License-Identifier: GPL-2.0-only
/* Encodes a sample, and the sample_id_all fields of other records. */
#include "util/perfdata/layout.h"

struct encoder {
	u8 *record;
	/* The size keeps growing even after the record has become too long to store. */
	size_t size;
};

/* Appends @size bytes of @data, then zeros up to @room bytes in all. */
static inline void put_padded(struct encoder *out, const void *data, size_t size, size_t room)
{
	if (out->size + room <= MAX_RECORD_SIZE) {
		if (size)
			memcpy(out->record + out->size, data, size);
		memset(out->record + out->size + size, 0, room - size);
	}
	out->size += room;
}

static inline void put_words(struct encoder *out, const void *words, size_t count)
{
	put_padded(out, words, words ? count * sizeof(u64) : 0, count * sizeof(u64));
}

static inline void put_if(struct encoder *out, bool present, u64 word)
{
	if (present)
		put_words(out, &word, 1);
}

static inline void put_halves_if(struct encoder *out, bool present, u32 first, u32 second)
{
	if (present)
		put_words(out, (u32[]){ first, second }, 1);
}

static void put_identity(struct encoder *out, const struct sample *sample, u64 type)
{
	put_halves_if(out, type & PERF_SAMPLE_TID, sample->pid, sample->tid);
	put_if(out, type & PERF_SAMPLE_TIME, sample->time);
	put_if(out, type & PERF_SAMPLE_ADDR, sample->addr);
	put_if(out, type & PERF_SAMPLE_ID, sample->id);
	put_if(out, type & PERF_SAMPLE_STREAM_ID, sample->stream_id);
	put_halves_if(out, type & PERF_SAMPLE_CPU, sample->cpu, 0);
}

static void put_registers(struct encoder *out, u64 abi, const u64 *values, u64 mask)
{
	put_words(out, &abi, 1);
	if (abi)
		put_words(out, values, words_for(mask));
}

static void put_branches(struct encoder *out, const struct sample *sample, u64 branch_type)
{
	put_if(out, true, sample->nr_branches);
	put_if(out, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX, sample->branch_hw_index);
	put_words(out, sample->branches,
		  sample->nr_branches * (branch_type & BRANCH_HAS_COUNTERS ? 4 : 3));
}

static void put_history(struct encoder *out, const struct sample *sample,
			const struct perf_event_attr *attr)
{
	u64 type = attr->sample_type;

	if (type & PERF_SAMPLE_CALLCHAIN) {
		put_if(out, true, sample->nr_callchain);
		put_words(out, sample->callchain, sample->nr_callchain);
	}
	if (type & PERF_SAMPLE_RAW) {
		u32 room = round_to_words(sample->raw.size + sizeof(u32)) - sizeof(u32);

		put_padded(out, &room, sizeof(room), sizeof(room));
		put_padded(out, sample->raw.data, sample->raw.size, room);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		put_branches(out, sample, attr->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		put_registers(out, sample->user_abi, sample->user_regs, attr->sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER) {
		put_if(out, true, sample->stack_room);
		put_padded(out, sample->stack.data, sample->stack.size, sample->stack_room);
		put_if(out, sample->stack_room, sample->stack.size);
	}
}

static void put_details(struct encoder *out, const struct sample *sample,
			const struct perf_event_attr *attr)
{
	u64 type = attr->sample_type;

	put_if(out, type & PERF_SAMPLE_WEIGHT_TYPE, sample->weight);
	put_if(out, type & PERF_SAMPLE_DATA_SRC, sample->data_src);
	put_if(out, type & PERF_SAMPLE_TRANSACTION,
	       walk_status__encode(&sample->walk) ?: sample->transaction);
	if (type & PERF_SAMPLE_REGS_INTR)
		put_registers(out, sample->intr_abi, sample->intr_regs, attr->sample_regs_intr);
	put_if(out, type & PERF_SAMPLE_PHYS_ADDR, sample->phys_addr);
	put_if(out, type & PERF_SAMPLE_CGROUP, sample->cgroup);
	put_if(out, type & PERF_SAMPLE_DATA_PAGE_SIZE, sample->data_page_size);
	put_if(out, type & PERF_SAMPLE_CODE_PAGE_SIZE, sample->code_page_size);
	if (type & PERF_SAMPLE_AUX) {
		put_if(out, true, sample->aux.size);
		put_padded(out, sample->aux.data, sample->aux.size,
			   round_to_words(sample->aux.size));
	}
}

size_t sample__encode(const struct sample *sample, const struct perf_event_attr *attr, u16 misc,
		      union perf_event *raw)
{
	struct encoder out = { (u8 *)raw, sizeof(raw->header) };
	u64 type = attr->sample_type;

	put_if(&out, type & PERF_SAMPLE_IDENTIFIER, sample->id);
	put_if(&out, type & PERF_SAMPLE_IP, sample->ip);
	put_identity(&out, sample, type);
	put_if(&out, type & PERF_SAMPLE_PERIOD, sample->period);
	if (type & PERF_SAMPLE_READ)
		put_words(&out, sample->read, sample->read_words);
	put_history(&out, sample, attr);
	put_details(&out, sample, attr);
	put_words(&out, sample->woven, sample->nr_woven);
	if (out.size > MAX_RECORD_SIZE)
		return 0;
	raw->header = (struct perf_event_header){ PERF_RECORD_SAMPLE, misc, out.size };
	return out.size;
}

void sample__append_id(const struct sample *sample, const struct perf_event_attr *attr,
		       union perf_event *raw)
{
	struct encoder out = { (u8 *)raw, raw->header.size };

	if (!attr->sample_id_all)
		return;
	put_identity(&out, sample, attr->sample_type & SAMPLE_ID_FIELDS);
	put_if(&out, attr->sample_type & PERF_SAMPLE_IDENTIFIER, sample->id);
	if (out.size <= MAX_RECORD_SIZE)
		raw->header.size = out.size;
}
