/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the interpreter of each process, and names the script frames of its samples. */
#ifndef PERFSF_CAPTURE_INTERPRETERS_H
#define PERFSF_CAPTURE_INTERPRETERS_H

#include "util/capture/events.h"
#include "util/process/machine.h"
#include "util/runtime/script-names.h"

/* Start with zeros, @events and the objects of @names. */
struct interpreters {
	const struct events *events;
	struct script_names names;

	/* Private. Objects point to these. */
	GSList *found;
};

void interpreters__release(struct interpreters *interpreters);
/* Looks at the process's newest mapping. Returns true if it is the process's first interpreter. */
bool interpreters__notice(struct interpreters *interpreters, struct process *process);
/* The result's ops are NULL if the process is NULL, or has none. */
struct interpreter interpreters__of(struct interpreters *interpreters,
				    const struct process *process);
/* Sets the calls or the gap of @attachment from a struct script_report, if it is of @sample. */
void interpreters__attach(struct interpreters *interpreters, struct attachment *attachment,
			  const struct sample *sample, struct bytes report, struct arena *arena);

#endif
