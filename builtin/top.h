/* SPDX-License-Identifier: GPL-2.0-only */
/* Declares the options of `perf-sf top`, which top-options.c parses and top.c uses. */
#ifndef PERFSF_BUILTIN_TOP_H
#define PERFSF_BUILTIN_TOP_H

#include "builtin/capture-options.h"
#include "builtin/report.h"
#include "util/top/session.h"

struct top_request {
	struct report report;
	struct capture_options sampling;
	struct capture_request capture;
	struct top_options options;
	bool wants_chains;
};

/* Parses the command line into @request, and exits if an option is wrong. */
void top_request__parse(struct top_request *request, int argc, char **argv);
void top_request__choose_defaults(struct top_request *request, bool in_tui);
void top_request__release(struct top_request *request);

#endif
