/* SPDX-License-Identifier: GPL-2.0-only */
/* Hauls in, files out: follows the processes, unwinds and stores. One thread at a time. */
#ifndef PERFSF_RECORD_PIPELINE_H
#define PERFSF_RECORD_PIPELINE_H

#include "util/capture/haul.h"
#include "util/record/store.h"

struct pipeline;

/* Begins the first file with what is already running. All three must outlive it. */
struct pipeline *pipeline__new(const struct events *events, struct destination *destination,
			       struct record_summary *summary, GError **err);
void pipeline__free(struct pipeline *pipeline);
DEFINE_AUTO(pipeline)

/* Names a process that has yet to execute its program. */
bool pipeline__name_workload(struct pipeline *pipeline, pid_t pid, const char *program,
			     GError **err);
/* @haul is sorted. Its records are changed. The last haul finishes the file. */
bool pipeline__add_haul(struct pipeline *pipeline, struct haul *haul, GError **err);

#endif
