// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/writer-features.h"

#include <limits.h>

#include "util/perfdata/record.h"

#define HOST_KERNEL_ID (-1)

struct perf_event_attr feature__sized_attr(const struct perf_event_attr *attr)
{
	struct perf_event_attr sized = *attr;

	sized.size = sizeof(sized);
	return sized;
}

static size_t padded_size(size_t length)
{
	return (length + sizeof(u64)) & ~(sizeof(u64) - 1);
}

static void put_padded(struct write_buffer *out, const char *text, size_t length)
{
	write_buffer__put(out, text, length);
	write_buffer__put(out, &(u64){ 0 }, padded_size(length) - length);
}

static void put_string(struct write_buffer *out, const char *text)
{
	if (!text)
		return;
	write_buffer__put_value(out, u32, padded_size(strlen(text)));
	put_padded(out, text, strlen(text));
}

static void put_build_ids(struct write_buffer *out, const struct recording *recording)
{
	vec__for_each(id, &recording->build_ids) {
		size_t length = strnlen(id->path, PATH_MAX - sizeof(u64));
		struct perf_record_header_build_id entry = {
			.header.misc = id->cpumode | PERF_RECORD_MISC_BUILD_ID_SIZE,
			.header.size = sizeof(entry) + padded_size(length),
			.pid = HOST_KERNEL_ID,
			.size = id->size,
		};

		memcpy(entry.data, id->bytes, sizeof(entry.data));
		write_buffer__put(out, &entry, sizeof(entry));
		put_padded(out, id->path, length);
	}
}

static void put_command_line(struct write_buffer *out, const struct recording *recording)
{
	if (recording->command_line.nr)
		write_buffer__put_value(out, u32, recording->command_line.nr);
	vec__for_each(word, &recording->command_line)
		put_string(out, *word);
}

static void put_events(struct write_buffer *out, const struct recording *recording)
{
	write_buffer__put_value(out, u32, recording->events.nr);
	write_buffer__put_value(out, u32, sizeof(struct perf_event_attr));
	vec__for_each(event, &recording->events) {
		struct perf_event_attr attr = feature__sized_attr(&(*event)->attr);

		write_buffer__put(out, &attr, sizeof(attr));
		write_buffer__put_value(out, u32, (*event)->ids.nr);
		put_string(out, (*event)->name);
		write_buffer__put(out, (*event)->ids.at, (*event)->ids.nr * sizeof(u64));
	}
}

/* The file format wants the members of a group right after its leader. */
static u32 group_size(const struct recording *recording, u32 leader)
{
	u32 end = leader;

	while (end < recording->events.nr && recording->events.at[end]->leader == leader)
		end++;
	return end - leader;
}

static void put_groups(struct write_buffer *out, const struct recording *recording)
{
	u32 nr_groups = 0;

	for (u32 i = 0; i < recording->events.nr; i++)
		nr_groups += group_size(recording, i) > 1;
	if (nr_groups)
		write_buffer__put_value(out, u32, nr_groups);
	for (u32 i = 0; i < recording->events.nr; i++) {
		if (group_size(recording, i) < 2)
			continue;
		put_string(out, recording->events.at[i]->group_name ?: "{anon_group}");
		write_buffer__put_value(out, u32, i);
		write_buffer__put_value(out, u32, group_size(recording, i));
	}
}

static void put_copy(struct write_buffer *out, const struct recording *recording,
		     enum feature feature)
{
	/* Tracing data is the only feature that states its own byte order. */
	if (!recording->swapped || feature == FEATURE_TRACING_DATA)
		write_buffer__put(out, recording->features[feature].data,
				  recording->features[feature].size);
}

void feature__encode(const struct recording *recording, enum feature feature,
		     struct write_buffer *out)
{
	switch (feature) {
	case FEATURE_BUILD_ID:
		return put_build_ids(out, recording);
	case FEATURE_HOSTNAME:
		return put_string(out, recording->hostname);
	case FEATURE_OSRELEASE:
		return put_string(out, recording->os_release);
	case FEATURE_VERSION:
		return put_string(out, recording->version);
	case FEATURE_ARCH:
		return put_string(out, recording->arch);
	case FEATURE_CPUDESC:
		return put_string(out, recording->cpu_description);
	case FEATURE_CPUID:
		return put_string(out, recording->cpuid);
	case FEATURE_CMDLINE:
		return put_command_line(out, recording);
	case FEATURE_EVENT_DESC:
		return put_events(out, recording);
	case FEATURE_GROUP_DESC:
		return put_groups(out, recording);
	case FEATURE_NRCPUS:
		if (recording->cpus_available) {
			write_buffer__put_value(out, u32, recording->cpus_available);
			write_buffer__put_value(out, u32, recording->cpus_online);
		}
		return;
	case FEATURE_TOTAL_MEM:
		if (recording->total_memory_kb)
			write_buffer__put_value(out, u64, recording->total_memory_kb);
		return;
	case FEATURE_SAMPLE_TIME:
		if (recording->last_sample_time) {
			write_buffer__put_value(out, u64, recording->first_sample_time);
			write_buffer__put_value(out, u64, recording->last_sample_time);
		}
		return;
	/* These describe the layout of the file that the recording came from. */
	case FEATURE_AUXTRACE:
	case FEATURE_DIR_FORMAT:
	case FEATURE_COMPRESSED:
		return;
	default:
		return put_copy(out, recording, feature);
	}
}
