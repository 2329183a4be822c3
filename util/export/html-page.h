/* SPDX-License-Identifier: GPL-2.0-only */
/* Declares what the writers of the page's data share. page/types.d.ts describes that data. */
#ifndef PERFSF_EXPORT_HTML_PAGE_H
#define PERFSF_EXPORT_HTML_PAGE_H

#include "util/base/json.h"
#include "util/export/html.h"

struct html_page {
	const struct export_job *job;
	const struct stack_set *stacks;
	/* This is NULL unless the page compares two profiles. */
	const struct html_comparison *comparison;
	u64 start;
	u64 slice_time;
	u32 slices;
	struct json_writer json;
};

#define write_column(json, name, item, vec, value)                                                 \
	json__column(json, name, item, vec, json__count(json, NULL, value))

/* These return false when memory runs out. The first writes nodes, functions, objects and files. */
bool html_page__write_code(struct html_page *page);
/* This writes threads, events, waits and the live heap. */
bool html_page__write_costs(struct html_page *page);

#endif
