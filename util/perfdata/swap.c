// SPDX-License-Identifier: GPL-2.0-only
/* Converts the records of a machine that has the other byte order. */
#include "util/perfdata/layout.h"

/* The sizes of the fields of struct perf_event_attr. */
#define ATTR_FIELDS "44888884488884484224488"

u64 mirror_bit_fields(u64 word, const u8 *widths)
{
	u64 mirrored = 0;

	for (unsigned int low = 0, width; low < 64; low += width) {
		unsigned int high;
		u64 mask;

		width = *widths ? *widths++ : 1;
		high = 64 - low - width;
		mask = (UINT64_C(1) << width) - 1;
		if (HOST_BIG_ENDIAN)
			mirrored |= ((word >> low) & mask) << high;
		else
			mirrored |= ((word >> high) & mask) << low;
	}
	return mirrored;
}

static void swap_field(struct cursor *cursor, size_t size)
{
	u8 *field = (u8 *)cursor__take(cursor, size);

	for (size_t i = 0; field && i < size / 2; i++) {
		u8 first = field[i];

		field[i] = field[size - 1 - i];
		field[size - 1 - i] = first;
	}
}

static void swap_fields(struct cursor *cursor, const char *fields)
{
	for (; g_ascii_isdigit(*fields); fields++)
		swap_field(cursor, *fields - '0');
}

void attr__decode(struct perf_event_attr *attr, struct cursor *cursor)
{
	/* Fifteen single bits come before precise_ip. */
	static const u8 flag_widths[] = { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 0 };
	struct cursor fields = cursor__make(attr, sizeof(*attr), false);
	u64 *flags = (u64 *)&attr->read_format + 1;

	*attr = (struct perf_event_attr){};
	memcpy(attr, cursor->at, MIN(cursor__left(cursor), sizeof(*attr)));
	if (cursor->swap) {
		swap_fields(&fields, ATTR_FIELDS);
		*flags = mirror_bit_fields(*flags, flag_widths);
	}
	attr->size = sizeof(*attr);
}

static void swap_sample_id(struct cursor *body, u64 type)
{
	static const struct {
		u64 bit;
		const char *fields;
	} parts[] = {
		{ PERF_SAMPLE_TID, "44" }, { PERF_SAMPLE_TIME, "8" },
		{ PERF_SAMPLE_ID, "8" },   { PERF_SAMPLE_STREAM_ID, "8" },
		{ PERF_SAMPLE_CPU, "44" }, { PERF_SAMPLE_IDENTIFIER, "8" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (type & parts[i].bit)
			swap_fields(body, parts[i].fields);
}

bool record__swap(const struct recording *recording, union perf_event *raw)
{
	const struct event *event = record__event(recording, raw, true);
	const char *fields = layout__fields(raw->header.type, raw->header.misc);
	u64 type = event ? event->attr.sample_type : 0;
	size_t tail_size = words_for(type & SAMPLE_ID_FIELDS) * sizeof(u64);
	struct cursor body =
		cursor__make(raw->sample.array, raw->header.size - sizeof(raw->header), false);

	if (raw->header.type == PERF_RECORD_SAMPLE)
		return event && sample__swap(event, raw);
	swap_fields(&body, fields ?: "");
	/* These end in arrays of words. */
	if (raw->header.type == PERF_RECORD_READ || raw->header.type == PERF_RECORD_NAMESPACES ||
	    raw->header.type == RECORD_CALLCHAIN_DEFERRED)
		while (cursor__left(&body) >= tail_size + sizeof(u64))
			swap_field(&body, sizeof(u64));
	if (cursor__left(&body) >= tail_size) {
		body.at = body.end - tail_size;
		swap_sample_id(&body, type);
	}
	return !body.overrun;
}
