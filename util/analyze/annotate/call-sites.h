/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A caller's address lies inside its call instruction, but a disassembly can show a cost only at
 * the start of an instruction. This finds those starts.
 */
#ifndef PERFSF_ANALYZE_ANNOTATE_CALL_SITES_H
#define PERFSF_ANALYZE_ANNOTATE_CALL_SITES_H

#include "util/sample/options.h"
#include "util/profile/profile.h"

/*
 * Returns for each frame the start of the instruction that holds its address, or the address itself
 * if the code cannot be found. The result is freed with g_free(), and is NULL
 * when memory runs out.
 */
u64 *call_sites__align(const struct profile *profile, const struct read_options *read);

#endif
