// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/chains.h"

#include "util/perfdata/named-record.h"

#define MARKER_NAME "perf-sf call chains"
#define FRAME_NAME "perf-sf frame"

struct perf_record_header_event_type chains__marker(struct walk_setup setup)
{
	struct perf_record_header_event_type marker = {
		.header = { .type = PERF_RECORD_HEADER_EVENT_TYPE, .size = sizeof(marker) },
		.event_type = { .event_id = CHAINS_VERSION, .name = MARKER_NAME },
	};

	g_snprintf(marker.event_type.name + sizeof(MARKER_NAME),
		   sizeof(marker.event_type.name) - sizeof(MARKER_NAME), "%u %s", setup.copy_size,
		   setup.used_bpf ? "bpf" :
		   setup.is_live  ? "user" :
				    "later");
	return marker;
}

struct walk_setup chains__marker_setup(const union perf_event *raw)
{
	struct cursor texts = named_record__texts(raw, MARKER_NAME);
	char *unwinder;
	u32 copy_size = strtoul(cursor__string(&texts), &unwinder, 10);

	return (struct walk_setup){ copy_size, strcmp(unwinder, " later") != 0,
				    !strcmp(unwinder, " bpf") };
}

void chains__define_frame(const struct frame_definition *frame, union perf_event *out)
{
	g_autofree char *numbers =
		g_strdup_printf("%d %u %u", (s32)frame->host, frame->line, frame->function_line);

	named_record__make(out, frame->number,
			   (const char *[]){ FRAME_NAME, numbers, frame->module, frame->name,
					     frame->file, NULL });
}

bool chains__read_frame(const union perf_event *raw, struct frame_definition *frame)
{
	struct cursor texts = named_record__texts(raw, FRAME_NAME);
	char *rest;

	if (texts.overrun)
		return false;
	frame->number = named_record__number(raw);
	frame->host = strtol(cursor__string(&texts), &rest, 10);
	frame->line = strtoul(rest, &rest, 10);
	frame->function_line = strtoul(rest, NULL, 10);
	frame->module = cursor__string(&texts);
	frame->name = cursor__string(&texts);
	frame->file = cursor__string(&texts);
	return true;
}

u32 chains__marker_version(const union perf_event *raw)
{
	if (named_record__texts(raw, MARKER_NAME).overrun)
		return 0;
	return MIN(named_record__number(raw), UINT32_MAX);
}

bool chains__copies_stack(const struct perf_event_attr *attr)
{
	const u64 fields = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

	return (attr->sample_type & fields) == fields;
}

struct walk_setup chains__setup(const struct recording *recording)
{
	vec__for_each(event, &recording->events)
		if (chains__copies_stack(&(*event)->attr))
			return (struct walk_setup){ (*event)->attr.sample_stack_user };
	return recording->setup;
}

struct perf_event_attr chains__stored_attr(const struct perf_event_attr *opened)
{
	struct perf_event_attr stored = *opened;

	stored.sample_type &= ~(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	stored.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_TRANSACTION;
	stored.sample_regs_user = 0;
	stored.sample_stack_user = 0;
	stored.exclude_callchain_user = 0;
	return stored;
}

bool chains__holds_walk(const struct recording *recording, const struct perf_event_attr *attr)
{
	const u64 wanted = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_TRANSACTION;

	return recording->chains_version &&
	       (attr->sample_type & (wanted | PERF_SAMPLE_STACK_USER)) == wanted;
}
