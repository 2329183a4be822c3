/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * record and top share the options that say what to sample. They are an argp child whose input is a
 * struct capture_request. Their keys start at 0x2000.
 */
#ifndef PERFSF_BUILTIN_CAPTURE_OPTIONS_H
#define PERFSF_BUILTIN_CAPTURE_OPTIONS_H

#include "builtin/builtin.h"
#include "util/capture/options.h"

struct capture_request {
	struct capture_options *options;
	/* The first event of the last -e. */
	u32 last_events;
	bool inherit;
};

extern const struct argp capture_argp;

/* Call this after parsing. It exits if the options contradict each other. */
void capture_request__finish(const struct capture_request *request);

#endif
