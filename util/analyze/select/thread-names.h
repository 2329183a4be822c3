/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Chooses one name for each thread and process. If the name changed, it is the one that has the
 * most wall time, or else the most samples.
 */
#ifndef PERFSF_ANALYZE_SELECT_THREAD_NAMES_H
#define PERFSF_ANALYZE_SELECT_THREAD_NAMES_H

#include "util/profile/profile.h"

struct thread_names;

/* Returns NULL when memory runs out. */
struct thread_names *thread_names__new(const struct profile *profile);
void thread_names__free(struct thread_names *names);
DEFINE_AUTO(thread_names)

/* A process is named after its main thread, if that has samples. An unknown name is "". */
const char *thread_names__get(const struct thread_names *names, bool of_process, s32 id);

#endif
