/* SPDX-License-Identifier: GPL-2.0-only */
/* Describes a capture as the header of a file would: its events, and facts about this machine. */
#ifndef PERFSF_CAPTURE_DESCRIBE_H
#define PERFSF_CAPTURE_DESCRIBE_H

#include "util/capture/events.h"

/* The events of the result have the same indices as in the plan. */
struct recording *describe__recording(const struct events *events, GError **err);

#endif
