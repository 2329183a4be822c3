// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/reports.h"

#include <sys/param.h>

static u64 sampled_sp(const struct sample *sample)
{
	const struct unwind_sample input = { arch__find(NULL), .regs = sample->user_regs,
					     .regs_mask = sample->event->attr.sample_regs_user };

	return sample->user_regs ? unwind_sample__register(&input, input.arch->sp) :
				   sample->user_sp;
}

static struct bytes body_of(struct bytes report)
{
	size_t header = MIN(report.size, sizeof(struct report_header));

	return (struct bytes){ report.data + header, report.size - header };
}

/* Notes the codes, and sets @last for each of the other kinds. */
static void split_reports(struct bytes reports, struct script_names *names,
			  const struct interpreter *interpreter, pid_t pid, struct bytes *last)
{
	for (size_t at = 0; at < reports.size;) {
		const struct report_header *header = (const void *)(reports.data + at);

		last[header->kind] = (struct bytes){ reports.data + at, header->size };
		if (header->kind == REPORT_CODE && interpreter->ops)
			script_names__add_code(names, interpreter, pid, last[REPORT_CODE]);
		at += roundup(header->size, sizeof(u64));
	}
}

void sample__attach_reports(struct sample *sample, struct bytes reports,
			    struct interpreters *interpreters,
			    const struct interpreter *interpreter, enum script_gap gap,
			    struct arena *arena)
{
	struct attachment *attachment =
		reports.size || interpreter->ops ? arena__alloc(arena, sizeof(*attachment)) : NULL;
	struct bytes last[NR_REPORT_KINDS] = {};

	if (!attachment)
		return;
	*attachment =
		(struct attachment){ .interpreter = *interpreter, sampled_sp(sample), .gap = gap };
	sample->attachment = attachment;
	split_reports(reports, &interpreters->names, interpreter, sample->pid, last);
	if (last[REPORT_STACK].size) {
		sample->stack = body_of(last[REPORT_STACK]);
		sample->stack_room = sample->stack.size;
	}
	if (last[REPORT_FRAME_POINTERS].size) {
		attachment->fp_chain = (const u64 *)body_of(last[REPORT_FRAME_POINTERS]).data;
		attachment->nr_fp_chain = body_of(last[REPORT_FRAME_POINTERS]).size / sizeof(u64);
	}
	if (sample->walk.stop == WALK_UNKNOWN)
		bpf_unwinder__read_report(last[REPORT_WALK], attachment->sp, attachment);
	if (!interpreter->ops || !last[REPORT_SCRIPT].size)
		return;
	interpreters__attach(interpreters, attachment, sample, last[REPORT_SCRIPT], arena);
	if (last[REPORT_STACK_POINTERS].size) {
		attachment->sps = (const u32 *)body_of(last[REPORT_STACK_POINTERS]).data;
		attachment->nr_sps = body_of(last[REPORT_STACK_POINTERS]).size / sizeof(u32);
	}
}
