// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decodes a sample. The same code converts one to the host's byte order, by swapping as it reads.
 */
#include "util/perfdata/layout.h"

#define always_inline static inline __attribute__((always_inline))

/* If the cursor's swap is set, each field is converted in place as it is taken. */
always_inline const u64 *take_words(struct cursor *cursor, u64 count)
{
	u64 *words = (u64 *)cursor__take_array(cursor, count, sizeof(u64));

	for (u64 i = 0; cursor->swap && words && i < count; i++)
		words[i] = __builtin_bswap64(words[i]);
	return words;
}

always_inline u64 take_word(struct cursor *cursor)
{
	const u64 *word = take_words(cursor, 1);

	return word ? *word : 0;
}

always_inline u32 take_half(struct cursor *cursor)
{
	u32 *half = (u32 *)cursor__take(cursor, sizeof(u32));

	if (half && cursor->swap)
		*half = __builtin_bswap32(*half);
	return half ? *half : 0;
}

always_inline u64 take_if(struct cursor *cursor, bool present)
{
	return present ? take_word(cursor) : 0;
}

static size_t time_words(u64 format)
{
	return words_for(format &
			 (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static size_t words_per_value(u64 format)
{
	return 1 + words_for(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
}

always_inline void take_read(struct sample *sample, struct cursor *cursor, u64 format)
{
	u64 values = 1;

	sample->read = (const u64 *)cursor->at;
	if (format & PERF_FORMAT_GROUP)
		values = take_word(cursor);
	take_words(cursor,
		   time_words(format) + MIN(values, MAX_RECORD_SIZE) * words_per_value(format));
	sample->read_words = (const u64 *)cursor->at - sample->read;
}

always_inline void take_branches(struct sample *sample, struct cursor *cursor, u64 branch_type)
{
	/*
	 * The fields are mispred, predicted, in_tx, abort, cycles, type, spec, new_type and priv.
	 */
	static const u8 flag_widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3, 0 };
	u64 count = take_word(cursor);
	u64 *words;

	sample->nr_branches = MIN(count, MAX_RECORD_SIZE);
	sample->branch_hw_index = take_if(cursor, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	words = (u64 *)take_words(cursor, sample->nr_branches * 3);
	sample->branches = (const struct perf_branch_entry *)words;
	for (u32 i = 0; cursor->swap && words && i < sample->nr_branches; i++)
		words[i * 3 + 2] = mirror_bit_fields(words[i * 3 + 2], flag_widths);
	if (branch_type & BRANCH_HAS_COUNTERS)
		take_words(cursor, sample->nr_branches);
}

always_inline void take_stack(struct sample *sample, struct cursor *cursor)
{
	u64 filled;

	sample->stack_room = take_word(cursor);
	if (!sample->stack_room)
		return;
	cursor->overrun |= sample->stack_room % sizeof(u64) != 0;
	sample->stack.data = cursor__take(cursor, sample->stack_room & ~(u64)7);
	filled = take_word(cursor);
	sample->stack.size = MIN(filled, sample->stack_room);
}

always_inline void take_identity(struct sample *sample, struct cursor *cursor, u64 type)
{
	sample->id = take_if(cursor, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_if(cursor, type & PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID) {
		sample->pid = take_half(cursor);
		sample->tid = take_half(cursor);
	}
	sample->time = take_if(cursor, type & PERF_SAMPLE_TIME);
	sample->addr = take_if(cursor, type & PERF_SAMPLE_ADDR);
	if (type & PERF_SAMPLE_ID)
		sample->id = take_word(cursor);
	sample->stream_id = take_if(cursor, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU) {
		sample->cpu = take_half(cursor);
		take_half(cursor);
	}
}

always_inline void take_history(struct sample *sample, struct cursor *cursor,
				const struct perf_event_attr *attr)
{
	u64 type = attr->sample_type;

	if (type & PERF_SAMPLE_CALLCHAIN) {
		u64 count = take_word(cursor);

		sample->callchain = take_words(cursor, count);
		sample->nr_callchain = count;
	}
	if (type & PERF_SAMPLE_RAW) {
		sample->raw.size = take_half(cursor);
		sample->raw.data =
			cursor__take(cursor, round_to_words(sample->raw.size + 4) - sizeof(u32));
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(sample, cursor, attr->branch_sample_type);
	/* The kernel pads absent raw data to a word. */
	if (sample->raw.size > sizeof(u32) && sample->event->raw_replaces_stack)
		return;
	sample->user_abi = take_if(cursor, type & PERF_SAMPLE_REGS_USER);
	if (sample->user_abi)
		sample->user_regs = take_words(cursor, words_for(attr->sample_regs_user));
	if (type & PERF_SAMPLE_STACK_USER)
		take_stack(sample, cursor);
}

always_inline void take_details(struct sample *sample, struct cursor *cursor,
				const struct perf_event_attr *attr)
{
	u64 type = attr->sample_type;

	sample->weight = take_if(cursor, type & PERF_SAMPLE_WEIGHT_TYPE);
	sample->data_src = take_if(cursor, type & PERF_SAMPLE_DATA_SRC);
	sample->transaction = take_if(cursor, type & PERF_SAMPLE_TRANSACTION);
	sample->intr_abi = take_if(cursor, type & PERF_SAMPLE_REGS_INTR);
	if (sample->intr_abi)
		sample->intr_regs = take_words(cursor, words_for(attr->sample_regs_intr));
	sample->phys_addr = take_if(cursor, type & PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = take_if(cursor, type & PERF_SAMPLE_CGROUP);
	sample->data_page_size = take_if(cursor, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = take_if(cursor, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	if (type & PERF_SAMPLE_AUX) {
		sample->aux.size = take_word(cursor);
		sample->aux.data = cursor__take(cursor, sample->aux.size);
		cursor__take(cursor, -sample->aux.size % sizeof(u64));
	}
}

always_inline bool take_sample(struct sample *sample, const union perf_event *raw, bool swap)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	struct cursor cursor = cursor__make(raw->sample.array,
					    (raw->header.size - sizeof(raw->header)) & ~7, swap);

	take_identity(sample, &cursor, attr->sample_type);
	sample->period =
		attr->sample_type & PERF_SAMPLE_PERIOD ? take_word(&cursor) : attr->sample_period;
	if (attr->sample_type & PERF_SAMPLE_READ)
		take_read(sample, &cursor, attr->read_format);
	take_history(sample, &cursor, attr);
	take_details(sample, &cursor, attr);
	sample->nr_woven = cursor__left(&cursor) / sizeof(u64);
	sample->woven = take_words(&cursor, sample->nr_woven);
	return !cursor.overrun;
}

bool sample__parse(struct sample *sample, const union perf_event *raw)
{
	return take_sample(sample, raw, false);
}

bool sample__swap(const struct event *event, union perf_event *raw)
{
	return take_sample(&(struct sample){ .event = event }, raw, true);
}

u32 sample__nr_read_values(const struct sample *sample)
{
	u64 format = sample->read ? sample->event->attr.read_format : 0;

	if (!(format & PERF_FORMAT_GROUP))
		return !!sample->read;
	return (sample->read_words - 1 - time_words(format)) / words_per_value(format);
}

struct read_value sample__read_value(const struct sample *sample, u32 index)
{
	u64 format = sample->event->attr.read_format;
	const u64 *word = sample->read;
	struct read_value value = {};

	/* The times come before a group's values, but after a single value. */
	if (format & PERF_FORMAT_GROUP)
		word += 1 + time_words(format) + index * words_per_value(format);
	value.value = *word++;
	if (!(format & PERF_FORMAT_GROUP))
		word += time_words(format);
	if (format & PERF_FORMAT_ID)
		value.id = *word++;
	if (format & PERF_FORMAT_LOST)
		value.lost = *word;
	return value;
}
