/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Works out when the processes of a recording ran, by the time of day. That tells whose a JIT file
 * is, and whether a file was written after it was mapped.
 */
#ifndef PERFSF_STREAM_LIVES_H
#define PERFSF_STREAM_LIVES_H

#include "util/object/lifetime.h"
#include "util/perfdata/recording.h"

/* Sets the epochs of @facts, if they can be known. It needs facts->end_time. */
void lives__find_epoch(const struct recording *recording, struct object_facts *facts);

struct lives;

/* @source must be all in memory. It is read a second time, when @objects first ask for a life. */
struct lives *lives__new(struct source *source, struct object_set *objects);
void lives__free(struct lives *lives);

#endif
