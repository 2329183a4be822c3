/* SPDX-License-Identifier: GPL-2.0-only */
/* Asks the tracer for threads, and puts its samples in the place of the kernel's. */
#ifndef PERFSF_CAPTURE_TRACED_H
#define PERFSF_CAPTURE_TRACED_H

#include "util/process/pid-map.h"
#include "util/capture/tracer.h"

/* Start with zeros and @events. */
struct traced_threads {
	const struct events *events;
	/* Private. */
	struct pid_map threads;
};

void traced_threads__release(struct traced_threads *traced);
/* Call this with each record that is not a sample. */
void traced_threads__follow(struct traced_threads *traced, const union perf_event *raw);
/*
 * Call this with each of the kernel's samples in an interpreter. Returns true if the tracer takes
 * one in its place. Otherwise *@gap says why it has no script frames.
 */
bool traced_threads__replace(struct traced_threads *traced, const struct sample *sample,
			     const struct interpreter_layout *layout, enum script_gap *gap);
/* Returns true if @from is a sample. It is then changed, and @record points into it. */
bool traced_threads__decode(struct traced_threads *traced, struct tracer_record *from,
			    struct record *record);

#endif
