/* SPDX-License-Identifier: GPL-2.0-only */
/* Holds the sample at which each thread blocked, until the length of its wait is known. */
#ifndef PERFSF_CAPTURE_OFF_CPU_H
#define PERFSF_CAPTURE_OFF_CPU_H

#include "util/perfdata/record.h"

/* Takes a finished wait: its period is its length, and its time is its end. */
typedef bool wait_sink(void *context, const struct sample *wait, GError **err);

struct off_cpu;

/* Waits are samples of @event. */
struct off_cpu *off_cpu__new(const struct event *event, wait_sink *sink, void *context);
void off_cpu__free(struct off_cpu *off_cpu);

/* @sample, with its call chain, was taken as its thread left the CPU. */
void off_cpu__leave(struct off_cpu *off_cpu, const struct sample *sample);
bool off_cpu__is_waiting(const struct off_cpu *off_cpu, s32 tid);
/* Takes every record that is no sample, in time order. */
bool off_cpu__follow(struct off_cpu *off_cpu, const struct record *record, GError **err);
/* Reports the waits that still go on as far as @now. The rest of each counts from there. */
bool off_cpu__settle(struct off_cpu *off_cpu, u64 now, GError **err);

#endif
