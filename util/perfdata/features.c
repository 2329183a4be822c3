// SPDX-License-Identifier: GPL-2.0-only
/* Decodes the header features that readers use. */
#include "util/perfdata/features.h"

#include "util/perfdata/record.h"

#define BUILD_ID_FIELD_SIZE 24

static bool decode_command_line(struct recording *recording, struct cursor *cursor)
{
	recording->command_line.nr = 0;
	for (u32 left = cursor__u32(cursor); left && !cursor->overrun; left--)
		if (!vec__push(&recording->command_line, feature__take_string(cursor)))
			return false;
	return true;
}

static bool decode_build_ids(struct recording *recording, struct cursor *cursor)
{
	while (cursor__left(cursor)) {
		struct recorded_build_id entry = {};
		const u8 *field;
		struct cursor body;
		u16 misc;

		cursor__u32(cursor);
		misc = cursor__u16(cursor);
		body = cursor__split(cursor,
				     cursor__u16(cursor) - sizeof(struct perf_event_header));
		cursor__u32(&body);
		field = cursor__take(&body, BUILD_ID_FIELD_SIZE);
		entry.path = cursor__string(&body);
		if (!field || body.overrun)
			return false;
		entry.cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
		entry.size = misc & PERF_RECORD_MISC_BUILD_ID_SIZE ?
				     MIN(field[BUILD_ID_MAX_SIZE], BUILD_ID_MAX_SIZE) :
				     BUILD_ID_MAX_SIZE;
		memcpy(entry.bytes, field, entry.size);
		if (!vec__push(&recording->build_ids, entry))
			return false;
	}
	return true;
}

static bool decode_event_names(struct recording *recording, struct cursor *cursor)
{
	u32 count = cursor__u32(cursor), attr_size = cursor__u32(cursor);

	for (u32 i = 0; i < count && !cursor->overrun; i++) {
		const struct event *by_id = NULL;
		struct cursor ids;
		const char *name;
		u32 nr_ids, index;

		cursor__take(cursor, attr_size);
		nr_ids = cursor__u32(cursor);
		name = feature__take_string(cursor);
		ids = cursor__split(cursor, (u64)nr_ids * sizeof(u64));
		if (nr_ids)
			by_id = recording__event_by_id(recording, cursor__u64(&ids));
		index = by_id ? by_id->index : i;
		if (*name && index < recording->events.nr &&
		    !recording__name_event(recording, recording->events.at[index], name))
			return false;
	}
	return true;
}

static bool decode_groups(struct recording *recording, struct cursor *cursor)
{
	for (u32 left = cursor__u32(cursor); left; left--) {
		const char *name = feature__take_string(cursor);
		u32 leader = cursor__u32(cursor), members = cursor__u32(cursor);

		if (!members || (u64)leader + members > recording->events.nr)
			return false;
		recording->events.at[leader]->group_name = name;
		for (u32 i = leader; i < leader + members; i++)
			recording->events.at[i]->leader = leader;
	}
	return true;
}

static void decode_epoch(struct recording *recording, struct cursor cursor)
{
	cursor__take(&cursor, 2 * sizeof(u32)); /* version and clock id */
	recording->epoch = cursor__u64(&cursor);
	recording->epoch -= cursor__u64(&cursor);
	recording->has_epoch = !cursor.overrun;
}

static const char **text_field(struct recording *recording, enum feature feature)
{
	const char **fields[] = {
		[FEATURE_HOSTNAME] = &recording->hostname,
		[FEATURE_OSRELEASE] = &recording->os_release,
		[FEATURE_VERSION] = &recording->version,
		[FEATURE_ARCH] = &recording->arch,
		[FEATURE_CPUDESC] = &recording->cpu_description,
		[FEATURE_CPUID] = &recording->cpuid,
	};

	return feature < ARRAY_SIZE(fields) ? fields[feature] : NULL;
}

static bool decode(struct recording *recording, enum feature feature, struct cursor *cursor)
{
	switch (feature) {
	case FEATURE_BUILD_ID:
		return decode_build_ids(recording, cursor);
	case FEATURE_CMDLINE:
		return decode_command_line(recording, cursor);
	case FEATURE_EVENT_DESC:
		return decode_event_names(recording, cursor);
	case FEATURE_GROUP_DESC:
		return decode_groups(recording, cursor);
	case FEATURE_NRCPUS:
		recording->cpus_available = cursor__u32(cursor);
		recording->cpus_online = cursor__u32(cursor);
		return true;
	case FEATURE_TOTAL_MEM:
		recording->total_memory_kb = cursor__u64(cursor);
		return true;
	case FEATURE_SAMPLE_TIME:
		recording->first_sample_time = cursor__u64(cursor);
		recording->last_sample_time = cursor__u64(cursor);
		return true;
	case FEATURE_CLOCK_DATA:
		decode_epoch(recording, *cursor);
		return true;
	default:
		if (text_field(recording, feature))
			*text_field(recording, feature) = feature__take_string(cursor);
		return true;
	}
}

bool recording__set_feature(struct recording *recording, enum feature feature, const void *data,
			    size_t size)
{
	const u8 *copy = arena__copy(&recording->arena, data, size);
	struct cursor cursor = cursor__make(copy, size, recording->swapped);

	if (!copy)
		return false;
	recording->features[feature] = (struct bytes){ copy, size };
	/* Old versions of perf announce features that they then leave empty. */
	return !size || (decode(recording, feature, &cursor) && !cursor.overrun);
}
