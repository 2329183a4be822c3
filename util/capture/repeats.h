/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a thread has an event twice on a CPU, the copy that reports first is the one that counts.
 */
#ifndef PERFSF_CAPTURE_REPEATS_H
#define PERFSF_CAPTURE_REPEATS_H

#include "util/perfdata/record.h"

struct repeats;

struct repeats *repeats__new(void);
void repeats__free(struct repeats *repeats);
/* Takes every record in time order. True for one that comes from a second copy. */
bool repeats__check(struct repeats *repeats, const struct record *record);

#endif
