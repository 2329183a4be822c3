// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/record.h"

#include "util/perfdata/chains.h"
#include "util/perfdata/layout.h"

static const struct {
	const char *name;
	const char *fields;
} types[] = {
	[PERF_RECORD_MMAP] = { "MMAP", "44888s" },
	[PERF_RECORD_LOST] = { "LOST", "88" },
	[PERF_RECORD_COMM] = { "COMM", "44s" },
	[PERF_RECORD_EXIT] = { "EXIT", "44448" },
	[PERF_RECORD_THROTTLE] = { "THROTTLE", "888" },
	[PERF_RECORD_UNTHROTTLE] = { "UNTHROTTLE", "888" },
	[PERF_RECORD_FORK] = { "FORK", "44448" },
	[PERF_RECORD_READ] = { "READ", "448" },
	[PERF_RECORD_SAMPLE] = { "SAMPLE" },
	[PERF_RECORD_MMAP2] = { "MMAP2", "44888448844s" },
	[PERF_RECORD_AUX] = { "AUX", "888" },
	[PERF_RECORD_ITRACE_START] = { "ITRACE_START", "44" },
	[PERF_RECORD_LOST_SAMPLES] = { "LOST_SAMPLES", "8" },
	[PERF_RECORD_SWITCH] = { "SWITCH", "" },
	[PERF_RECORD_SWITCH_CPU_WIDE] = { "SWITCH_CPU_WIDE", "44" },
	[PERF_RECORD_NAMESPACES] = { "NAMESPACES", "448" },
	[PERF_RECORD_KSYMBOL] = { "KSYMBOL", "8422s" },
	[PERF_RECORD_BPF_EVENT] = { "BPF_EVENT", "22411111111" },
	[PERF_RECORD_CGROUP] = { "CGROUP", "8s" },
	[PERF_RECORD_TEXT_POKE] = { "TEXT_POKE", "822" },
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = { "AUX_OUTPUT_HW_ID", "8" },
	[RECORD_CALLCHAIN_DEFERRED] = { "CALLCHAIN_DEFERRED", "88" },
	[PERF_RECORD_HEADER_ATTR] = { "ATTR" },
	[PERF_RECORD_HEADER_EVENT_TYPE] = { "EVENT_TYPE", "8" },
	[PERF_RECORD_HEADER_TRACING_DATA] = { "TRACING_DATA" },
	[PERF_RECORD_HEADER_BUILD_ID] = { "BUILD_ID" },
	[PERF_RECORD_FINISHED_ROUND] = { "FINISHED_ROUND" },
	[PERF_RECORD_ID_INDEX] = { "ID_INDEX" },
	[PERF_RECORD_AUXTRACE_INFO] = { "AUXTRACE_INFO" },
	[PERF_RECORD_AUXTRACE] = { "AUXTRACE" },
	[PERF_RECORD_AUXTRACE_ERROR] = { "AUXTRACE_ERROR" },
	[PERF_RECORD_THREAD_MAP] = { "THREAD_MAP" },
	[PERF_RECORD_CPU_MAP] = { "CPU_MAP" },
	[PERF_RECORD_STAT_CONFIG] = { "STAT_CONFIG" },
	[PERF_RECORD_STAT] = { "STAT" },
	[PERF_RECORD_STAT_ROUND] = { "STAT_ROUND" },
	[PERF_RECORD_EVENT_UPDATE] = { "EVENT_UPDATE", "88" },
	[PERF_RECORD_TIME_CONV] = { "TIME_CONV", "888" },
	[PERF_RECORD_HEADER_FEATURE] = { "FEATURE", "8" },
	[PERF_RECORD_COMPRESSED] = { "COMPRESSED" },
	[PERF_RECORD_FINISHED_INIT] = { "FINISHED_INIT" },
	[RECORD_COMPRESSED2] = { "COMPRESSED2" },
};

const char *record__type_name(u32 type)
{
	return type < ARRAY_SIZE(types) ? types[type].name : NULL;
}

const char *layout__fields(u32 type, u16 misc)
{
	if (type == PERF_RECORD_MMAP2 && (misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		return "44888"
		       "111111111111111111111111"
		       "44s";
	return type < ARRAY_SIZE(types) ? types[type].fields : NULL;
}

/* A word of the body. A negative index counts from the end. The result is 0 if out of bounds. */
static u64 word_at(const union perf_event *raw, ssize_t index, bool swap)
{
	struct cursor body =
		cursor__make(raw->sample.array, raw->header.size - sizeof(raw->header), swap);

	cursor__take(&body, index * sizeof(u64) + (index < 0 ? cursor__left(&body) : 0));
	return cursor__u64(&body);
}

/* perf puts the id at the same place in the records of every event of a recording. */
static u64 id_of(const struct perf_event_attr *attr, const union perf_event *raw, bool swap)
{
	bool is_sample = raw->header.type == PERF_RECORD_SAMPLE;
	u64 type = attr->sample_type;

	if (type & PERF_SAMPLE_IDENTIFIER)
		return word_at(raw, is_sample ? 0 : -1, swap);
	if (!(type & PERF_SAMPLE_ID))
		return 0;
	if (is_sample)
		return word_at(raw,
			       words_for(type & (PERF_SAMPLE_IP | PERF_SAMPLE_TID |
						 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)),
			       swap);
	return word_at(raw, -1 - words_for(type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)), swap);
}

const struct event *record__event(const struct recording *recording, const union perf_event *raw,
				  bool swap)
{
	bool is_sample = raw->header.type == PERF_RECORD_SAMPLE;
	const struct event *first;
	u64 id;

	if (!recording->events.nr || raw->header.type >= PERF_RECORD_USER_TYPE_START)
		return NULL;
	first = recording->events.at[0];
	if (!is_sample && !first->attr.sample_id_all)
		return NULL;
	if (recording->events.nr == 1)
		return first;
	id = id_of(&first->attr, raw, swap);
	/* Records that perf itself wrote, and not the kernel, have id 0. */
	return recording__event_by_id(recording, id) ?: (id && is_sample ? NULL : first);
}

bool record__time(const struct recording *recording, const union perf_event *raw, u64 *time)
{
	const struct event *event = record__event(recording, raw, false);
	u64 type = event ? event->attr.sample_type : 0;

	if (!(type & PERF_SAMPLE_TIME))
		return false;
	if (raw->header.type == PERF_RECORD_SAMPLE)
		*time = word_at(raw,
				words_for(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
						  PERF_SAMPLE_TID)),
				false);
	else
		*time = word_at(raw, -words_for(type & SAMPLE_ID_FIELDS & ~PERF_SAMPLE_TID), false);
	return *time && *time != UINT64_MAX;
}

static void parse_sample_id(struct sample *sample, struct cursor *tail)
{
	u64 type = sample->event->attr.sample_type;

	if (type & PERF_SAMPLE_TID) {
		sample->pid = cursor__u32(tail);
		sample->tid = cursor__u32(tail);
	}
	if (type & PERF_SAMPLE_TIME)
		sample->time = cursor__u64(tail);
	if (type & PERF_SAMPLE_ID)
		sample->id = cursor__u64(tail);
	if (type & PERF_SAMPLE_STREAM_ID)
		sample->stream_id = cursor__u64(tail);
	if (type & PERF_SAMPLE_CPU) {
		sample->cpu = cursor__u32(tail);
		cursor__u32(tail);
	}
	if (type & PERF_SAMPLE_IDENTIFIER)
		sample->id = cursor__u64(tail);
}

static bool parse_other(struct sample *sample, const union perf_event *raw)
{
	struct cursor body =
		cursor__make(raw->sample.array, raw->header.size - sizeof(raw->header), false);
	const char *field = layout__fields(raw->header.type, raw->header.misc);
	size_t tail_size;

	if (!field)
		return true;
	for (; *field; field++)
		*field == 's' ? cursor__string(&body) : cursor__take(&body, *field - '0');
	if (body.overrun)
		return false;
	if (raw->header.type == PERF_RECORD_NAMESPACES)
		cursor__take_array(&body, raw->namespaces.nr_namespaces,
				   sizeof(struct perf_ns_link_info));
	if (raw->header.type == RECORD_CALLCHAIN_DEFERRED) {
		sample->nr_callchain = raw->sample.array[1];
		sample->callchain = cursor__take_array(&body, raw->sample.array[1], sizeof(u64));
	}
	tail_size = sample->event ? words_for(sample->event->attr.sample_type & SAMPLE_ID_FIELDS) *
					    sizeof(u64) :
				    0;
	if (tail_size && tail_size <= cursor__left(&body)) {
		body.at = body.end - tail_size;
		parse_sample_id(sample, &body);
	}
	return !body.overrun;
}

static u32 count_user_frames(const struct sample *sample)
{
	for (u32 i = 0; i < sample->nr_callchain; i++)
		if (sample->callchain[i] == PERF_CONTEXT_USER)
			return sample->nr_callchain - i - 1;
	return 0;
}

bool record__parse(struct record *record, const struct recording *recording,
		   const union perf_event *raw)
{
	struct sample *sample = &record->sample;

	if (raw->header.size < sizeof(raw->header))
		return false;
	record->raw = raw;
	*sample = (struct sample){
		.event = record__event(recording, raw, false),
		.cpumode = raw->header.misc & PERF_RECORD_MISC_CPUMODE_MASK,
		.pid = -1,
		.tid = -1,
		.cpu = NO_CPU,
	};
	if (raw->header.type != PERF_RECORD_SAMPLE)
		return parse_other(sample, raw);
	if (!sample->event || !sample__parse(sample, raw))
		return false;
	if (recording->chains_version < CHAINS_WITH_WOVEN_FRAMES)
		sample->nr_woven = 0;
	if (chains__holds_walk(recording, &sample->event->attr)) {
		sample->walk = walk_status__decode(sample->transaction, count_user_frames(sample));
		sample->transaction = 0;
	}
	return true;
}
