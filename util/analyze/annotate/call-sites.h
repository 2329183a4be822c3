/* SPDX-License-Identifier: GPL-2.0-only */
/* A caller's address lies within its call. A disassembly can show only one at the call's start. */
#ifndef PERFSF_ANALYZE_ANNOTATE_CALL_SITES_H
#define PERFSF_ANALYZE_ANNOTATE_CALL_SITES_H

#include "util/sample/options.h"
#include "util/profile/profile.h"

/*
 * By frame, the start of the instruction that holds its address; the address itself where the code
 * cannot be found. @read may be NULL. Free with g_free(). NULL when memory runs out.
 */
u64 *call_sites__align(const struct profile *profile, const struct read_options *read);

#endif
