// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/header.h"

#include "util/perfdata/chains.h"
#include "util/perfdata/layout.h"

#define FEATURE_WORDS (NR_FEATURES / 64)
#define SECTION_SIZE 16

struct header_input {
	const struct source *source;
	struct recording *recording;
	struct diag *diag;
	/*
	 * The bytes that may still be read. Sections can overlap, so without this limit a small
	 * file could be read over and over.
	 */
	u64 unread;
};

static struct cursor part_of(const struct header_input *file, u64 offset, u64 size)
{
	struct cursor whole = cursor__make(file->source->all.data, file->source->all.size,
					   file->recording->swapped);

	cursor__take(&whole, offset);
	return whole.overrun ? whole : cursor__split(&whole, size);
}

/* Reads an offset and a size, and returns a cursor over that part of the file. */
static struct cursor take_section(struct header_input *file, struct cursor *cursor)
{
	u64 offset = cursor__u64(cursor), size = cursor__u64(cursor);
	struct cursor section = part_of(file, offset, size <= file->unread ? size : UINT64_MAX);

	file->unread -= cursor__left(&section);
	section.overrun |= cursor->overrun;
	return section;
}

static bool add_event(struct recording *recording, struct cursor attr_bytes, struct cursor ids,
		      GError **err)
{
	struct perf_event_attr attr;
	struct event *event;

	if (attr_bytes.overrun || ids.overrun || cursor__left(&attr_bytes) < PERF_ATTR_SIZE_VER0)
		return fail(err, "the description of an event is damaged");
	attr__decode(&attr, &attr_bytes);
	event = recording__add_event(recording, &attr, NULL, err);
	while (event && cursor__left(&ids) >= sizeof(u64))
		if (!recording__add_id(recording, event, cursor__u64(&ids), err))
			return false;
	return event;
}

static bool read_events(struct header_input *file, struct cursor table, u64 entry_size,
			GError **err)
{
	if (table.overrun || entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE ||
	    cursor__left(&table) < entry_size)
		return fail(err, "the header is damaged: it lists no events");
	while (cursor__left(&table) >= entry_size) {
		struct cursor attr = cursor__split(&table, entry_size - SECTION_SIZE);

		if (!add_event(file->recording, attr, take_section(file, &table), err))
			return false;
	}
	return true;
}

/* The bitmap is an array of longs, and the file does not say how long those were. */
static void take_feature_bits(struct cursor *header, u64 bits[FEATURE_WORDS])
{
	bool big_endian = header->swap != HOST_BIG_ENDIAN, narrow;

	for (int i = 0; i < FEATURE_WORDS; i++)
		bits[i] = cursor__u64(header);
	narrow = big_endian && !(u32)bits[0] && ((bits[0] >> 32) & (1 << FEATURE_HOSTNAME));
	for (int i = 0; narrow && i < FEATURE_WORDS; i++)
		bits[i] = bits[i] << 32 | bits[i] >> 32;
}

static void read_features(struct header_input *file, const u64 *bits, u64 table_offset)
{
	struct cursor table = part_of(file, table_offset, file->source->all.size - table_offset);

	for (int feature = 0; feature < NR_FEATURES; feature++) {
		struct cursor section;

		if (!(bits[feature / 64] >> feature % 64 & 1))
			continue;
		section = take_section(file, &table);
		if (section.overrun || !recording__set_feature(file->recording, feature, section.at,
							       cursor__left(&section)))
			diag__warn(
				file->diag,
				"%s: the description at its end is cut short or damaged; all samples are there",
				file->source->name);
	}
}

/* Version 0 has everything in the file "data", and version 1 has the samples in data.N. */
static bool check_directory_form(const struct recording *recording, const struct source *source,
				 GError **err)
{
	struct bytes feature = recording->features[FEATURE_DIR_FORMAT];
	struct cursor cursor = cursor__make(feature.data, feature.size, recording->swapped);
	u64 version = feature.size ? cursor__u64(&cursor) : 0;

	if (version > 1)
		return fail(err, "its directory has the unknown format %" PRIu64, version);
	return !version || source->parts.nr ||
	       fail(err,
		    "its samples are in the files data.N of perf record --threads: give the directory that holds them");
}

bool header__read(struct recording *recording, const struct source *source, struct diag *diag,
		  struct data_section *data, GError **err)
{
	struct header_input file = { source, recording, diag, source->all.size };
	struct cursor header = part_of(&file, sizeof(u64), source->all.size - sizeof(u64)), events;
	u64 header_size = cursor__u64(&header), entry_size = cursor__u64(&header), available;
	u64 bits[FEATURE_WORDS] = {};

	events = take_section(&file, &header);
	data->offset = cursor__u64(&header);
	data->size = cursor__u64(&header);
	cursor__take(&header, SECTION_SIZE);
	if (header_size >= (size_t)(header.at - source->all.data) + sizeof(bits))
		take_feature_bits(&header, bits);
	if (header.overrun)
		return fail(err, "the header is cut short");
	if (data->offset < (size_t)(header.at - source->all.data) ||
	    data->offset > source->all.size)
		return fail(err, "the header is damaged: the data is not where it says");
	if (!read_events(&file, events, entry_size, err))
		return false;

	available = source->all.size - data->offset;
	/* A recorder that was killed may have written more data after it last stored the size. */
	data->unfinished = data->size > available || (!data->size && available) ||
			   (!bits[0] && data->size < available);
	if (data->unfinished)
		data->size = available;
	else
		read_features(&file, bits, data->offset + data->size);
	return check_directory_form(recording, source, err);
}

static bool apply_attr(struct recording *recording, struct cursor body, GError **err)
{
	struct cursor peek = body, attr;

	cursor__u32(&peek);
	attr = cursor__split(&body, cursor__u32(&peek) ?: PERF_ATTR_SIZE_VER0);
	return add_event(recording, attr, body, err);
}

static void apply_update(struct recording *recording, struct cursor body)
{
	u64 kind = cursor__u64(&body);
	const struct event *event = recording__event_by_id(recording, cursor__u64(&body));
	const char *name = cursor__string(&body);

	if (event && kind == PERF_EVENT_UPDATE__NAME && *name)
		recording__name_event(recording, recording->events.at[event->index], name);
}

static void apply_feature(struct recording *recording, struct cursor body)
{
	u64 feature = cursor__u64(&body);

	if (feature && feature < NR_FEATURES)
		recording__set_feature(recording, feature, body.at, cursor__left(&body));
}

static void apply_id_index(struct recording *recording, struct cursor body)
{
	body.swap = recording->swapped;
	for (u64 left = cursor__u64(&body); left; left--) {
		struct cursor entry = cursor__split(&body, sizeof(struct id_index_entry));
		u64 ring;

		cursor__take(&entry, offsetof(struct id_index_entry, idx));
		ring = cursor__u64(&entry);
		if (body.overrun)
			return;
		recording->nr_rings = MAX(recording->nr_rings, ring + 1);
	}
}

/* The build-id feature consists of these same records, with their headers. */
static void apply_build_id(struct recording *recording, const union perf_event *raw)
{
	g_autofree struct perf_event_header *original = g_memdup2(raw, raw->header.size);

	if (recording->swapped) {
		original->misc = __builtin_bswap16(original->misc);
		original->size = __builtin_bswap16(original->size);
	}
	recording__set_feature(recording, FEATURE_BUILD_ID, original, raw->header.size);
}

static bool apply_marker(struct recording *recording, const union perf_event *raw, GError **err)
{
	u32 version = chains__marker_version(raw);

	if (version)
		recording->setup = chains__marker_setup(raw);
	if (version > CHAINS_VERSION)
		return fail(err, "its call chains have format %u; a newer perf-sf is needed",
			    version);
	recording->chains_version = MAX(recording->chains_version, version);
	return true;
}

bool header__apply_record(struct recording *recording, const union perf_event *raw,
			  struct bytes payload, GError **err)
{
	struct cursor body =
		cursor__make(raw->sample.array, raw->header.size - sizeof(raw->header), false);

	switch (raw->header.type) {
	case PERF_RECORD_HEADER_ATTR:
		body.swap = recording->swapped;
		return apply_attr(recording, body, err);
	case PERF_RECORD_HEADER_EVENT_TYPE:
		return apply_marker(recording, raw, err);
	case PERF_RECORD_HEADER_TRACING_DATA:
		return recording__set_feature(recording, FEATURE_TRACING_DATA, payload.data,
					      payload.size) ||
		       fail_memory(err);
	case PERF_RECORD_HEADER_BUILD_ID:
		apply_build_id(recording, raw);
		return true;
	case PERF_RECORD_EVENT_UPDATE:
		apply_update(recording, body);
		return true;
	case PERF_RECORD_ID_INDEX:
		apply_id_index(recording, body);
		return true;
	case PERF_RECORD_HEADER_FEATURE:
		apply_feature(recording, body);
		return true;
	default:
		return true;
	}
}
