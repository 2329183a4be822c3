/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Samples whose user call chain follows in a record of its own, once the thread returns to user
 * space. They wait here for it.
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
/* The next sample that waits no more, valid until the next call; or NULL. */
const struct resolved *deferred__next(struct deferred *deferred);

#endif
