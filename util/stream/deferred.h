/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel may send a sample's user frames in a later record, when the thread returns to user
 * space. Such samples wait here until that record arrives, unless it came just before them.
 */
#ifndef PERFSF_STREAM_DEFERRED_H
#define PERFSF_STREAM_DEFERRED_H

#include "util/stream/resolver.h"

struct deferred;

struct deferred *deferred__new(const struct recording *recording);
void deferred__free(struct deferred *deferred);

bool deferred__must_wait(const struct sample *sample);
/* Keeps a copy of @resolved. False when memory runs out. */
bool deferred__add(struct deferred *deferred, const struct resolved *resolved);
/* Takes a CALLCHAIN_DEFERRED record. */
bool deferred__complete(struct deferred *deferred, const struct resolved *user_part);
/* Stops waiting: the samples keep their kernel frames, and are marked as cut. */
void deferred__give_up(struct deferred *deferred);
/* The next sample that has finished waiting, valid until the next call, or NULL. */
const struct resolved *deferred__next(struct deferred *deferred);

#endif
