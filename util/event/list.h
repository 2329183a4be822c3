/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints the events that can be recorded on this machine. */
#ifndef PERFSF_EVENT_LIST_H
#define PERFSF_EVENT_LIST_H

#include <stdio.h>

#include "util/base/error.h"

struct event_list {
	FILE *out;
	bool names_only;
	/* The number of events printed so far. */
	unsigned int shown;

	/* The remaining fields are private, and start as zero. */
	const char *pattern;
	GError *error;
};

/*
 * @word is a kind of event such as "hw", a pattern, or NULL for all events. Fails if the
 * tracepoints cannot be read, unless a pattern has matched other events.
 */
bool event_list__print(struct event_list *list, const char *word, GError **err);

#endif
