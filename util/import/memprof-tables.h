/* SPDX-License-Identifier: GPL-2.0-only */
/* Sorts the sums of a replay into memprof's tables, in time that is linear in their size. */
#ifndef PERFSF_IMPORT_MEMPROF_TABLES_H
#define PERFSF_IMPORT_MEMPROF_TABLES_H

#include "util/import/heap-replay.h"

/* Finishes @replay, whose locations are those of @result. */
bool memprof__make_tables(struct memprof *result, struct heap_replay *replay, GError **err);

#endif
