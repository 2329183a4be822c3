/* SPDX-License-Identifier: GPL-2.0-only */
/* Ties the frames that the recorder has named to their places in a live sample's native chain. */
#ifndef PERFSF_STREAM_WEAVE_H
#define PERFSF_STREAM_WEAVE_H

#include "util/stream/resolver.h"
#include "util/unwind/attachment.h"

bool weave__is_needed(const struct resolved *resolved);
/*
 * @chain is the sample's new call chain, and @frames describes its user part. Writes at most twice
 * MAX_STACK_DEPTH encoded frames to @woven, and returns their number.
 */
u32 weave(struct resolved *resolved, const u64 *chain, struct unwound_frame *frames, u64 *woven);

#endif
