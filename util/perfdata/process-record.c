// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/process-record.h"

#include "util/perfdata/named-record.h"

#define RECORD_NAME "perf-sf process"

union perf_event *process_record__encode(const struct process_record *process)
{
	const char *whole = process->command_line;
	g_autofree char *words = g_strndup(whole, strnlen(whole, MAX_COMMAND_LINE));
	g_autofree char *numbers =
		g_strdup_printf("%d %d %d", process->pid, process->parent, process->status);
	union perf_event *raw = g_malloc(sizeof(*raw) + strlen(words));

	named_record__make(raw, process->time,
			   (const char *[]){ RECORD_NAME, numbers, words, NULL });
	return raw;
}

bool process_record__decode(struct process_record *process, const union perf_event *raw)
{
	struct cursor texts = named_record__texts(raw, RECORD_NAME);
	char *rest;

	if (texts.overrun)
		return false;
	process->time = named_record__number(raw);
	process->pid = (s32)strtol(cursor__string(&texts), &rest, 10);
	process->parent = (s32)strtol(rest, &rest, 10);
	process->status = (s32)strtol(rest, NULL, 10);
	process->command_line = cursor__string(&texts);
	return true;
}
